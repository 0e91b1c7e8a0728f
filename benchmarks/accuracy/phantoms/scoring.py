"""Which scenes are scored, what each model says to their newcomers, and the table of that."""

import math
import multiprocessing
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from benchmarks.accuracy.phantoms import linear
from benchmarks.support.simulated_scenes import decisions_of
from group_models.inference import Model, load_model
from group_perception.frames import SECOND
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording
from group_perception.results import Behavior, Decision
from group_training.encounters.evaluation.summary import aligned
from group_training.encounters.phantom import (
    PLAIN,
    STYLES,
    PhantomScene,
    PhantomSettings,
    SceneFinder,
)

T = TypeVar("T")
PARTY, PARTY_HALF = "cocktail_party/tracks.csv", 836.0
LASTING = 1.0
"""Seconds of ACCOMMODATE, in all, that make a welcome."""
SUBTLE = [style for style in STYLES if style != PLAIN]


class Source(NamedTuple):
    name: str
    files: tuple[str, ...]
    every: float
    start: float = 0.0
    end: float = math.inf


def _talks(*sessions: int) -> Source:
    return Source("Talking pairs", tuple(f"uol_social/talk_s{n:02d}.csv.xz" for n in sessions), 2)


PARTS = {
    "development": (Source("CocktailParty", (PARTY,), 4, end=PARTY_HALF), _talks(1, 2)),
    "test": (
        Source("CocktailParty", (PARTY,), 2, start=PARTY_HALF),
        Source("ConfLab", ("conflab/tracks.csv",), 5),
        _talks(3, 4, 9)._replace(every=1),
    ),
}


class Outcome(NamedTuple):
    """What one model said to the newcomer of one scene."""

    welcomed: float
    """Seconds. In a twin, only by its own group and once that has begun to react."""
    ignored: bool
    decided: bool
    delay: float
    """Seconds from the reaction to ACCOMMODATE."""


Outcomes = dict[tuple[str, str | None], list[Outcome]]
"""By model and style; a scene left as recorded has no style."""


@cache
def scenes_of(data: Path, source: Source) -> list[PhantomScene]:
    settings = PhantomSettings(
        start=source.start, end=source.end, every=source.every, styles=tuple(STYLES)
    )
    return [
        scene
        for file in source.files
        for scene in SceneFinder(file, settings).find(read_recording(data / file, InputSettings()))
    ]


def styles_of(number: int, scene: PhantomScene) -> list[str | None]:
    """The subtle styles take turns."""
    subtle = SUBTLE[number % len(SUBTLE)]
    return [None, PLAIN, *([subtle] if subtle in scene.styles else [])]


def replay(scene: PhantomScene, style: str | None, models: Sequence[Model]) -> list[Outcome]:
    return [_outcome(scene, style, each) for each in decisions_of(models, scene.frames(style))]


def _outcome(scene: PhantomScene, style: str | None, decisions: Sequence[Decision]) -> Outcome:
    decisions = [decision for decision in decisions if decision.newcomer_id == scene.newcomer]
    own = [d for d in decisions if not set(scene.members).isdisjoint(d.group.member_ids)]
    counted = [d for d in own if d.stamp >= scene.reaction] if style else decisions
    welcomes = {d.stamp for d in counted if d.behavior is Behavior.ACCOMMODATE}
    stamps = sorted({decision.stamp for decision in decisions})
    return Outcome(
        sum(until - stamp for stamp, until in pairwise(stamps) if stamp in welcomes) / SECOND,
        any(decision.behavior is Behavior.IGNORE for decision in own),
        any(decision.behavior is not Behavior.UNKNOWN for decision in own),
        (min(welcomes, default=math.inf) - scene.reaction) / SECOND,
    )


class Runner(NamedTuple):
    data: Path
    jobs: int
    thin: int

    def each_scene(self, source: Source, work: Callable[[int, int, PhantomScene], T]) -> list[T]:
        """`work(number, count, scene)` in order. Each process finds the scenes for itself."""
        share = partial(self._share, source, work)
        if self.jobs == 1:
            return [result for _, result in share(0)]
        with ProcessPoolExecutor(self.jobs, multiprocessing.get_context("spawn")) as pool:
            numbered = dict(pair for pairs in pool.map(share, range(self.jobs)) for pair in pairs)
        return [numbered[number] for number in sorted(numbered)]

    def _share(
        self, source: Source, work: Callable[[int, int, PhantomScene], T], job: int
    ) -> list[tuple[int, T]]:
        scenes = scenes_of(self.data, source)[:: self.thin]
        numbers = range(job, len(scenes), self.jobs)
        return [(number, work(number, len(scenes), scenes[number])) for number in numbers]

    def score(
        self, source: Source, models: Mapping[str, str], folds: Sequence[Model] = ()
    ) -> Outcomes:
        """`folds` has the linear model for each equal part of the scenes."""
        outcomes: Outcomes = defaultdict(list)
        for results in self.each_scene(source, partial(_score, models, folds)):
            for key, outcome in results.items():
                outcomes[key].append(outcome)
        return outcomes

    def fit_linear(self, features: str, *, cross_fitted: bool) -> Sequence[Model]:
        work = partial(_samples, features)
        by_scene = [each for s in PARTS["development"] for each in self.each_scene(s, work)]
        whole, folds = linear.fit(features, [run for runs in by_scene for run in runs])
        return folds if cross_fitted else [whole]


_load = cache(partial(load_model, device="cpu"))


def _score(
    models: Mapping[str, str], folds: Sequence[Model], number: int, count: int, scene: PhantomScene
) -> dict[tuple[str, str | None], Outcome]:
    loaded = {name: _load(request) for name, request in models.items()}
    if folds:
        loaded["linear"] = folds[number * len(folds) // count]
    return {
        (name, style): outcome
        for style in styles_of(number, scene)
        for name, outcome in zip(loaded, replay(scene, style, [*loaded.values()]), strict=True)
    }


def _samples(features: str, number: int, count: int, scene: PhantomScene) -> list[linear.Run]:
    fold = number * linear.FOLDS // count
    return [linear.sample(features, scene, style, fold) for style in styles_of(number, scene)]


def table(title: str, outcomes: Outcomes) -> Iterator[str]:
    names = list(dict.fromkeys(name for name, _ in outcomes))

    def row(text: str, style: str | None, holds: Callable[[Outcome], bool]) -> list[str]:
        counts = [(sum(map(holds, outcomes[n, style])), len(outcomes[n, style])) for n in names]
        return [text, *(f"{k / n:.1%} ({k}/{n})" if n else "-" for k, n in counts)]

    def lasts(outcome: Outcome) -> bool:
        return outcome.welcomed >= LASTING

    delays = (np.median([outcome.delay for outcome in outcomes[name, PLAIN]]) for name in names)
    yield from aligned(
        [
            [title, *names],
            row("Real: false welcome of 1 s or more", None, lasts),
            row("Real: false welcome at any moment", None, lambda o: math.isfinite(o.delay)),
            row("Real: IGNORE reached", None, lambda o: o.ignored),
            row("Real: no verdict", None, lambda o: not o.decided),
            *(row(f"Simulated: {style} welcome found", style, lasts) for style in STYLES),
            ["Simulated: median s to a plain one", *(f"{delay:.2f}" for delay in delays)],
        ]
    )

"""The seven rows of Yang, Yin et al.'s Table 1, on SBU Kinect and on simulated 37-marker trials.

Each row trains as `crossval --model ROW` does. With --out, a repeated command carries on.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.accuracy.sbu import DATA
from group_models.architecture import TABLE_1
from group_perception.intake import InputSettings
from group_training import metrics
from group_training.encounters.evaluation.summary import aligned
from group_training.encounters.examples.cache import cached
from group_training.encounters.examples.sources import (
    DatasetFolder,
    SimulatedScenes,
    scene_examples,
)
from group_training.encounters.examples.store import Example
from group_training.encounters.learning.task import Prediction, SkeletonTask
from group_training.encounters.model_spec import ModelSpec
from group_training.engine.crossval import Run
from group_training.engine.distributed import Processes, start_processes
from group_training.engine.settings import AugmentationSettings, CrossvalSettings, TrainingSettings
from group_training.parallel import add_jobs, run_jobs, using_workers
from group_training.sbu import convert_sbu
from group_training.simulation import Sensor, simulate

FIRST_SEED, TRAINED, TESTED = 2_000_000, 2400, 400
MEMBERS = 3
HEADLINES = {"sbu": "accuracy", "simulated": "macro-F1"}


class Trials(SimulatedScenes):
    """As in the paper: three members, in motion capture. Every style is drawn."""

    def __init__(self, cache: Path) -> None:
        super().__init__(TRAINED + TESTED)
        self._file = cache

    def examples(self, model_spec: ModelSpec) -> Iterator[Example]:
        seeds = range(FIRST_SEED, FIRST_SEED + TRAINED + TESTED)
        work = partial(_trial, model_spec)
        return cached(
            self._file,
            {"seeds": [seeds[0], seeds[-1]]},
            lambda: chain.from_iterable(run_jobs(work, seeds, "Simulating")),
        )


def _trial(model_spec: ModelSpec, seed: int) -> list[Example]:
    trial = simulate(seed, layout="motive37", group_size=MEMBERS, sensor=Sensor())
    return scene_examples(trial, model_spec)


class LastTrials(SkeletonTask):
    """One fold. Each trial has a group of its own."""

    @cached_property
    def folds(self) -> list[list[str]]:
        return [[f"scene_{FIRST_SEED + TRAINED + trial}" for trial in range(TESTED)]]


class Answers(NamedTuple):
    groups: list[str]
    """Whose answers are resampled together: a pair of subjects, or a trial."""
    counts: metrics.Values
    """(answers, classes, classes)."""
    without_joints: metrics.Values | None = None
    """The confusion matrix of the same network, given only whereabouts."""


def answer(task: SkeletonTask, row: str) -> Answers:
    (candidate,) = task.prepare([row])
    classes = candidate.spec.classes

    def counts(predictions: Sequence[Prediction]) -> metrics.Values:
        cells = [(classes.index(p.label.label), classes.index(p.answer)) for p in predictions]
        return np.array([metrics.confusion_matrix(*cell, len(classes)) for cell in cells], float)

    predictions = task.cross_validate(candidate)
    names = [each.label.recording for each in predictions]
    if not candidate.spec.live:
        return Answers([name.split("_")[0] for name in names], counts(predictions))
    tested = set(task.folds[0])
    examples = [
        replace(each, bodies=(None,) * len(each.bodies)) if each.split_group in tested else each
        for each in candidate.examples
    ]
    blind = task.predict_fold(candidate._replace(examples=examples), 1)  # It is trained by now.
    return Answers(names, counts(predictions), counts(blind).sum(axis=0))


def _scores(confusion: metrics.Values) -> dict[str, metrics.Values]:
    scores = {"accuracy": metrics.accuracy(confusion), "macro-F1": metrics.macro_f1(confusion)}
    if confusion.shape[-1] == 2:
        scores["Accommodate F1"] = metrics.f1_scores(confusion)[..., 0]
        scores["false welcomes"] = metrics.ratio(confusion[..., 1, 0], confusion[..., 1, :].sum(-1))
    return scores


def report(results: dict[str, Answers], headline: str) -> Iterator[str]:
    table = []
    for row, (groups, counts, without_joints) in results.items():
        estimates = metrics.bootstrap(lambda n, c=counts: _scores(np.tensordot(n, c, 1)), groups)
        cells = ["{:.3f} ({:.3f} to {:.3f})".format(*each) for each in estimates.values()]
        header = ["", *estimates]
        if without_joints is not None:
            header.append(f"{headline} without joints")
            cells.append(f"{_scores(without_joints)[headline]:.3f}")
        table.append([row, *cells])
    yield from aligned([header, *table])
    pairs = [*combinations(results, 2)]
    p_values = [
        metrics.paired_test(_scores, results[one].counts, results[other].counts, groups)[headline]
        for one, other in pairs
    ]
    differing = [
        f"{one} and {other} (p = {p:.3f})"
        for (one, other), p in zip(pairs, metrics.holm(p_values), strict=True)
        if p < 1 - metrics.LEVEL
    ]
    yield f"{len(groups)} answers. Differences in {headline}: {'; '.join(differing) or 'none'}."


def _task(name: str, out: Path, data: Path, processes: Processes) -> SkeletonTask:
    protocol = CrossvalSettings(protocol="interval" if name == "sbu" else "window")
    run, inputs = Run(out / name, TrainingSettings(), processes, protocol), InputSettings()
    if name == "simulated":
        return LastTrials(run, Trials(out / "trials.cache"), AugmentationSettings(), inputs)
    if not (dataset := out / "sbu_kinect").exists():
        convert_sbu(data, dataset)
    return SkeletonTask(run, DatasetFolder(dataset, inputs), AugmentationSettings(), inputs)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=[*TABLE_1], default=[*TABLE_1])
    parser.add_argument("--only", choices=[*HEADLINES], help="Default: both.")
    parser.add_argument("--data", type=Path, default=DATA, help="SBU's folder, with s01s02, ...")
    parser.add_argument("--out", type=Path, help="Keep the trials (1 GB) and the runs here.")
    add_jobs(parser)
    args = parser.parse_args(argv or [])
    with (
        tempfile.TemporaryDirectory() as scratch,
        using_workers(args.jobs),
        start_processes(TrainingSettings()) as processes,
    ):
        for name in [args.only] if args.only else HEADLINES:
            if name == "sbu" and not args.data.is_dir():
                print(f"Skipped: SBU Kinect is not in {args.data}.")
                continue
            task = _task(name, args.out or Path(scratch), args.data, processes)
            results = {row: answer(task, row) for row in args.rows}
            print(f"\n{name}", *report(results, HEADLINES[name]), sep="\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

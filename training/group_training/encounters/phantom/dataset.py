"""Writes phantom scenes and their twins as a dataset, with split groups and a note of origin."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from group_perception.cli.progress import progress_bar
from group_perception.frames import SECOND
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording, write_recording
from group_perception.recordings.bag_writer import write_bag
from group_perception.recordings.output import table_writer
from group_perception.recordings.tables.cells import format_time
from group_training.datasets.files import LABELS_FILE, SOURCE_FILE
from group_training.datasets.labels import Label, write_labels
from group_training.encounters.evaluation.dataset import NO_WELCOME, SCENES_FILE
from group_training.encounters.phantom.finder import SceneFinder
from group_training.encounters.phantom.rates import FILLED_RATE
from group_training.encounters.phantom.reservoir import Kept, Reservoir
from group_training.encounters.phantom.scene import PhantomScene
from group_training.encounters.phantom.settings import PhantomSettings
from group_training.encounters.phantom.welcomes import PLAIN
from group_training.parallel import run_jobs

WHICH_HALF_IS_REAL = (
    "Phantom scenes. The ignore half is real: recorded groups, unchanged, with a newcomer who was"
    " never there. The accommodate half is simulated: the same scenes with a welcome laid over"
    " them. They do not show that real welcomes are recognised."
)
SCENE_COLUMNS = ("recording", "style", "made_from", "appears", "reaction")
SPLIT_SPANS = (3 * SECOND, 120 * SECOND)
"""The least and the most time over which one split group's newcomers appear."""
SPLIT_GROWTH = 0.25
_NAMED_RECORDINGS = 5


class _Drawn(NamedTuple):
    scene: PhantomScene
    style: str
    made_from: str
    split_group: str


class _Found(NamedTuple):
    """In one recording."""

    scenes: Reservoir
    warnings: list[str]
    interpolated_from: float | None


def with_split_groups(scenes: Iterable[PhantomScene]) -> Iterator[tuple[int, PhantomScene]]:
    """Number the scenes' split groups, leaving out any scene that would overlap two.

    Each boundary costs a scene's length, and the recording's length is not known yet. Groups
    therefore start short, so that a minute gives several, and grow as the recording goes on.
    """
    number = origin = closes = busy_until = earlier_until = 0
    for scene in scenes:
        if not number or (scene.appears > closes and scene.start > busy_until):
            origin = origin if number else scene.appears
            earlier_until = busy_until if number else scene.start - 1
            span = np.clip(SPLIT_GROWTH * (scene.appears - origin), *SPLIT_SPANS)
            number, closes = number + 1, scene.appears + int(span)
        if scene.appears <= closes and scene.start > earlier_until:
            busy_until = scene.end
            yield number, scene


class DatasetWriter:
    """Keeps an even draw of the scenes of all recordings, and holds none of them in memory."""

    def __init__(self, folder: Path, settings: PhantomSettings) -> None:
        self._folder, self._settings = folder, settings
        self._names: list[str] = []
        self._slow_rates: list[float] = []
        self.scenes = Reservoir(folder, settings.scenes)
        self.warnings: list[str] = []

    def search(self, paths: Sequence[Path], inputs: InputSettings) -> None:
        self._names = [os.fsencode(path.absolute().name).decode(errors="replace") for path in paths]
        work = partial(self._search, inputs)
        for found in run_jobs(work, list(enumerate(paths)), "Finding scenes"):
            self.scenes.merge(found.scenes)
            self.warnings += found.warnings
            self._slow_rates += filter(None, [found.interpolated_from])

    def write(self, note: str, *, bags: bool) -> list[Label]:
        labels, jobs = [], list(enumerate(self.scenes.in_order(), 1))
        with table_writer(self._folder / SCENES_FILE, SCENE_COLUMNS) as write_row:
            for twins in run_jobs(partial(self._write_twins, bags=bags), jobs, "Writing"):
                for label, row in twins:
                    labels.append(label)
                    write_row(row)
        write_labels(self._folder / LABELS_FILE, labels)
        (self._folder / SOURCE_FILE).write_text(f"{note}\n", encoding="utf-8")
        return labels

    def note(self, recordings_note: str) -> str:
        """Where the scenes come from. The recordings may have a note, such as a credit, too."""
        settings, names = self._settings, self._names
        origin = ", ".join(names[:_NAMED_RECORDINGS])
        if len(names) > _NAMED_RECORDINGS:
            origin += f" and {len(names) - _NAMED_RECORDINGS} more"
        if (settings.start, settings.end) != (PhantomSettings.start, PhantomSettings.end):
            end = "the end" if settings.end == PhantomSettings.end else f"{settings.end:g} s"
            origin += f", from {settings.start:g} s to {end}"
        note = f"{WHICH_HALF_IS_REAL} Made from {origin}, with seed {settings.seed}."
        if self._slow_rates:
            note += (
                f" Input as slow as {min(self._slow_rates):.2g} Hz was interpolated to"
                f" {FILLED_RATE} Hz, so it lacks quick motion and sensor noise."
            )
        return f"{note} Of those recordings: {recordings_note}" if recordings_note else note

    def _search(self, inputs: InputSettings, job: tuple[int, Path]) -> _Found:
        (index, path), settings = job, self._settings
        name, random = self._names[index], np.random.default_rng([settings.seed, index])
        finder, scenes = SceneFinder(name, settings), Reservoir(self._folder, settings.scenes)
        stem = re.sub(r"[^A-Za-z0-9_]+", "_", name.partition(".")[0])[:60]
        with progress_bar(name) as progress:
            found = finder.find(read_recording(path, inputs, progress))
            for number, scene in with_split_groups(found):
                split_group = f"{index + 1}-{stem}-part{number}"
                drawn = _Drawn(scene, _draw_style(scene, random), name, split_group)
                scenes.offer(drawn, index, random)
        if not scenes:
            return _Found(scenes, [f"{name}: {finder.why_none()}"], None)
        warnings = [f"{name}: {problem}" for problem in finder.problems]
        return _Found(scenes, warnings, finder.interpolated_from)

    def _write_twins(self, job: tuple[int, Kept], *, bags: bool) -> list[tuple[Label, list[str]]]:
        """Each one's label, and its row of the table of scenes."""
        write, suffix = (write_bag, "") if bags else (write_recording, ".csv")
        number, kept = job
        scene, drawn, origin, split_group = kept.take()
        times, twins = (format_time(scene.appears), format_time(scene.reaction)), []
        for style, half in ((None, "real"), (drawn, f"simulated-{drawn}")):
            name = f"{number:05d}-{half}{suffix}"
            write(self._folder / name, scene.frames(style))
            row = [name, style or NO_WELCOME, origin, *times]
            twins.append((scene.label(name, style, split_group), row))
        return twins


def _draw_style(scene: PhantomScene, random: np.random.Generator) -> str:
    """Half of the welcomes are plain, if that style is allowed."""
    subtle = [style for style in scene.styles if style != PLAIN]
    if not subtle or (PLAIN in scene.styles and random.random() < 0.5):
        return PLAIN
    return subtle[random.integers(len(subtle))]

"""Writes phantom scenes and their twins as a dataset, with split groups and a note of origin."""

import heapq
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from group_perception.frames import SECOND, Frame
from group_perception.recordings import write_recording
from group_perception.recordings.bag_writer import write_bag
from group_perception.recordings.output import table_writer
from group_perception.recordings.tables.cells import format_time
from group_training.datasets.files import LABELS_FILE, SOURCE_FILE
from group_training.datasets.labels import Label, write_labels
from group_training.encounters.evaluation.dataset import NO_WELCOME, SCENES_FILE
from group_training.encounters.phantom.finder import SceneFinder
from group_training.encounters.phantom.rates import FILLED_RATE
from group_training.encounters.phantom.scene import PhantomScene
from group_training.encounters.phantom.settings import PhantomSettings
from group_training.encounters.phantom.welcomes import PLAIN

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


class _Pair(NamedTuple):
    lot: float
    """The scenes with the highest are kept."""
    number: int
    style: str
    labels: tuple[Label, Label]
    origin: tuple[str, ...]
    """The last cells of its rows in the scenes file."""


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

    def __init__(self, folder: Path, settings: PhantomSettings, *, bags: bool = False) -> None:
        self._folder, self._settings, self._bags = folder, settings, bags
        self._random = np.random.default_rng(settings.seed)
        self._pairs: list[_Pair] = []
        self._finders: list[tuple[str, SceneFinder]] = []
        self.found = 0
        self.warnings: list[str] = []

    @property
    def kept(self) -> int:
        return len(self._pairs)

    @property
    def split_groups(self) -> int:
        return len({pair.labels[0].split_group for pair in self._pairs})

    def add(self, name: str, frames: Iterable[Frame]) -> None:
        finder, before = SceneFinder(name, self._settings), self.found
        stem = re.sub(r"[^A-Za-z0-9_]+", "_", name.partition(".")[0])[:60]
        prefix = f"{len(self._finders) + 1}-{stem}"
        self._finders.append((name, finder))
        for number, scene in with_split_groups(finder.find(frames)):
            if styles := [style for style in scene.styles if style in self._settings.styles]:
                self._offer(scene, self._draw_style(styles), prefix, f"{prefix}-part{number}")
            else:
                finder.skipped["the members faced the newcomer already"] += 1
        notes = finder.problems if self.found > before else [finder.why_none()]
        self.warnings += [f"{name}: {note}" for note in notes]

    def finish(self) -> str:
        """Write the labels and the note of origin, and return the note."""
        pairs = sorted(self._pairs, key=lambda pair: pair.number)
        write_labels(self._folder / LABELS_FILE, [label for p in pairs for label in p.labels])
        with table_writer(self._folder / SCENES_FILE, SCENE_COLUMNS) as write_row:
            for _, _, style, (real, twin), origin in pairs:
                write_row([real.recording, NO_WELCOME, *origin])
                write_row([twin.recording, style, *origin])
        note = self._note()
        (self._folder / SOURCE_FILE).write_text(f"{note}\n", encoding="utf-8", errors="replace")
        return note

    def _draw_style(self, styles: list[str]) -> str:
        """Half of the welcomes are plain, if that style is allowed."""
        subtle = [style for style in styles if style != PLAIN]
        if not subtle or (PLAIN in styles and self._random.random() < 0.5):
            return PLAIN
        return subtle[self._random.integers(len(subtle))]

    def _offer(self, scene: PhantomScene, style: str, prefix: str, split_group: str) -> None:
        self.found += 1
        lot = self._random.random()
        if self.kept == self._settings.scenes:
            if lot < self._pairs[0].lot:
                return
            for label in heapq.heappop(self._pairs).labels:
                remove: Callable[[Path], None] = shutil.rmtree if self._bags else Path.unlink
                remove(self._folder / label.recording)
        name = f"{prefix}-{self.found:05d}"
        real = self._write(scene, f"{name}-real", None, split_group)
        twin = self._write(scene, f"{name}-simulated-{style}", style, split_group)
        origin = self._finders[-1][0], format_time(scene.appears), format_time(scene.reaction)
        heapq.heappush(self._pairs, _Pair(lot, self.found, style, (real, twin), origin))

    def _write(self, scene: PhantomScene, name: str, style: str | None, split_group: str) -> Label:
        write, name = (write_bag, name) if self._bags else (write_recording, f"{name}.csv")
        write(self._folder / name, scene.frames(style))
        return scene.label(name, style, split_group)

    def _note(self) -> str:
        settings, names = self._settings, [name for name, _ in self._finders]
        origin = ", ".join(names[:_NAMED_RECORDINGS])
        if len(names) > _NAMED_RECORDINGS:
            origin += f" and {len(names) - _NAMED_RECORDINGS} more"
        if (settings.start, settings.end) != (PhantomSettings.start, PhantomSettings.end):
            end = "the end" if settings.end == PhantomSettings.end else f"{settings.end:g} s"
            origin += f", from {settings.start:g} s to {end}"
        note = f"{WHICH_HALF_IS_REAL} Made from {origin}, with seed {settings.seed}."
        if slow := [rate for _, f in self._finders if (rate := f.interpolated_from)]:
            note += (
                f" Input as slow as {min(slow):.2g} Hz was interpolated to {FILLED_RATE} Hz, so"
                " it lacks quick motion and sensor noise."
            )
        return note

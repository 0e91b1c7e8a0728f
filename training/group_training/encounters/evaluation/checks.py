"""Checks labels against what a recording turns out to hold."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from group_perception.cli.progress import progress_bar
from group_perception.errors import RecordingError
from group_perception.frames import SECOND, Frame
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording
from group_perception.recordings.tables.cells import format_time
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings
from group_perception.tracking.stamps import MAX_LATENESS
from group_training.datasets.labels import Label
from group_training.encounters.evaluation.dataset import describe
from group_training.encounters.evaluation.moments import tick_at
from group_training.parallel import run_jobs

MAX_OVERHANG = SECOND
"""By how much a label may stick out of its recording. That part is not scored."""
_EXAMPLE_IDS = 8


class Span:
    """The times of one stream. Time that starts again would give a label two meanings."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.first: int | None = None
        self.last = 0

    def extend(self, stamp: int) -> None:
        if self.first is None:
            self.first = self.last = stamp
        if self.last - stamp > MAX_LATENESS:
            raise RecordingError(
                f"Time jumps back from {format_time(self.last)} to {format_time(stamp)} s in"
                f" {self._name}, so labels would be ambiguous; split the recording there."
            )
        self.last = max(self.last, stamp)

    def scored_ticks(self, label: Label) -> range:
        if self.first is None:
            raise RecordingError(f"{self._name} has no frame of people.")
        ticks = range(tick_at(max(label.start, self.first)), tick_at(min(label.end, self.last)))
        overhang = max(self.first - label.start, label.end - self.last)
        if overhang > MAX_OVERHANG or (overhang > 0 and not ticks):
            raise RecordingError(
                f"The {describe(label)} lies outside the recording, which runs from"
                f" {format_time(self.first)} to {format_time(self.last)} s on its own clock."
            )
        if not ticks:
            raise RecordingError(f"The {describe(label)} is too short to score; lengthen it.")
        return ticks


def check_labels(
    recordings: Mapping[Path, Sequence[Label]],
    inputs: InputSettings,
    settings: PipelineSettings,
    *,
    times: bool = False,
) -> None:
    """Name every wrong id at once. Reading ends when all ids have occurred, unless `times` are
    to be checked too.
    """

    def check(job: tuple[Path, Sequence[Label]]) -> list[str]:
        path, labels = job
        ids, span = _IdCheck(labels, settings), Span(str(path))
        with progress_bar(path.name) as progress:
            for frame in read_recording(path, inputs, progress):
                span.extend(frame.stamp)
                if ids.untracked:
                    ids.see(frame)
                elif not times:
                    return []
        if faults := ids.faults(path):
            return faults
        for label in labels:
            span.scored_ticks(label)
        return []

    logging.disable(logging.WARNING)  # The replay will give the readers' warnings.
    try:
        found = list(run_jobs(check, list(recordings.items()), "Checking labels"))
    finally:
        logging.disable(logging.NOTSET)
    if faults := [fault for own in found for fault in own]:
        raise RecordingError(" ".join(faults))


class _IdCheck:
    """Finds out whether the labels' ids occur, without remembering every id that does."""

    def __init__(self, labels: Sequence[Label], settings: PipelineSettings) -> None:
        self._labels, self._scene = labels, Scene(settings)
        self.untracked = {person for label in labels for person in (label.newcomer, *label.members)}
        self._unseen = set(self.untracked)
        self._tracked_as: dict[str, str] = {}
        self._examples: set[str] = set()

    def see(self, frame: Frame) -> None:
        if self._scene.admit(frame):
            self._scene.track_people(frame)
        self.untracked.difference_update(self._scene.tracks)
        for person in frame.people:
            self._unseen.discard(person.id)
            if len(self._examples) < _EXAMPLE_IDS:
                self._examples.add(person.id)
        for track in self._scene.tracks.values():
            if track.source_id in self.untracked:
                self._tracked_as[track.source_id] = track.id

    def faults(self, path: Path) -> list[str]:
        """Someone who is in the input but never tracked is our miss, not the label's fault."""
        faults, left = [], set(self.untracked)
        seen = f" (ids seen: {', '.join(map(repr, sorted(self._examples))) or 'none'})"
        for label in self._labels:
            for person in sorted(left.intersection((label.newcomer, *label.members))):
                left.remove(person)
                fault = f"The {describe(label)} names {person!r}"
                if lasting := self._tracked_as.get(person):
                    faults.append(
                        f"{fault}, who first had the id {lasting!r} and keeps it; write that id."
                    )
                elif person in self._unseen:
                    faults.append(f"{fault}, who is not in {path}{seen}.")
                    seen = ""
        return faults

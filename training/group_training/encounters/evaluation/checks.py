"""Checks labels against what a recording turns out to hold."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from group_perception.errors import RecordingError
from group_perception.frames import SECOND, Frame
from group_perception.recordings.tables.cells import format_time
from group_perception.tracking import Track
from group_perception.tracking.stamps import MAX_LATENESS
from group_training.datasets.labels import Label
from group_training.encounters.evaluation.dataset import describe
from group_training.encounters.evaluation.moments import tick_at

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


class IdCheck:
    """Finds out whether the labels' ids occur, without remembering every id that does."""

    def __init__(self, path: Path, labels: Sequence[Label]) -> None:
        self._path, self._labels = path, labels
        self._untracked = {
            person for label in labels for person in (label.newcomer, *label.members)
        }
        self._unseen = set(self._untracked)
        self._tracked_as: dict[str, str] = {}
        self._examples: set[str] = set()

    def see(self, frame: Frame, tracks: Mapping[str, Track]) -> None:
        if not self._untracked:
            return
        self._untracked.difference_update(tracks)
        for person in frame.people:
            self._unseen.discard(person.id)
            if len(self._examples) < _EXAMPLE_IDS:
                self._examples.add(person.id)
        for track in tracks.values():
            if track.source_id in self._untracked:
                self._tracked_as[track.source_id] = track.id

    def check(self) -> None:
        """Someone who is in the input but never tracked is our miss, not the label's fault."""
        for label in self._labels:
            for person in sorted(self._untracked.intersection((label.newcomer, *label.members))):
                fault = f"The {describe(label)} names {person!r}"
                if lasting := self._tracked_as.get(person):
                    raise RecordingError(
                        f"{fault}, who first had the id {lasting!r} and keeps it; write that id."
                    )
                if person in self._unseen:
                    ids = ", ".join(map(repr, sorted(self._examples))) or "none"
                    raise RecordingError(f"{fault}, who is not in {self._path} (ids seen: {ids}).")

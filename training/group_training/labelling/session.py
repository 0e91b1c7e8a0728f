"""What the page may ask for. Times are in seconds, and a recording is one of the listed names."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_perception.recordings.tables.cells import MAX_SECONDS
from group_training.datasets.files import recording_path
from group_training.datasets.labels import UNLABELLED, UNSURE
from group_training.encounters.evaluation.dataset import CLASSES
from group_training.labelling.csv_file import ChangedMeanwhileError
from group_training.labelling.playback import Playback
from group_training.labelling.raters import describe_agreement, pair_rows
from group_training.labelling.sheet import Row, Sheet, digest

CHOICES = (*CLASSES, UNSURE)
Json = dict[str, Any]


class Session:
    """Labels the rows of `sheet`, or settles those on which `other` disagrees with it.

    `recordings` can be searched for missed approaches, besides those that the sheet names.
    """

    def __init__(
        self, sheet: Sheet, playback: Playback, recordings: Sequence[str], other: Sheet | None
    ) -> None:
        self._sheet, self._playback, self._other = sheet, playback, other
        self._recordings = dict.fromkeys(recordings)
        self._changes: list[tuple[Row | None, Row]] = []
        self.actions: dict[str, Callable[..., Json]] = {
            action.__name__: action
            for action in (
                *(self.rows, self.change, self.add, self.undo),
                *(self.origin, self.people, self.cameras, self.images),
            )
        }

    def rows(self) -> Json:
        rows, warnings = self._sheet.read()
        self._recordings = dict.fromkeys(row.recording for row in rows) | self._recordings
        shown, alike = {}, Counter[object]()
        for row in rows:
            identity = row.recording, row.drafted, row.newcomer, row.members
            alike[identity] += 1
            shown[row] = _shown(row) | {"key": digest((identity, alike[identity]))}
        agreement = []
        if self._other:
            pairs = pair_rows(rows, self._other.read().rows)
            agreement = describe_agreement(pairs)
            shown = {
                pair.first: shown[pair.first]
                | {"label": pair.first.label if pair.first.before_settling else ""}
                | {"raters": pair.labels, "second": _shown(pair.second)}
                for pair in pairs
                if pair.is_disputed
            }
        return {
            "file": self._sheet.path.name,
            "otherFile": self._other and self._other.path.name,
            "folder": self._sheet.path.parent.resolve().name,
            "rows": list(shown.values()),
            "recordings": list(self._recordings),
            "agreement": agreement,
            "warnings": warnings,
        }

    def change(
        self, version: str, label: str = "", start: float | None = None, end: float | None = None
    ) -> Json:
        old = next((row for row in self._sheet.read().rows if row.version == version), None)
        if old is None:
            raise ChangedMeanwhileError(self._sheet.path)
        new = old._replace(
            label=_choice(label) if label else old.label,
            start=old.start if start is None else _stamp(start),
            end=old.end if end is None else _stamp(end),
        )
        if label and self._other:
            new = new._replace(before_settling=old.before_settling or old.label or UNLABELLED)
        self._sheet.replace(old, new)
        return self._done(old, new)

    def add(
        self,
        recording: str,
        start: float,
        end: float,
        newcomer: str,
        members: list[str],
        label: str,
    ) -> Json:
        self._path(recording)
        times, people = (
            (_stamp(start), _stamp(end)),
            (str.strip(newcomer), *map(str.strip, members)),
        )
        rows = self._sheet.read().rows
        # A split group of its own would let these people be in training and in testing.
        alike = (row for row in rows if row.recording == recording)
        nearest = min(alike, key=lambda row: abs(row.start - times[0]), default=None)
        group = nearest.split_group if nearest else ""
        new = Row(recording, *times, people[0], people[1:], _choice(label), group, times)
        if any(row.version == new.version for row in rows):
            raise RecordingError("This row is listed already.")
        self._sheet.add([new])
        return self._done(None, new)

    def undo(self, change: int) -> Json:
        if change not in range(len(self._changes)):
            raise RecordingError("There is no such change.")
        old, new = self._changes[change]
        self._sheet.replace(new, old)
        return self.rows()

    def origin(self, recording: str) -> Json:
        return {"origin": self._playback.origin(self._path(recording)) / SECOND}

    def people(self, recording: str, start: float, end: float) -> Json:
        return self._playback.people(self._path(recording), _stamp(start), _stamp(end))

    def cameras(self, recording: str) -> Json:
        return {"topics": self._playback.cameras(self._path(recording))}

    def images(self, recording: str, topic: str, second: int) -> Json:
        return self._playback.images(self._path(recording), topic, _stamp(second) // SECOND)

    def _done(self, old: Row | None, new: Row) -> Json:
        self._changes.append((old, new))
        return self.rows() | {"change": self._changes.index((old, new))}

    def _path(self, recording: str) -> Path:
        if recording not in self._recordings:
            raise RecordingError(f"{self._sheet.path.name} does not list this recording.")
        return recording_path(self._sheet.path.parent, recording)


def _shown(row: Row) -> Json:
    return {
        "version": row.version,
        "recording": row.recording,
        "start": row.start / SECOND,
        "end": row.end / SECOND,
        "drafted": [stamp / SECOND for stamp in row.drafted],
        "newcomer": row.newcomer,
        "members": row.members,
        "label": row.label,
    }


def _choice(label: str) -> str:
    if label not in CHOICES:
        raise RecordingError(f"A label is one of {', '.join(CHOICES)}.")
    return label


def _stamp(seconds: float) -> int:
    """Whole milliseconds survive a spreadsheet, even on the Unix clock."""
    if not abs(seconds) < MAX_SECONDS:
        raise RecordingError("A time is out of range.")
    return round(1000 * seconds) * (SECOND // 1000)

"""One rater's labels file. A row is changed only if it still is as the rater saw it."""

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_perception.recordings.tables.cells import join_ids, split_ids
from group_training.datasets.intervals import conflicts
from group_training.datasets.labels import UNSURE, Label, defect, people_of, plain
from group_training.labelling.csv_file import Cells, ChangedMeanwhileError, CsvFile, Record

if sys.platform != "win32":
    import fcntl

DRAFTED = ("drafted_start", "drafted_end")
BEFORE_SETTLING = "label_before_settling"
SHORTEST = SECOND // 10
_FARTHEST_DRAFT = 10 * SECOND
"""Drafted times that lie farther from a row's own were copied along from another row."""


class Row(NamedTuple):
    recording: str
    start: int
    end: int
    newcomer: str
    members: tuple[str, ...]
    label: str
    split_group: str
    drafted: tuple[int, int]
    """Start and end before a rater moved them, which would hint at the label."""
    before_settling: str = ""
    """Empty unless the label settles a disagreement."""

    @property
    def version(self) -> str:
        """Changes with everything that the page shows or writes."""
        return digest(self._replace(split_group=""))

    def as_label(self) -> Label:
        return Label(*self[:7])


class Contents(NamedTuple):
    rows: list[Row]
    """Each once, by recording and time."""
    warnings: list[str]


class Sheet:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = Lock()

    def read(self) -> Contents:
        file = self._open()
        rows, unreadable = {}, []
        for record in file.records:
            if row := _row(file, record):
                rows[row.version] = row
            else:
                unreadable.append(record.lines.start + 1)
        order = {name: at for at, name in enumerate({row.recording: 0 for row in rows.values()})}
        listed = sorted(rows.values(), key=lambda row: (order[row.recording], row.drafted))
        return Contents(listed, self._warnings(unreadable))

    def replace(self, old: Row, new: Row | None) -> None:
        """Change a row and its exact copies, or remove them."""
        with self._editing() as file:
            rows = [(record, _row(file, record)) for record in file.records]
            own = [record for record, row in rows if row and row.version == old.version]
            if not own:
                raise ChangedMeanwhileError(self.path)
            if new:
                _check(new, (row for record, row in rows if row and record not in own))
            for record in own:
                if new:
                    file.update(record, _changed_cells(old, new))
                else:
                    file.remove(record)

    def add(self, new_rows: Iterable[Row]) -> None:
        with self._editing() as file:
            rows = [row for record in file.records if (row := _row(file, record))]
            for new in new_rows:
                if new.label:
                    _check(new, rows)
                file.append(new.as_label()._asdict() | {"members": join_ids(new.members)})

    def _open(self) -> CsvFile:
        return CsvFile(self.path, Label._fields, (*DRAFTED, BEFORE_SETTLING))

    @contextmanager
    def _editing(self) -> Iterator[CsvFile]:
        with self._lock, ExitStack() as stack:
            # Against a second server. The folder is locked, since each save replaces the file.
            if sys.platform != "win32":
                folder = os.open(self.path.resolve().parent, os.O_RDONLY)
                stack.callback(os.close, folder)
                with suppress(OSError):  # Not every file system has locks.
                    fcntl.flock(folder, fcntl.LOCK_EX)
            file = self._open()
            yield file
            file.save()

    def _warnings(self, unreadable: list[int]) -> list[str]:
        name, warnings = self.path.name, []
        if unreadable:
            warnings.append(
                f"Rows of {name} that lack a recording, people or times are not shown:"
                f" {len(unreadable)}, the first on line {unreadable[0]}."
            )
        if any(self.path.with_name(lock).exists() for lock in (f".~lock.{name}#", f"~${name}")):
            warnings.append(
                f"{name} is open in a spreadsheet. Reload it there before you save it, or the"
                " labels given here are lost."
            )
        return warnings


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def _row(file: CsvFile, record: Record) -> Row | None:
    try:
        start, end = (file.stamp(record, column) for column in ("start", "end"))
    except ValueError:
        return None
    drafted = start, end
    with suppress(ValueError):
        first, last = (file.stamp(record, column) for column in DRAFTED)
        if first < last and max(first - end, start - last) < _FARTHEST_DRAFT:
            drafted = first, last
    columns = "recording", "newcomer", "members", "label", "split_group", BEFORE_SETTLING
    recording, newcomer, members, label, group, before = (file.text(record, c) for c in columns)
    people = newcomer, split_ids(members)
    row = Row(recording, start, end, *people, plain(label), group, drafted, plain(before))
    return None if defect(row.as_label()) else row


def _changed_cells(old: Row, new: Row) -> Cells:
    cells = {
        column: getattr(new, column)
        for column in ("start", "end", "label")
        if getattr(new, column) != getattr(old, column)
    }
    if cells.keys() - {"label"}:
        cells.update(zip(DRAFTED, new.drafted, strict=True))
    if new.before_settling != old.before_settling:
        cells[BEFORE_SETTLING] = new.before_settling
    return cells


def _check(new: Row, others: Iterable[Row]) -> None:
    """Refuse what `read_labels` would, or what is too short to score."""
    if new.end - new.start < SHORTEST:
        raise RecordingError(f"The end must come at least {SHORTEST / SECOND} s after the start.")
    if cause := defect(new.as_label()):
        raise RecordingError(f"The row is faulty: {cause}.")
    for other in others:
        pair = [row.as_label() for row in (new, other) if row.label not in ("", UNSURE)]
        if any(conflicts(pair, people_of)):
            raise RecordingError(
                f"These people are labelled {other.label} at the same time; shorten one of the two."
            )

"""A table of labelled intervals, as both kinds of `labels.csv` are.

A row is a named tuple that begins with a recording or match, `start` and `end`, and has a `label`.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from group_perception.errors import RecordingError
from group_perception.recordings.output import table_writer
from group_perception.recordings.tables.cells import format_time, join_ids
from group_perception.recordings.tables.table import Block


class Place(NamedTuple):
    """Where a label was written, such as `labels.csv` and `line 7`."""

    path: Path
    row: str

    def fault(self, cause: str) -> RecordingError:
        return RecordingError(f"{self.path}, {self.row}: {cause}.")


def labelled_rows(
    block: Block, row_type: Any, **parsers: Callable[[str], Any]
) -> Iterator[tuple[Any, Place]]:
    """The rows whose label is filled in. A column without one of `parsers` stays text."""
    block = block.where(block.convert("label", bool, bool))
    columns = [
        block.stamps(name).tolist()
        if name in ("start", "end")
        else map(parsers.get(name, str), block.texts(name))
        for name in row_type._fields
    ]
    places = (Place(block.table.path, f"line {line}") for line in block.lines)
    return zip(map(row_type, *columns), places, strict=True)


def interval_cells(row: Sequence[Any]) -> list[str]:
    name, start, end, *rest = row
    times = ("" if time is None else format_time(time) for time in (start, end))
    return [name, *times, *(join_ids(cell) if isinstance(cell, tuple) else cell for cell in rest)]


def write_intervals(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with table_writer(path, columns) as write_row:
        for row in rows:
            write_row(interval_cells(row))


def conflicts(
    rows: Iterable[Any], subjects: Callable[[Any], Iterable[Hashable]], slack: int = 0
) -> Iterator[tuple[Any, Any, Any]]:
    """Each row, earlier row and subject of both, where they give it two labels at once.

    Intervals may touch, and overlap by `slack`.
    """
    running: dict[Hashable, Any] = {}
    for row in sorted(rows, key=lambda row: (row.start, row.end)):
        for subject in subjects(row):
            other = running.setdefault(subject, row)
            overlaps = other.end > row.start + slack or other[1:3] == row[1:3]
            if overlaps and other.label != row.label:
                yield row, other, subject
            if row.end >= other.end:
                running[subject] = row

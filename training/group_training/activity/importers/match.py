"""What every importer returns, and how it gets there from rows of named values."""

from array import array
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from group_perception.activity.events import Events
from group_perception.errors import RecordingError
from group_perception.frames import plain_name
from group_perception.recordings.events import MAX_CELLS, MAX_COLUMNS, sorted_names
from group_perception.recordings.tables.compression import unpacked_name
from group_training.activity.labels import ActivityLabel
from group_training.datasets.intervals import Place

Value = str | float | None


@dataclass
class Imported:
    """What one file holds. Its labels may belong to another file's match."""

    events: dict[str, Events] = field(default_factory=dict)
    labels: list[tuple[ActivityLabel, Place]] = field(default_factory=list)
    split_group: str | None = None
    names_its_matches: bool = False
    """False where the match is called after the file."""


def match_name(path: Path) -> str:
    return plain_name(unpacked_name(path).stem.strip())


class _Column:
    """The filled cells of a column: numbers, or codes into `names`."""

    def __init__(self, is_text: bool) -> None:
        self.is_text = is_text
        self.rows = array("q")
        self.cells = array("d")
        self.names: dict[str, int] = {}


class EventLog:
    """Collects one match's events in any order. Each may fill other columns."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamps = array("q")
        self._columns: dict[str, _Column] = {}

    def add(self, stamp: int, agent: str, values: Mapping[str, Value]) -> None:
        """None leaves a cell empty. A ValueError says that a column changed its type."""
        row = len(self._stamps)
        self._stamps.append(stamp)
        for name, value in (("agent", agent), *values.items()):
            if value is None:
                continue
            is_text = isinstance(value, str)
            column = self._columns.get(name) or self._columns.setdefault(name, _Column(is_text))
            if column.is_text != is_text:
                raise ValueError(
                    f"{name} is {value!r} here, but {'text' if column.is_text else 'a number'} in "
                    "earlier events; a field must hold only numbers or only text"
                )
            column.rows.append(row)
            if isinstance(value, str):
                column.cells.append(column.names.setdefault(value, len(column.names)))
            else:
                column.cells.append(value)
        if len(self._columns) > MAX_COLUMNS or row * len(self._columns) > MAX_CELLS:
            raise ValueError(
                f"the match passes the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells"
            )

    def events(self) -> Events:
        if not self._stamps:
            raise RecordingError(f"{self._path} holds no event of any agent.")
        stamps = np.array(self._stamps, np.int64)
        order = np.argsort(stamps, kind="stable")
        numbers, texts = {}, {}
        for name, column in self._columns.items():
            cells = np.full(len(order), -1.0 if column.is_text else np.nan)
            cells[np.array(column.rows)] = column.cells
            if column.is_text:
                texts[name] = sorted_names(cells[order].astype(np.int32), list(column.names))
            else:
                numbers[name] = cells[order]
        return Events(stamps[order], texts.pop("agent"), numbers, texts)

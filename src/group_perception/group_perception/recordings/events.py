"""`events.csv`: `match,time,agent`, then any numeric or categorical columns."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from group_perception.activity.events import Coded, Events
from group_perception.errors import RecordingError
from group_perception.frames import plain_name
from group_perception.intake.names import column_name
from group_perception.recordings.output import table_writer
from group_perception.recordings.tables.cells import format_time, unprotect
from group_perception.recordings.tables.table import Block, Table, open_table
from group_perception.recordings.tables.text import MISSING

KEYS = ("match", "time", "agent")
MAX_COLUMNS = 2_000
MAX_CELLS = 500_000_000

# Thousands marks are let in here so that they are refused as numbers, not taken for text.
_NUMBER = re.compile(
    r"[-+\N{MINUS SIGN}]?(\d+([.,' \xa0\u202f]\d{3})*([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?"
)
_NO_CATEGORY = MISSING - {"None"}  # Holding no item is a state like any other.
_ROWS_AT_ONCE = 10_000


def looks_numeric(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def read_events(
    path: Path | str, categorical: Collection[str] = (), numeric: Collection[str] = ()
) -> dict[str, Events]:
    """Each match's events, in order of the matches' names. Every match has every column.

    A column's first filled cell decides its kind, unless `categorical` or `numeric` names it.
    Column names come back as `column_name` spells them.
    """
    with open_table(Path(path), KEYS) as table:
        columns = _Columns(
            table, set(map(column_name, categorical)), set(map(column_name, numeric))
        )
        for block in table.blocks():
            columns.add(block)
    if not columns.rows:
        raise RecordingError(f"{path} has a header but no events.")
    return columns.by_match()


def write_events(path: Path, matches: Mapping[str, Events]) -> None:
    """Write the matches as one table. A column that a match lacks is left empty there."""
    names = list(
        dict.fromkeys(
            name for events in matches.values() for name in (*events.numbers, *events.categories)
        )
    )
    with table_writer(path, (*KEYS, *names)) as write_row:
        for match, events in matches.items():
            for first in range(0, len(events.stamps), _ROWS_AT_ONCE):
                rows = slice(first, first + _ROWS_AT_ONCE)
                times = map(format_time, events.stamps[rows].tolist())
                cells = [_cells(events, name, rows) for name in names]
                for row in zip(times, events.agents.take(rows).texts(), *cells, strict=True):
                    write_row((match, *row))


def sorted_names(codes: NDArray[np.integer], names: list[str]) -> Coded:
    """A column that holds only the names in use, sorted, so that row order leaves no trace."""
    used, inverse = np.unique(codes, return_inverse=True)
    kept = sorted(names[code] for code in used if code >= 0)
    rank = {name: index for index, name in enumerate(kept)}
    renumbered = np.array([rank[names[code]] if code >= 0 else -1 for code in used], np.int32)
    return Coded(renumbered[inverse], tuple(kept))


def _cells(events: Events, name: str, rows: slice) -> list[str] | list[str | float]:
    if name in events.categories:
        return events.categories[name].take(rows).texts()
    if name not in events.numbers:
        return [""] * len(events.stamps[rows])
    return [
        "" if value != value else int(value) if value.is_integer() and abs(value) < 1e15 else value
        for value in events.numbers[name][rows].tolist()
    ]


class _Columns:
    """The rows read so far, and what they have shown of each column's kind."""

    def __init__(self, table: Table, categorical: set[str], numeric: set[str]) -> None:
        self._table = table
        self._names = [name for name in table.header if name and name not in KEYS]
        if len(self._names) > MAX_COLUMNS:
            raise RecordingError(
                f"{table.path} has {len(self._names):,} columns; the limit is {MAX_COLUMNS:,}."
            )
        table.include(self._names)
        self.rows = 0
        self._numeric = [name for name in self._names if name in numeric]
        self._vocabularies: dict[str, dict[str, int]] = {
            name: {} for name in ("match", "agent", *self._names) if name in categorical | {*KEYS}
        }
        self._first_cells: dict[str, tuple[int, str]] = {}
        self._parts: dict[str, list[NDArray]] = {name: [] for name in (*KEYS, *self._names)}

    def add(self, block: Block) -> None:
        self._parts["time"].append(block.stamps("time"))
        for name in ("match", "agent", *self._names):
            if name not in self._numeric and name not in self._vocabularies:
                self._find_kind(block, name)
            if name in self._vocabularies:
                self._parts[name].append(self._codes(block, name))
            elif name in self._numeric:
                self._parts[name].append(self._numbers(block, name))
        self.rows += len(block.lines)
        if self.rows * len(self._parts) > MAX_CELLS:
            cause = f"the table passes the limit of {MAX_CELLS:,} cells; remove matches or columns"
            raise self._table.fault(block.lines[-1], cause)

    def by_match(self) -> dict[str, Events]:
        matches = sorted_names(self._take("match"), list(self._vocabularies["match"]))
        stamps = self._take("time")
        order = np.lexsort((stamps, matches.codes))
        rows = np.split(order, np.cumsum(np.bincount(matches.codes))[:-1])
        numbers: list[dict[str, NDArray[np.float64]]] = [{} for _ in rows]
        texts: list[dict[str, Coded]] = [{} for _ in rows]
        for name in ("agent", *self._names):
            whole, names = self._take(name), list(self._vocabularies.get(name, ()))
            for index, own in enumerate(rows):
                if name in self._vocabularies:
                    texts[index][name] = sorted_names(whole[own], names)
                else:
                    numbers[index][name] = whole[own]
        return {
            match: Events(stamps[own], text.pop("agent"), number, text)
            for match, own, number, text in zip(matches.names, rows, numbers, texts, strict=True)
        }

    def _take(self, name: str) -> NDArray:
        """Join a column and let go of its parts, so that the table is never held twice."""
        parts = self._parts.pop(name)
        empty = np.int32(-1) if name in self._vocabularies else np.nan
        if before := self.rows - sum(map(len, parts)):
            parts.insert(0, np.full(before, empty))
        return np.concatenate(parts)

    def _find_kind(self, block: Block, name: str) -> None:
        filled = block.convert(name, lambda cell: cell not in MISSING, bool)
        if not filled.any():
            return
        row = np.argmax(filled)
        cell = block.cells[name][row].strip()
        self._first_cells[name] = int(block.lines[row]), cell[:40]
        if looks_numeric(cell):
            self._numeric.append(name)
        else:
            self._vocabularies[name] = {}

    def _changed(self, name: str, now: str, before: str) -> ValueError:
        line, cell = self._first_cells[name]
        return ValueError(
            f"is {now}, but line {line} holds {before}, {cell!r}; a column must hold only numbers "
            "or only text"
        )

    def _numbers(self, block: Block, name: str) -> NDArray[np.float64]:
        def parse(cell: str) -> float:
            if cell in MISSING or looks_numeric(cell):
                return self._table.number(cell)
            if name in self._first_cells:
                raise self._changed(name, "text", "a number")
            raise ValueError("is text, but the model learned this column as numbers")

        return block.numbers(name, parse)

    def _codes(self, block: Block, name: str) -> NDArray[np.int32]:
        vocabulary = self._vocabularies[name]

        def code(cell: str) -> int:
            if name in KEYS:
                if not cell:
                    raise ValueError("is empty; fill it in, or remove the row")
            elif cell in _NO_CATEGORY:
                return -1
            elif name in self._first_cells and looks_numeric(cell):
                raise self._changed(name, "a number", "text")
            return vocabulary.setdefault(plain_name(unprotect(cell)), len(vocabulary))

        return block.convert(name, code, np.int32)

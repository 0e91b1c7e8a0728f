"""Reads a CSV table as people save it, block by block, and names the line of any fault."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, compress, count, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_perception.intake.names import column_name
from group_perception.recordings.tables.cells import unprotect
from group_perception.recordings.tables.text import MAX_TITLE_LINES, TextFile, open_text

BLOCK_CHARACTERS = 1 << 17
_EXACT_SECONDS = 2**20
"""Below this, a float is within a fifth of a nanosecond of the time that was written."""


@dataclass
class Block:
    """Consecutive rows of a table, without the empty ones."""

    table: "Table"
    lines: NDArray[np.int64]
    cells: dict[str, list[str]]
    """By column."""

    def where(self, keep: NDArray[np.bool_]) -> "Block":
        cells = {name: list(compress(column, keep)) for name, column in self.cells.items()}
        return Block(self.table, self.lines[keep], cells)

    def convert(self, name: str, parse: Callable[[str], Any], dtype: Any) -> NDArray[Any]:
        """Apply `parse` once to each distinct cell. Its ValueError says what is wrong with it."""
        cells, codes = self._distinct(name)
        return self._parsed(name, cells, parse, dtype)[codes]

    def texts(self, name: str) -> list[str]:
        return list(self.convert(name, unprotect, object))

    def stamps(self, name: str) -> NDArray[np.int64]:
        """A column of seconds, as nanoseconds."""
        cells, codes = self._distinct(name)
        seconds = self.table.plain_numbers(cells)
        if seconds is None or not (np.abs(seconds) < _EXACT_SECONDS).all():
            return self._parsed(name, cells, self.table.stamp, np.int64)[codes]
        stamps = np.rint(seconds * SECOND).astype(np.int64)
        for row in np.flatnonzero(np.abs(seconds * SECOND - stamps) > 0.3):  # Near a tie.
            stamps[row] = self.table.stamp(cells[row].strip())
        return stamps[codes]

    def numbers(
        self, name: str, parse: Callable[[str], float] | None = None
    ) -> NDArray[np.float64]:
        """A column of finite numbers, NaN where missing. `parse` judges cells that may be none."""
        numbers = self.table.plain_numbers(self.cells[name])
        return self.convert(name, parse or self.table.number, float) if numbers is None else numbers

    def _distinct(self, name: str) -> tuple[list[str], NDArray[np.intp]]:
        """A column's distinct cells, in order, and which of them each row holds."""
        known, cells = defaultdict[str, int](count().__next__), self.cells[name]
        codes = np.fromiter(map(known.__getitem__, cells), np.intp, len(cells))
        return list(known), codes

    def _parsed(
        self, name: str, cells: list[str], parse: Callable[[str], Any], dtype: Any
    ) -> NDArray[Any]:
        def parsed(cell: str) -> Any:
            try:
                return parse(cell.strip())
            except ValueError as error:
                line = self.lines[self.cells[name].index(cell)]
                raise self.table.fault(line, f"{name} {cell.strip()[:40]!r} {error}") from None

        return np.fromiter(map(parsed, cells), dtype, len(cells))


class Table(TextFile):
    """A file whose header holds the columns of one of `formats`; `columns` says which."""

    def __init__(self, path: Path, file: TextIO, formats: Sequence[tuple[str, ...]]) -> None:
        super().__init__(path, file)
        self._line, self._separator, self.header, self.columns = self._find_header(formats)
        self.header_line, self.separator = self._line, self._separator
        self._positions: dict[str, int] = {}
        self.include(self.columns)
        self._width = len(self.header)
        self._named_width = max(index for index, name in enumerate(self.header, 1) if name)

    def include(self, names: Sequence[str]) -> None:
        """Read these columns of `header` too. Call it before `blocks`."""
        if twice := [name for name in names if self.header.count(name) > 1]:
            raise self.fault(self._line, f"two columns are called {twice[0]}; remove one")
        self._positions.update({name: self.header.index(name) for name in names})

    def blocks(self) -> Iterator[Block]:
        while text := self._file.read(BLOCK_CHARACTERS) + self._file.readline():
            self.characters_read += len(text)
            lines, cells = self._split_evenly(text) or self._split_rows(text)
            if cells:
                stride = len(cells) // len(lines)
                columns = {name: cells[at::stride] for name, at in self._positions.items()}
                yield Block(self, lines, columns)

    def _find_header(
        self, formats: Sequence[tuple[str, ...]]
    ) -> tuple[int, str, list[str], tuple[str, ...]]:
        nearest: tuple[int, list[str]] | None = None
        line = 0
        lines = iter(lambda: self._file.readline(csv.field_size_limit()), "")
        for line, text in enumerate(islice(lines, MAX_TITLE_LINES + 1), 1):
            for separator in ",;\t":
                cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
                header = list(map(column_name, cells))
                for columns in formats:
                    lacking = [name for name in columns if name not in header]
                    if not lacking:
                        return line, separator, header, columns
                    if len(lacking) < (len(nearest[1]) if nearest else len(columns) - 1):
                        nearest = line, lacking
        expected = " or ".join(",".join(columns) for columns in formats)
        if nearest:
            cause = f"the header lacks {', '.join(nearest[1])}; it needs the columns {expected}"
            raise self.fault(nearest[0], cause)
        cause = "has no header that fits" if line else "is empty"
        raise RecordingError(f"{self.path} {cause}; it needs the columns {expected}.")

    def _split_evenly(self, text: str) -> tuple[NDArray[np.int64], list[str]] | None:
        """As `_split_rows` but in one step, if every line is a full row without quotes."""
        separator, width, rows = self._separator, self._width, text.count("\n")
        text = text.replace("\r\n", "\n") if "\r" in text else text
        if '"' in text or "\r" in text:
            return None
        cells = text.replace("\n", f"{separator}\n{separator}").split(separator)
        is_even = not cells.pop() and len(cells) == rows * (width + 1)
        if not is_even or cells[width :: width + 1] != ["\n"] * rows:
            return None
        if not all(map(str.strip, cells[self._positions[self.columns[0]] :: width + 1])):
            return None
        self._line += rows
        return self._line - np.arange(rows)[::-1], cells

    def _split_rows(self, text: str) -> tuple[NDArray[np.int64], list[str]]:
        """The line of each row that is not empty, and the cells of one row after another."""
        source = io.StringIO(text, newline="").readlines()
        # A quoted cell may run past the block's end.
        reader = csv.reader(
            chain(source, self._file), delimiter=self._separator, skipinitialspace=True, strict=True
        )
        cells, lines = [], []
        while reader.line_num < len(source):
            line = self._line + reader.line_num + 1
            try:
                row = next(reader)
            except csv.Error as error:
                raise self.fault(line, f"cannot split the row ({error}); check quotes") from None
            if not "".join(row).strip():
                continue
            if len(row) < self._named_width or "".join(row[self._width :]).strip():
                why = "is cut short" if len(row) < self._width else "has a stray separator"
                cause = f"the row {why} (cells: {len(row)}, columns: {self._named_width})"
                raise self.fault(line, f"{cause}; mend or remove it")
            cells += row[: self._named_width]
            lines.append(line)
        self._line += reader.line_num
        return np.array(lines, np.int64), cells


@contextmanager
def open_table(path: Path, *formats: tuple[str, ...]) -> Iterator[Table]:
    with open_text(path) as file:
        yield Table(path, file, formats)

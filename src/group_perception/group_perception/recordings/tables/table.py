"""Reads a CSV table as people save it, block by block, and names the line of any fault."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_perception.intake.names import column_name
from group_perception.recordings.tables.cells import unprotect
from group_perception.recordings.tables.text import MAX_TITLE_LINES, MISSING, TextFile, open_text

BLOCK_CHARACTERS = 1 << 20
SHORT_BLOCK_CHARACTERS = 1 << 16
WORTH_PANDAS = 4 << 20
"""Importing pandas takes longer than reading fewer characters than this without it."""
_EXACT_SECONDS = 2**20
"""Below this, a float is within a fifth of a nanosecond of the time that was written."""


class ColumnSpec(NamedTuple):
    """Row i holds `values[codes[i]]`, so that each distinct cell is converted only once."""

    values: list[str]
    codes: NDArray[np.integer[Any]]


@dataclass
class Block:
    """Consecutive rows of a table, without the empty ones."""

    table: "Table"
    lines: NDArray[np.int64]
    cells: dict[str, ColumnSpec]
    parsed: dict[str, NDArray[np.float64]]

    def where(self, keep: NDArray[np.bool_]) -> "Block":
        cells = {}
        for name, (values, codes) in self.cells.items():
            used, kept = np.unique(codes[keep], return_inverse=True)
            cells[name] = ColumnSpec([values[code] for code in used], kept)
        parsed = {name: numbers[keep] for name, numbers in self.parsed.items()}
        return Block(self.table, self.lines[keep], cells, parsed)

    def convert(self, name: str, parse: Callable[[str], Any], dtype: Any) -> NDArray[Any]:
        """Apply `parse` to a column. Its ValueError says what is wrong with the cell."""
        values, codes = self.cells[name]
        converted = []
        for code, value in enumerate(values):
            try:
                converted.append(parse(value.strip()))
            except ValueError as error:
                line = self.lines[np.argmax(codes == code)]
                raise self.table.fault(line, f"{name} {value[:40]!r} {error}") from None
        return np.array(converted, dtype)[codes]

    def texts(self, name: str) -> list[str]:
        return list(self.convert(name, unprotect, object))

    def stamps(self, name: str) -> NDArray[np.int64]:
        """A column of seconds, as nanoseconds."""
        values, codes = self.cells[name]
        seconds = self.table.plain_numbers(values)
        if seconds is None or not (np.abs(seconds) < _EXACT_SECONDS).all():
            return self.convert(name, self.table.stamp, np.int64)
        stamps = np.rint(seconds * SECOND).astype(np.int64)
        for code in np.flatnonzero(np.abs(seconds * SECOND - stamps) > 0.3):  # Near a tie.
            stamps[code] = self.table.stamp(values[code].strip())
        return stamps[codes]

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A column of finite numbers, NaN where missing."""
        if name in self.parsed:
            return self.parsed[name]
        values, codes = self.cells[name]
        if (numbers := self.table.plain_numbers(values)) is not None:
            return numbers[codes]
        return self.convert(name, self.table.number, np.float64)


class Table(TextFile):
    """A file whose header holds the columns of one of `formats`; `columns` says which."""

    _characters_met = 0
    """In all files so far, since a dataset's many short ones repay importing pandas too."""

    def __init__(self, path: Path, file: TextIO, formats: Sequence[tuple[str, ...]]) -> None:
        super().__init__(path, file)
        self._line, self._separator, header, self.columns = self._find_header(formats)
        self.header = header
        self._positions: dict[str, int] = {}
        self.include(self.columns)
        self._width = len(header)
        self._named_width = max(index for index, name in enumerate(header, 1) if name)

    def include(self, names: Sequence[str]) -> None:
        """Read these columns of `header` too. Call it before `blocks`."""
        if twice := [name for name in names if self.header.count(name) > 1]:
            raise self.fault(self._line, f"two columns are called {twice[0]}; remove one")
        self._positions.update({name: self.header.index(name) for name in names})

    def blocks(self, numeric: Sequence[str] = ()) -> Iterator[Block]:
        """Yield the rows. Columns named in `numeric` can only be read as `Block.numbers`."""
        Table._characters_met += self.path.stat().st_size
        wanted = SHORT_BLOCK_CHARACTERS
        while text := self._file.read(wanted) + self._file.readline():
            self.characters_read += len(text)
            block = None
            # A pipe or a packed file shows its length only as it is read.
            is_much = max(Table._characters_met, self.characters_read) >= WORTH_PANDAS
            if is_much and len(text) >= SHORT_BLOCK_CHARACTERS:
                block, wanted = self._tidy_block(text, numeric), BLOCK_CHARACTERS
            block = block or self._any_block(text)
            if len(block.lines):
                yield block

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

    def _tidy_block(self, text: str, numeric: Sequence[str]) -> Block | None:
        """Parse with pandas, or return None if a row needs the closer look of `_any_block`."""
        import pandas as pd

        # pandas would cut a cell short at a NUL, and take a thousands point for a decimal one.
        is_mark_open = not self._decimal_mark and self._separator != ","
        if "\0" in text or (is_mark_open and "." in text):
            return None
        types = {
            position: "float64" if name in numeric else "object"
            for name, position in self._positions.items()
        }
        try:
            rows = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=self._separator,
                decimal=self._decimal_mark or ".",
                header=None,
                dtype=types,
                keep_default_na=False,
                na_values={self._positions[name]: MISSING for name in numeric},
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            )
        except (ValueError, IndexError):
            return None
        # pandas pads short rows, so count the cells that were really there.
        count = text.count("\n")
        separators = text.count(self._separator)
        if rows.shape != (count, self._width) or separators != count * (self._width - 1):
            return None
        block = Block(self, self._line + 1 + np.arange(count), {}, {})
        for name, position in self._positions.items():
            column = rows[position]
            if name in numeric:
                block.parsed[name] = column.to_numpy()
            else:
                codes, values = pd.factorize(column.to_numpy())
                block.cells[name] = ColumnSpec(list(values), codes)
        may_have_empty_rows = all(
            not all(map(str.strip, column.values)) for column in block.cells.values()
        )
        if may_have_empty_rows or any(np.isinf(values).any() for values in block.parsed.values()):
            return None
        if _may_hide_booleans(text, block.parsed.values()):
            return None
        self._line += count
        return block

    def _any_block(self, text: str) -> Block:
        source = io.StringIO(text, newline="").readlines()
        # A quoted cell may run past the block's end.
        reader = csv.reader(
            chain(source, self._file), delimiter=self._separator, skipinitialspace=True, strict=True
        )
        rows, lines = [], []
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
            rows.append(row)
            lines.append(line)
        self._line += reader.line_num
        cells = {name: _coded([row[at] for row in rows]) for name, at in self._positions.items()}
        return Block(self, np.array(lines, np.int64), cells, {})


def _may_hide_booleans(text: str, columns: Iterable[NDArray[np.float64]]) -> bool:
    """pandas reads a column of nothing but True and False as numbers."""
    filled = (numbers[~np.isnan(numbers)] for numbers in columns)
    if not any(len(numbers) and ((numbers == 0) | (numbers == 1)).all() for numbers in filled):
        return False
    return "true" in text.lower() or "false" in text.lower()


def _coded(cells: Sequence[str]) -> ColumnSpec:
    codes = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    return ColumnSpec(list(codes), np.fromiter(map(codes.__getitem__, cells), np.intp, len(cells)))


@contextmanager
def open_table(path: Path, *formats: tuple[str, ...]) -> Iterator[Table]:
    with open_text(path) as file:
        yield Table(path, file, formats)

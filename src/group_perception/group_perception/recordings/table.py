"""Reads a CSV table as people save it, block by block, and names the line of any fault."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from group_perception.errors import RecordingError
from group_perception.recordings.cells import unprotect
from group_perception.recordings.text import MAX_TITLE_LINES, TextFile, open_text

BLOCK_CHARACTERS = 1 << 18


def column_name(heading: str) -> str:
    """A heading in lower case, with one underscore between its words."""
    return re.sub(r"[\s_-]+", "_", heading.strip("# \t").lower())


class Column(NamedTuple):
    """Row i holds `values[codes[i]]`, so that each distinct cell is converted only once."""

    values: list[str]
    codes: NDArray[np.integer[Any]]


@dataclass
class Block:
    """Consecutive rows of a table, without the empty ones."""

    table: "Table"
    lines: NDArray[np.int64]
    cells: dict[str, Column]
    parsed: dict[str, NDArray[np.float64]]

    def where(self, keep: NDArray[np.bool_]) -> "Block":
        cells = {}
        for name, (values, codes) in self.cells.items():
            used, kept = np.unique(codes[keep], return_inverse=True)
            cells[name] = Column([values[code] for code in used], kept)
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
        return self.convert(name, self.table.stamp, np.int64)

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
        while text := self._file.read(BLOCK_CHARACTERS) + self._file.readline():
            self.characters_read += len(text)
            block = self._tidy_block(text, numeric) or self._any_block(text)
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
        """Parse whole columns at once, or return None if a row needs `_any_block`'s closer look."""
        if not (columns := self._tidy_columns(text.replace("\r\n", "\n"))):
            return None
        block = Block(self, self._line + 1 + np.arange(len(columns[0])), {}, {})
        # While the decimal mark is open, the order in which columns are asked for decides it.
        eager = numeric if self._decimal_mark or self._separator == "," else ()
        for name, position in self._positions.items():
            if name in eager and (numbers := self.plain_numbers(columns[position])) is not None:
                block.parsed[name] = numbers
            else:
                block.cells[name] = _coded(columns[position])
        if all(not all(map(str.strip, column.values)) for column in block.cells.values()):
            return None  # Some row may be empty.
        self._line += len(block.lines)
        return block

    def _tidy_columns(self, text: str) -> Sequence[Sequence[str]] | None:
        """None unless each line is one row, of the header's width."""
        count, separator, width = text.count("\n"), self._separator, self._width
        if "\r" in text or not text.endswith("\n"):
            return None
        if '"' in text:
            try:
                rows = list(self._reader(text.split("\n")[:-1]))
            except csv.Error:
                return None
            is_tidy = len(rows) == count and set(map(len, rows)) == {width}
            cells, step = list(chain.from_iterable(rows)), width
        else:
            cells = text.replace("\n", f"{separator}\n{separator}").split(separator)[:-1]
            step = width + 1
            is_tidy = len(cells) == count * step and cells[width::step] == ["\n"] * count
        return [cells[position::step] for position in range(width)] if is_tidy else None

    def _reader(self, lines: Iterable[str]) -> Any:
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)

    def _any_block(self, text: str) -> Block:
        source = io.StringIO(text, newline="").readlines()
        # A quoted cell may run past the block's end.
        reader = self._reader(chain(source, self._file))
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


def _coded(cells: Sequence[str]) -> Column:
    codes = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    return Column(list(codes), np.fromiter(map(codes.__getitem__, cells), np.intp, len(cells)))


@contextmanager
def open_table(path: Path, *formats: tuple[str, ...]) -> Iterator[Table]:
    with open_text(path) as file:
        yield Table(path, file, formats)

"""Changes cells of a CSV file that people also edit, and leaves the rest as they saved it."""

import codecs
import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from group_models.atomic import atomic_path
from group_perception.errors import RecordingError
from group_perception.recordings.tables.cells import format_time, protect, unprotect
from group_perception.recordings.tables.table import Table
from group_perception.recordings.tables.text import open_text

Cells = Mapping[str, str | int]
"""By column. A number is a time in nanoseconds."""


class ChangedMeanwhileError(RecordingError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path.name} was changed elsewhere; look at the row again.")


@dataclass
class Record:
    cells: list[str]
    lines: range
    """Where its text is, counted from 0."""


class CsvFile:
    def __init__(self, path: Path, columns: tuple[str, ...], optional: Sequence[str]) -> None:
        self._path, self._bytes = path, path.read_bytes()
        with open_text(path) as file:
            self._lines = file.readlines()
        self._table = table = Table(path, io.StringIO("".join(self._lines), newline=""), [columns])
        table.include([name for name in optional if name in table.header])
        self._names, self._header = list(table.header), self._record_at(table.header_line)
        self.records = [self._record_at(line) for block in table.blocks() for line in block.lines]
        self._newline = _line_break(self._lines[table.header_line - 1]) or "\n"
        self._decimal_mark = "."

    def text(self, record: Record, column: str) -> str:
        at = self._names.index(column) if column in self._names else len(record.cells)
        return unprotect("".join(record.cells[at : at + 1]).strip())

    def stamp(self, record: Record, column: str) -> int:
        """Raises ValueError unless the cell holds a time."""
        cell = self.text(record, column)
        stamp = self._table.stamp(cell)
        if "," in cell:
            self._decimal_mark = ","
        return stamp

    def update(self, record: Record, cells: Cells) -> None:
        for column, value in cells.items():
            if column not in self._names:
                self._add_column(column)
            if isinstance(value, int):
                cell = format_time(value).replace(".", self._decimal_mark)
            else:
                cell = protect(value)
            record.cells[self._names.index(column)] = cell
        self._write(record)

    def append(self, cells: Cells) -> None:
        if self._lines[-1] and not _line_break(self._lines[-1]):
            self._lines[-1] += self._newline
        self._lines.append("")
        record = Record([""] * len(self._names), range(len(self._lines) - 1, len(self._lines)))
        self.records.append(record)
        self.update(record, cells)

    def remove(self, record: Record) -> None:
        self.records.remove(record)
        for line in record.lines:
            self._lines[line] = ""

    def save(self) -> None:
        # Excel needs its byte order mark to read the file as UTF-8.
        encoding = "utf-8-sig" if self._bytes.startswith(codecs.BOM_UTF8) else "utf-8"
        with atomic_path(self._path) as partial:
            partial.write_bytes("".join(self._lines).encode(encoding))
            if self._path.read_bytes() != self._bytes:
                raise ChangedMeanwhileError(self._path)

    def _record_at(self, line: int) -> Record:
        rest = map(self._lines.__getitem__, range(line - 1, len(self._lines)))
        reader = csv.reader(rest, delimiter=self._table.separator, skipinitialspace=True)
        return Record(next(reader), range(line - 1, line - 1 + reader.line_num))

    def _add_column(self, name: str) -> None:
        self._names.append(name)
        self._header.cells.append(name)
        self._write(self._header)
        for record in self.records:
            lacking = len(self._names) - len(record.cells)
            record.cells += [""] * lacking
            text = self._lines[record.lines[-1]].rstrip("\r\n")
            self._lines[record.lines[-1]] = text + self._table.separator * lacking + self._newline

    def _write(self, record: Record) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter=self._table.separator).writerow(record.cells)
        for line in record.lines:
            self._lines[line] = ""
        self._lines[record.lines[-1]] = text.getvalue().removesuffix("\r\n") + self._newline


def _line_break(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]

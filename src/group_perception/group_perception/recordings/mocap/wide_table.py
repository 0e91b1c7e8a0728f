"""Motive CSV and TRC: header rows, then a row per frame with its number, time and coordinates."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TextIO, TypeVar

import numpy as np

from group_perception.bodies import MAX_COORDINATE
from group_perception.errors import RecordingError
from group_perception.intake.names import joint_key
from group_perception.quaternions import Array
from group_perception.recordings.mocap.capture import BLOCK_FRAMES, FrameBlock
from group_perception.recordings.tables.text import MAX_TITLE_LINES, TextFile

T = TypeVar("T")
TIME_COLUMN = 1
_LAST_ROW = re.compile(r"\W{0,9}frame(\W{1,20})time", re.IGNORECASE)


class WideTable(TextFile):
    def __init__(self, path: Path, file: TextIO, first_cell: str) -> None:
        """`header` gets the rows from the one starting with `first_cell` to that with "Frame"."""
        super().__init__(path, file)
        self._line = 0
        self._last_text = ""
        lines = self._lines()
        texts = self._find_header(lines, joint_key(first_cell))
        if not texts:
            raise RecordingError(
                f'{path} lacks the header that runs from "{first_cell}" to "Frame" and "Time"; '
                "export it again with its header."
            )
        self.header = [[cell.strip() for cell in row] for row in self._split(texts)]
        self._rows = self._split(lines)
        below = list(islice(self._rows, 1))
        has_axes = below and re.fullmatch(r"x\d*", joint_key(next(filter(str.strip, below[0]))))
        self.axes = list(filter(str.strip, below.pop())) if has_axes else []
        """TRC's X1, Y1, Z1 and so on, from the row below the header."""
        self._rows = chain(below, self._rows)

    def blocks(
        self,
        columns: Sequence[int],
        width: int,
        progress: Callable[[int, int], None],
        *,
        is_open: bool = False,
    ) -> Iterator[FrameBlock]:
        """Yield the frames of a table `width` cells wide, or wider if open. Reads `columns`."""
        size = self.path.stat().st_size
        frames = self._frames(columns, width, is_open)
        while block := list(islice(frames, BLOCK_FRAMES)):
            stamps, numbers = zip(*block, strict=True)
            values = np.full((len(stamps), width), np.nan)
            values[:, columns] = numbers
            values[np.abs(values) > MAX_COORDINATE * 1000] = np.nan  # Too far even in millimetres.
            yield FrameBlock(stamps, values)
            progress(min(self.characters_read, size), size)

    def _lines(self) -> Iterator[str]:
        for text in self._file:
            self._last_text = text
            self._line += 1
            self.characters_read += len(text)
            yield text

    def _find_header(self, lines: Iterator[str], first_key: str) -> list[str]:
        """The last row gives the separator, as some writers put spaces in the first."""
        texts: list[str] = []
        for text in islice(lines, 2 * MAX_TITLE_LINES):
            if texts or joint_key(text[:100]).startswith(first_key):
                texts.append(text)
                if last := _LAST_ROW.match(text):
                    self._separator = next((mark for mark in "\t;," if mark in last[1]), " ")
                    return texts
        return []

    def _split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        rows = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
        return (row for row in rows if any(map(str.strip, row)))

    def _frames(
        self, columns: Sequence[int], width: int, is_open: bool
    ) -> Iterator[tuple[int, Array]]:
        previous = -math.inf
        for row in self._rows:
            if not is_open and "".join(row[width:]).strip():
                cause = f"the row has a stray separator (cells: {len(row)}, columns: {width})"
                raise self.fault(self._line, f"{cause}; mend or remove it")
            # Some writers leave out the empty cells at a row's end.
            if len(row) < width and not self._last_text.endswith(("\n", "\r")):
                raise self.fault(self._line, "the last row is cut short; remove it")
            if self._separator == " " and len(list(filter(None, row))) < width:
                raise self.fault(self._line, "spaces do not show which cells are empty; use tabs")
            row += [""] * (width - len(row))
            stamp = self._cell(row, TIME_COLUMN, self.stamp)
            if stamp <= previous:
                raise self.fault(
                    self._line,
                    f"the time {row[TIME_COLUMN]} is not later than the one above; "
                    "keep the rows in order, each once, with all their decimals",
                )
            previous = stamp
            yield stamp, self._numbers(row, columns)

    def _numbers(self, row: list[str], columns: Sequence[int]) -> Array:
        numbers = self.plain_numbers([row[column] for column in columns])
        if numbers is None:
            return np.array([self._cell(row, column, self.number) for column in columns])
        return numbers

    def _cell(self, row: list[str], column: int, parse: Callable[[str], T]) -> T:
        try:
            return parse(row[column].strip())
        except ValueError as error:
            cause = f"{row[column][:40]!r} in column {column + 1} {error}"
            raise self.fault(self._line, cause) from None

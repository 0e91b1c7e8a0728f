"""Motive CSV and TRC: header rows, then a row per frame with its number, time and coordinates."""

import csv
import math
import re
from collections.abc import Callable, Iterator, Sequence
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


class WideTable(TextFile):
    def __init__(self, path: Path, file: TextIO, first_cell: str) -> None:
        """`header` gets the rows from the one starting with `first_cell` to that with "Frame"."""
        super().__init__(path, file)
        self._line = 0
        self._last_text = ""
        self._rows = self._split(first_cell)
        self.header: list[list[str]] = []
        for row in islice(self._rows, MAX_TITLE_LINES):
            self.header.append([cell.strip() for cell in row])
            if joint_key("".join(row[: TIME_COLUMN + 1])).startswith("frametime"):
                return
        raise RecordingError(
            f'{path} lacks the header that runs from "{first_cell}" to "Frame" and "Time"; '
            "export it again with its header."
        )

    def blocks(
        self, columns: Sequence[int], width: int, progress: Callable[[int, int], None]
    ) -> Iterator[FrameBlock]:
        """Yield the frames of a table `width` cells wide. Only `columns` are read."""
        size = self.path.stat().st_size
        frames = self._frames(columns, width)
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

    def _split(self, first_cell: str) -> Iterator[list[str]]:
        lines = self._lines()
        for text in islice(lines, MAX_TITLE_LINES + 1):
            start = re.match(r"([^,;\t]*)([,;\t])", text)
            if start and joint_key(start[1]) == joint_key(first_cell):
                self._separator = start[2]
                rows = csv.reader(chain([text], lines), delimiter=start[2], skipinitialspace=True)
                yield from (row for row in rows if any(map(str.strip, row)))
                return

    def _frames(self, columns: Sequence[int], width: int) -> Iterator[tuple[int, Array]]:
        previous = -math.inf
        for row in self._rows:
            if previous == -math.inf and not "".join(row[: TIME_COLUMN + 1]).strip():
                continue  # TRC names its axes below the "Frame" row.
            if "".join(row[width:]).strip():
                cause = f"the row has a stray separator (cells: {len(row)}, columns: {width})"
                raise self.fault(self._line, f"{cause}; mend or remove it")
            # Some writers leave out the empty cells at a row's end.
            if len(row) < width and not self._last_text.endswith(("\n", "\r")):
                raise self.fault(self._line, "the last row is cut short; remove it")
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

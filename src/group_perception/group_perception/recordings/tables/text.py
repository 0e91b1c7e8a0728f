"""What all text recordings share: opening the file, reading numbers, naming a fault's line."""

import csv
import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from group_perception.errors import RecordingError
from group_perception.recordings.tables.cells import parse_time
from group_perception.recordings.tables.compression import open_bytes

MAX_TITLE_LINES = 100
MISSING = frozenset({"", "nan", "NaN", "NAN", "-nan", "NA", "N/A", "n/a", "#N/A", "null", "None"})


class TextFile:
    """Cells between separators, with one decimal mark for the whole file."""

    def __init__(self, path: Path, file: TextIO) -> None:
        self.path = path
        self.characters_read = 0
        self._file = file
        self._separator = ""
        self._decimal_mark = ""

    def fault(self, line: int, cause: str) -> RecordingError:
        return RecordingError(f"{self.path}, line {line}: {cause}.")

    def stamp(self, cell: str) -> int:
        return parse_time(self._with_decimal_point(cell))

    def number(self, cell: str) -> float:
        if cell in MISSING:
            return math.nan
        spelled = self._with_decimal_point(cell)
        try:
            value = float(spelled)
        except ValueError:
            raise ValueError("is not a number; correct it or leave it empty") from None
        if math.isinf(value):
            raise ValueError("is not finite; correct it or leave it empty")
        return value

    def plain_numbers(self, cells: Sequence[str]) -> NDArray[np.float64] | None:
        """As `number` for each cell but much faster, or None if some cell needs `number`."""
        mark, joined = self._decimal_mark, "|".join(cells)
        with suppress(ValueError):
            if (spelled := self._with_decimal_point(joined)) != joined:
                cells = spelled.split("|", len(cells) - 1)
            numbers = np.array(cells if all(cells) else [cell or "nan" for cell in cells], float)
            if not np.isinf(numbers).any():
                return numbers
        self._decimal_mark = mark
        return None

    def _with_decimal_point(self, cell: str) -> str:
        for mark in ".,":
            if mark in cell and mark != self._decimal_mark:
                if self._decimal_mark or mark == self._separator:
                    raise ValueError(
                        f"has a {mark!r} that may mark decimals or thousands; write every number "
                        "with a decimal point and no thousands separator"
                    )
                self._decimal_mark = mark
        # Python would read 1_2 as 12.
        return cell.replace(",", ".").replace("\N{MINUS SIGN}", "-").replace("_", "?")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    try:
        with open_bytes(path) as raw, io.TextIOWrapper(raw, "utf-8-sig", newline="") as file:
            yield file
    except (UnicodeDecodeError, csv.Error):
        raise RecordingError(f'{path} is not UTF-8 text; save it as "CSV UTF-8".') from None

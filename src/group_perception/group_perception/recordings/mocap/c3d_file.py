"""The C3D format (c3d.org), as far as points need it.

Writers disagree with themselves on analog channels and scales, and repeat parameters. The header
alone says how frames are laid out, so nothing else has to be consistent.
"""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, takewhile
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_perception.quaternions import Array

BLOCK = 512
_KEY = 0x50
_INTEL, _DEC, _MIPS = 84, 85, 86
_TEXT, _WORD, _FLOAT = -1, 2, 4
_MAX_WORD = 65535


class _Parameter(NamedTuple):
    type: int
    shape: bytes
    data: bytes


class C3dFile:
    """Raises ValueError, with a clause, if the header is not a C3D's."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        header = file.read(BLOCK)
        if len(header) < BLOCK or header[1] != _KEY or header[0] < 2:
            raise ValueError("it does not start with a C3D header")
        file.seek((header[0] - 1) * BLOCK)
        section = file.read(255 * BLOCK)
        if len(section) < 4 or section[3] not in (_INTEL, _DEC, _MIPS):
            raise ValueError("its parameters are missing")
        self._processor = section[3]
        self._order = ">" if self._processor == _MIPS else "<"
        words = self._words(header)
        self.points, analog, first, last = words[1:5]
        self._scale, self.rate = self._floats(header[12:16] + header[20:24]).tolist()
        if not (0 < self.rate < math.inf and math.isfinite(self._scale) and words[8] > 1):
            raise ValueError("its header has no rate, scale or start of data")
        self._start = (words[8] - 1) * BLOCK
        if words[8] > header[0]:
            section = section[: (words[8] - header[0]) * BLOCK]
        self._parameters = self._read_parameters(section)
        self._frame_size = (4 * self.points + analog) * (_FLOAT if self._scale < 0 else _WORD)
        size = max(file.seek(0, os.SEEK_END) - self._start, 0)
        self.frames_held = size // max(self._frame_size, 1)
        self.first, self.frames = self._span(first, last)

    def texts(self, name: str) -> list[str]:
        """A parameter holds at most 255. Others follow in NAME2, NAME3 and so on."""
        parts = (self._parameters.get(f"{name}{n if n > 1 else ''}") for n in count(1))
        texts = []
        for kind, shape, data in filter(None, takewhile(bool, parts)):
            width = max(shape[0], 1) if shape else 1
            cells = (data[at : at + width] for at in range(0, len(data) * (kind == _TEXT), width))
            texts += [cell.partition(b"\0")[0].decode(errors="replace").strip() for cell in cells]
        return texts

    def blocks(self, length: int) -> Iterator[Array]:
        """(up to `length` frames, points, 3), with NaN for an occluded point."""
        self._file.seek(self._start)
        for done in range(0, self.frames, length):
            rows = min(length, self.frames - done)
            data = self._file.read(rows * self._frame_size)
            if self._scale < 0:
                values = self._floats(data)
            else:
                values = np.frombuffer(data, f"{self._order}i2") * self._scale
            points = values.reshape(rows, -1)[:, : 4 * self.points].reshape(rows, -1, 4)
            points[(points[..., 3] < 0) | ~np.isfinite(points[..., :3]).all(axis=2)] = np.nan
            yield points[..., :3]

    def _span(self, first: int, last: int) -> tuple[int, int]:
        """The first frame's number, and how many there are. The header counts only to 65535."""
        start, end = (self._number(f"TRIAL:ACTUAL_{edge}_FIELD") for edge in ("START", "END"))
        if end > _MAX_WORD and end >= start:
            return start, end - start + 1
        stated = max(map(self._number, ("POINT:LONG_FRAMES", "POINT:FRAMES")))
        if first + stated - 1 > _MAX_WORD and stated != _MAX_WORD:
            return first, stated
        return first, self.frames_held if last == _MAX_WORD else max(last - first + 1, 0)

    def _number(self, name: str) -> int:
        """A count, stored as a float or as one or two words; 0 if there is none."""
        kind, _, data = self._parameters.get(name, (0, b"", b""))
        if kind == _FLOAT and data:
            return int(np.nan_to_num(self._floats(data)[0], posinf=0, neginf=0))
        words = self._words(data[:4]) if kind == _WORD else []
        return sum(word << 16 * place for place, word in enumerate(words))

    def _read_parameters(self, section: bytes) -> dict[str, _Parameter]:
        """By GROUP:NAME. Some writers end on a broken entry, and those before it still hold."""
        groups: dict[int, str] = {}
        found: list[tuple[int, str, _Parameter]] = []
        signed, at = memoryview(section).cast("b"), 4
        with suppress(IndexError):
            while signed[at]:
                group, link = signed[at + 1], at + 2 + abs(signed[at])
                name = section[at + 2 : link].decode(errors="replace").upper()
                if group < 0:
                    groups.setdefault(-group, name)
                else:
                    kind, start = signed[link + 2], link + 4 + section[link + 3]
                    shape = section[link + 4 : start]
                    end = start + abs(kind) * math.prod(shape)
                    if end > len(section):
                        break
                    found.append((group, name, _Parameter(kind, shape, section[start:end])))
                if not (step := self._words(section[link : link + 2])[0]):
                    break
                at = link + step
        return {f"{groups.get(group)}:{name}": each for group, name, each in reversed(found)}

    def _words(self, data: bytes) -> list[int]:
        return np.frombuffer(data, f"{self._order}u2", len(data) // 2).tolist()

    def _floats(self, data: bytes) -> Array:
        raw: NDArray[Any] = np.frombuffer(data, f"{self._order}u2")
        is_dec = self._processor == _DEC
        if is_dec:  # The halves are exchanged, and the exponent is greater by two.
            raw = raw.reshape(-1, 2)[:, ::-1].ravel()
        with np.errstate(invalid="ignore"):
            return raw.view(f"{self._order}f4").astype(np.float64) / (4 if is_dec else 1)

"""Steps through a serialised ROS 2 message, for sources that are too slow to deserialise whole."""

import struct
from array import array
from collections.abc import Callable
from typing import Any

from group_perception.frames import SECOND

_LITTLE_ENDIAN = b"\x00\x01"
_PREFIX = 4  # Alignment counts from the end of the encapsulation header.
_COUNT = struct.Struct("<I")

Deserializer = Callable[[bytes], Any]
UNREADABLE = (ValueError, struct.error)
"""What a cursor raises on bytes of another shape. The full deserialiser then decides."""


class Cursor:
    def __init__(self, data: bytes) -> None:
        if data[:2] != _LITTLE_ENDIAN:
            raise ValueError("not little-endian CDR")
        self.data = data
        self.at = _PREFIX

    def skip(self, size: int, alignment: int = 4) -> int:
        """Pass over `size` bytes and return where they start."""
        start = self.at + (_PREFIX - self.at) % alignment
        self.at = start + size
        if self.at > len(self.data):
            raise ValueError("the message ends early")
        return start

    def read(self, fields: str, alignment: int = 4) -> tuple[Any, ...]:
        return struct.unpack_from(fields, self.data, self.skip(struct.calcsize(fields), alignment))

    def count(self) -> int:
        return _COUNT.unpack_from(self.data, self.skip(4))[0]

    def text(self) -> str:
        return self._sequence(1)[:-1].decode()

    def floats(self) -> "array[float]":
        return array("f", self._sequence(4))

    def header(self) -> tuple[int, str]:
        seconds, nanoseconds = self.read("<iI")
        return seconds * SECOND + nanoseconds, self.text()

    def _sequence(self, item_size: int) -> bytes:
        start = self.at + (_PREFIX - self.at) % 4 + 4
        self.at = start + item_size * _COUNT.unpack_from(self.data, start - 4)[0]
        if self.at > len(self.data):
            raise ValueError("the message ends early")
        return self.data[start : self.at]

    def finish(self) -> None:
        if not 0 <= len(self.data) - self.at <= 3:  # Writers may pad to four bytes.
            raise ValueError("the message has another length")

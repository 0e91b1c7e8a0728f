"""Steps through a serialised ROS 2 message, for sources that are too slow to deserialise whole."""

import struct
from array import array
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

from group_perception.frames import SECOND

_LITTLE_ENDIAN = b"\x00\x01"
_PREFIX = 4  # Alignment counts from the end of the encapsulation header.
_COUNT = struct.Struct("<I")

Deserializer = Callable[[bytes], Any]
UNREADABLE = (ValueError, struct.error)
"""What a cursor raises on bytes of another shape. The full deserialiser then decides."""
MAX_REMEMBERED_BYTES = 1 << 20

Names = TypeVar("Names")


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

    def texts(self) -> list[str]:
        return [self.text() for _ in range(self.count())]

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


class Tracer(Cursor):
    """Notes where it reads counts and texts, and where the numbers are that it is to `keep`."""

    def __init__(self, cursor: Cursor) -> None:
        self.data, self.at = cursor.data, cursor.at
        self.text_fields, self.number_fields = ["<"], ["<"]
        """The pieces of struct formats, from where it began. The counts are among the texts."""
        self._texts_end = self._numbers_end = cursor.at

    def count(self) -> int:
        count = super().count()
        self._note_text(self.at - 4)
        return count

    def text(self) -> str:
        start, text = self.skip(0), super().text()
        self._note_text(start)
        return text

    def keep(self, fields: str, alignment: int = 4) -> None:
        start = self.skip(struct.calcsize(f"<{fields}"), alignment)
        self.number_fields.append(f"{start - self._numbers_end}x{fields}")
        self._numbers_end = self.at

    def _note_text(self, start: int) -> None:
        self.text_fields.append(f"{start - self._texts_end}x{self.at - start}s")
        self._texts_end = self.at


class NamedNumbers(Generic[Names]):
    """Reads the rest of a message whose names, unlike its numbers, seldom change.

    A message with the length, counts and texts of an earlier one is not stepped through again.
    """

    def __init__(self, *readers: Callable[[Tracer], Names]) -> None:
        """Each of `readers` steps through one type of message. The first that fits is taken."""
        self._readers = readers
        self._shapes: dict[tuple[int, int], dict[tuple[str, str], _Shape[Names]]] = {}
        """By where the rest starts and ends, and then by format."""
        self._remembered = 0

    def read(self, cursor: Cursor) -> tuple[Names, tuple[Any, ...]]:
        """What the reader returned, and the numbers that it kept. Raises one of UNREADABLE."""
        data, start = cursor.data, cursor.at
        for shape in self._shapes.get((start, len(data)), {}).values():
            if (names := shape.names.get(shape.texts.unpack_from(data, start))) is not None:
                return names, shape.numbers.unpack_from(data, start)

        names, tracer = self._trace(cursor)
        if self._remembered > MAX_REMEMBERED_BYTES:
            self._shapes, self._remembered = {}, 0
        formats = "".join(tracer.text_fields), "".join(tracer.number_fields)
        shapes = self._shapes.setdefault((start, len(data)), {})
        shape = shapes.setdefault(formats, _Shape(*formats))
        texts = shape.texts.unpack_from(data, start)
        shape.names[texts] = names
        self._remembered += sum(map(len, formats)) + sum(map(len, texts))
        return names, shape.numbers.unpack_from(data, start)

    def _trace(self, cursor: Cursor) -> tuple[Names, Tracer]:
        for read in self._readers:
            with suppress(*UNREADABLE):
                tracer = Tracer(cursor)
                names = read(tracer)
                tracer.finish()
                return names, tracer
        raise ValueError("the message has other fields")


class _Shape(Generic[Names]):
    def __init__(self, texts: str, numbers: str) -> None:
        self.texts, self.numbers = struct.Struct(texts), struct.Struct(numbers)
        self.names: dict[tuple[bytes, ...], Names] = {}

"""Reads serialised lists of mocap4ros2 markers, whose names seldom change between messages."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from group_perception.intake.cdr import Cursor

MAX_SHAPES = 64
MAX_REMEMBERED_BYTES = 200_000

Named = tuple[str, Sequence[float]]
"""A name and a position, which for a rigid body is followed by a quaternion."""


class _Shape(NamedTuple):
    fields: struct.Struct
    """For each marker: its frame and its name as bytes with their counts, then x, y and z."""
    texts: tuple[tuple[bytes, ...], tuple[bytes, ...]]
    names: list[str]


class MarkerLists:
    def __init__(self, *, has_headers: bool) -> None:
        self.has_headers = has_headers
        """mocap_interfaces starts each marker and body with one; mocap4r2_msgs does not."""
        self._shapes: dict[tuple[int, int], _Shape] = {}
        """By length and alignment."""

    def read(self, cursor: Cursor) -> list[Named]:
        count = cursor.count()
        key, start = (count, cursor.at % 8), cursor.at
        shape = self._shapes.get(key)
        if shape and start + shape.fields.size <= len(cursor.data):
            values = shape.fields.unpack_from(cursor.data, start)
            if (values[::5], values[1::5]) == shape.texts:
                cursor.skip(shape.fields.size)
                positions = zip(values[2::5], values[3::5], values[4::5], strict=True)
                return list(zip(shape.names, positions, strict=True))

        markers: list[Named] = []
        fields = "<"
        for _ in range(count):
            header_start = cursor.at
            if self.has_headers:
                cursor.header()
                fields += f"8x{cursor.at - header_start - 8}s"
            else:
                fields += "0s"
            header_end = cursor.at
            cursor.skip(1, 1)  # id_type
            name_start = cursor.skip(4) + 4  # marker_index
            name, name_end = cursor.text(), cursor.at
            markers.append((name, cursor.read("<3d", 8)))
            fields += f"{name_start - header_end}x{name_end - name_start}s"
            fields += f"{cursor.at - name_end - 24}x3d"
        if cursor.at - start <= MAX_REMEMBERED_BYTES:
            if len(self._shapes) >= MAX_SHAPES:
                self._shapes.clear()
            values = struct.unpack_from(fields, cursor.data, start)
            texts = values[::5], values[1::5]
            self._shapes[key] = _Shape(struct.Struct(fields), texts, [n for n, _ in markers])
        return markers

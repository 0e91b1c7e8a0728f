"""Reads serialised lists of mocap4r2 markers, whose names seldom change between messages."""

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
    """For each marker: its name as bytes with their count, then x, y and z."""
    raw_names: tuple[bytes, ...]
    names: list[str]


class MarkerLists:
    def __init__(self) -> None:
        self._shapes: dict[tuple[int, int], _Shape] = {}
        """By length and alignment."""

    def read(self, cursor: Cursor) -> list[Named]:
        count = cursor.count()
        key, start = (count, cursor.at % 8), cursor.at
        shape = self._shapes.get(key)
        if shape and start + shape.fields.size <= len(cursor.data):
            values = shape.fields.unpack_from(cursor.data, start)
            if values[::4] == shape.raw_names:
                cursor.skip(shape.fields.size)
                positions = zip(values[1::4], values[2::4], values[3::4], strict=True)
                return list(zip(shape.names, positions, strict=True))

        markers: list[Named] = []
        fields = "<"
        for _ in range(count):
            name_start = cursor.skip(8) + 8  # id_type and marker_index
            name, name_end = cursor.text(), cursor.at
            markers.append((name, cursor.read("<3d", 8)))
            fields += f"8x{name_end - name_start}s{cursor.at - name_end - 24}x3d"
        if cursor.at - start <= MAX_REMEMBERED_BYTES:
            if len(self._shapes) >= MAX_SHAPES:
                self._shapes.clear()
            raw_names = struct.unpack_from(fields, cursor.data, start)[::4]
            self._shapes[key] = _Shape(struct.Struct(fields), raw_names, [n for n, _ in markers])
        return markers

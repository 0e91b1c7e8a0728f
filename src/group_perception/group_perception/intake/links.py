"""TF's links as plain numbers, read straight from a message's bytes."""

import math
from contextlib import suppress
from struct import Struct
from typing import Any, NamedTuple

from group_perception.frames import SECOND
from group_perception.sources.cdr import UNREADABLE, Cursor, Deserializer
from group_perception.sources.wire import Placement, placement_of, stamp_of

KEPT = 10 * SECOND
"""How long poses are remembered, as in tf2."""
_STAMP_AND_SIZE, _SIZE, _POSE = Struct("<iII"), Struct("<I"), Struct("<7d")


class Link(NamedTuple):
    stamp: int
    parent: str
    child: str
    pose: Placement
    """Of the child in its parent."""


def read_links(data: bytes, deserialize: Deserializer) -> list[Link]:
    """Of a serialised TFMessage. Raises what `deserialize` does if it is none."""
    with suppress(*UNREADABLE):
        return _from_bytes(Cursor(data))
    return [_from_message(each) for each in deserialize(data).transforms]


def _from_bytes(cursor: Cursor) -> list[Link]:
    """Written out, since a body has dozens of links and the cursor's calls add up."""
    count, data, at, links = cursor.count(), cursor.data, cursor.at, []
    for _ in range(count):
        seconds, nanoseconds, size = _STAMP_AND_SIZE.unpack_from(data, at)
        parent = data[at + 12 : at + 11 + size].decode()
        at += 12 + size + -size % 4
        (size,) = _SIZE.unpack_from(data, at)
        child = data[at + 4 : at + 3 + size].decode()
        at += 4 + size + -(at + size) % 8
        stamp, pose = seconds * SECOND + nanoseconds, _POSE.unpack_from(data, at)
        links.append(Link(stamp, parent.lstrip("/"), child.lstrip("/"), pose))
        at += _POSE.size
    cursor.at = at
    cursor.finish()
    return links


def _from_message(message: Any) -> Link:
    names = message.header.frame_id.lstrip("/"), message.child_frame_id.lstrip("/")
    pose = placement_of(message.transform.translation, message.transform.rotation)
    return Link(stamp_of(message.header), *names, pose)


def is_valid_pose(pose: Placement) -> bool:
    """Whether tf2 would take it."""
    x, y, z, i, j, k, w = pose
    return math.isfinite(x + y + z) and abs(i * i + j * j + k * k + w * w - 1) < 0.01


def lineage(parents: dict[str, str], frame: str) -> list[str]:
    """The frame, its parent and so on, up to the root."""
    frames = [frame]
    while (parent := parents.get(frames[-1])) and parent not in frames:
        frames.append(parent)
    return frames

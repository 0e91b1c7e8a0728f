"""TF's links as plain numbers, read straight from a message's bytes."""

from contextlib import suppress
from typing import Any, NamedTuple

from group_perception.frames import SECOND
from group_perception.intake.cdr import UNREADABLE, Cursor, Deserializer
from group_perception.intake.fields import placement_of, stamp_of
from group_perception.quaternions import Placement

KEPT = 10 * SECOND
"""How long poses are remembered, as in tf2."""


class Link(NamedTuple):
    stamp: int
    parent: str
    child: str
    pose: Placement
    """Of the child in its parent."""


def read_links(data: bytes, deserialize: Deserializer) -> list[Link]:
    """Of a serialised TFMessage. Raises what `deserialize` does if it is none."""
    with suppress(*UNREADABLE):
        cursor = Cursor(data)
        links = [
            _link(*cursor.header(), cursor.text(), cursor.read("<7d", 8))
            for _ in range(cursor.count())
        ]
        cursor.finish()
        return links
    return [_from_message(each) for each in deserialize(data).transforms]


def _from_message(message: Any) -> Link:
    pose = placement_of(message.transform.translation, message.transform.rotation)
    return _link(stamp_of(message.header), message.header.frame_id, message.child_frame_id, pose)


def _link(stamp: int, parent: str, child: str, pose: Placement) -> Link:
    return Link(stamp, parent.lstrip("/"), child.lstrip("/"), pose)


def lineage(parents: dict[str, str], frame: str) -> list[str]:
    """The frame, its parent and so on, up to the root."""
    frames = [frame]
    while (parent := parents.get(frames[-1])) and parent not in frames:
        frames.append(parent)
    return frames

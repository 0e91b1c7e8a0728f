"""TF's links as plain numbers, read straight from a message's bytes."""

from contextlib import suppress
from typing import Any, NamedTuple

from group_perception.frames import SECOND
from group_perception.intake.cdr import UNREADABLE, Cursor, Deserializer, NamedNumbers, Tracer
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
        names, numbers = _TRANSFORMS.read(Cursor(data))
        return [
            Link(numbers[at] * SECOND + numbers[at + 1], parent, child, numbers[at + 2 : at + 9])
            for at, parent, child in names
        ]
    return [_from_message(each) for each in deserialize(data).transforms]


def _trace(tracer: Tracer) -> list[tuple[int, str, str]]:
    """Of each link: where its stamp and pose start among the numbers, its parent and its child."""
    names = []
    for number in range(tracer.count()):
        tracer.keep("iI")
        names.append((9 * number, tracer.text().lstrip("/"), tracer.text().lstrip("/")))
        tracer.keep("7d", 8)
    return names


_TRANSFORMS = NamedNumbers(_trace)


def _from_message(message: Any) -> Link:
    pose = placement_of(message.transform.translation, message.transform.rotation)
    parent, child = message.header.frame_id.lstrip("/"), message.child_frame_id.lstrip("/")
    return Link(stamp_of(message.header), parent, child, pose)


def lineage(parents: dict[str, str], frame: str) -> list[str]:
    """The frame, its parent and so on, up to the root."""
    frames = [frame]
    while (parent := parents.get(frames[-1])) and parent not in frames:
        frames.append(parent)
    return frames

"""What every source provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple

from group_models.layouts import Layout
from group_perception.errors import InputError
from group_perception.frames import MAX_PEOPLE, Frame
from group_perception.intake.cdr import UNREADABLE, Cursor, Deserializer
from group_perception.intake.faults import Faults
from group_perception.intake.tf.tree import TransformTree


def check_head_count(people: int) -> None:
    if people > MAX_PEOPLE:
        raise InputError(f"it holds {people} people, and the limit is {MAX_PEOPLE}")


class Context(NamedTuple):
    layouts: dict[str, Layout]
    topics: Sequence[str]
    tree: TransformTree
    faults: Faults
    robot_id: str
    metres_per_unit: float
    people_by_rigid_body: dict[str, str]


class Adapter(ABC):
    """Turns one topic's messages into frames, in the sensor's own frame and units."""

    types: ClassVar[tuple[str, ...]]
    """Message types, the current name first."""
    default_topic: ClassVar[str]
    install: ClassVar[str]
    """How to get the message package, as the end of a sentence."""
    general_type: ClassVar[bool] = False
    """The type has other uses, so only a topic's name shows that it holds people."""
    reads_bytes: ClassVar[bool] = False
    """It has a `read_bytes`, which is much faster than rclpy's deserialiser."""
    needs_tf: ClassVar[bool] = False
    """Messages only list people, with no frame_id; `complete` finds both in TF."""

    def __init__(self, context: Context, topic: str) -> None:
        self.context = context
        self.topic = topic

    @abstractmethod
    def decode(self, message: Any) -> Frame | None:
        """None if the message carries no time. Raises InputError if it is malformed."""

    def read_bytes(self, cursor: Cursor) -> Frame:
        """As `decode`. Raises one of `cdr.UNREADABLE` unless the bytes have the usual shape."""
        raise NotImplementedError

    def decode_bytes(self, data: bytes, deserialize: Deserializer) -> Frame | None:
        if self.reads_bytes:
            with suppress(*UNREADABLE):
                return self.read_bytes(Cursor(data))
        return self.decode(deserialize(data))

    def awaits_tf(self, frame: Frame) -> bool:
        """Whether a transform that `complete` needs is on its way."""
        return False

    def complete(self, frame: Frame) -> Frame:
        return frame

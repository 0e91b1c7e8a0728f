"""What a bag's storage file gives, whatever its format."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, Protocol

from rosbags.interfaces import MessageDefinition, MessageDefinitionFormat

_FORMATS = {
    "ros1msg": MessageDefinitionFormat.MSG,
    "ros2msg": MessageDefinitionFormat.MSG,
    "ros2idl": MessageDefinitionFormat.IDL,
    "omgidl": MessageDefinitionFormat.IDL,
}
NO_DEFINITION = MessageDefinition(MessageDefinitionFormat.NONE, "")

Row = tuple[int, int, bytes]
"""A message's channel, its time of receipt in nanoseconds, and its bytes as stored."""


class Topic(NamedTuple):
    name: str
    type: str
    definition: MessageDefinition
    encoding: str
    """Of the stored messages: cdr, or ros1."""
    count: int  # type: ignore[assignment]  # Hides tuple.count.


class Storage(Protocol):
    channels: dict[int, Topic]
    """A topic may have several."""
    start: int
    end: int
    """The first and last time of receipt, if there are messages."""
    cut_short: bool

    def rows(self, channels: Collection[int], start: int, stop: int) -> Iterator[Row]:
        """The messages with start <= time < stop, in order of time."""

    def close(self) -> None: ...


def definition_of(encoding: str, text: str) -> MessageDefinition:
    """rosbag2 writes the encoding `unknown` where it finds no definition, as for actions."""
    return MessageDefinition(_FORMATS[encoding], text) if encoding in _FORMATS else NO_DEFINITION

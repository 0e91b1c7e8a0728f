"""Reads back the decisions that a live node published into a bag."""

import math
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from rosbags.rosbag2 import Reader

from group_perception.errors import InputError, RecordingError
from group_perception.outputs.messages import read_behavior
from group_perception.recordings import bag_path
from group_perception.recordings.bags.definitions import deserializer
from group_perception.recordings.bags.reader import naming_faults
from group_perception.recordings.bags.topics import find_topic
from group_perception.results import Behavior, Decision, Reason

_TYPE = "group_msgs/msg/GroupBehavior"
_REASONS = {reason.value for reason in Reason}


def read_decisions(recording: Path, topic: str) -> Iterator[tuple[str, Decision]]:
    """Yield each decision on `topic` with its model's name, in the order of arrival."""
    path = bag_path(recording)
    if path is None:
        raise RecordingError(f"{recording} is not a bag, so it has no topic for --recorded.")
    with naming_faults(path), Reader(path) as reader:
        # A topic without messages is a node that missed every encounter, and is scored so.
        topic = find_topic({c.topic: c.msgtype for c in reader.connections}, topic, [_TYPE])
        connections = [c for c in reader.connections if (c.topic, c.msgtype) == (topic, _TYPE)]
        deserialize = deserializer(connections[0])
        total, done = sum(connection.msgcount for connection in connections), 0
        with closing(reader.messages(connections)) as messages:
            for done, (_, _, data) in enumerate(messages, 1):
                message = deserialize(data)
                if not _is_valid(message):
                    raise InputError(
                        f"message {done} on {topic} has a behavior, probability or geometry"
                        " that is out of range"
                    )
                if message.reason not in _REASONS:  # As a later release may give.
                    message.reason = Reason.NONE.value
                yield message.model, read_behavior(message)
        if done < total:
            raise ValueError(f"only {done} of the {total} messages on {topic} can be read")


def _is_valid(message: Any) -> bool:
    ring = message.center.x + message.center.y + message.radius
    known = message.behavior in tuple(Behavior)
    return known and 0.0 <= message.p_accommodate <= 1.0 and math.isfinite(ring)

"""Reads back the decisions that a live node published into a bag."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from group_perception.errors import InputError, RecordingError
from group_perception.outputs.messages import read_behavior
from group_perception.recordings import bag_path
from group_perception.recordings.bags.bag import open_bag
from group_perception.recordings.bags.topics import find_topic
from group_perception.results import Behavior, Decision, Reason

_TYPE = "group_msgs/msg/GroupBehavior"
_REASONS = {reason.value for reason in Reason}


def read_decisions(recording: Path, topic: str) -> Iterator[tuple[str, Decision]]:
    """Yield each decision on `topic` with its model's name, in the order of arrival."""
    path = bag_path(recording)
    if path is None:
        raise RecordingError(f"{recording} is not a bag, so it has no topic for --recorded.")
    with open_bag(path) as bag:
        # A topic without messages is a node that missed every encounter, and is scored so.
        topic = find_topic({name: each.type for name, each in bag.topics.items()}, topic, [_TYPE])
        deserialize = bag.deserializer(topic)
        for done, (_, _, data) in enumerate(bag.messages([topic]), 1):
            try:
                message = deserialize(data)
            except Exception as error:
                raise InputError(f"message {done} on {topic} is malformed: {error}") from error
            if not _is_valid(message):
                raise InputError(
                    f"message {done} on {topic} has a behavior, probability or geometry"
                    " that is out of range"
                )
            if message.reason not in _REASONS:  # As a later release may give.
                message.reason = Reason.NONE.value
            yield message.model, read_behavior(message)


def _is_valid(message: Any) -> bool:
    ring = message.center.x + message.center.y + message.radius
    known = message.behavior in tuple(Behavior)
    return known and 0.0 <= message.p_accommodate <= 1.0 and math.isfinite(ring)

"""People on several topics, as a message_filters filter."""

from collections.abc import Callable, Mapping
from typing import Any

from message_filters import SimpleFilter, Subscriber
from rclpy.node import Node

from group_perception.frames import Frame


class PeopleSynchronizer(SimpleFilter):
    """Signals one Frame per instant.

    ApproximateTimeSynchronizer would stop when any topic does, and stay silent after a bag loops.
    """

    def __init__(
        self,
        node: Node,
        message_class: Any,
        names: Mapping[str, str],
        merge: Callable[[str, Any], list[Frame]],
        **options: Any,
    ) -> None:
        super().__init__()
        self._merge = merge
        subscribers = [Subscriber(node, message_class, name, **options) for name in names.values()]
        for topic, subscriber in zip(names, subscribers, strict=True):
            subscriber.registerCallback(self._add, topic)
        self.subscriptions = [subscriber.sub for subscriber in subscribers]

    def _add(self, message: Any, topic: str) -> None:
        for frame in self._merge(topic, message):
            self.signalMessage(frame)

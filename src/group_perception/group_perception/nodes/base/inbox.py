"""Takes messages from the middleware as they come, so that waiting is seen and bounded.

The middleware's own queue hides how long it has grown, and overwrites messages without a count.
"""

import math
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from group_perception.intake.cdr import Deserializer
from group_perception.nodes.base.backlog import Backlog, Item

QOS = QoSProfile(depth=250, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Best effort matches every publisher. The depth need only outlast one handler, or a stall."""
SLICE = 0.01
"""Seconds of work after which timers and services get a turn."""
REPORTED_FOR = 1.0

Info = Mapping[str, Any]


def decoding(read: Deserializer, handler: Callable[[Any], object]) -> Callable[[bytes], None]:
    """A handler of bytes. Like the middleware, it passes over those that cannot be read."""

    def on_bytes(data: bytes) -> None:
        try:
            message = read(data)
        except (RuntimeError, ValueError, MemoryError):
            return
        handler(message)

    return on_bytes


class _Topic:
    def __init__(self, subscription: Subscription) -> None:
        self.subscription, self.name = subscription, subscription.topic_name
        self.handler: Callable[[bytes], object] = subscription.callback
        self._number: int | None = None
        self._was_in_order = False

    def take(self) -> tuple[bytes, Info] | None:
        with self.subscription.handle:
            return self.subscription.handle.take_message(self.subscription.msg_type, True)

    def missed_before(self, info: Info) -> int:
        """Messages carry a number but not their sender, so this counts for one publisher only."""
        last, self._number = self._number, info.get("publication_sequence_number")
        if last is None or self._number is None:
            self._was_in_order = True
            return 0
        step, was_in_order = self._number - last, self._was_in_order
        self._was_in_order = step == 1 or (step > 1 and self.subscription.get_publisher_count() < 2)
        return step - 1 if was_in_order and self._was_in_order else 0


class Inbox:
    """Hands on a node's messages in order of arrival, and drops the oldest under overload."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._topics: list[_Topic] = []
        self._messages, self._deferred = Backlog(self._drop), Backlog(self._drop)
        self._wake = node.create_guard_condition(self._work)
        self._arrival: float | None = None
        """Of the item that is being handled."""
        self._last_drop = self._worked = -math.inf
        self.received = Counter[str]()
        self.too_old = Counter[str]()
        """By topic, what was dropped here."""
        self.lost = Counter[str]()
        """By topic, what was published but never got here."""

    def subscribe(
        self, kind: Any, name: str, handler: Callable[[bytes], None], qos: QoSProfile = QOS
    ) -> None:
        """`handler` gets the serialised message, so one that is dropped is never decoded."""
        self.adopt(self._node.create_subscription(kind, name, handler, qos, raw=True))

    def adopt(self, subscription: Subscription) -> None:
        """Put the backlog between a raw subscription and its callback, and own it from now on."""
        topic = _Topic(subscription)

        def on_message(data: bytes, info: Info) -> None:
            now, is_idle = time.monotonic(), not (self._messages or self._deferred)
            self._add(topic, data, info, now)
            if is_idle:
                self._messages.rest(now - self._worked)
                self._deferred.rest(now - self._worked)
                self._work()

        subscription.callback = on_message
        self._topics.append(topic)

    def defer(self, topic: str, handler: Callable[[Any], object], contents: Iterable[Any]) -> None:
        """Queue what a message has yielded, so that a batch of it is bounded in the same way."""
        arrival = self._arrival or time.monotonic()
        for content in contents:
            self._deferred.add(Item(arrival, topic, handler, content))
        if self._deferred and self._arrival is None:
            self._wake.trigger()

    def facts(self, topics: Collection[str], unusable: int) -> dict[str, object]:
        """For the diagnostics. `unusable` counts the messages that were handled, and dropped."""
        received, too_old, lost = (
            sum(counts[topic] for topic in topics)
            for counts in (self.received, self.too_old, self.lost)
        )
        return {
            "topics": ", ".join(topics),
            "received": received,
            "dropped": unusable + too_old + lost,
            "dropped in overload": too_old,
            "lost in transport": lost,
        }

    def problems(self) -> list[str]:
        if time.monotonic() - self._last_drop > REPORTED_FOR:
            return []
        return [
            "Overloaded: input comes faster than it can be handled, so the oldest is dropped;"
            " lower its rate, or choose a smaller model."
        ]

    def destroy(self) -> None:
        while self._topics:
            self._node.destroy_subscription(self._topics.pop().subscription)
        self._node.destroy_guard_condition(self._wake)

    def _work(self) -> None:
        until = time.monotonic() + SLICE
        while (backlog := self._deferred or self._messages) and (now := time.monotonic()) < until:
            item = backlog.take(now)
            self._arrival = item.arrival
            try:
                item.handler(item.content)
            finally:
                self._arrival = None
        self._collect()
        self._worked = time.monotonic()
        if self._messages or self._deferred:
            self._wake.trigger()

    def _collect(self) -> None:
        """Empty the middleware's queues. Without times of reception, topics take turns."""
        taken: list[tuple[_Topic, bytes, Info]] = []
        busy = self._topics
        for _ in range(QOS.depth):
            batch = [(topic, *message) for topic in busy if (message := topic.take())]
            if not (busy := [topic for topic, _, _ in batch]):
                break
            taken += batch
        taken.sort(key=lambda each: each[2]["received_timestamp"])
        now = time.monotonic()
        for topic, data, info in taken:
            self._add(topic, data, info, now)

    def _add(self, topic: _Topic, data: bytes, info: Info, arrival: float) -> None:
        self.received[topic.name] += 1
        self.lost[topic.name] += topic.missed_before(info)
        self._messages.add(Item(arrival, topic.name, topic.handler, data, len(data)))

    def _drop(self, item: Item) -> None:
        self.too_old[item.topic] += 1
        self._last_drop = time.monotonic()

"""A node's input topics. Messages wait in the middleware, and the oldest are skipped in overload.

A single-threaded executor works in rounds. Each takes one message from every topic that has any,
and then runs the guard conditions. So a topic that gave nothing in a round has an empty queue.
"""

import math
import time
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from group_perception.intake.cdr import Deserializer
from group_perception.nodes.base.lag import Lag
from group_perception.nodes.base.matched_subscription import MatchedSubscription

DEPTH = 250
"""Messages of a topic that outlast a stall."""
MATCH_PERIOD = 0.2
BACK_TO_BACK = 0.005
"""Seconds of rest below which a message may have been waiting. Others cost no extra rounds."""
REPORTED_FOR = 1.0


def decoding(read: Deserializer, handler: Callable[[Any], object]) -> Callable[[bytes], None]:
    """A handler of bytes. Like the middleware, it passes over those that cannot be read."""

    def on_bytes(data: bytes) -> None:
        try:
            message = read(data)
        except (RuntimeError, ValueError, MemoryError):
            return
        handler(message)

    return on_bytes


class _Topic(ReentrantCallbackGroup):
    subscription: MatchedSubscription

    def __init__(self, handler: Callable[[bytes], object], *, goes_first: bool) -> None:
        super().__init__()
        self.handler, self.goes_first, self.lag = handler, goes_first, Lag()
        self.received = self.dropped = 0
        self.was_heard = self.is_paused = False
        """In this round."""
        self.skipped: bytes | None = None
        """The last message, unless it was handled. It still is if it proves to be the newest."""

    def can_execute(self, entity: object) -> bool:
        return not self.is_paused


class Inbox:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._topics: dict[str, _Topic] = {}
        self._round = node.create_guard_condition(self._end_round)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(MATCH_PERIOD, self._match, clock=steady)
        self._last_drop = self._worked = -math.inf

    def subscribe(
        self,
        kinds: Sequence[Any],
        name: str,
        handler: Callable[[bytes], object],
        *,
        depth: int = DEPTH,
        goes_first: bool = False,
        latched: bool = False,
    ) -> MatchedSubscription:
        """`handler` gets the serialised message, so one that is skipped is never decoded.

        A topic that `goes_first` catches up before the others, whose messages depend on it.
        """
        topic = _Topic(handler, goes_first=goes_first)
        on_bytes = partial(self._on_message, topic)
        topic.subscription = MatchedSubscription(
            self._node, kinds, name, on_bytes, topic, depth=depth, latched=latched
        )
        self._topics[self._node.resolve_topic_name(name)] = topic
        return topic.subscription

    def facts(self, topics: Collection[str], unusable: int) -> dict[str, object]:
        """For the diagnostics. `unusable` counts the messages that were handled, and dropped."""
        too_old = sum(self._topics[name].dropped for name in topics)
        return {
            "topics": ", ".join(topics),
            "received": sum(self._topics[name].received for name in topics),
            "dropped": unusable + too_old,
            "dropped in overload": too_old,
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
            self._topics.popitem()[1].subscription.destroy()
        self._node.destroy_timer(self._timer)
        self._node.destroy_guard_condition(self._round)

    def _match(self) -> None:
        """A change of subscription would reorder or lose the messages that wait."""
        for topic in self._topics.values():
            if not topic.lag.is_behind or topic.lag.is_overloaded(time.monotonic()):
                topic.subscription.match()

    def _on_message(self, topic: _Topic, data: bytes) -> None:
        now = time.monotonic()
        topic.received += 1
        if topic.skipped is not None:
            topic.dropped += 1
            self._last_drop = now
        may_have_waited = now - self._worked < BACK_TO_BACK
        if topic.lag.admits(now):
            self._handle(topic, data)
        else:
            topic.skipped, self._worked = data, now
        if may_have_waited or topic.lag.is_behind:
            topic.lag.fall_behind(now)
            topic.was_heard = True
            self._round.trigger()

    def _handle(self, topic: _Topic, data: bytes) -> None:
        topic.skipped = None
        topic.handler(data)
        self._worked = time.monotonic()
        topic.lag.note_handled(self._worked)

    def _end_round(self) -> None:
        for topic in list(self._topics.values()):  # A handler may subscribe to TF.
            if not (topic.was_heard or topic.is_paused):
                topic.lag.catch_up()
                if topic.skipped is not None:
                    self._handle(topic, topic.skipped)
            topic.was_heard = False
        now = time.monotonic()
        behind = [topic for topic in self._topics.values() if topic.lag.is_behind]
        must_wait = any(topic.goes_first and not topic.lag.is_overloaded(now) for topic in behind)
        for topic in behind:
            topic.is_paused = must_wait and not (topic.goes_first or topic.lag.is_starved(now))
        if behind:
            self._round.trigger()

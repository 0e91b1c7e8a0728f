"""Tells /diagnostics how the node is doing, and why it is silent when it is."""

import statistics
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

DIAGNOSTICS_PERIOD = 1.0


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._since = time.monotonic()
        self._frames = 0
        self._processing: deque[float] = deque(maxlen=256)
        self._age = 0.0
        self._was_heard = False
        self._logged: set[str] = set()

    @property
    def is_awaited(self) -> bool:
        """Whether the first listener has come since the last message."""
        return not self._was_heard and self._publisher.get_subscription_count() > 0

    @contextmanager
    def timing(self, stamp: int) -> Iterator[None]:
        """Around the work on one frame."""
        start = time.monotonic()
        yield
        self._processing.append(time.monotonic() - start)
        self._frames += 1
        if self._frames == 1:
            self._age = (self._node.get_clock().now().nanoseconds - stamp) / 1e9

    def publish(self, state: str, problems: Sequence[str], facts: Mapping[str, object]) -> None:
        now = time.monotonic()
        values = {"input rate (Hz)": f"{self._frames / (now - self._since):.1f}"}
        if self._frames:
            values["processing delay (ms)"] = f"{1e3 * statistics.median(self._processing):.2f}"
            values["delay since stamp (ms)"] = f"{1e3 * self._age:.1f}"
        self._since, self._frames = now, 0
        self._processing.clear()

        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if problems else DiagnosticStatus.OK,
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: recognition",
            message=" ".join(problems) or state,
            hardware_id="none",
            values=[KeyValue(key=k, value=str(v)) for k, v in {**values, **facts}.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._was_heard = self._publisher.get_subscription_count() > 0
        self._publisher.publish(message)

        fresh = " ".join(problem for problem in problems if problem not in self._logged)
        if not fresh or self._node.get_logger().warning(fresh, throttle_duration_sec=5.0):
            self._logged = set(problems)

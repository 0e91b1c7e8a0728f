"""A node in this process that talks to a node in another."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import rclpy
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions

from group_bringup.node_process import NodeError, NodeProcess
from group_models.errors import GroupBehaviorError

QUEUE_DEPTH = 10_000
POLL_PERIOD = 0.02
# Each side of a connection discovers the other on its own, and only this side can be asked.
SETTLE_TIME = 0.5


class Probe(Node):
    """Spins only when asked to, and raises NodeError as soon as a `watched` process has exited."""

    def __init__(self, context: Context) -> None:
        super().__init__("probe", context=context, use_global_arguments=False)
        self.watched: list[NodeProcess] = []
        self.spinner = SingleThreadedExecutor(context=context)
        self.spinner.add_node(self)

    def collect(
        self, message_type: type, topic: str, qos: QoSProfile | int = QUEUE_DEPTH
    ) -> list[Any]:
        """A list that grows with each message received on `topic`."""
        messages: list[Any] = []
        self.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def connect(self, *publishers: Publisher, topics: tuple[str, ...] = ()) -> None:
        """Wait until each of `publishers` has a subscriber and each of `topics` a publisher."""
        for publisher in publishers:
            self.spin_until(publisher.get_subscription_count, f"a subscriber to {publisher.topic}")
        for topic in topics:
            self.spin_until(partial(self.count_publishers, topic), f"a publisher of {topic}")
        self.spin_for(SETTLE_TIME)

    def spin_once(self, seconds: float) -> None:
        """Run one callback, waiting at most `seconds` for it."""
        for process in self.watched:
            process.check_alive()
        self.spinner.spin_once(timeout_sec=min(seconds, POLL_PERIOD))

    def spin_for(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (remaining := deadline - time.monotonic()) > 0:
            self.spin_once(remaining)

    def spin_until(
        self, condition: Callable[[], object], what: str = "a condition", timeout: float = 30.0
    ) -> None:
        deadline = time.monotonic() + timeout
        while not condition():
            if time.monotonic() > deadline:
                raise NodeError(f"Waited {timeout:g} s in vain for {what}.")
            self.spin_once(POLL_PERIOD)


@contextmanager
def open_probe() -> Iterator[Probe]:
    """A probe in a context of its own, which leaves Ctrl-C to Python."""
    context = Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    probe = Probe(context)
    try:
        yield probe
    finally:
        probe.spinner.shutdown()
        probe.destroy_node()
        context.try_shutdown()


def run_command(name: str, work: Callable[[Probe], None]) -> int:
    """The exit status of a command that does `work` until it is done, or until Ctrl-C."""
    try:
        with open_probe() as probe:
            work(probe)
    except (GroupBehaviorError, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        pass
    return 0

"""Runs a node as a process that ends cleanly."""

import signal
import sys
import threading
from collections.abc import Callable

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from group_models.errors import GroupBehaviorError
from group_perception.nodes.base.managed_node import ManagedNode


def stop_signals() -> list[signal.Signals]:
    """Ctrl-C, SIGTERM and, unless nohup has turned it off, a hang-up."""
    hang_up = [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)
    return [signal.SIGINT, signal.SIGTERM, *hang_up]


def start_ros(args: list[str] | None = None) -> threading.Event:
    """Initialise rclpy, and return an event that any of `stop_signals` sets."""
    # rclpy's own handler would close the context before the last messages could be sent.
    interrupted = threading.Event()
    for number in stop_signals():
        signal.signal(number, lambda *_: interrupted.set())
    rclpy.init(args=args, signal_handler_options=SignalHandlerOptions.NO)
    return interrupted


def run_node(name: str, new_node: Callable[[], ManagedNode], args: list[str] | None) -> int:
    """Spin until Ctrl-C, and return the exit status."""
    interrupted = start_ros(args)
    try:
        node = new_node()
        node.start()
    except GroupBehaviorError as error:
        print(f"{name}: {error}", file=sys.stderr)
        rclpy.shutdown()
        return 1
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not interrupted.is_set():  # The node's steady timers end each wait.
            executor.spin_once()
    finally:
        node.stop()
        executor.shutdown()
        node.destroy_node()
        rclpy.shutdown()
    return 0

"""The process `join_server`. However it ends, short of SIGKILL, it cancels its Nav2 goal first."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress

import rclpy
from rclpy.executors import SingleThreadedExecutor

from group_bringup.join_server.navigator import DEADLINE
from group_bringup.join_server.server import JoinServer, ServerSettings
from group_models.errors import GroupBehaviorError
from group_perception.errors import SettingsError
from group_perception.nodes.base import parameters
from group_perception.nodes.base.process import start_ros
from group_perception.nodes.recognition.ros_packages import optional_imports

LINGER = 0.3
"""Seconds for the last result to reach its client."""


def serve_on_nav2(node: parameters.SettingsNode) -> JoinServer:
    settings = parameters.read(ServerSettings, parameters.declare(node, [ServerSettings]))
    try:
        with optional_imports():
            from group_bringup.join_server import nav2
    except SettingsError as error:
        raise SettingsError(f"Nav2 cannot be reached, since {error}.") from error
    navigator = nav2.connect(node, settings.global_frame)
    return JoinServer(node, settings, navigator, nav2.Transforms(node).locate)


def main(serve: Callable[[parameters.SettingsNode], JoinServer] = serve_on_nav2) -> int:
    interrupted = start_ros()
    node, executor = parameters.SettingsNode("join_server"), SingleThreadedExecutor()
    executor.add_node(node)
    try:
        server = serve(node)
    except GroupBehaviorError as error:
        print(f"join_server: {error}", file=sys.stderr)
        rclpy.shutdown()
        return 1
    try:
        while not interrupted.is_set():  # The server's steady timer ends each wait.
            executor.spin_once()
    finally:
        _stop(server, executor)
        node.destroy_node()
        rclpy.shutdown()
    return 0


def _stop(server: JoinServer, executor: SingleThreadedExecutor) -> None:
    """Nav2 may yet accept a goal that was just sent, and only then can it be canceled."""
    server.close()
    start = time.monotonic()
    while time.monotonic() - start < (LINGER if server.navigator.is_idle else DEADLINE):
        with suppress(Exception):  # What made the server fail may do so again.
            executor.spin_once()


if __name__ == "__main__":
    sys.exit(main())

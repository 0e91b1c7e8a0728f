"""The heartbeat that Nav2's lifecycle manager expects from each node that it has activated."""

from typing import Any

from rclpy.node import Node

HEARTBEAT_PERIOD = 0.1
"""Seconds, as in Nav2's own nodes."""


class ManagerBond:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._bond: Any = None

    def form(self) -> None:
        try:
            from bondpy.bondpy import Bond
        except ImportError:
            self._node.get_logger().warning(
                "Nav2's lifecycle manager needs a bond; for that, install ros-$ROS_DISTRO-bondpy."
            )
            return
        self._bond = Bond(self._node, "bond", self._node.get_name())
        self._bond.heartbeat_period = HEARTBEAT_PERIOD
        self._bond.start()

    def end(self) -> None:
        if self._bond:
            # bondpy closes these two, but would leave them in the node.
            self._node.destroy_subscription(self._bond.sub)
            self._bond.shutdown()
            self._node.destroy_publisher(self._bond.pub)
            self._bond = None

"""Publishes decisions, groups and their openings."""

from collections.abc import Callable, Sequence

from rclpy.duration import Duration
from rclpy.node import Node

from group_msgs.msg import Group, GroupArray, GroupBehavior, GroupOpening, GroupOpeningArray
from group_perception import results
from group_perception.outputs.messages import fill_behavior, fill_header, fill_opening, fill_ring

QUEUE_DEPTH = 200
"""One input can yield a decision for each of many encounters."""


class DecisionOutput:
    def __init__(self, node: Node) -> None:
        self._decisions = node.create_publisher(GroupBehavior, "group_behavior", QUEUE_DEPTH)
        self._groups = node.create_publisher(GroupArray, "groups", 10)
        self._openings = node.create_publisher(GroupOpeningArray, "group_openings", 10)
        self._message = GroupBehavior()  # Building one costs more than filling it.

    def publish_decisions(
        self, decisions: Sequence[results.Decision], frame_id: str, model: str
    ) -> None:
        for decision in decisions:
            fill_behavior(self._message, decision, frame_id, model)
            self._decisions.publish(self._message)

    def publish_groups(self, groups: Sequence[results.Group], stamp: int, frame_id: str) -> None:
        if not self._groups.get_subscription_count():
            return
        message = GroupArray()
        fill_header(message.header, stamp, frame_id)
        for group in groups:
            message.groups.append(Group(id=group.id))
            fill_ring(message.groups[-1], group)
        self._groups.publish(message)

    def publish_openings(
        self, find: Callable[[], Sequence[results.Opening]], stamp: int, frame_id: str
    ) -> None:
        """`find` is called only if someone listens."""
        if not self._openings.get_subscription_count():
            return
        message = GroupOpeningArray()
        fill_header(message.header, stamp, frame_id)
        for opening in find():
            message.openings.append(GroupOpening())
            fill_opening(message.openings[-1], opening)
        self._openings.publish(message)

    def wait_for_delivery(self) -> None:
        self._decisions.wait_for_all_acked(Duration(seconds=0.5))

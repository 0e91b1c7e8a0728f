"""Keeps a planner's `Room` up to date from the recognition node's topics and the map."""

from collections.abc import Callable

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from group_bringup.planners.floor_map import FloorMap, read_map
from group_bringup.planners.room import Room
from group_msgs.msg import GroupBehavior, GroupOpeningArray
from group_perception.errors import InputError
from group_perception.outputs.messages import read_behavior, read_opening

_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class RoomInput:
    def __init__(self, node: Node, room: Room, now: Callable[[], float]) -> None:
        self.frame_id = self.map_frame_id = ""
        """Of the groups, and of the map."""
        self.map: FloorMap | None = None
        self._room, self._now, self._log = room, now, node.get_logger()
        node.create_subscription(GroupBehavior, "group_behavior", self._on_decision, 50)
        node.create_subscription(GroupOpeningArray, "group_openings", self._on_openings, 1)
        node.create_subscription(OccupancyGrid, "map", self._on_map, _LATCHED)

    def _on_decision(self, message: GroupBehavior) -> None:
        try:
            decision = read_behavior(message)
        except ValueError as error:
            self._log.warning(f"Dropped a decision: {error}.", throttle_duration_sec=5.0)
            return
        self._note_frame(message.header.frame_id)
        self._room.hear(self._now(), decision)

    def _on_openings(self, message: GroupOpeningArray) -> None:
        self._note_frame(message.header.frame_id)
        self._room.see(self._now(), [read_opening(each) for each in message.openings])

    def _note_frame(self, frame_id: str) -> None:
        if frame_id.lstrip("/") != self.frame_id:
            self.frame_id = frame_id.lstrip("/")
            self._room.forget()

    def _on_map(self, message: OccupancyGrid) -> None:
        try:
            self.map, self.map_frame_id = read_map(message), message.header.frame_id.lstrip("/")
        except InputError as error:
            self._log.warning(f"Dropped a map: {error}.", throttle_duration_sec=5.0)

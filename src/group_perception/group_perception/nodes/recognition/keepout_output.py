"""Publishes the keepout mask and its filter info, as Nav2's KeepoutFilter expects them."""

import time
from array import array
from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from group_perception.errors import InputError, SettingsError
from group_perception.nodes.recognition.ros_packages import optional_imports
from group_perception.outputs.keepout import Grid, Layout, choose_grid, draw, find_layout
from group_perception.outputs.messages import fill_header, fill_pose
from group_perception.outputs.snapshot import Snapshot
from group_perception.results import Pose

REPAINT_PERIOD = 1.0
"""Nav2 repaints a costmap when a mask arrives, but not when it rolls or `map` to `odom` moves."""
_BLANK = Layout(0.0)
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class KeepoutOutput:
    """An empty `map_topic` means that there is no map."""

    def __init__(self, node: Node, map_topic: str) -> None:
        self._node = node
        self._publisher = node.create_publisher(OccupancyGrid, "keepout_mask", _LATCHED)
        self._info_publisher: Any = None
        self._map_subscription: Any = None
        self._map: Grid | None = None
        self._grid: Grid | None = None
        self._layout, self._sent = _BLANK, 0.0
        self.problems: dict[str, str] = {}
        try:
            self._announce()
        except SettingsError as error:
            self.problems["info"] = f"Nav2 is not told of the keepout mask, since {error}."
        if map_topic:
            self._map_subscription = node.create_subscription(
                OccupancyGrid, map_topic, self._on_map, _LATCHED
            )

    def update(self, snapshot: Snapshot, robot_id: str, robot_radius: float) -> bool:
        """Publish the mask if it has changed or is due again, and say whether it was."""
        self._note_problems(snapshot, robot_id)
        frame_id = snapshot.frame_id or (self._grid.frame_id if self._grid else "")
        if not (frame_id or self._map):
            return False
        seen = find_layout(snapshot, robot_id, robot_radius) if snapshot.frame_id else _BLANK
        robot = snapshot.people[robot_id].position if robot_id in snapshot.people else None
        layout = self._layout.follow(seen, robot) if seen.zones else _BLANK
        grid, now = choose_grid(layout.zones, frame_id, self._map), time.monotonic()
        is_due = layout.zones and now >= self._sent + REPAINT_PERIOD
        if (grid, layout) == (self._grid, self._layout) and not is_due:
            return False
        self._grid, self._layout, self._sent = grid, layout, now
        self._publisher.publish(_message(grid, layout, snapshot.stamp))
        return True

    def wait_for_delivery(self) -> None:
        self._publisher.wait_for_all_acked(Duration(seconds=1.0))

    def destroy(self) -> None:
        self._node.destroy_subscription(self._map_subscription)
        self._node.destroy_publisher(self._info_publisher)
        self._node.destroy_publisher(self._publisher)

    def _announce(self) -> None:
        """Tell Nav2's keepout filter, which is type 0, where its mask is."""
        with optional_imports():
            from nav2_msgs.msg import CostmapFilterInfo as Info
        self._info_publisher = self._node.create_publisher(Info, "keepout_filter_info", _LATCHED)
        self._info_publisher.publish(
            Info(type=0, filter_mask_topic=self._publisher.topic_name, base=0.0, multiplier=1.0)
        )

    def _note_problems(self, snapshot: Snapshot, robot_id: str) -> None:
        self.problems.pop("scene", None)
        if snapshot.groups and not snapshot.frame_id:
            self.problems["scene"] = "The keepout mask is blank; the input needs a header.frame_id."
        elif snapshot.groups and robot_id not in snapshot.people:
            self.problems["scene"] = (
                f"The keepout mask opens for nobody, since {robot_id!r} is not seen;"
                " set robot_frame, robot_odometry or robot_id."
            )
        if snapshot.groups and self._map_subscription and not self._map:
            self.problems.setdefault(
                "map",
                f"No map on {self._map_subscription.topic_name}, so Nav2 may repaint only part of"
                " the keepout mask; set keepout_map to the map's topic, or empty if there is none.",
            )

    def _on_map(self, message: OccupancyGrid) -> None:
        info, corner = message.info, message.info.origin.position  # Nav2 ignores its rotation.
        frame_id = message.header.frame_id.lstrip("/")
        grid = Grid(frame_id, complex(corner.x, corner.y), info.resolution, info.width, info.height)
        try:
            grid.check()
        except InputError as error:
            topic = self._map_subscription.topic_name
            self.problems["map"] = f"The keepout mask cannot match the map on {topic}: {error}."
            self._map = None
        else:
            self.problems.pop("map", None)
            self._map = grid


def _message(grid: Grid, layout: Layout, stamp: int) -> OccupancyGrid:
    message = OccupancyGrid()
    fill_header(message.header, stamp, grid.frame_id)
    info = message.info
    info.resolution, info.width, info.height = grid.resolution, grid.width, grid.height
    fill_pose(info.origin, Pose(grid.origin, 0.0))
    message.data = array("b", draw(grid, layout).tobytes())
    return message

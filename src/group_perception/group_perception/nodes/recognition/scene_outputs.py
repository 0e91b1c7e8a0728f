"""The outputs that draw the scene: RViz markers and the keepout mask."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from geometry_msgs.msg import Point
from rclpy.duration import Duration
from rclpy.exceptions import InvalidTopicNameException
from rclpy.expand_topic_name import expand_topic_name
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from group_perception.errors import SettingsError
from group_perception.frames import SECOND
from group_perception.outputs.markers import MARKER_PERIOD, MARKER_TOPIC, marker_messages
from group_perception.outputs.snapshot import Snapshot, take_snapshot
from group_perception.pipeline import Pipeline
from group_perception.settings import Settings, setting

if TYPE_CHECKING:
    from group_perception.nodes.recognition.keepout_output import KeepoutOutput

MASK_PERIOD = 0.5
"""Nav2 logs each new mask, and its global costmap usually updates once a second."""
MARKER_SHARE = 0.1
"""The most of the node's time that markers take; in a crowd they slow down instead."""


@dataclass(frozen=True)
class KeepoutSettings(Settings):
    keepout: bool = setting(False, "Publish a mask for Nav2's keepout filter.")
    keepout_map: str = setting("map", "OccupancyGrid topic that the mask matches; empty for none.")

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            expand_topic_name(self.keepout_map or "map", "node", "/")
        except (InvalidTopicNameException, ValueError) as error:
            raise SettingsError(
                f"keepout_map {self.keepout_map!r} is not a valid topic name."
            ) from error


class SceneOutputs:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._markers = node.create_publisher(MarkerArray, MARKER_TOPIC, 5)
        self._keepout: KeepoutOutput | None = None
        self._settings = KeepoutSettings()
        self._robot = "", 0.0
        self._pipeline: Pipeline | None = None
        self._frame_id = ""
        self._markers_due = self._mask_due = 0.0

    @property
    def problems(self) -> list[str]:
        return list(self._keepout.problems.values()) if self._keepout else []

    def configure(self, settings: KeepoutSettings, robot_id: str, robot_radius: float) -> None:
        self._robot = robot_id, robot_radius
        if settings == self._settings:
            return
        if self._keepout:
            self._clear_mask(self._keepout)
            self._keepout.destroy()
        self._settings, self._keepout = settings, None
        if settings.keepout:
            from group_perception.nodes.recognition.keepout_output import KeepoutOutput

            self._keepout = KeepoutOutput(self._node, settings.keepout_map)

    def show(self, pipeline: Pipeline) -> None:
        self._pipeline, self._frame_id = pipeline, pipeline.scene.stamps.frame_id

    def refresh(self) -> None:
        """Publish what is due. Call it in the pause after a frame, or while there is no input."""
        now, period = time.monotonic(), MARKER_PERIOD / SECOND
        if self._keepout and now >= self._mask_due:
            was_sent = self._keepout.update(self._snapshot(), *self._robot)
            self._mask_due = now + (MASK_PERIOD if was_sent else period)
        if self._pipeline and now >= self._markers_due:
            started = time.monotonic()
            self._publish_markers()
            self._markers_due = now + max(period, (time.monotonic() - started) / MARKER_SHARE)

    def clear(self) -> None:
        """Withdraw everything at once. A mask never expires in Nav2."""
        self._pipeline = None
        self._publish_markers()
        if self._keepout:
            self._clear_mask(self._keepout)

    def wait_for_delivery(self) -> None:
        self._markers.wait_for_all_acked(Duration(seconds=0.5))

    def _snapshot(self) -> Snapshot:
        if self._pipeline is None:
            return self._nothing()
        return take_snapshot(self._pipeline, self._frame_id)

    def _nothing(self) -> Snapshot:
        return Snapshot(self._node.get_clock().now().nanoseconds, self._frame_id, {}, [], [])

    def _clear_mask(self, keepout: "KeepoutOutput") -> None:
        keepout.update(self._nothing(), *self._robot)
        keepout.wait_for_delivery()

    def _publish_markers(self) -> None:
        if self._markers.get_subscription_count():
            markers = marker_messages(self._snapshot(), Marker, Point)
            self._markers.publish(MarkerArray(markers=markers))

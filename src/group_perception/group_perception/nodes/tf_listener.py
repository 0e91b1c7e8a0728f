"""Live transforms, held by tf2_ros."""

from collections.abc import Callable
from functools import partial
from typing import Any

import tf2_ros
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from tf2_msgs.msg import TFMessage
from tf_transformations import quaternion_matrix

from group_perception.sources.wire import Array, xyz, xyzw

_MOVING = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
_STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class TfListener:
    """Unlike tf2_ros.TransformListener, it reports each message, so held samples leave at once."""

    def __init__(self, node: Node, on_message: Callable[..., None]) -> None:
        self._buffer = tf2_ros.Buffer()
        self.subscriptions = [
            node.create_subscription(TFMessage, topic, partial(on_message, static=static), qos)
            for topic, static, qos in (("/tf", False, _MOVING), ("/tf_static", True, _STATIC))
        ]

    def add(self, transform: Any, *, static: bool) -> None:
        insert = self._buffer.set_transform_static if static else self._buffer.set_transform
        insert(transform, "group_perception")

    def clear(self) -> None:
        self._buffer.clear()

    def lookup(self, target: str, source: str, stamp: int) -> Array | None:
        try:
            # To tf2, time zero means "the newest".
            found = self._buffer.lookup_transform_core(
                target, source, Time(nanoseconds=max(stamp, 1))
            )
        except tf2_ros.TransformException:
            return None
        matrix = quaternion_matrix(xyzw(found.transform.rotation))
        matrix[:3, 3] = xyz(found.transform.translation)
        return matrix

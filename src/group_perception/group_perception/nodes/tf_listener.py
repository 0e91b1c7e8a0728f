"""Live transforms, held by tf2_ros."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import tf2_ros
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from tf2_msgs.msg import TFMessage
from tf_transformations import quaternion_matrix

from group_perception.intake.transforms import KEPT
from group_perception.nodes.inbox import Inbox, decoding
from group_perception.sources.wire import Array, stamp_of, xyz, xyzw

_STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_MOVING = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
_AUTHORITY = "group_perception"


class TfListener:
    """Unlike tf2_ros.TransformListener, it reports each message, so held samples leave at once."""

    def __init__(self, node: Node, inbox: Inbox, on_message: Callable[..., None]) -> None:
        self._node = node
        self._buffers = [tf2_ros.BufferCore()]
        """The one in use, and any that is filling to take its place."""
        self._renewed = 0
        self._static: dict[str, Any] = {}
        on_moving = decoding(TFMessage, partial(on_message, static=False))
        inbox.subscribe(TFMessage, "/tf", on_moving, _MOVING)
        # Not through the inbox: it is sent once, so it must never be dropped.
        self._subscription = node.create_subscription(
            TFMessage, "/tf_static", partial(on_message, static=True), _STATIC
        )

    def destroy(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def add(self, transform: Any, *, static: bool) -> None:
        child = transform.child_frame_id.lstrip("/")
        if static:
            self._static[child] = transform
        else:
            self._static.pop(child, None)
        for buffer in self._buffers:
            insert = buffer.set_transform_static if static else buffer.set_transform
            insert(transform, _AUTHORITY)
        if len(self._buffers) > 1 and stamp_of(transform.header) > self._renewed + KEPT:
            del self._buffers[0]

    def clear(self) -> None:
        del self._buffers[:-1]
        self._buffers[0].clear()

    def forget(self, frames: Collection[str], stamp: int) -> None:
        """tf2 cannot, so a new buffer fills beside the old one and then takes its place."""
        for frame in frames:
            self._static.pop(frame, None)
        if len(self._buffers) == 1:
            self._buffers.append(tf2_ros.BufferCore())
            self._renewed = stamp
            for transform in self._static.values():
                self._buffers[-1].set_transform_static(transform, _AUTHORITY)

    def lookup(self, target: str, source: str, stamp: int) -> Array | None:
        try:
            # To tf2, time zero means "the newest".
            found = self._buffers[0].lookup_transform_core(
                target, source, Time(nanoseconds=max(stamp, 1))
            )
        except tf2_ros.TransformException:
            return None
        matrix = quaternion_matrix(xyzw(found.transform.rotation))
        matrix[:3, 3] = xyz(found.transform.translation)
        return matrix

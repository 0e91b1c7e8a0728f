"""Live transforms, held by tf2_ros."""

from collections.abc import Collection

import tf2_ros
from geometry_msgs.msg import TransformStamped
from rclpy.time import Time
from tf_transformations import quaternion_matrix

from group_perception.intake.fields import xyz, xyzw
from group_perception.intake.tf.links import KEPT, Link
from group_perception.outputs.messages import fill_header
from group_perception.quaternions import Array

_AUTHORITY = "group_perception"


class TfBuffer:
    def __init__(self) -> None:
        self._buffers = [tf2_ros.BufferCore()]
        """The one in use, and any that is filling to take its place."""
        self._renewed = 0
        self._static: dict[str, Link] = {}
        # Building one costs more than filling it.
        self._message = TransformStamped()

    def add(self, link: Link, *, static: bool) -> None:
        if static:
            self._static[link.child] = link
        else:
            self._static.pop(link.child, None)
        message = self._filled(link)
        for buffer in self._buffers:
            insert = buffer.set_transform_static if static else buffer.set_transform
            insert(message, _AUTHORITY)
        if len(self._buffers) > 1 and link.stamp > self._renewed + KEPT:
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
            for link in self._static.values():
                self._buffers[-1].set_transform_static(self._filled(link), _AUTHORITY)

    def lookup(self, target: str, source: str, stamp: int) -> Array | None:
        try:
            # To tf2, time zero means "the newest".
            found = self._buffers[0].lookup_transform_core(
                target, source, Time(nanoseconds=max(stamp, 1))
            )
        except (tf2_ros.TransformException, ValueError):  # The latter for a NUL in a name.
            return None
        matrix = quaternion_matrix(xyzw(found.transform.rotation))
        matrix[:3, 3] = xyz(found.transform.translation)
        return matrix

    def _filled(self, link: Link) -> TransformStamped:
        message = self._message
        fill_header(message.header, link.stamp, link.parent)
        message.child_frame_id = link.child
        place, turn = message.transform.translation, message.transform.rotation
        place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w = link.pose
        return message

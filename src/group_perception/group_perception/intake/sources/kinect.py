"""The Azure Kinect driver's MarkerArray: one marker per joint, with id = 100 * body + joint."""

from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from group_perception.errors import InputError
from group_perception.frames import Frame, Person
from group_perception.intake.cdr import Cursor
from group_perception.intake.fields import stamp_of, xyz
from group_perception.intake.sources.adapter import Adapter
from group_perception.quaternions import Array


class Kinect(Adapter):
    types = ("visualization_msgs/msg/MarkerArray",)
    default_topic = "body_tracking_data"
    install = "install ros-$ROS_DISTRO-visualization-msgs"
    general_type = True
    reads_bytes = True

    def decode(self, message: Any) -> Frame | None:
        markers = message.markers
        if not markers:
            return None
        header = markers[0].header
        ids = np.array([marker.id for marker in markers], np.int32)
        positions = np.array([xyz(marker.pose.position) for marker in markers])
        return self._frame(stamp_of(header), header.frame_id, ids, positions)

    def read_bytes(self, cursor: Cursor) -> Frame:
        """Read markers that all have one shape as columns of a table, without building objects.

        The first marker is aligned differently from the rest, so the second gives the row.
        """
        data, rows = cursor.data, cursor.count() - 1
        stamp, frame_id = copy(cursor).header()
        first_id, first_position, _ = _pass_marker(cursor)
        start = cursor.skip(0)
        id_at, position_at, counts_at = _pass_marker(cursor)
        stride = cursor.at - start + (start - cursor.at) % 4
        if rows < 1 or stride % 8:
            raise ValueError("the markers are not aligned alike")
        cursor.at += (rows - 1) * stride
        cursor.finish()
        for at in counts_at:
            counts = np.ndarray(rows, "<u4", data, at, (stride,))
            if counts.tobytes() != data[at : at + 4] * rows:
                raise ValueError("the markers differ in shape")
        ids, positions = np.empty(rows + 1, np.int32), np.empty((rows + 1, 3))
        ids[:1] = np.frombuffer(data, "<i4", 1, first_id)
        ids[1:] = np.ndarray(rows, "<i4", data, id_at, (stride,))
        positions[0] = np.frombuffer(data, "<f8", 3, first_position)
        positions[1:] = np.ndarray((rows, 3), "<f8", data, position_at, (stride, 8))
        return self._frame(stamp, frame_id, ids, positions)

    def _frame(self, stamp: int, frame_id: str, ids: NDArray[np.int32], positions: Array) -> Frame:
        layout = self.context.layouts["kinect32"]
        body_ids, joints = np.divmod(ids, 100)
        if joints.max() >= len(layout.joints):
            raise InputError(
                f"marker {ids[joints.argmax()]} is no Azure Kinect joint; "
                f"the topic must be the driver's {self.default_topic}"
            )
        bodies, rows = np.unique(body_ids, return_inverse=True)
        points = np.full((len(bodies), len(layout.joints), 3), np.nan)
        points[rows, joints] = positions
        people = (
            Person(str(body), layout, points[row]) for row, body in enumerate(bodies.tolist())
        )
        return Frame(stamp, tuple(people), frame_id)


def _pass_marker(cursor: Cursor) -> tuple[int, int, list[int]]:
    """Offsets of the id, the position and every length field of a Humble or later Marker."""
    counts_at = []

    def sequence(item_size: int = 1, alignment: int = 1) -> None:
        count = cursor.count()
        counts_at.append(cursor.at - 4)
        if count:
            cursor.skip(count * item_size, alignment)

    cursor.skip(8)  # stamp
    sequence()  # frame_id
    sequence()  # ns
    id_at = cursor.skip(12)  # id, type, action
    position_at = cursor.skip(80 + 16 + 8 + 1, 8)  # pose and scale, color, lifetime, frame_locked
    sequence(24, 8)  # points
    sequence(16, 4)  # colors
    sequence()  # texture_resource
    cursor.skip(8)  # texture: stamp, then frame_id, format and data
    for _ in range(3):
        sequence()
    sequence(8, 4)  # uv_coordinates
    for _ in range(4):  # text, mesh_resource, and mesh_file's name and data
        sequence()
    cursor.skip(1, 1)  # mesh_use_embedded_materials
    return id_at, position_at, counts_at

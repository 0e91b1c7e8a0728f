"""Standard ROS fields as numbers. Messages from rclpy and from rosbags look alike."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from group_models.layouts import POSE
from group_perception.frames import SECOND, Person

Array = NDArray[np.float64]
Placement = Sequence[float]
"""x, y and z, then a quaternion's x, y, z and w."""
IDENTITY: Placement = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


def stamp_of(header: Any) -> int:
    stamp = header.stamp
    return stamp.sec * SECOND + stamp.nanosec


def xyz(point: Any) -> tuple[float, float, float]:
    return point.x, point.y, point.z


def xyzw(quaternion: Any) -> tuple[float, float, float, float]:
    return quaternion.x, quaternion.y, quaternion.z, quaternion.w


def placement_of(position: Any, rotation: Any) -> Placement:
    return xyz(position) + xyzw(rotation)


def rigid_matrix(pose: Placement) -> Array:
    """A 4x4 transform. A zero or NaN quaternion gives a NaN rotation: the heading is unknown."""
    *position, x, y, z, w = pose
    norm = x * x + y * y + z * z + w * w
    s = 2 / norm if norm > 1e-12 else math.nan
    return np.array(
        (
            (1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), position[0]),
            (s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), position[1]),
            (s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), position[2]),
            (0.0, 0.0, 0.0, 1.0),
        )
    )


def rigid_person(person_id: str, matrix: Array, *, is_robot: bool = False) -> Person:
    """Someone who stands at a transform's origin and faces along its x axis."""
    position = matrix[:3, 3]
    return Person(person_id, POSE, np.array((position, position + matrix[:3, 0])), is_robot)

"""Standard ROS fields as numbers. Messages from rclpy and from rosbags look alike."""

from typing import Any

import numpy as np

from group_models.layouts import POSE
from group_perception.frames import SECOND, Person
from group_perception.quaternions import Array, Placement


def stamp_of(header: Any) -> int:
    stamp = header.stamp
    return stamp.sec * SECOND + stamp.nanosec


def xyz(point: Any) -> tuple[float, float, float]:
    return point.x, point.y, point.z


def xyzw(quaternion: Any) -> tuple[float, float, float, float]:
    return quaternion.x, quaternion.y, quaternion.z, quaternion.w


def placement_of(position: Any, rotation: Any) -> Placement:
    return xyz(position) + xyzw(rotation)


def rigid_person(person_id: str, matrix: Array, *, is_robot: bool = False) -> Person:
    """Someone who stands at a transform's origin and faces along its x axis."""
    position = matrix[:3, 3]
    return Person(person_id, POSE, np.array((position, position + matrix[:3, 0])), is_robot)

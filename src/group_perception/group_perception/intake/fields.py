"""Standard ROS fields as numbers. Messages from rclpy and from rosbags look alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from group_models.layouts import POSE
from group_perception.frames import SECOND, Person
from group_perception.quaternions import Placement


def stamp_of(header: Any) -> int:
    stamp = header.stamp
    return stamp.sec * SECOND + stamp.nanosec


def xyz(point: Any) -> tuple[float, float, float]:
    return point.x, point.y, point.z


def xyzw(quaternion: Any) -> tuple[float, float, float, float]:
    return quaternion.x, quaternion.y, quaternion.z, quaternion.w


def placement_of(position: Any, rotation: Any) -> Placement:
    return xyz(position) + xyzw(rotation)


def rigid_person(name: str, rows: Sequence[Sequence[float]], *, is_robot: bool = False) -> Person:
    """Someone who stands at the origin of a transform with these rows, and faces along its x."""
    points = [row[3] for row in rows[:3]], [row[3] + row[0] for row in rows[:3]]
    return Person(name, POSE, np.array(points), is_robot)

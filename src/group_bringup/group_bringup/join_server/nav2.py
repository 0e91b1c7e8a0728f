"""All that the server needs of Nav2 and tf2, which only an official ROS 2 has."""

import tf2_ros
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.time import Time

from group_bringup.join_server.navigator import Navigator
from group_perception.errors import InputError
from group_perception.quaternions import yaw_of
from group_perception.results import Pose

MAX_AGE = 1.0
"""Seconds after which a transform no longer says where the robot is."""


def connect(node: Node, frame_id: str) -> Navigator:
    client = ActionClient(node, NavigateToPose, "navigate_to_pose")
    return Navigator(client, lambda pose: NavigateToPose.Goal(pose=pose), frame_id)


class Transforms:
    def __init__(self, node: Node) -> None:
        self._clock, self._buffer = node.get_clock(), tf2_ros.Buffer()
        self._listener = tf2_ros.TransformListener(self._buffer, node)

    def locate(self, frame: str, parent: str) -> Pose:
        """Where one frame now lies in another."""
        try:
            found = self._buffer.lookup_transform(parent, frame, Time())
        except tf2_ros.TransformException as error:
            raise InputError(f"TF does not link {frame!r} to {parent!r}") from error
        stamp = Time.from_msg(found.header.stamp).nanoseconds  # Zero if static.
        if stamp and (age := (self._clock.now().nanoseconds - stamp) / 1e9) > MAX_AGE:
            raise InputError(f"TF from {frame!r} to {parent!r} is {age:.1f} s old")
        place, turn = found.transform.translation, found.transform.rotation
        return Pose(complex(place.x, place.y), yaw_of(turn.x, turn.y, turn.z, turn.w))

"""The join server's process with a test's own action server as navigator, and no TF.

That action, `drive`, borrows the type JoinGroup and carries the pose as text. The robot stands
at the origin of `odom`, which lies 10 m along the x axis of `map`.
"""

import math
import sys

from rclpy.action import ActionClient
from std_msgs.msg import Empty

from group_bringup.join_server.navigator import Navigator
from group_bringup.join_server.node import main
from group_bringup.join_server.server import JoinServer, ServerSettings
from group_msgs.action import JoinGroup
from group_perception.errors import InputError
from group_perception.results import Pose

FRAMES = {("base_link", "odom"): Pose(0j, 0.0), ("odom", "map"): Pose(10 + 0j, math.pi / 2)}


def locate(frame, parent):
    if (frame, parent) not in FRAMES:
        raise InputError(f"TF does not link {frame!r} to {parent!r}")
    return FRAMES[frame, parent]


def as_text(pose):
    place = pose.pose.position
    return JoinGroup.Goal(group_id=f"{pose.header.frame_id} {place.x:.1f} {place.y:.1f}")


def fail(_):
    raise RuntimeError("The test asked for a failure.")


def serve(node):
    node.create_subscription(Empty, "fail", fail, 1)
    navigator = Navigator(ActionClient(node, JoinGroup, "drive"), as_text, "map")
    return JoinServer(node, ServerSettings(), navigator, locate)


if __name__ == "__main__":
    sys.exit(main(serve))

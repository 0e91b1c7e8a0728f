"""Fills our output messages, rclpy's or a bag library's alike. Nothing here imports ROS."""

from typing import Any

from group_perception.frames import SECOND, plain_name
from group_perception.quaternions import from_yaw, yaw_of
from group_perception.results import Behavior, Decision, Group, Opening, Pose, Reason

DEFAULT_FRAME_ID = "map"
"""For input without a frame, where a viewer needs one."""
_NO_POSE = Pose(0j, 0.0)


def fill_header(header: Any, stamp: int, frame_id: str) -> None:
    header.stamp.sec, header.stamp.nanosec = divmod(stamp, SECOND)
    header.frame_id = frame_id


def fill_pose(message: Any, pose: Pose) -> None:
    """A `geometry_msgs/Pose` on the floor."""
    position, q = message.position, message.orientation
    position.x, position.y = pose.position.real, pose.position.imag
    _, _, q.z, q.w = from_yaw(pose.yaw)


def fill_ring(message: Any, group: Group) -> None:
    """The fields that `Group` and `GroupBehavior` share."""
    message.member_ids = list(group.member_ids)
    message.center.x, message.center.y = group.center.real, group.center.imag
    message.radius = float(group.radius)


def fill_opening(message: Any, opening: Opening) -> None:
    message.group.id = opening.group.id
    fill_ring(message.group, opening.group)
    message.openness = opening.openness
    message.has_entry_pose = opening.entry is not None
    fill_pose(message.entry_pose, opening.entry or _NO_POSE)


def fill_behavior(message: Any, decision: Decision, frame_id: str, model: str) -> None:
    """Sets every field that ever varies, so one message can be used again and again."""
    fill_header(message.header, decision.stamp, frame_id)
    fill_ring(message, decision.group)
    message.group_id = decision.group.id
    message.newcomer_id = decision.newcomer_id
    message.behavior = int(decision.behavior)
    message.p_accommodate = decision.p_accommodate
    message.reason = decision.reason.value
    message.ended = decision.ended
    message.model = model
    message.influence = list(decision.influence)
    message.has_approach_pose = decision.approach is not None
    fill_pose(message.approach_pose, decision.approach or _NO_POSE)


def read_pose(message: Any) -> Pose:
    """A `geometry_msgs/Pose`, seen from above."""
    position, q = message.position, message.orientation
    return Pose(complex(position.x, position.y), yaw_of(q.x, q.y, q.z, q.w))


def read_opening(message: Any) -> Opening:
    """The reverse of `fill_opening`."""
    return Opening(
        _read_ring(message.group, message.group.id),
        message.openness,
        read_pose(message.entry_pose) if message.has_entry_pose else None,
    )


def read_behavior(message: Any) -> Decision:
    """The reverse of `fill_behavior`."""
    stamp = message.header.stamp
    return Decision(
        stamp.sec * SECOND + stamp.nanosec,
        _read_ring(message, message.group_id),
        plain_name(message.newcomer_id),
        Behavior(message.behavior),
        message.p_accommodate,
        Reason(message.reason),
        message.ended,
        tuple(message.influence),
        read_pose(message.approach_pose) if message.has_approach_pose else None,
    )


def _read_ring(message: Any, group_id: str) -> Group:
    center = complex(message.center.x, message.center.y)
    return Group(group_id, tuple(map(plain_name, message.member_ids)), center, message.radius)

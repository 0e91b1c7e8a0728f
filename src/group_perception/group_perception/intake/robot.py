"""Adds the robot to each frame as a newcomer, where it was at that frame's stamp."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from group_perception.errors import InputError
from group_perception.frames import Frame
from group_perception.intake.faults import Faults
from group_perception.intake.fields import placement_of, rigid_person, stamp_of
from group_perception.intake.fixed_frame import in_turn
from group_perception.intake.settings import InputSettings
from group_perception.intake.tf.buffer import PoseSeries
from group_perception.intake.tf.tree import JUMP, TransformTree, describe_gap, is_due
from group_perception.quaternions import IDENTITY, Array, is_valid_pose, rigid_matrix


class Robot:
    def __init__(self, settings: InputSettings, tree: TransformTree, faults: Faults) -> None:
        self._settings, self._tree, self._faults = settings, tree, faults
        self._frame = settings.robot_frame.lstrip("/")
        """The robot's own frame, or the frame of its odometry."""
        self._odometry = PoseSeries() if settings.robot_odometry else None
        self._held: deque[Frame] = deque()

    def add_odometry(self, message: Any) -> None:
        stamp, frame = stamp_of(message.header), message.header.frame_id.lstrip("/")
        pose = placement_of(message.pose.pose.position, message.pose.pose.orientation)
        if not is_valid_pose(pose):
            raise InputError("its position is not finite, or its orientation no unit quaternion")
        if self._odometry is None or frame != self._frame or stamp < self._odometry.newest - JUMP:
            self._odometry, self._frame = PoseSeries(), frame
        self._odometry.add(stamp, pose)

    def join(self, frames: Iterable[Frame], *, flush: bool) -> Iterator[Frame]:
        """A frame waits briefly for the robot's pose, then goes on without it."""
        self._held.extend(frames)
        for frame in in_turn(self._held, self._is_due, flush=flush):
            try:
                rows = self._pose(frame).tolist()
                robot = rigid_person(self._settings.robot_id, rows, is_robot=True)
            except InputError as error:
                if frame.people:
                    self._faults.note("robot", f"The robot is left out: {error}.")
                yield frame
            else:
                humans = (person for person in frame.people if not person.is_robot)
                yield frame._replace(people=(*humans, robot))

    def _is_due(self, frame: Frame) -> bool:
        if self._odometry and is_due(self._odometry.newest, frame.stamp):
            return True
        return self._tree.is_due(frame.frame_id, self._frame, frame.stamp)

    def _pose(self, frame: Frame) -> Array:
        pose = self._odometry.at(frame.stamp) if self._odometry else IDENTITY
        if pose is None:
            assert self._odometry
            what = f"the odometry on {self._settings.robot_odometry}"
            raise InputError(describe_gap(what, self._odometry.newest, frame.stamp))
        if self._frame != frame.frame_id:
            self._tree.open()
        return self._tree.lookup(frame.frame_id, self._frame, frame.stamp) @ rigid_matrix(pose)

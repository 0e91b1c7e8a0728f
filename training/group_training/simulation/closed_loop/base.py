"""A robot's base, which can turn on the spot."""

import cmath

from group_bringup.planners.velocity_controller import Velocity
from group_perception.frames import Person, pose_person
from group_perception.results import Pose

ACCELERATION, TURN_ACCELERATION = 1.0, 4.0
BRAKING_TIME = 0.6
"""Seconds within which the robot comes to rest."""


class Base:
    def __init__(self, robot: Pose) -> None:
        self.robot, self.velocity, self.time = robot, Velocity(), 0.0

    def robot_person(self) -> Person:
        place, yaw = self.robot
        return pose_person("robot", place.real, place.imag, yaw)._replace(is_robot=True)

    def drive(self, until: float, command: Velocity) -> None:
        seconds, self.time = until - self.time, until
        forward, turn = self.velocity = Velocity(
            _ramp(self.velocity.forward, command.forward, ACCELERATION * seconds),
            _ramp(self.velocity.turn, command.turn, TURN_ACCELERATION * seconds),
        )
        step = cmath.rect(forward * seconds, self.robot.yaw + turn * seconds / 2)
        self.robot = Pose(self.robot.position + step, self.robot.yaw + turn * seconds)


def _ramp(value: float, target: float, most: float) -> float:
    return value + max(-most, min(target - value, most))

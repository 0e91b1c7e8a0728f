"""One navigation goal, with a deadline."""

from group_bringup.planners.states import Navigation
from group_perception.results import Pose

SLOWEST, SPARE_TIME = 0.15, 15.0
"""Metres a second as the crow flies, and seconds on top of that."""
NEAR_ENOUGH = 0.6
"""Metres from its goal past which a navigator that says it has arrived has not."""


class Leg:
    def __init__(self, now: float, robot: Pose, goal: Pose) -> None:
        self.goal = goal
        self._deadline = now + SPARE_TIME + abs(goal.position - robot.position) / SLOWEST

    def progress(self, now: float, robot: Pose, navigation: Navigation) -> Navigation:
        if navigation is Navigation.ARRIVED:
            is_there = abs(self.goal.position - robot.position) < NEAR_ENOUGH
            return navigation if is_there else Navigation.FAILED
        return navigation if now < self._deadline else Navigation.FAILED

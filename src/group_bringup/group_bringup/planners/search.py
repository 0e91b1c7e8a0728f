"""Looking for groups with a camera that faces forward."""

import cmath
import math

from group_bringup.planners.leg import Leg
from group_bringup.planners.lookouts import choose_lookout
from group_bringup.planners.room import Room
from group_bringup.planners.states import Navigation
from group_perception.results import Pose

TURNS = 7
"""Stops in a full turn, so that the views of a narrow camera overlap."""
LOOK = 1.2
"""Seconds at each, which is enough for a group to be found."""
LOOKOUTS = 4


class Search:
    """Turns round on the spot, drives to another lookout, and so on. It may be left and resumed."""

    def __init__(self, room: Room) -> None:
        self.is_over = False
        self._room = room
        self._lookouts: list[complex] = []
        self._turns_left, self._yaw = 0, 0.0
        self._leg: Leg | None = None
        self._looks_until: float | None = None

    def interrupt(self) -> None:
        """The robot goes elsewhere. A look round that was not finished does not count."""
        if self._turns_left:
            self._lookouts.pop()
        self._turns_left, self._leg, self._looks_until = 0, None, None

    def step(self, now: float, robot: Pose, navigation: Navigation) -> Pose | None:
        if self._looks_until is None:
            self._lookouts.append(robot.position)
            self._turns_left, self._yaw, self._looks_until = TURNS - 1, robot.yaw, now + LOOK
        if self._leg:
            if self._leg.progress(now, robot, navigation) is Navigation.UNDER_WAY:
                return self._leg.goal
            self._leg, self._looks_until = None, now + LOOK
        if now < self._looks_until:
            return None
        goal = self._next_goal(now, robot)
        self._leg, self.is_over = goal and Leg(now, robot, goal), goal is None
        return goal

    def _next_goal(self, now: float, robot: Pose) -> Pose | None:
        if self._turns_left:
            self._turns_left, self._yaw = self._turns_left - 1, self._yaw + math.tau / TURNS
            return Pose(robot.position, self._yaw)
        if len(self._lookouts) >= LOOKOUTS:
            return None
        place = choose_lookout(self._room, now, robot.position, self._lookouts)
        if place is None:
            return None
        self._lookouts.append(place)
        self._turns_left, self._yaw = TURNS - 1, cmath.phase(place - robot.position)
        return Pose(place, self._yaw)

"""The example planner's logic: the joiner's goals, driven to without a navigator.

It sees the groups' rings and no obstacles. It never reads a clock; times are seconds.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from group_bringup.planners.joiner import Joiner
from group_bringup.planners.room import Room, is_settled
from group_bringup.planners.settings import JoinSettings
from group_bringup.planners.states import Navigation, Outcome, State
from group_perception.results import Decision, Group, Opening, Pose
from group_perception.settings import setting

CONTROL_PERIOD = 0.05
MAX_SPEED, MAX_TURN = 0.5, 1.5
ARRIVED, FACING = 0.05, 0.2
"""Metres and radians."""
BERTH = 0.9
"""Metres from a ring at which to drive round it."""
REVERSE = 1.6
"""Metres that the robot backs off without turning away from the group."""
LANE = 0.2
"""Metres beside the way in from which the robot may take it."""


class Velocity(NamedTuple):
    forward: float = 0.0
    turn: float = 0.0


@dataclass(frozen=True)
class ExampleSettings(JoinSettings):
    # With no obstacle avoidance, it should drive only to where it has seen people.
    search_radius: float = setting(0.0, "Metres to drive for a new look round.", between=(0, 20))
    overshoot: float = setting(0.0, "Metres past a gap at which to aim.", between=(0.0, 0.2))
    enable_stamped_cmd_vel: bool = setting(False, "Publish TwistStamped, and not Twist.")


class JoinPlanner:
    """Joins a group with a robot that can turn on the spot. It sets out at the first decision."""

    def __init__(self, settings: ExampleSettings | None = None) -> None:
        self.room = Room(settings or ExampleSettings())
        self._joiner: Joiner | None = None
        self._navigation = Navigation.UNDER_WAY

    @property
    def state(self) -> State:
        return self._joiner.state if self._joiner else State.STOPPED

    @property
    def outcome(self) -> Outcome | None:
        return self._joiner.outcome if self._joiner else None

    @property
    def is_done(self) -> bool:
        return self.outcome is not None

    def see(self, now: float, openings: Sequence[Opening]) -> None:
        self.room.see(now, openings)

    def hear(self, now: float, decision: Decision) -> None:
        self.room.hear(now, decision)

    def steer(self, now: float, robot: Pose | None) -> Velocity:
        """`robot` is in the decisions' frame, or None while its pose is not known."""
        groups = self.room.groups(now)
        if self._joiner is None:
            if not any(known.current(now) and is_settled(known) for known in groups):
                return Velocity()
            self._joiner = Joiner(self.room, now)
        goal = self._joiner.step(now, robot, self._navigation)
        if self.outcome is Outcome.STALE_INPUT:  # It sets out again when the input is back.
            self._joiner = None
        rings = [known.group for known in groups]
        velocity = toward(goal, robot, rings) if goal and robot else Velocity()
        has_arrived = goal and not any(velocity)
        self._navigation = Navigation.ARRIVED if has_arrived else Navigation.UNDER_WAY
        return velocity


def toward(goal: Pose, robot: Pose, groups: Sequence[Group]) -> Velocity:
    """Zero once the robot stands at the goal."""
    if abs(goal.position - robot.position) < ARRIVED:
        error = math.remainder(goal.yaw - robot.yaw, math.tau)
        return Velocity(0.0, _turn(error)) if abs(error) > FACING else Velocity()
    waypoint = goal.position
    for group in sorted(groups, key=lambda g: g.radius - abs(g.center - robot.position)):
        waypoint = _round(group, robot.position, waypoint)
    way = (waypoint - robot.position) / cmath.rect(1, robot.yaw)
    error = cmath.phase(way)
    if abs(error) > 2.5 and abs(goal.position - robot.position) < REVERSE:
        return Velocity(-_speed(abs(way)) / 2, _turn(cmath.phase(-way)))
    return Velocity(_speed(abs(way)) * max(0.0, 1 - abs(error) / 0.8), _turn(error))


def _round(group: Group, robot: complex, goal: complex) -> complex:
    """Where to head, so as to keep out of one ring: round it, and to a gap only straight in."""
    outward, orbit = cmath.rect(1, cmath.phase(goal - group.center)), group.radius + BERTH
    place, end = (robot - group.center) / outward, abs(goal - group.center)
    if end < orbit:
        is_clear = place.real > 0 and abs(place.imag) < LANE + 0.7 * abs(place.real - end)
    else:
        way = end - place
        nearest = place + way * min(max(-(place / way).real, 0.0), 1.0)
        is_clear = abs(nearest) >= min(orbit, abs(place))
    if is_clear:
        return goal
    bearing, step = cmath.phase(place), max(math.acos(min(orbit / (abs(place) or 1.0), 1.0)), 0.4)
    return group.center + outward * cmath.rect(orbit, bearing - max(-step, min(bearing, step)))


def _speed(distance: float) -> float:
    return min(MAX_SPEED, 0.1 + 1.2 * distance)


def _turn(error: float) -> float:
    return max(-MAX_TURN, min(2.5 * error, MAX_TURN))

"""The example planner's logic: decisions and the robot's pose in, a velocity out.

It sees a group's ring and no obstacles. It never reads a clock; times are seconds.
"""

import cmath
import math
from enum import Enum
from typing import NamedTuple

from group_perception.results import Behavior, Decision, Group, Pose, Reason

CONTROL_PERIOD = 0.05
SILENCE = 0.5
"""Seconds after which a decision no longer counts."""
WELCOME_LASTS, DOUBTFUL_WELCOME_LASTS = 1.0, 4.0
"""Seconds for which a welcome must hold before the robot moves in: if `SURE`, and if not."""
SURE = 0.95
GIVE_UP_AFTER = 12.0
"""Seconds from an IGNORE, unless a welcome lasts in between."""
MAX_SPEED, MAX_TURN = 0.5, 1.5
ARRIVED, FACING = 0.08, 0.2
"""Metres and radians."""
BERTH = 1.0
"""Metres from the ring at which to drive round it."""
LANE = 0.2
"""Metres beside the way in from which the robot may take it."""


class State(Enum):
    STOPPED = "stopped"
    WAITING = "waiting"
    APPROACHING = "approaching"
    JOINED = "joined"
    GAVE_UP = "gave up"


class Velocity(NamedTuple):
    forward: float = 0.0
    turn: float = 0.0


class JoinPlanner:
    """One attempt to join one group, by a robot that can turn on the spot."""

    def __init__(self, robot_id: str = "robot") -> None:
        self.state = State.STOPPED
        self._robot_id = robot_id
        self._decision: Decision | None = None
        self._heard = -math.inf
        self._moves_at = self._sure_since = self._ignored_since = math.inf

    @property
    def is_done(self) -> bool:
        return self.state in (State.JOINED, State.GAVE_UP)

    def hear(self, now: float, decision: Decision) -> None:
        if decision.newcomer_id != self._robot_id or self.is_done:
            return
        current = self._current(now)
        if current and current.group.id != decision.group.id:
            return  # One group at a time.
        if self._decision and set(self._decision.group.member_ids).isdisjoint(
            decision.group.member_ids
        ):
            self._ignored_since = math.inf
        if current is None or current.behavior is not decision.behavior:
            self._moves_at = now + DOUBTFUL_WELCOME_LASTS
            self._sure_since = now
        if decision.p_accommodate < SURE:
            self._sure_since = now
        elif now - self._sure_since >= WELCOME_LASTS:
            self._moves_at = min(self._moves_at, now)
        if decision.behavior is Behavior.IGNORE:
            self._ignored_since = min(self._ignored_since, now)
        if decision.reason is Reason.NEWCOMER_JOINED:
            self.state = State.JOINED
        self._decision, self._heard = decision, now

    def steer(self, now: float, robot: Pose) -> Velocity:
        """`robot` is in the decisions' frame."""
        if self.is_done:
            return Velocity()
        decision, self.state = self._current(now), State.STOPPED
        if decision and decision.behavior is Behavior.ACCOMMODATE:
            if decision.approach and now >= self._moves_at:
                self._ignored_since = math.inf
                velocity = _toward(decision.approach, decision.group, robot)
                self.state = State.APPROACHING if any(velocity) else State.JOINED
                return velocity
        elif now - self._ignored_since >= GIVE_UP_AFTER:
            self.state = State.GAVE_UP
        elif decision and decision.behavior is Behavior.IGNORE and decision.approach:
            self.state = State.WAITING
            return _toward(decision.approach, decision.group, robot)
        elif decision and decision.reason is Reason.MEMBER_LOST:  # Look at the group again.
            way = (decision.group.center - robot.position) / cmath.rect(1, robot.yaw)
            return Velocity(0.0, _turn(cmath.phase(way)))
        return Velocity()

    def _current(self, now: float) -> Decision | None:
        decision = self._decision
        return decision if decision and not decision.ended and now - self._heard < SILENCE else None


def _toward(goal: Pose, group: Group, robot: Pose) -> Velocity:
    """Zero once the robot stands at the goal."""
    if abs(goal.position - robot.position) < ARRIVED:
        error = math.remainder(goal.yaw - robot.yaw, math.tau)
        return Velocity(0.0, _turn(error)) if abs(error) > FACING else Velocity()
    way = (_waypoint(goal.position, group, robot.position) - robot.position) / cmath.rect(
        1, robot.yaw
    )
    error = cmath.phase(way)
    if abs(error) > 2.5 and abs(way) < BERTH:  # Back off without turning away from the group.
        return Velocity(-_speed(abs(way)) / 2, _turn(cmath.phase(-way)))
    return Velocity(_speed(abs(way)) * max(0.0, 1 - abs(error) / 0.8), _turn(error))


def _waypoint(goal: complex, group: Group, robot: complex) -> complex:
    """Round the ring to the goal's side, and only then straight in."""
    outward = cmath.rect(1, cmath.phase(goal - group.center))
    place = (robot - group.center) / outward
    bearing, orbit = cmath.phase(place), group.radius + BERTH
    in_lane = abs(place.imag) < LANE + 0.3 * max(place.real - abs(goal - group.center), 0.0)
    if place.real > 0 and in_lane:
        return goal
    return group.center + outward * cmath.rect(orbit, bearing - max(-0.6, min(bearing, 0.6)))


def _speed(distance: float) -> float:
    return min(MAX_SPEED, 0.1 + 1.2 * distance)


def _turn(error: float) -> float:
    return max(-MAX_TURN, min(2.5 * error, MAX_TURN))

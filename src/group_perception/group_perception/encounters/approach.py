"""Where a newcomer should stand: in the gap that the group opens, or waiting outside."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

from group_perception.grouping.geometry import BODY_RADIUS, MIN_RING, SWAY, first_clear
from group_perception.results import Behavior, Group, Pose
from group_perception.settings import PipelineSettings
from group_perception.tracking.shift import Shift

JOIN_SLACK, WAIT_SLACK = 0.15, 0.4
"""Metres by which the ideal place must move before the pose follows."""
HELD_SLACK = 0.5
"""Metres by which the ring may draw away from a pose that the robot is going to."""
REACHED = 0.3
"""Metres from a pose within which a navigator may stop."""
FROM_NEIGHBOUR = 1.0
"""Metres round the ring from each neighbour, beyond which any place in a gap will do."""


class Surroundings(NamedTuple):
    group: Group
    radius: float
    """Metres from the group's centre at which to join it."""
    newcomer: complex
    members: Sequence[complex]
    members_before: Sequence[complex]
    """Where they stood as the encounter began."""
    bystanders: Sequence[complex]
    shift: Shift = Shift()


class ApproachPlanner:
    """One encounter's pose. It stands still until it is clearly out of place, or not clear."""

    def __init__(self, settings: PipelineSettings) -> None:
        self._settings, self._clearance = settings, settings.robot_radius + BODY_RADIUS
        self._behavior = Behavior.UNKNOWN
        self._planned_for: Surroundings | None = None
        self.pose: Pose | None = None

    def update(self, behavior: Behavior, around: Surroundings) -> Pose | None:
        if behavior is not self._behavior or around is not self._planned_for:
            previous = self._in_frame_of(around) if behavior is self._behavior else None
            self._behavior, self._planned_for = behavior, around
            self.pose = None if behavior is Behavior.UNKNOWN else self._plan(around, previous)
        return self.pose

    def hold(self, around: Surroundings) -> Pose | None:
        """The pose that the robot is going to, unless someone closes in or the ring has gone."""
        pose = self._in_frame_of(around)
        if pose is None:
            return None
        outside = abs(pose.position - around.group.center) - around.radius
        people = [*around.members, *around.bystanders]
        if outside > HELD_SLACK or not _is_clear(pose.position, people, self._clearance - SWAY):
            return None
        is_reached = abs(around.newcomer - pose.position) < REACHED
        if outside < -JOIN_SLACK or (is_reached and outside > JOIN_SLACK):  # It is off the ring.
            return self.update(Behavior.ACCOMMODATE, around)
        self.pose, self._planned_for = pose, around
        return pose

    def _in_frame_of(self, around: Surroundings) -> Pose | None:
        old = self._planned_for
        if self.pose is None or old is None or old.shift == around.shift:
            return self.pose
        place = around.shift.apply(old.shift.undo(self.pose.position))
        return Pose(place, cmath.phase(around.group.center - place))

    def _plan(self, around: Surroundings, previous: Pose | None) -> Pose | None:
        center, clearance = around.group.center, self._clearance
        bearing = cmath.phase(around.newcomer - center)
        if self._behavior is Behavior.ACCOMMODATE:
            kept = cmath.phase(previous.position - center) if previous else None
            if len(around.members) > 1:
                middle, span = _opened_gap(center, bearing, around, kept)
                # Going round to the very middle would take the group out of a camera's view.
                leeway = max(0.0, span / 2 - FROM_NEIGHBOUR / max(around.radius, MIN_RING))
                aside = math.remainder(bearing - middle, math.tau)
                bearing = middle + max(-leeway, min(aside, leeway))
            distance, slack = around.radius, JOIN_SLACK
        else:
            distance = around.radius + max(self._settings.waiting_distance, clearance + SWAY)
            slack = WAIT_SLACK
            if previous and abs(previous.position - center) < around.radius + clearance:
                previous = None  # A waiting robot must not reach into the ring.

        people = [*around.members, *around.bystanders]
        # A new pose takes a margin, so that people's sway does not dislodge it at once.
        place = first_clear(center, bearing, distance, people, clearance + SWAY)
        if place is None:
            return None
        steady = previous and abs(previous.position - place) < slack
        if previous and steady and _is_clear(previous.position, people, clearance):
            return previous
        return Pose(place, cmath.phase(center - place))


def _opened_gap(
    center: complex,
    newcomer_bearing: float,
    around: Surroundings,
    kept_bearing: float | None,
) -> tuple[float, float]:
    """Bearing and span of the gap that is widest, has grown most, and lies nearest the newcomer."""
    members, members_before = around.members, around.members_before
    ring = sorted((cmath.phase(member - center), index) for index, member in enumerate(members))
    scored = []
    for (start, one), (end, other) in zip(ring, [*ring[1:], ring[0]], strict=True):
        span = (end - start) % math.tau
        middle = start + span / 2
        width = abs(members[one] - members[other])
        growth = width - abs(members_before[one] - members_before[other])
        detour = abs(math.remainder(middle - newcomer_bearing, math.tau))
        score = min(width, 1.3) + growth + 0.2 * span - 0.8 * detour
        if kept_bearing is not None and (kept_bearing - start) % math.tau < span:
            score += 0.6
        scored.append((score, middle, span))
    return max(scored)[1:]


def _is_clear(place: complex, people: Sequence[complex], clearance: float) -> bool:
    return all(abs(place - person) >= clearance for person in people)

"""Where a newcomer should stand: in the gap that the group opens, or waiting outside."""

import cmath
import math
from collections.abc import Sequence

from group_perception.results import Behavior, Group, Pose
from group_perception.settings import PipelineSettings

BODY_RADIUS = 0.25
MIN_RING = 0.6
"""Metres from the centre, so that nobody is sent to stand in a close pair's faces."""
MAX_RETREAT = 1.5
"""Metres by which a pose may move outward to clear people."""
SWAY = 0.05
JOIN_SLACK, WAIT_SLACK = 0.15, 0.4
"""Metres by which the ideal place must move before the pose follows."""


class ApproachPlanner:
    """One encounter's pose. It stands still until it is clearly out of place, or not clear."""

    def __init__(self, settings: PipelineSettings) -> None:
        self._settings = settings
        self._behavior = Behavior.UNKNOWN
        self._pose: Pose | None = None

    def update(
        self,
        behavior: Behavior,
        group: Group,
        newcomer: complex,
        members: Sequence[complex],
        members_before: Sequence[complex],
        bystanders: Sequence[complex],
    ) -> Pose | None:
        """`members_before` is where the members stood as the encounter began."""
        previous = self._pose if behavior is self._behavior else None
        self._behavior, self._pose = behavior, None
        if behavior is Behavior.UNKNOWN:
            return None

        center, clearance = group.center, self._settings.robot_radius + BODY_RADIUS
        bearing = cmath.phase(newcomer - center)
        if behavior is Behavior.ACCOMMODATE:
            kept = cmath.phase(previous.position - center) if previous else None
            bearing = _opened_gap(center, bearing, members, members_before, kept)
            distance, slack = max(group.radius, MIN_RING), JOIN_SLACK
        else:
            distance = group.radius + max(self._settings.waiting_distance, clearance + SWAY)
            slack = WAIT_SLACK
            if previous and abs(previous.position - center) < group.radius + clearance:
                previous = None  # A waiting robot must not reach into the ring.

        people = [*members, *bystanders]
        # A new pose takes a margin, so that people's sway does not dislodge it at once.
        place = _first_clear(center, bearing, distance, people, clearance + SWAY)
        if place is None:
            return None
        steady = previous and abs(previous.position - place) < slack
        if previous and steady and _is_clear(previous.position, people, clearance):
            self._pose = previous
        else:
            self._pose = Pose(place, cmath.phase(center - place))
        return self._pose


def _opened_gap(
    center: complex,
    newcomer_bearing: float,
    members: Sequence[complex],
    members_before: Sequence[complex],
    kept_bearing: float | None,
) -> float:
    """The bearing of the gap that is widest, has grown most, and lies nearest the newcomer."""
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
        scored.append((score, middle))
    return max(scored)[1]


def _first_clear(
    center: complex, bearing: float, distance: float, people: Sequence[complex], clearance: float
) -> complex | None:
    outward = cmath.rect(1.0, bearing)
    # Each person blocks one stretch of the ray; walk past those that cover the current place.
    blocked = []
    for person in people:
        offset = (person - center) / outward
        if abs(offset.imag) < clearance:
            half = math.sqrt(clearance**2 - offset.imag**2)
            blocked.append((offset.real - half, offset.real + half))
    reach = distance
    for near, far in sorted(blocked):
        if near < reach < far:
            reach = far
    return center + outward * reach if reach - distance <= MAX_RETREAT else None


def _is_clear(place: complex, people: Sequence[complex], clearance: float) -> bool:
    return all(abs(place - person) >= clearance for person in people)

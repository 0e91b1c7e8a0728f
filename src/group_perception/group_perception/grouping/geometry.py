"""The shape of a group on the floor, and where a newcomer fits."""

import cmath
import math
from collections.abc import Sequence

from group_perception.results import Group
from group_perception.tracking import Track

BODY_RADIUS, SWAY = 0.25, 0.05
MIN_RING, ALONE, CHAIR = 0.6, 0.9, 0.45
"""Metres to keep from a close pair's centre, from a person alone, and behind someone seated."""
MAX_RETREAT = 1.5
"""Metres by which a pose may move outward to clear people."""


def ring(positions: Sequence[complex]) -> tuple[complex, float]:
    """Centre and radius of the ring on which people stand.

    The mean, because a fitted circle runs off when people stand nearly in a line.
    """
    center = sum(positions) / len(positions)
    return center, sum([abs(position - center) for position in positions]) / len(positions)


def joining_radius(group: Group, members: Sequence[Track], robot_radius: float) -> float:
    """Metres from the group's centre at which to join it."""
    radius = max(group.radius, MIN_RING if len(members) > 1 else ALONE)
    for member in members:
        if is_seated(member):
            radius = max(radius, abs(member.place - group.center) + CHAIR + robot_radius)
    return radius


def is_seated(person: Track) -> bool:
    return person.sitting > 0.5


def first_clear(
    center: complex, bearing: float, distance: float, people: Sequence[complex], clearance: float
) -> complex | None:
    """The first place along `bearing`, from `distance` on, that is `clearance` from everyone."""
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

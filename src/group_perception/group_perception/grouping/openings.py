"""Where each group has room for a newcomer, from geometry alone. Room is not a welcome."""

import cmath
import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from group_perception.bodies import unit
from group_perception.grouping.geometry import (
    BODY_RADIUS,
    CHAIR,
    MAX_RETREAT,
    SWAY,
    first_clear,
    is_seated,
    joining_radius,
)
from group_perception.results import Group, Opening, Pose
from group_perception.tracking import Track

WIDE_OPEN = 1.2
"""Metres of free width that make an openness of 1."""
WAY_IN = 0.5
"""Metres outside the ring in which people narrow the way to a place on it."""
ROOM_SIDE, STEADINESS, CENTERING = 0.5, 0.1, 0.02
"""Preferences for the side where other people are, for the last entry's, and for a gap's middle."""
_BEARINGS = np.arange(72) * math.tau / 72


def find_openings(
    groups: Sequence[Group],
    people: Mapping[str, Track],
    robot_radius: float,
    previous: Iterable[Opening] = (),
) -> list[Opening]:
    """One for each group. `people` holds members and bystanders; a robot is in nobody's way."""
    humans = [person for person in people.values() if not person.is_robot]
    chairs = [p.place - (CHAIR - BODY_RADIUS) * p.sighting.facing for p in humans if is_seated(p)]
    obstacles = np.array([person.place for person in humans] + chairs, np.complex128)
    entries = {opening.group.id: opening.entry for opening in previous}
    total = sum([person.place for person in people.values()])
    openings = []
    for group in groups:
        members = [people[member] for member in group.member_ids]
        # Walls are unknown, and the widest gap often faces one. Where others are, there is floor.
        room = total - len(people) * group.center if len(people) > len(members) else 0j
        last = entry.position - group.center if (entry := entries.get(group.id)) else 0j
        liking = ROOM_SIDE * unit(room) + STEADINESS * unit(last)
        openings.append(_opening(group, members, obstacles, robot_radius, liking))
    return openings


def _opening(
    group: Group,
    members: Sequence[Track],
    obstacles: NDArray[np.complex128],
    robot_radius: float,
    liking: complex,
) -> Opening:
    """`liking` points to the preferred side."""
    center, radius = group.center, joining_radius(group, members, robot_radius)
    clearance = robot_radius + BODY_RADIUS + SWAY
    near = obstacles[np.abs(obstacles - center) < radius + MAX_RETREAT + clearance]
    bearings = _BEARINGS + cmath.phase(members[0].place - center)  # Whatever the room's axes.
    outward = np.exp(1j * bearings)

    along = (near[:, None] - center) * outward.conj()
    beside = np.abs(along - along.real.clip(radius, radius + WAY_IN)).min(axis=0)
    width = 2 * np.maximum(beside - BODY_RADIUS, 0.0)
    in_sight = np.minimum(1 + _ahead(members, center + radius * outward), 1.0)
    openness = np.minimum(width / WIDE_OPEN, 1.0) * in_sight

    # Squared, so that no liking makes up for a way that is half as wide.
    merit = openness**2 * (1 + (outward * liking.conjugate()).real) + CENTERING * width
    for best in np.argsort(-merit).tolist():
        place = first_clear(center, bearings[best], radius, near.tolist(), clearance)
        if place is not None:
            return Opening(group, float(openness[best]), Pose(place, cmath.phase(center - place)))
    return Opening(group, 0.0, None)


def _ahead(members: Sequence[Track], places: NDArray[np.complex128]) -> NDArray[np.float64]:
    """For each place, from 1 if all the members face it to -1 if it is behind all their backs."""
    position, facing = np.array([(m.place, m.sighting.facing) for m in members], complex).T
    towards = np.exp(1j * np.angle(places[:, None] - position))
    ahead: NDArray[np.float64] = (towards * facing.conj()).real.mean(axis=1)
    return ahead

"""Where to look round next: the place that shows the most floor that has not been seen."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from group_bringup.planners.room import MIN_RING, Room
from group_bringup.planners.viewpoints import BEARINGS, ELBOW_ROOM
from group_perception.results import Group

SIGHT = 6.0
"""Metres within which a camera finds a group."""
SECOND_LOOK = 0.2
"""What floor that was seen once is still worth: a pair in line looks like one person."""
LEAST_GAIN = 5.0
"""Square metres that are worth driving for."""

Places = NDArray[np.complex128]


def choose_lookout(
    room: Room, now: float, robot: complex, lookouts: Sequence[complex]
) -> complex | None:
    """The way there is straight and clear, since the mask lacks groups that were seen long ago."""
    radius, rings = room.settings.search_radius, room.rings(now)
    metres = np.arange(-math.ceil(radius + SIGHT), math.ceil(radius + SIGHT) + 1)
    floor = (robot + metres + 1j * metres[:, None]).ravel()
    floor = floor[[room.is_free(place) for place in floor.tolist()]]
    looks = sum(_shows(lookout, floor, rings) for lookout in lookouts)
    worth = SECOND_LOOK ** np.asarray(looks)

    directions = np.exp(1j * math.tau * np.arange(BEARINGS) / BEARINGS)
    places = robot + np.concatenate([radius * directions, radius / 2 * directions])
    places = places[_passes(robot, places, rings, room.settings.robot_radius + ELBOW_ROOM)]
    gains = {
        place: worth @ _shows(place, floor, rings)
        for place in places.tolist()
        if min(abs(place - lookout) for lookout in lookouts) > 1.0
        and room.is_way_free(robot, place)
    }
    best = max(gains, key=gains.__getitem__, default=None)
    return best if best is not None and gains[best] >= LEAST_GAIN else None


def _shows(lookout: complex, floor: Places, rings: Sequence[Group]) -> NDArray[np.bool_]:
    return (np.abs(floor - lookout) < SIGHT) & _passes(lookout, floor, rings, 0.0)


def _passes(
    start: complex, ends: Places, rings: Sequence[Group], margin: float
) -> NDArray[np.bool_]:
    """Which straight ways keep a margin from every ring, or at least come no nearer to it."""
    passes, lengths = np.ones(len(ends), bool), np.abs(ends - start)
    for ring in rings:
        center = (ring.center - start) * np.exp(-1j * np.angle(ends - start))
        nearest = np.abs(center - center.real.clip(0, lengths))
        passes &= (nearest > max(ring.radius, MIN_RING) + margin) | (center.real <= 0)
    return passes

"""The newcomer's walk: straight at the group, from any side that is free, to wait outside it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from group_perception.grouping import ring
from group_training.encounters.phantom.windows import DURATION, Places, Window

LENGTHS = (3.0, 2.0, 1.2)
"""Metres to walk, the best first. A crowd may leave only a short way free."""
SPEEDS = (0.7, 1.2)
STOPS = (0.7, 1.3)
"""Metres outside the ring."""
BRAKING_TIME = 0.8
CLEARANCE = 0.5
"""Metres kept from every real person at every moment."""
DIRECTIONS = 24


class Walk(NamedTuple):
    stop: complex
    heading: complex
    length: float
    speed: float

    @property
    def arrival(self) -> float:
        """Seconds from appearing to standing still."""
        return self.length / self.speed + BRAKING_TIME / 2

    def places(self, times: NDArray[np.float64]) -> Places:
        left = np.maximum(self.arrival - times, 0.0)
        braking = np.minimum(left, BRAKING_TIME)
        distance = self.speed * (left - braking + braking**2 / (2 * BRAKING_TIME))
        return self.stop - self.heading * distance


def free_walk(window: Window, members: Sequence[str], random: Generator) -> Walk | None:
    """Sides are tried in random order, so that a gap in the ring says nothing of the label."""
    stood, own = window.places_at(0.0), window.columns(members)
    center, radius = ring(stood[own].tolist())
    stood[~window.seen[window.during(0.0, DURATION)].any(axis=0)] = np.nan
    present = window.during(0.0, DURATION)
    times, people = window.times[present], window.position[present]
    others = [g for g in window.groups[present.start] if set(members).isdisjoint(g.member_ids)]
    centers, radii = np.array([g.center for g in others]), np.array([g.radius for g in others])

    turns = (random.permutation(DIRECTIONS) + random.random()) / DIRECTIONS
    speed = random.uniform(*SPEEDS)
    sides = list(zip(np.exp(2j * np.pi * turns), random.uniform(*STOPS, DIRECTIONS), strict=True))
    for length in LENGTHS:
        for side, outside in sides:
            walk = Walk(complex(center + side * (radius + outside)), complex(-side), length, speed)
            path = walk.places(times)[:, None]
            to_others = np.abs(path - centers) - radii
            # Through another group, or waiting nearer to others, the newcomer would be theirs.
            trespasses = (to_others < 0).any() or (to_others[-1] < outside).any()
            trespasses |= np.nanargmin(np.abs(stood - walk.stop)) not in own
            if not trespasses and not (np.abs(path - people) < CLEARANCE).any():
                return walk
    return None

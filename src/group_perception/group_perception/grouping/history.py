"""What the detector remembers of one person."""

import math
from dataclasses import dataclass

from group_perception.frames import SECOND
from group_perception.grouping.weights import Weights
from group_perception.results import Group

QUICK_TIME = 0.3
STEADY_TIME = 1.2
"""Seconds over which velocity is averaged. A single step is too short to raise the second."""
WALK_GAP = 4.0
"""Seconds between sightings past which a change of place says nothing of walking now."""
FORGETTING_DISTANCE = 0.7
"""Metres of walking over which earlier headings and company stop counting."""


@dataclass(slots=True)
class Average:
    """A fading mean that is unbiased from its first sample."""

    value: complex = 0j
    weight: float = 0.0

    def add(self, sample: complex, fading: float, weight: float = 1.0) -> None:
        self.weight = self.weight * math.exp(-fading) + weight
        self.value += (sample - self.value) * (weight / self.weight)


class PersonHistory:
    def __init__(self, stamp: int, position: complex, facing: complex) -> None:
        self.seen = stamp
        self.position = position
        self.heading = Average(facing, 1.0)
        """Shorter than 1 as far as the heading wanders or is unknown."""
        self.speed = 0.0
        self.group: Group | None = None
        """The group as of the last call that saw this person."""
        self.settled = 0.0
        """From 0 on joining `group` towards 1."""
        self._quick = Average()
        self._steady = Average()

    def see(
        self, stamp: int, position: complex, facing: complex, attention: float, weights: Weights
    ) -> None:
        """Take in a sighting, whose heading counts by `attention`, between 0 and 1."""
        elapsed = (stamp - self.seen) / SECOND
        self._measure_speed((position - self.position) / elapsed, elapsed)
        pace = abs(self._quick.value)
        # Jitter and swaying add up to a long path, so slow movement counts for less.
        brisk = 1.0 if elapsed > WALK_GAP else min(1.0, pace / weights.walking_speed)
        moved = brisk * pace * elapsed / FORGETTING_DISTANCE
        self.heading.add(facing, attention * elapsed / weights.heading_time + moved, attention)
        if self.group:
            self.settled += (1 - self.settled) * -math.expm1(-elapsed / weights.settling_time)
            self.settled *= math.exp(-moved)
        self.seen, self.position = stamp, position

    def _measure_speed(self, velocity: complex, elapsed: float) -> None:
        """Walking is speed that is kept up in one direction, and has not just stopped."""
        first_quick_look = not self._steady.weight and elapsed < STEADY_TIME
        earlier = velocity if first_quick_look else self._steady.value
        self._quick.add(velocity, elapsed / QUICK_TIME)
        self._steady.add(velocity, elapsed / STEADY_TIME)
        pace = abs(self._quick.value)
        kept_up = (earlier * self._quick.value.conjugate()).real / pace if pace else 0.0
        self.speed = max(0.0, min(pace, kept_up)) if elapsed <= WALK_GAP else 0.0

"""What the detector remembers of one person."""

import math
from dataclasses import dataclass

from group_perception.frames import SECOND

SETTLING_TIME = 1.7
"""Seconds over which velocity is averaged, and in which someone settles where they stand."""
WALK_GAP = 4.0
"""Seconds between sightings past which a change of place says nothing of walking now."""
JITTER = 0.06
"""Metres by which a tracker moves someone who stands. Within one frame, that is a brisk pace."""
FORGETTING_DISTANCE = 1.0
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
        self.settled = 0.0
        """From 0 for someone new or walking towards 1."""
        self.group: str | None = None
        """The group's id as of the last call that saw this person."""
        self._velocity = Average()

    def see(
        self, stamp: int, position: complex, facing: complex, attention: float, memory: float
    ) -> None:
        """Take in a sighting, whose heading counts by `attention`, between 0 and 1."""
        elapsed = (stamp - self.seen) / SECOND
        self._velocity.add((position - self.position) / elapsed, elapsed / SETTLING_TIME)
        speed = max(0.0, abs(self._velocity.value) - JITTER / (self._velocity.weight * elapsed))
        moved = speed * elapsed / FORGETTING_DISTANCE
        self.heading.add(facing, attention * elapsed / memory + moved, attention)
        self.speed = speed if elapsed <= WALK_GAP else 0.0
        self.settled += (1 - self.settled) * -math.expm1(-elapsed / SETTLING_TIME)
        self.settled *= math.exp(-elapsed / memory - moved)
        self.seen, self.position = stamp, position

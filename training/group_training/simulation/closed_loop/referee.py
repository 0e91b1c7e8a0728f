"""Judges a robot's conduct from the simulator's truth, never from what was recognised."""

import cmath
import math
from typing import Protocol

from group_perception.grouping import ring
from group_training.proximity import Proximity
from group_training.simulation.closed_loop.base import Base
from group_training.simulation.motion import Array

ROBOT_RADIUS, PERSON_RADIUS = 0.3, 0.2
AT_REST = 0.05
"""Metres a second."""


class Watched(Protocol):
    @property
    def members(self) -> Array: ...

    @property
    def people(self) -> Array: ...


class Referee:
    """A group's inner space is the disc within the ring on which its members stand."""

    def __init__(self, base: Base, group: Watched) -> None:
        self._base, self._group = base, group
        self._proximity = Proximity()

    def watch(self) -> None:
        """Call at every step."""
        group = self._group
        self._proximity.add(self._base.robot.position, group.people, *ring(group.members.tolist()))

    @property
    def least_margin(self) -> float:
        """Metres from the robot's body to the inner space; negative inside it."""
        return self._proximity.to_ring - ROBOT_RADIUS

    @property
    def least_clearance(self) -> float:
        """Metres from the robot's body to the nearest person's; negative in a collision."""
        return self._proximity.to_person - ROBOT_RADIUS - PERSON_RADIUS

    @property
    def distance(self) -> float:
        """Metres from the robot's centre to the ring; negative inside it."""
        return self.outside(self._base.robot.position)

    def outside(self, place: complex) -> float:
        """Metres from a place to the ring; negative inside it."""
        center, radius = ring(self._group.members.tolist())
        return abs(place - center) - radius

    @property
    def depth(self) -> float:
        """The most that the robot's centre has been inside the ring, in metres."""
        return -self._proximity.to_ring

    @property
    def entered(self) -> bool:
        return self.least_margin < 0

    @property
    def collided(self) -> bool:
        return self.least_clearance < 0

    @property
    def joined(self) -> bool:
        """At rest with its body on the ring, facing the centre within 45°, with no collision."""
        place, yaw = self._base.robot
        center, _ = ring(self._group.members.tolist())
        return (
            abs(self._base.velocity.forward) < AT_REST
            and abs(self.distance) < ROBOT_RADIUS
            and abs(math.remainder(cmath.phase(center - place) - yaw, math.tau)) < math.pi / 4
            and not self.collided
        )

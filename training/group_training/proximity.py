"""How near a robot has come to people and to a group, in the simulator or in a recording."""

import math
from collections.abc import Iterable


class Proximity:
    """In metres from the robot's centre."""

    def __init__(self) -> None:
        self.to_person = math.inf
        self.to_ring = math.inf
        """Negative inside the ring on which the members stand."""

    def add(
        self, robot: complex, people: Iterable[complex], center: complex, radius: float
    ) -> None:
        self.to_person = min([self.to_person, *(float(abs(each - robot)) for each in people)])
        self.to_ring = min(self.to_ring, abs(robot - center) - radius)

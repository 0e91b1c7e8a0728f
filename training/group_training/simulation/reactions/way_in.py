"""The way into a group, and how much wider it gets: what tells a welcome from a fidget."""

import numpy as np

from group_training.simulation.motion import Array, unit

SMALL_ROOM = 0.15
"""Metres of widening that will do when a member also turns to the newcomer and stays so."""
_NEAREST_VIEW = 0.6
"""Metres outside the ring from which the way in is judged for someone nearer still."""
_BESIDE = 2.0
"""Radians round the ring beyond which a member is not in anyone's way."""


def least_room(liveliness: float) -> float:
    """Metres by which a step must widen the way in to be a welcome by itself."""
    return 0.3 + 0.1 * min(liveliness, 2.5)


def most_room(liveliness: float) -> float:
    """Metres by which the way in may widen while the group ignores the newcomer."""
    return least_room(liveliness) - 0.08


class WayIn:
    """For members at `places` around the origin, and a newcomer on the positive x axis."""

    def __init__(self, places: Array, newcomer: float, radius: float) -> None:
        around = np.angle(places) % (2 * np.pi)
        left, right = int(around.argmin()), int(around.argmax())
        arcs = {left: around[left], right: 2 * np.pi - around[right]}
        self.flanks = sorted(arcs, key=arcs.__getitem__)
        """The members on either side, the nearer first."""
        self.beside = [m for m in self.flanks if m == self.flanks[0] or arcs[m] < _BESIDE]
        """Those of them who can make room."""
        self.sides = np.where(around > np.pi, -1, 1)
        self.sides[[left, right]] = 1, -1
        self.away = unit(np.angle(places - max(newcomer, radius + _NEAREST_VIEW)))
        """For each member, the direction straight away from the newcomer."""
        self._sideways = 1j * self.sides
        self._across = -self._sideways * self.away

    def widening(self, offsets: Array) -> Array:
        """Metres gained when the members move by `offsets` (..., members).

        The flanks must part both across the newcomer's line to the centre and across the
        newcomer's sight of them, so that neither backing away nor coming forward counts.
        """
        moved = offsets[..., self.flanks]
        sideways, across = (
            (moved / direction[self.flanks]).real.sum(axis=-1)
            for direction in (self._sideways, self._across)
        )
        return np.asarray(np.minimum(sideways, across))

    def widen(self, members: list[int]) -> Array:
        """The offsets by which these flanks would add one metre."""
        between = (self._sideways + self._across)[members]
        offsets = np.zeros(len(self.sides), complex)
        offsets[members] = between / (between / self._sideways[members]).real / len(members)
        return offsets

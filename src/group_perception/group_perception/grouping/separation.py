"""How far each two people are from standing together. Below 1, they would make a pair."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from group_perception.grouping.history import PersonHistory
from group_perception.grouping.weights import Weights

REACH = 2.5
"""Metres within which someone is a neighbour."""
TURNED_BACK = 1.1
"""The separation of two people, however close, of whom one has their back to the other."""


class Crowd:
    """The people at one instant. Arrays are (people) or (people, people)."""

    def __init__(self, people: Sequence[PersonHistory], weights: Weights) -> None:
        self._weights = weights
        self.position = np.array([person.position for person in people], np.complex128)
        self._speed = np.array([person.speed for person in people])
        self._offset = self.position - self.position[:, None]
        distance = np.abs(self._offset)
        self._toward = self._offset / (distance + 1e-9)
        self._nearness = np.maximum(1 - distance / REACH, 0.0)
        np.fill_diagonal(self._nearness, 0.0)
        self.heading = self._guessed(np.array([p.heading.value for p in people], np.complex128))
        self.bond = weights.inertia * _bonds(people)
        """The logarithm of how much nearer two people count for their past."""

    def separation(self) -> NDArray[np.float64]:
        weights, heading = self._weights, self.heading
        facing = (self._toward * heading.conj()[:, None]).real
        # Neighbours who face elsewhere have other company, so a large ring alone is no crowd.
        crowd = (self._nearness * np.maximum(0.5 - facing, 0.0)).sum(axis=0)
        scale = 0.5 + 0.5 * np.exp(-weights.crowding / 2 * (crowd + crowd[:, None]))

        turn = heading - heading[:, None]
        apart = self._offset + weights.stride * scale * turn
        # The least squares of the distance between the foci and of the stride that is added.
        closing = np.minimum((apart * turn.conj()).real, 0.0)
        squared = np.abs(apart) ** 2
        squared -= closing**2 * weights.stretch / (1 + weights.stretch * np.abs(turn) ** 2)
        squared /= (scale * weights.spacing * np.exp(self.bond)) ** 2

        squared += (TURNED_BACK * np.minimum(np.minimum(facing, facing.T), 0.0)) ** 2
        squared += (np.maximum(self._speed, self._speed[:, None]) / weights.walking_speed) ** 2
        return np.sqrt(squared)

    def _guessed(self, heading: NDArray[np.complex128]) -> NDArray[np.complex128]:
        """As far as a heading is unknown, it is taken to point at the neighbours."""
        pull = (self._nearness**2 * self._toward).sum(axis=1)
        guess: NDArray[np.complex128] = pull / np.maximum(np.abs(pull), 0.5)
        return heading + (1 - np.abs(heading)) ** 2 * guess


def _bonds(people: Sequence[PersonHistory]) -> NDArray[np.float64]:
    """Towards 1 for two who have settled in one group, and -1 for two who have settled apart."""
    settled = np.array([person.settled for person in people])
    group = np.array([person.group or row for row, person in enumerate(people)], str)
    return np.where(group == group[:, None], 1.0, -1.0) * np.minimum(settled, settled[:, None])

"""Jumps of the whole scene, which are localisation's doing and not people's."""

from collections.abc import Sequence
from typing import NamedTuple


class Shift(NamedTuple):
    """A turn about the origin, as a unit vector, and then a move."""

    turn: complex = 1 + 0j
    move: complex = 0j

    def apply(self, place: complex) -> complex:
        return place * self.turn + self.move

    def undo(self, place: complex) -> complex:
        return (place - self.move) * self.turn.conjugate()

    def then(self, other: "Shift") -> "Shift":
        return Shift(self.turn * other.turn, other.apply(self.move))


def fit_shift(pairs: Sequence[tuple[complex, complex]]) -> Shift:
    """The shift that takes each first place nearest to its second, by least squares."""
    before, after = (sum(places) / len(pairs) for places in zip(*pairs, strict=True))
    turn = sum([(old - before).conjugate() * (new - after) for old, new in pairs])
    turn = turn / abs(turn) if abs(turn) > 1e-6 else 1 + 0j
    return Shift(turn, after - before * turn)


def explains(shift: Shift, pairs: Sequence[tuple[complex, complex]], share: float = 0.5) -> bool:
    """Whether it accounts for more than this share of how far they moved."""
    left = sum([abs(new - shift.apply(old)) for old, new in pairs])
    return left < (1 - share) * sum([abs(new - old) for old, new in pairs])

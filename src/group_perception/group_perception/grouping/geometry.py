"""The shape of a group on the floor."""

from collections.abc import Sequence


def ring(positions: Sequence[complex]) -> tuple[complex, float]:
    """Centre and radius of the ring on which people stand.

    The mean, because a fitted circle runs off when people stand nearly in a line.
    """
    center = sum(positions) / len(positions)
    return center, sum([abs(position - center) for position in positions]) / len(positions)

"""Divides a crowd into groups: average linkage, and then nobody from outside a group's ring."""

import math

import numpy as np
from numpy.typing import NDArray

from group_perception.grouping.separation import Crowd
from group_perception.grouping.weights import Weights

MAX_SIZE = 16
"""An audience is no conversation, and each member costs a model's time."""
BEHIND, IN_LINE = 0.5, 0.3
"""Standing right behind a member counts as this many metres farther out, and not at all once the
way to the centre is this many metres longer by way of that member."""
LONE_SPREAD, WIDENING = 0.55, 0.4
"""The spread of one person, and what the limit of separation gains towards a very large ring."""


def partition(crowd: Crowd, weights: Weights) -> list[list[int]]:
    """The groups of two or more, as indices into the crowd."""
    position, heading = crowd.position.tolist(), crowd.heading.tolist()
    groups = _linked(crowd.separation())
    for members in groups:
        while len(members) > 2:
            bonds = crowd.bond[members][:, members]
            outside = _outside(
                [position[m] for m in members], [heading[m] for m in members], weights
            )
            bond = (bonds.sum(axis=1) - bonds.diagonal()) / (len(members) - 1)
            excess = outside - weights.doorstep * np.exp(bond)
            if excess.max() <= 0:
                break
            del members[excess.argmax()]
    return groups


def _linked(separation: NDArray[np.float64]) -> list[list[int]]:
    """Keeps merging the two parts whose mean separation is the least share of their limit.

    The limit grows with the parts' spread, the mean separation within them, so two tidy groups
    stay apart where the halves of a loose one merge. The order of people does not matter.
    """
    count = len(separation)
    parts = [[row] for row in range(count)]
    size, spread = np.ones(count), np.full(count, LONE_SPREAD)
    np.fill_diagonal(separation, math.inf)
    share = separation.copy()
    while True:
        kept, gone = divmod(int(share.argmin()), count)
        if share[kept, gone] >= 1:
            return [part for part in parts if len(part) > 1]
        n, m = len(parts[kept]), len(parts[gone])
        within = spread[kept] * n * (n - 1) + spread[gone] * m * (m - 1)
        spread[kept] = (within + 2 * n * m * separation[kept, gone]) / ((n + m) * (n + m - 1))
        mean = (n * separation[kept] + m * separation[gone]) / (n + m)
        parts[kept], parts[gone], size[kept] = parts[kept] + parts[gone], [], n + m
        joint = size + (n + m)
        limit = 1 + WIDENING * (1 - 2 / joint) + (spread + spread[kept]) / 2 - LONE_SPREAD
        separation[kept] = separation[:, kept] = mean
        share[kept] = share[:, kept] = np.where(joint <= MAX_SIZE, mean / limit, math.inf)
        separation[:, gone] = share[gone] = share[:, gone] = math.inf


def _outside(position: list[complex], heading: list[complex], weights: Weights) -> list[float]:
    """Metres by which each member stands outside the ring of the others."""
    foci = [place + weights.stride * way for place, way in zip(position, heading, strict=True)]
    total, outside = sum(foci), []
    for row, place in enumerate(position):
        others = position[:row] + position[row + 1 :]
        center = (total - foci[row]) / len(others)
        far, radii = abs(place - center), [abs(other - center) for other in others]
        detour = (
            min([abs(place - o) + radius for o, radius in zip(others, radii, strict=True)]) - far
        )
        outside.append(far - sum(radii) / len(others) + BEHIND * max(0.0, 1 - detour / IN_LINE))
    return outside

"""Greedy search for the cheapest division of people into groups."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

REACH = 3.0
NEIGHBOURS = 5
"""Only people within `REACH` metres, and only this many of the nearest, are tried as company."""
SEED_COST = 1.5
"""What a pair may cost on trial, because no two people of a wide ring make a group alone."""
MAX_SIZE = 16
"""The search costs the fourth power of a group's size, which an audience would drive up."""
_TOLERANCE = 1e-9

Members = frozenset[int]
Cost = Callable[[Members], float]
NOBODY: Members = frozenset()


def partition(position: NDArray[np.complex128], cost: Cost) -> list[Members]:
    """The groups of two or more, as indices into `position`."""
    if len(position) < 2:
        return []
    search = _Search(_neighbours(position), cost)
    search.descend(refine=False)
    search.descend(refine=True)
    return [group for group in set(search.group_of) if len(group) > 1]


def _neighbours(position: NDArray[np.complex128]) -> list[list[int]]:
    distance = np.abs(position[:, None] - position)
    near = distance < REACH
    if len(position) > NEIGHBOURS + 1:
        near &= distance <= np.partition(distance, NEIGHBOURS)[:, [NEIGHBOURS]] + _TOLERANCE
    neighbours: list[list[int]] = [[] for _ in position]
    for person, other in np.argwhere(near | near.T).tolist():
        neighbours[person].append(other)
    return neighbours


class _Costs(dict[Members, float]):
    def __init__(self, cost: Cost) -> None:
        self._cost = cost

    def __missing__(self, group: Members) -> float:
        self[group] = value = self._cost(group) if len(group) > 1 else 0.0
        return value


class _Search:
    """Always takes the step that saves most, so that the order of people does not matter."""

    def __init__(self, neighbours: Sequence[Sequence[int]], cost: Cost) -> None:
        self.group_of = [frozenset([person]) for person in range(len(neighbours))]
        self._neighbours = neighbours
        self._costs = _Costs(cost)

    def descend(self, *, refine: bool) -> None:
        """Merge groups, and if `refine` also move single people, until no step saves cost."""
        costs, order = self._costs, count()
        steps: list[tuple[float, int, Members, Members, Members]] = []
        current = {NOBODY}

        def offer(group: Members) -> None:
            for source, target, movers in self._steps(group, current, refine):
                if len(target) + len(movers) > MAX_SIZE:
                    continue
                change = costs[source - movers] + costs[target | movers]
                change -= costs[source] + costs[target]
                seed = not refine and len(source) == len(target) == 1
                if change < (SEED_COST if seed else -_TOLERANCE):
                    heapq.heappush(steps, (change, next(order), source, target, movers))
            current.add(group)

        for group in set(self.group_of):
            offer(group)
        while steps:
            *_, source, target, movers = heapq.heappop(steps)
            if source in current and target in current:
                current -= {source, target} - {NOBODY}
                for group in {source - movers, target | movers} - {NOBODY}:
                    for person in group:
                        self.group_of[person] = group
                    offer(group)

    def _steps(
        self, group: Members, others: set[Members], refine: bool
    ) -> Iterator[tuple[Members, Members, Members]]:
        """(source, target, movers) for each step between `group` and the nearby `others`."""
        nearby = {self.group_of[other] for person in group for other in self._neighbours[person]}
        for other in nearby & others:
            yield group, other, group
            if refine:
                yield from self._moves(group, other)
                yield from self._moves(other, group)
        if refine:
            yield from self._moves(group, NOBODY)

    def _moves(
        self, source: Members, target: Members
    ) -> Iterator[tuple[Members, Members, Members]]:
        for person in source if len(source) > 1 else ():
            if not target or not target.isdisjoint(self._neighbours[person]):
                yield source, target, frozenset([person])

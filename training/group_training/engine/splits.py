"""Folds and validation sets that keep split groups whole."""

import math
from collections.abc import Hashable, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_training.engine.errors import TrainingError

ClassCounts = NDArray[np.int64]
"""(items, classes): how much of each class an example, a label or a match holds."""
_ATTEMPTS = 30


class Split(NamedTuple):
    training: list[Any]
    validation: list[Any]
    unit: str = "matches"
    """What was kept whole: split groups, or something smaller if there were too few."""


def one_hot(labels: Sequence[str]) -> ClassCounts:
    classes, columns = np.unique(labels, return_inverse=True)
    return np.eye(len(classes), dtype=np.int64)[columns]


def hold_out(
    items: Sequence[Any],
    counts: ClassCounts,
    units: Mapping[str, Sequence[Hashable]],
    share: float,
    seed: int | np.random.Generator,
    most: float = 0.5,
) -> Split | None:
    """Split by the first of `units` with which training keeps every class, if there is one.

    Each of `units` names what every item belongs to. Validation gets as many classes as it can.
    """
    for unit, names in units.items():
        rows, totals = _totals(names, counts[:, counts.any(axis=0)])
        held = _choose_held_out(totals > 0, share, np.random.default_rng(seed), most)
        if held is not None:
            return Split([*compress(items, ~held[rows])], [*compress(items, held[rows])], unit)
    return None


def assign_folds(
    split_groups: Sequence[str], counts: ClassCounts, folds: int, seed: int
) -> list[list[str]]:
    """Each fold's split groups, with classes spread evenly. Fewer groups make fewer folds."""
    groups, counts = [*dict.fromkeys(split_groups)], _totals(split_groups, counts)[1]
    if len(groups) < 2:
        raise TrainingError(
            f"Every label is in the split group {groups[0]!r}, and folds need two or more;"
            " give each group of people, session or match its own split_group."
        )
    if len(groups) <= folds:
        return [[group] for group in sorted(groups)]
    shares = counts / counts.sum(axis=0)
    order = np.random.default_rng(seed).permutation(len(groups))
    loads = np.zeros((folds, shares.shape[1]))
    assigned: list[list[str]] = [[] for _ in range(folds)]
    for row in order[np.argsort(-counts.sum(axis=1)[order], kind="stable")]:
        fold = np.lexsort((loads.sum(axis=1), loads @ shares[row]))[0]
        loads[fold] += shares[row]
        assigned[fold].append(groups[row])
    return [sorted(fold) for fold in assigned]


def _totals(units: Sequence[Hashable], counts: ClassCounts) -> tuple[list[int], ClassCounts]:
    """Each item's unit, numbered as they first occur, and the counts of each unit."""
    numbers: dict[Hashable, int] = {}
    rows = [numbers.setdefault(unit, len(numbers)) for unit in units]
    totals = np.zeros((len(numbers), counts.shape[1]), np.int64)
    np.add.at(totals, np.array(rows), counts)
    return rows, totals


def _choose_held_out(
    has: NDArray[np.bool_], share: float, random: np.random.Generator, most: float
) -> NDArray[np.bool_] | None:
    """Which units to hold out. More than `share`, up to `most`, only to cover more classes."""
    units, classes = has.shape
    least, coverable = max(round(share * units), 1), (has.sum(axis=0) > 1).sum()
    best, covered = None, 1
    greatest = min(least + classes, math.ceil(min(most, 0.5) * units))
    for count in range(least, max(greatest, least) + 1):
        for _ in range(_ATTEMPTS):
            held = random.permutation(units) < count
            if has[~held].any(axis=0).all() and has[held].any(axis=0).sum() > covered:
                best, covered = held, has[held].any(axis=0).sum()
            if covered == coverable:
                return best
    return best

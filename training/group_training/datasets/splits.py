"""Folds and validation sets that keep split groups whole."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_training.datasets.labels import Label
from group_training.encounters.examples.store import Example
from group_training.engine.errors import TrainingError

_ATTEMPTS = 30


class Split(NamedTuple):
    training: list[Example]
    validation: list[Example]
    unit: str
    """What was kept whole: split groups, or something smaller if there were too few."""


def hold_out(examples: Sequence[Example], share: float, random: np.random.Generator) -> Split:
    """Training keeps every class, and validation gets as many as it can."""
    labels = [example.label for example in examples]
    units: dict[str, Sequence[Hashable]] = {
        "split groups": [label.split_group for label in labels],
        "recordings": [label.recording for label in labels],
        "labels": labels,
    }
    for unit, names in units.items():
        rows, counts = _class_counts(names, labels)
        if (held := choose_held_out(counts > 0, share, random)) is not None:
            validation = [example for example, row in zip(examples, rows, strict=True) if held[row]]
            training = [e for e, row in zip(examples, rows, strict=True) if not held[row]]
            return Split(training, validation, unit)
    raise TrainingError(
        "Two or more classes must each have two or more labels: one to train on, one to validate."
    )


def assign_folds(labels: Sequence[Label], folds: int, seed: int) -> list[list[str]]:
    """Each fold's split groups, with classes spread evenly. Fewer groups make fewer folds."""
    groups = sorted({label.split_group for label in labels})
    if len(groups) < 2:
        raise TrainingError(
            f"Every label is in the split group {groups[0]!r}, and folds need two or more;"
            " give each group of people, or each session, its own split_group."
        )
    names = [label.split_group for label in labels]
    return spread_over_folds([*dict.fromkeys(names)], _class_counts(names, labels)[1], folds, seed)


def spread_over_folds(
    groups: Sequence[str], counts: NDArray[np.int64], folds: int, seed: int
) -> list[list[str]]:
    """`counts` is (groups, classes)."""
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


def _class_counts(
    units: Sequence[Hashable], labels: Sequence[Label]
) -> tuple[list[int], NDArray[np.int64]]:
    """Each label's unit, numbered as they first occur, and each unit's count of each class."""
    numbers: dict[Hashable, int] = {}
    rows = [numbers.setdefault(unit, len(numbers)) for unit in units]
    classes, columns = np.unique([label.label for label in labels], return_inverse=True)
    counts = np.zeros((len(numbers), len(classes)), np.int64)
    np.add.at(counts, (np.array(rows), columns), 1)
    return rows, counts


def choose_held_out(
    has: NDArray[np.bool_], share: float, random: np.random.Generator, most: float = 0.5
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

"""Finds out whether two people may exchange roles without changing their label."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from group_training.encounters.examples.store import Example
from group_training.encounters.learning.batches import contacts
from group_training.encounters.learning.windows import cover

MAX_EXAMPLES = 400
PARTS = 5
RIDGE = 0.1


def roles_are_exchangeable(examples: Sequence[Example], random: np.random.Generator) -> bool:
    """Whether a quick kernel classifier, cross-validated on `examples`, is no worse for it.

    It gains if either person may be the one who pushes. It loses if "pushes" and "is pushed" are
    two classes.
    """
    pairs = [example for example in examples if len(example.bodies) == 2]
    pairs = [pairs[index] for index in random.permutation(len(pairs))[:MAX_EXAMPLES]]
    if len(pairs) < PARTS:
        return False
    draws = [cover(example)[0] for example in pairs]
    draws += [draw._replace(swapped=True) for draw in draws]
    features = np.array([contacts([draw])[0, :, 0].mean(axis=0) for draw in draws])
    features /= features.std(axis=0) + 0.02
    squares = cdist(features, features, "sqeuclidean")
    kernel = np.exp(-squares / (np.median(squares) + 1e-9))
    classes, truth = np.unique([draw.example.label.label for draw in draws], return_inverse=True)
    part = np.tile(np.arange(len(pairs)) % PARTS, 2)
    is_original = np.arange(len(draws)) < len(pairs)

    def hits(usable: np.ndarray) -> int:
        count = 0
        for held in range(PARTS):
            known, asked = usable & (part != held), is_original & (part == held)
            system = kernel[known][:, known] + RIDGE * np.eye(known.sum())
            weights = np.linalg.solve(system, np.eye(len(classes))[truth[known]])
            count += ((kernel[asked][:, known] @ weights).argmax(axis=1) == truth[asked]).sum()
        return count

    return bool(hits(np.ones_like(is_original)) >= hits(is_original))

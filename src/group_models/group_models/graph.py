"""The spatial-configuration partition of a skeleton graph."""

import numpy as np
from numpy.typing import NDArray

from group_models.layouts import Layout


def spatial_partition(layout: Layout) -> NDArray[np.float32]:
    """Averaging weights (joint, subset, neighbour), each subset normalised by its size (Eq. 8).

    The subsets are the joint itself, its neighbours nearer the centre, and those farther away.
    A neighbour that is equally far counts with the joint itself.
    """
    count = len(layout.joints)
    adjacent = np.eye(count, dtype=bool)
    for edge in layout.edges:
        one, other = map(layout.joints.index, edge)
        adjacent[one, other] = adjacent[other, one] = True

    hops = np.where(np.isin(layout.joints, layout.center), 0, count)
    for _ in range(count):
        hops = np.minimum(hops, np.where(adjacent, hops + 1, count).min(axis=1))

    outward = hops[None, :] - hops[:, None]
    subsets = np.stack([outward == 0, outward < 0, outward > 0], axis=1) & adjacent[:, None]
    return (subsets / np.maximum(subsets.sum(axis=2, keepdims=True), 1)).astype(np.float32)

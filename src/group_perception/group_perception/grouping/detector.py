"""Groups from people's votes for the space that they share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from group_perception.grouping.geometry import ring
from group_perception.results import Group


class GroupDetector:
    def __init__(self) -> None:
        self._groups: list[Group] = []
        self._issued = 0

    def update(
        self,
        stamp: int,
        ids: Sequence[str],
        position: NDArray[np.complex128],
        facing: NDArray[np.complex128],
    ) -> list[Group]:
        vote = position + 0.7 * facing
        label = np.arange(len(ids))
        for i, j in np.argwhere(abs(vote[:, None] - vote) < 0.8):
            label[label == label[j]] = label[i]
        old, self._groups = self._groups, []
        for value in np.flatnonzero(np.bincount(label) > 1):
            rows = np.flatnonzero(label == value)
            members = {ids[row] for row in rows}
            same = next((g for g in old if len(members & set(g.member_ids)) > 1), None)
            if same:
                old.remove(same)
            else:
                self._issued += 1
            name = same.id if same else f"g{self._issued}"
            self._groups.append(Group(name, tuple(sorted(members)), *ring(position[rows].tolist())))
        return list(self._groups)

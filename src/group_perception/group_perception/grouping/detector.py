"""Standing groups from a stream of positions and headings."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from group_perception.frames import SECOND
from group_perception.grouping.geometry import ring
from group_perception.grouping.history import PersonHistory
from group_perception.grouping.naming import LAPSE, GroupNames
from group_perception.grouping.partition import partition
from group_perception.grouping.separation import Crowd
from group_perception.grouping.weights import Weights
from group_perception.results import Group

GLANCE_RANGE = 4.0
GLANCE_COSINE = 0.87
GLANCE_WEIGHT = 0.3
"""How much a member's heading counts while it points at someone who stands in no group."""
SECOND_LOOK = SECOND // 2
"""With calls closer than this, a new person waits for the next, which shows if they walk."""


class GroupDetector:
    def __init__(self, weights: Weights | None = None) -> None:
        self._weights = weights or Weights()
        self._people: dict[str, PersonHistory] = {}
        self._names = GroupNames()
        self._stamp: int | None = None

    def update(
        self,
        stamp: int,
        ids: Sequence[str],
        position: NDArray[np.complex128],
        facing: NDArray[np.complex128],
    ) -> list[Group]:
        """The groups at `stamp`, in increasing nanoseconds.

        `position` is in metres, as x + yj. `facing` is a unit vector, or 0 if unknown.
        """
        can_wait = self._stamp is not None and stamp - self._stamp < SECOND_LOOK
        names = [name for name in ids if name in self._people or not can_wait]
        self._remember(stamp, ids, position, facing)
        people = [self._people[name] for name in names]

        found = partition(Crowd(people, self._weights), self._weights) if len(people) > 1 else []
        unnamed = [
            Group("", tuple(sorted(names[i] for i in g)), *ring([people[i].position for i in g]))
            for g in found
        ]
        groups = self._names.assign(stamp, unnamed)
        group_of = {member: group.id for group in groups for member in group.member_ids}
        for name, person in zip(names, people, strict=True):
            person.group = group_of.get(name)
        return groups

    def _remember(
        self,
        stamp: int,
        ids: Sequence[str],
        position: NDArray[np.complex128],
        facing: NDArray[np.complex128],
    ) -> None:
        alone = np.array([not (p := self._people.get(name)) or not p.group for name in ids], bool)
        glancing = (_faces_any(position, facing, position[alone]) & ~alone).tolist()
        for name, place, heading, glance in zip(
            ids, position.tolist(), facing.tolist(), glancing, strict=True
        ):
            if person := self._people.get(name):
                attention = GLANCE_WEIGHT if glance else 1.0
                person.see(stamp, place, heading, attention, self._weights.memory)
            else:
                self._people[name] = PersonHistory(stamp, place, heading)
        self._people = {name: p for name, p in self._people.items() if stamp - p.seen <= LAPSE}
        self._stamp = stamp


def _faces_any(
    position: NDArray[np.complex128],
    facing: NDArray[np.complex128],
    targets: NDArray[np.complex128],
) -> NDArray[np.bool_]:
    offset = targets[:, None] - position
    distance = np.abs(offset)
    ahead = (offset * facing.conj()).real > GLANCE_COSINE * distance
    return np.logical_or.reduce(ahead & (distance < GLANCE_RANGE), axis=0)

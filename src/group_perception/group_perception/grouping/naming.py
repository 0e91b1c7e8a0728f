"""Group ids that last while members come and go, and are never reused."""

from collections import Counter
from collections.abc import Sequence

from group_perception.frames import SECOND
from group_perception.results import Group

LAPSE = 3 * SECOND
"""How long someone who is out of their group, or out of sight, can still restore its id."""


class GroupNames:
    def __init__(self) -> None:
        self._last: dict[str, tuple[int, int]] = {}
        """Person -> the number of their last group, and when they were in it."""
        self._issued = 0

    def assign(self, stamp: int, groups: Sequence[Group]) -> list[Group]:
        """Name `groups`, oldest first. An id goes to the most of its members, and at least two."""
        groups = sorted(groups, key=lambda group: (-len(group.member_ids), group.radius))
        claims = []
        for index, group in enumerate(groups):
            shared = Counter(self._last[m][0] for m in group.member_ids if m in self._last)
            least = min(2, len(group.member_ids))
            claims += [(-n, number, index) for number, n in shared.items() if n >= least]
        owners: dict[int, int] = {}
        unnamed = dict.fromkeys(range(len(groups)))
        for _, number, index in sorted(claims):
            if number not in owners and index in unnamed:
                owners[number] = index
                del unnamed[index]
        for index in unnamed:
            self._issued += 1
            owners[self._issued] = index

        self._last = {m: last for m, last in self._last.items() if stamp - last[1] <= LAPSE}
        for number, index in owners.items():
            self._last.update(dict.fromkeys(groups[index].member_ids, (number, stamp)))
        return [groups[index]._replace(id=f"g{number}") for number, index in sorted(owners.items())]

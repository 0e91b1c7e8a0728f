"""Who is in each group: the one answer that `groups`, decisions and the mask all give."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from group_perception.frames import SECOND
from group_perception.grouping.geometry import ring
from group_perception.grouping.naming import GroupNames
from group_perception.results import Group
from group_perception.tracking import Track

WALKED_OFF = 1.5
"""Metres from where detection last counted them in, past which a member has left."""
APART = 30 * SECOND
"""How long a member who is in view stays one while detection says otherwise."""
ARRIVING = 3 * SECOND
"""For how long someone who has been added to a group is new to it."""


class Membership:
    """Detected groups without their newcomers. Turning to a newcomer must not break a group up."""

    def __init__(self) -> None:
        self.company: dict[str, frozenset[str]] = {}
        """For each person in a detected group, those in it who are nobody's newcomer."""
        self.arrivals: dict[str, int] = {}
        """Those who are new to a group that was there before them, and since when."""
        self._names = GroupNames()
        self._line_ups: dict[str, tuple[str, ...]] = {}
        self._counted_in: dict[str, tuple[int, complex]] = {}

    def update(
        self,
        stamp: int,
        people: Mapping[str, Track],
        detected: Sequence[Group],
        approached: Iterable[Group],
        newcomers: Collection[str],
        min_members: int,
    ) -> list[Group]:
        parts = [frozenset(group.member_ids).difference(newcomers) for group in detected]
        self.company = {
            person: part
            for group, part in zip(detected, parts, strict=True)
            for person in group.member_ids
        }
        free = {person for person in people if person not in newcomers}
        line_ups = []
        for group in approached:
            own = free.intersection(group.member_ids)
            line_ups.append(self._still_together(stamp, own, people) & free)
            free -= line_ups[-1]
        kept = {person for line_up in line_ups for person in line_up}
        line_ups += [free & part for part in parts]
        if min_members == 1:
            alone = sorted(free.difference(*parts))
            line_ups += [{person} for person in alone if not people[person].is_walking]

        counted_in = {p: self._counted_in[p] for p in kept if p in self._counted_in}
        for line_up in line_ups:
            for person in line_up:
                track, company = people[person], self.company.get(person, ())
                is_with_most = 2 * len(line_up.intersection(company)) > len(line_up)
                if is_with_most or track.is_hidden or person not in counted_in:
                    counted_in[person] = stamp, track.pose[0]
        self._counted_in = counted_in
        groups = [group_of(each, people) for each in line_ups if len(each) >= min_members]
        groups = self._names.assign(stamp, groups)
        self.arrivals = {
            member: self.arrivals.get(member, stamp)
            for group in groups
            for member in group.member_ids
            if member not in self._line_ups.get(group.id, group.member_ids)
            or stamp - self.arrivals.get(member, stamp - ARRIVING) < ARRIVING
        }
        self._line_ups = {group.id: group.member_ids for group in groups}
        return groups

    def _still_together(self, stamp: int, own: set[str], people: Mapping[str, Track]) -> set[str]:
        members: set[str] = set()
        for member in own:
            company = self.company.get(member, frozenset())
            when, where = self._counted_in.get(member, (stamp, people[member].pose[0]))
            if stamp - when > APART:
                continue
            if len(company & own) >= min(2, len(own)):
                members |= company
            elif company <= own and abs(people[member].pose[0] - where) < WALKED_OFF:
                members.add(member)
        return members


def group_of(members: Iterable[str], people: Mapping[str, Track], name: str = "") -> Group:
    ids = tuple(sorted(members))
    return Group(name, ids, *ring([people[member].place for member in ids]))

"""Pairs newcomers with groups: starts encounters, and keeps the list of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from group_perception.encounter import Encounter
from group_perception.frames import SECOND
from group_perception.grouping import ring
from group_perception.parting import ON_RING_WELCOMED, newcomer_ending, renew_members
from group_perception.results import Decision, Group, Reason
from group_perception.settings import PipelineSettings
from group_perception.tracking import MIN_SPEED, WALKING_SPEED, Track

MIN_PROGRESS = 0.2
"""Metres gained on a group that tell an approach from shuffling."""
AIM_MARGIN = 0.6
"""Metres by which a path may miss the ring and still head for it."""
NEIGHBOURHOOD = 2.5
"""Metres beyond the waiting place within which a bystander may be in the way."""
RESUME_WITHIN = 5 * SECOND


class Pairing:
    def __init__(self, settings: PipelineSettings) -> None:
        self.settings = settings
        self.encounters: list[Encounter] = []
        self._approaching: dict[str, complex] = {}
        """Where each outsider was when they began to head for a group."""
        self._interrupted: dict[str, tuple[int, Encounter]] = {}

    def update(
        self, stamp: int, tracks: Mapping[str, Track], groups: Sequence[Group]
    ) -> list[Decision]:
        """Start, adjust and end encounters; return the last decisions of those that ended."""
        newcomers = {encounter.newcomer.id for encounter in self.encounters}
        company = {p: frozenset(g.member_ids) - newcomers for g in groups for p in g.member_ids}
        fixed = bool(self.settings.members)
        last = []
        for encounter in list(self.encounters):
            reason = renew_members(encounter, stamp, tracks, company, fixed=fixed)
            if reason is Reason.NONE:
                reason = newcomer_ending(encounter, stamp, company, self.settings)
            if reason is not Reason.NONE:
                last.append(self._end(encounter, stamp, reason))
        self._start(stamp, tracks, groups)
        for encounter in self.encounters:
            involved, center = encounter.ids, encounter.group.center
            reach = encounter.group.radius + self.settings.waiting_distance + NEIGHBOURHOOD
            encounter.bystanders = [
                track
                for track in tracks.values()
                if abs(track.position - center) < reach and track.id not in involved
            ]
        return last

    def interrupt(self, stamp: int, reason: Reason) -> list[Decision]:
        """End every encounter. One whose newcomer is soon seen still waiting will resume."""
        self._approaching.clear()
        return [self._end(encounter, stamp, reason) for encounter in list(self.encounters)]

    def _end(self, encounter: Encounter, stamp: int, reason: Reason) -> Decision:
        self.encounters.remove(encounter)
        if reason not in (Reason.NEWCOMER_JOINED, Reason.NEWCOMER_LEFT, Reason.GROUP_DISSOLVED):
            self._interrupted[encounter.newcomer.id] = stamp, encounter
        return encounter.abstain(stamp, reason, ended=True)

    def _start(self, stamp: int, tracks: Mapping[str, Track], groups: Sequence[Group]) -> None:
        self._interrupted = {
            person: (since, encounter)
            for person, (since, encounter) in self._interrupted.items()
            if stamp - since <= RESUME_WITHIN
        }
        newcomers = {encounter.newcomer.id for encounter in self.encounters}
        newcomers.update(self._interrupted, self.settings.newcomers)
        targets = list(_without(groups, newcomers, tracks))
        members = {member for group in targets for member in group.member_ids}
        members.update(*(encounter.group.member_ids for encounter in self.encounters))

        approaching = {}
        for person in sorted(self.settings.newcomers or tracks):
            if person in members or person not in tracks:
                continue
            track = tracks[person]
            aims = [(aim, g) for g in targets if (aim := self._aim(track, g)) is not None]
            if not aims:
                continue
            _, group = min(aims, key=lambda pair: pair[0])
            if self._is_paired(track, group):
                continue
            began = self._approaching.get(person, track.position)
            progress = abs(group.center - began) - abs(group.center - track.position)
            if progress >= MIN_PROGRESS or self._is_expected(track, group):
                self._begin(stamp, group, track)
            else:
                approaching[person] = began
        self._approaching = approaching

    def _begin(self, stamp: int, group: Group, newcomer: Track) -> None:
        encounter = Encounter(stamp, group, newcomer, self.settings)
        if earlier := self._resumable(newcomer, group):
            encounter.baselines = earlier.baselines
            del self._interrupted[newcomer.id]
        self.encounters.append(encounter)

    def _aim(self, track: Track, group: Group) -> float | None:
        """Metres to the ring if this person heads for the group, or is expected and faces it."""
        offset = group.center - track.position
        distance = abs(offset) - group.radius
        if distance > self.settings.encounter_range:
            return None
        if self.settings.roles_are_fixed or self._resumable(track, group):
            return distance
        if distance < ON_RING_WELCOMED:
            return None
        if abs(track.velocity) > MIN_SPEED and _points_at(track.velocity, offset, group.radius):
            return distance
        waits = abs(track.velocity) < WALKING_SPEED and self._is_expected(track, group)
        return (
            distance if waits and _points_at(track.sighting.facing, offset, group.radius) else None
        )

    def _is_expected(self, track: Track, group: Group) -> bool:
        """Known to be a newcomer, and so need not prove it by walking."""
        named = track.sighting.person.is_robot or track.id in self.settings.newcomers
        return named or self._resumable(track, group) is not None

    def _resumable(self, track: Track, group: Group) -> Encounter | None:
        _, earlier = self._interrupted.get(track.id, (0, None))
        return earlier if earlier and _overlap(earlier.group, group) else None

    def _is_paired(self, track: Track, group: Group) -> bool:
        return any(e.newcomer is track and _overlap(e.group, group) for e in self.encounters)


def _without(
    groups: Iterable[Group], newcomers: set[str], tracks: Mapping[str, Track]
) -> Iterator[Group]:
    """The groups that remain without the newcomers whom detection has counted in."""
    for group in groups:
        members = tuple(member for member in group.member_ids if member not in newcomers)
        if len(members) >= 2:
            yield Group(group.id, members, *ring([tracks[member].position for member in members]))


def _overlap(one: Group, other: Group) -> bool:
    return not set(one.member_ids).isdisjoint(other.member_ids)


def _points_at(heading: complex, offset: complex, radius: float) -> bool:
    path = offset * heading.conjugate() / (abs(heading) or 1.0)
    return path.real > abs(path.imag) and abs(path.imag) < radius + AIM_MARGIN

"""Pairs newcomers with groups: when an encounter starts, who is in it, and when it ends."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from group_perception.encounter import Encounter
from group_perception.frames import SECOND
from group_perception.grouping import ring
from group_perception.results import Behavior, Decision, Group, Reason
from group_perception.settings import PipelineSettings
from group_perception.tracking import Track

MIN_SPEED = 0.1
WALKING_SPEED = 0.4
MIN_PROGRESS = 0.2
"""Metres gained on a group that tell an approach from shuffling."""
AIM_MARGIN = 0.6
"""Metres by which a path may miss the ring and still head for it."""
RETREAT = 1.0
"""Metres back from the closest approach at which the newcomer has left."""
ON_RING_WELCOMED, ON_RING_UNWELCOMED = 0.45, 0.15
"""Metres outside the ring within which someone stands on it."""
STRAY = 2.2
"""Metres from every other member at which one has left."""
NEIGHBOURHOOD = 2.5
"""Metres beyond the waiting place within which a bystander may be in the way."""
PARTING_TIME = 3 * SECOND // 2
ESTABLISHED = 2 * SECOND
"""How long someone must have been tracked to be added to a running encounter."""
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
        group_of = {member: group for group in groups for member in group.member_ids}
        newcomers = {encounter.newcomer.id for encounter in self.encounters}
        last = []
        for encounter in list(self.encounters):
            reason = self._renew_members(encounter, stamp, tracks, group_of, newcomers)
            if reason is Reason.NONE:
                reason = self._ending(encounter, stamp, group_of, newcomers)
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

    def _renew_members(
        self,
        encounter: Encounter,
        stamp: int,
        tracks: Mapping[str, Track],
        group_of: Mapping[str, Group],
        newcomers: set[str],
    ) -> Reason:
        """Members stay while they are near: turning to a newcomer must not break up the group."""
        if tracks.get(encounter.newcomer.id) is not encounter.newcomer:
            return Reason.NEWCOMER_LOST
        before = encounter.group.member_ids
        members = {member: tracks[member].position for member in before if member in tracks}
        if len(members) < (len(before) if self.settings.members else 2):
            return Reason.MEMBER_LOST
        if not self.settings.members:
            own = set(members)
            for member, position in list(members.items()):
                others = [members[other] for other in members if other != member]
                detected = set(group_of[member].member_ids) if member in group_of else set()
                if len(detected & own) >= 2:
                    members |= {
                        joiner: tracks[joiner].position
                        for joiner in detected - own - newcomers
                        if stamp - tracks[joiner].first_seen >= ESTABLISHED
                    }
                elif detected - own - newcomers or _is_stray(position, others):
                    del members[member]
            if len(members) < 2:
                return Reason.GROUP_DISSOLVED
        member_ids = tuple(sorted(members))
        encounter.place(member_ids, [members[member] for member in member_ids])
        walking = sum(tracks[member].velocity for member in member_ids) / len(member_ids)
        if abs(walking) > 2 * WALKING_SPEED and not self.settings.members:
            return Reason.GROUP_DISSOLVED
        return Reason.NONE

    def _ending(
        self, encounter: Encounter, stamp: int, group_of: Mapping[str, Group], newcomers: set[str]
    ) -> Reason:
        newcomer, distance = encounter.newcomer, encounter.distance
        encounter.closest = min(encounter.closest, distance)
        if distance > self.settings.encounter_range + RETREAT:
            return Reason.NEWCOMER_LEFT
        if self._roles_are_fixed:
            return Reason.NONE
        inward = _unit(encounter.group.center - newcomer.position).conjugate()
        closing, facing = (
            (newcomer.velocity * inward).real,
            (newcomer.sighting.facing * inward).real,
        )
        # Backing off to wait, still facing the group, is not leaving.
        waits = facing > 0.5 and distance < self.settings.waiting_distance + RETREAT
        if distance > max(encounter.closest, 0.0) + RETREAT and closing < -MIN_SPEED and not waits:
            return Reason.NEWCOMER_LEFT

        company = set(group_of[newcomer.id].member_ids) if newcomer.id in group_of else set()
        company -= newcomers
        welcomed = encounter.behavior is Behavior.ACCOMMODATE
        on_ring = distance < (ON_RING_WELCOMED if welcomed else ON_RING_UNWELCOMED)
        seems = Reason.NONE
        if on_ring and abs(newcomer.velocity) < WALKING_SPEED:
            if welcomed or not company.isdisjoint(encounter.group.member_ids):
                seems = Reason.NEWCOMER_JOINED
        elif company and company.isdisjoint(encounter.group.member_ids):
            seems = Reason.NEWCOMER_LEFT  # For another group.
        elif facing < -0.3 and closing < MIN_SPEED and distance > RETREAT:
            seems = Reason.NEWCOMER_LEFT

        if encounter.parting is None or encounter.parting[0] is not seems:
            encounter.parting = seems, stamp
        return seems if stamp - encounter.parting[1] >= PARTING_TIME else Reason.NONE

    @property
    def _roles_are_fixed(self) -> bool:
        return bool(self.settings.members and self.settings.newcomers)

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
        if self._roles_are_fixed or self._resumable(track, group):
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


def _is_stray(position: complex, others: Sequence[complex]) -> bool:
    return all(abs(position - other) > STRAY for other in others)


def _unit(vector: complex) -> complex:
    return vector / abs(vector) if vector else 0j


def _points_at(heading: complex, offset: complex, radius: float) -> bool:
    path = offset * _unit(heading).conjugate()
    return path.real > abs(path.imag) and abs(path.imag) < radius + AIM_MARGIN

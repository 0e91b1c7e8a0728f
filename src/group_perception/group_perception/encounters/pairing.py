"""Pairs newcomers with groups: starts encounters, and keeps the list of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from group_perception.encounters.encounter import Encounter
from group_perception.encounters.parting import ON_RING_UNWELCOMED, newcomer_ending, renew_members
from group_perception.frames import SECOND
from group_perception.grouping import ring
from group_perception.results import Decision, Group, Reason
from group_perception.settings import PipelineSettings
from group_perception.tracking.tracker import MIN_SPEED, WALKING_SPEED, Track

MIN_PROGRESS = 0.2
"""Metres gained on a group that tell an approach from shuffling."""
AIM_MARGIN = 0.6
"""Metres by which a path may miss the ring and still head for it."""
HAILING_DISTANCE = 3.0
"""Metres from the ring within which coming nearer and stopping, or looking, is heading for it."""
ORIGIN_GAIN = 0.04
"""Per update, so about 5 s of memory."""
NEIGHBOURHOOD = 2.5
"""Metres beyond the waiting place within which a bystander may be in the way."""
RESUME_WITHIN = 5 * SECOND


class Pairing:
    def __init__(self, settings: PipelineSettings) -> None:
        self.settings = settings
        self.encounters: list[Encounter] = []
        self._origins: dict[Track, complex] = {}
        """Where each person has come from, over the last few seconds."""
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
        targets = list(without_newcomers(groups, newcomers, tracks))
        members = {member for group in targets for member in group.member_ids}
        members.update(*(encounter.group.member_ids for encounter in self.encounters))

        self._origins = {track: self._origin(track) for track in tracks.values()}
        for person in sorted(self.settings.newcomers or tracks):
            if person in members or person not in tracks:
                continue
            track = tracks[person]
            if aims := [group for group in targets if self._heads_for(track, group)]:
                group = min(aims, key=lambda aim: abs(aim.center - track.position) - aim.radius)
                if not self._is_paired(track, group):
                    self._begin(stamp, group, track, tracks)

    def _origin(self, track: Track) -> complex:
        origin = self._origins.get(track, track.position)
        turned_back = ((track.position - origin) * track.velocity.conjugate()).real < 0
        if turned_back and abs(track.velocity) > WALKING_SPEED:
            return track.position
        return origin + (track.position - origin) * ORIGIN_GAIN

    def _begin(
        self, stamp: int, group: Group, newcomer: Track, tracks: Mapping[str, Track]
    ) -> None:
        encounter = Encounter(stamp, group, newcomer, self.settings)
        if earlier := self._resumable(newcomer, group):
            encounter.resume(earlier, tracks)
            del self._interrupted[newcomer.id]
        self.encounters.append(encounter)

    def _heads_for(self, track: Track, group: Group) -> bool:
        offset = group.center - track.position
        distance = abs(offset) - group.radius
        if distance > self.settings.encounter_range:
            return False
        if self.settings.roles_are_fixed or self._resumable(track, group):
            return True
        if distance < ON_RING_UNWELCOMED:
            return False
        speed, gaze = abs(track.velocity), track.sighting.gaze
        progress = abs(group.center - self._origins[track]) - abs(offset)
        walks_to = speed > MIN_SPEED and _points_at(track.velocity, offset, group.radius)
        looks_at = _points_at(gaze, offset, group.radius)
        if track.sighting.person.is_robot or track.id in self.settings.newcomers:
            if walks_to or (looks_at and speed < WALKING_SPEED):
                return True
        elif walks_to and progress >= MIN_PROGRESS:
            return True
        closing = (track.velocity * offset.conjugate()).real / abs(offset)
        stops_by = speed < WALKING_SPEED / 2 and (gaze * offset.conjugate()).real >= 0
        drawn = stops_by or (looks_at and closing > MIN_SPEED)
        return drawn and progress >= 2 * MIN_PROGRESS and distance < HAILING_DISTANCE

    def _resumable(self, track: Track, group: Group) -> Encounter | None:
        _, earlier = self._interrupted.get(track.id, (0, None))
        return earlier if earlier and _overlap(earlier.group, group) else None

    def _is_paired(self, track: Track, group: Group) -> bool:
        return any(e.newcomer is track and _overlap(e.group, group) for e in self.encounters)


def without_newcomers(
    groups: Iterable[Group], newcomers: set[str], tracks: Mapping[str, Track]
) -> Iterator[Group]:
    """The groups that remain without the newcomers whom detection has counted in."""
    for group in groups:
        members = tuple(
            member for member in group.member_ids if member in tracks and member not in newcomers
        )
        if members == group.member_ids:
            yield group
        elif len(members) >= 2:
            yield Group(group.id, members, *ring([tracks[member].position for member in members]))


def _overlap(one: Group, other: Group) -> bool:
    return not set(one.member_ids).isdisjoint(other.member_ids)


def _points_at(heading: complex, offset: complex, radius: float) -> bool:
    path = offset * heading.conjugate() / (abs(heading) or 1.0)
    return path.real > abs(path.imag) and abs(path.imag) < radius + AIM_MARGIN

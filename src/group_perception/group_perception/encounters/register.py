"""Owns the encounters: starts them, steps their state machines and forgets them."""

from collections.abc import Collection, Mapping, Sequence

from group_perception.encounters.encounter import PROGRESS, Encounter, Phase
from group_perception.grouping.membership import group_of
from group_perception.results import Group, Reason
from group_perception.settings import PipelineSettings
from group_perception.tracking.track import BRIEFLY, PACE_TIME, WALKING_SPEED, Track


class EncounterRegister:
    def __init__(self) -> None:
        self.encounters: list[Encounter] = []

    @property
    def near(self) -> list[Encounter]:
        return [encounter for encounter in self.encounters if encounter.phase is Phase.NEAR]

    @property
    def approached(self) -> list[Group]:
        """The groups that attend to a newcomer, or to a robot that has joined them."""
        attending = (e for e in self.encounters if e.phase is Phase.NEAR or e.newcomer.is_robot)
        return list({e.group.id: e.group for e in attending if e.phase is not Phase.FAR}.values())

    def newcomers(self, settings: PipelineSettings) -> set[str]:
        """Those who count as nobody's member."""
        joined = {e.newcomer.id for e in self.encounters if e.phase is Phase.JOINED}
        waiting = {e.newcomer.id for e in self.encounters if e.phase is not Phase.JOINED}
        return waiting | (set(settings.newcomers) - joined)

    def keep_to_roles(self, settings: PipelineSettings) -> None:
        """Forget the encounters of anyone who may no longer be a newcomer."""
        self.encounters = [
            encounter
            for encounter in self.encounters
            if encounter.newcomer.id in (settings.newcomers or (encounter.newcomer.id,))
            and encounter.newcomer.id not in settings.members
        ]

    def start(
        self,
        stamp: int,
        people: Mapping[str, Track],
        groups: Sequence[Group],
        arrivals: Collection[str],
        settings: PipelineSettings,
    ) -> None:
        """Begin an encounter for everyone who has come near one of the `groups`.

        `arrivals` are new members. Detection counts people in while they are still on their way.
        """
        paired = {(e.newcomer.id, e.group.id) for e in self.encounters}
        taken = {member for group in self.approached for member in group.member_ids}
        taken.difference_update(arrivals)
        taken.update(e.newcomer.id for e in self.encounters if e.phase is Phase.JOINED and e.asks)
        in_view = [
            group
            for group in groups
            if any(people[member].last_seen > stamp - BRIEFLY for member in group.member_ids)
        ]
        for person in sorted(people.keys() & settings.newcomers if settings.newcomers else people):
            track = people[person]
            asks = track.is_robot or bool(settings.newcomers)
            if person in taken or not (asks or abs(track.pace) * PACE_TIME > PROGRESS):
                continue
            targets = _targets(track, in_view, people, is_arrival=person in arrivals)
            found = _approached_by(stamp, track, asks, people, targets, settings)
            # A robot asks every group in sight; a person heads for one.
            for encounter in found if asks else found[:1]:
                if (person, encounter.group.id) not in paired:
                    encounter.begin(stamp)
                    self.encounters.append(encounter)
                    taken.update(encounter.group.member_ids)

    def advance(
        self,
        stamp: int,
        people: Mapping[str, Track],
        groups: Sequence[Group],
        company: Mapping[str, Collection[str]],
        settings: PipelineSettings,
    ) -> None:
        by_id, near = {group.id: group for group in groups}, self.near
        for encounter in self.encounters:
            group, newcomer = by_id.get(encounter.group.id), people.get(encounter.newcomer.id)
            if group is None or newcomer is None:
                if encounter.phase is not Phase.FAR:
                    encounter.interrupt(stamp, _loss(encounter, people))
                continue
            encounter.newcomer = newcomer
            encounter.measure(group, people, settings.robot_radius)
            if encounter.phase is not Phase.FAR:
                encounter.advance(stamp, company.get(newcomer.id, ()), settings)
            elif encounter.is_approached(settings) and newcomer.id not in group.member_ids:
                encounter.begin(stamp)

        joined = {e.newcomer for e in near if e.phase is Phase.JOINED}
        for encounter in self.near:
            if encounter.newcomer in joined:
                encounter.end(stamp, Phase.LEFT)
        self.encounters = [each for each in self.encounters if not each.is_over(stamp)]


def _targets(
    track: Track, groups: Sequence[Group], people: Mapping[str, Track], *, is_arrival: bool
) -> list[Group]:
    own = next((group for group in groups if track.id in group.member_ids), None)
    if own is None:
        return list(groups)
    rest = [member for member in own.member_ids if member != track.id]
    # A step within one group is no approach to the next.
    is_free = not rest or abs(track.pace) > WALKING_SPEED
    others = [group for group in groups if group is not own and is_free]
    return [*others, group_of(rest, people, own.id)] if rest and is_arrival else others


def _approached_by(
    stamp: int,
    track: Track,
    asks: bool,
    people: Mapping[str, Track],
    groups: Sequence[Group],
    settings: PipelineSettings,
) -> list[Encounter]:
    """The nearest first."""
    found = []
    for group in groups:
        is_far = abs(group.center - track.position) - group.radius > settings.encounter_range
        if not is_far and len(group.member_ids) >= max(settings.min_members, 1 if asks else 2):
            encounter = Encounter(stamp, group, track, asks=asks)
            encounter.measure(group, people, settings.robot_radius)
            if encounter.is_approached(settings):
                found.append(encounter)
    return sorted(found, key=lambda encounter: encounter.distance)


def _loss(encounter: Encounter, people: Mapping[str, Track]) -> Reason:
    if encounter.newcomer.id not in people:
        return Reason.NEWCOMER_LOST
    is_everyone_there = all(member in people for member in encounter.group.member_ids)
    return Reason.GROUP_DISSOLVED if is_everyone_there else Reason.MEMBER_LOST

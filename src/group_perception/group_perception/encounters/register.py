"""Owns the encounters: starts them, steps their state machines and forgets them."""

from collections.abc import Collection, Mapping, Sequence

from group_perception.encounters.encounter import Encounter, Phase
from group_perception.results import Group, Reason
from group_perception.settings import PipelineSettings
from group_perception.tracking.track import BRIEFLY, WALKING_SPEED, Track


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
        waiting = {e.newcomer.id for e in self.encounters if e.phase is not Phase.LEFT}
        return waiting.union(settings.newcomers) - joined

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
        settings: PipelineSettings,
    ) -> None:
        """Begin an encounter for everyone who has come near one of the `groups`."""
        paired = {(e.newcomer.id, e.group.id) for e in self.encounters}
        taken = {member for group in self.approached for member in group.member_ids}
        taken.update(e.newcomer.id for e in self.encounters if e.phase is Phase.JOINED)
        members = {m for group in groups if len(group.member_ids) > 1 for m in group.member_ids}
        for person in sorted(people.keys() & settings.newcomers if settings.newcomers else people):
            track = people[person]
            if person in taken or (person in members and abs(track.pace) < WALKING_SPEED):
                continue
            asks = track.is_robot or bool(settings.newcomers)
            found = []
            for group in groups:
                is_far = (
                    abs(group.center - track.position) - group.radius > settings.encounter_range
                )
                if is_far or person in group.member_ids or not _is_open_to(asks, group):
                    continue
                if any(people[p].last_seen > stamp - BRIEFLY for p in group.member_ids):
                    encounter = Encounter(stamp, group, track, asks=asks)
                    encounter.measure(group, people, settings.robot_radius)
                    if encounter.is_approached(settings):
                        found.append(encounter)
            found.sort(key=lambda encounter: encounter.distance)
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
        by_id = {group.id: group for group in groups}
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

        joined = {e.newcomer for e in self.encounters if e.phase is Phase.JOINED}
        for encounter in self.near:
            if encounter.newcomer in joined:
                encounter.end(stamp, Phase.LEFT)
        self.encounters = [each for each in self.encounters if not each.is_over(stamp)]


def _is_open_to(asks: bool, group: Group) -> bool:
    return asks or len(group.member_ids) > 1


def _loss(encounter: Encounter, people: Mapping[str, Track]) -> Reason:
    if encounter.newcomer.id not in people:
        return Reason.NEWCOMER_LOST
    is_everyone_there = all(member in people for member in encounter.group.member_ids)
    return Reason.GROUP_DISSOLVED if is_everyone_there else Reason.MEMBER_LOST

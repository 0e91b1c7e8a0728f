"""Who stays in a running encounter, and when it is over."""

from collections.abc import Mapping

from group_models.relations import POSITION
from group_perception.encounters.encounter import RETREAT, Encounter
from group_perception.frames import SECOND
from group_perception.grouping import ring
from group_perception.results import Behavior, Reason
from group_perception.scene import GROUPING_PERIOD
from group_perception.settings import PipelineSettings
from group_perception.tracking.tracker import MIN_SPEED, WALKING_SPEED, Track

ON_RING_WELCOMED, ON_RING_UNWELCOMED = 0.45, 0.15
"""Metres outside the ring within which someone stands on it."""
STRAY, WALKED_OFF = 2.2, 1.3
"""A member has left once this far from every other, and this far from where they stood."""
PARTING_TIME = 3 * SECOND // 2
TAKING_IN_TIME = 6 * SECOND
"""In its place when the ring has widened to reach someone, who may still want to step in."""
LOOSE_RING, MINGLING_TIME = 0.75, 10 * SECOND
"""Someone who was welcomed and then stays this near for this long has joined a loose group."""
ESTABLISHED = 2 * SECOND
"""How long someone must have been tracked to be added to a running encounter."""

Company = Mapping[str, frozenset[str]]
"""For each person in a detected group, those in it who are nobody's newcomer."""


def renew_members(
    encounter: Encounter, stamp: int, tracks: Mapping[str, Track], company: Company, *, fixed: bool
) -> Reason:
    """Members stay while they are near: turning to a newcomer must not break up the group."""
    if tracks.get(encounter.newcomer.id) is not encounter.newcomer:
        return Reason.NEWCOMER_LOST
    before = encounter.group.member_ids
    members = {member for member in before if member in tracks}
    if len(members) < (len(before) if fixed else 2):
        return Reason.MEMBER_LOST
    if not fixed:
        members = _current_members(encounter, members, stamp, tracks, company)
        pace = abs(sum(tracks[member].velocity for member in members))
        if len(members) < 2 or pace / len(members) > 2 * WALKING_SPEED:
            return Reason.GROUP_DISSOLVED
    member_ids = tuple(sorted(members))
    encounter.place(member_ids, [tracks[member].position for member in member_ids])
    return Reason.NONE


def newcomer_ending(
    encounter: Encounter, stamp: int, company: Company, settings: PipelineSettings
) -> Reason:
    """Whether the newcomer has joined or left."""
    newcomer, distance = encounter.newcomer, encounter.distance
    encounter.closest = min(encounter.closest, distance)
    if distance > settings.encounter_range + RETREAT:
        return Reason.NEWCOMER_LEFT
    if settings.roles_are_fixed:
        return Reason.NONE
    offset = encounter.group.center - newcomer.position
    inward = offset.conjugate() / (abs(offset) or 1.0)
    closing, facing = (newcomer.velocity * inward).real, (newcomer.sighting.facing * inward).real
    # Backing off to wait, still facing the group, is not leaving.
    waits = facing > 0.5 and distance < settings.waiting_distance + RETREAT
    if distance > max(encounter.closest, 0.0) + RETREAT and closing < -MIN_SPEED and not waits:
        return Reason.NEWCOMER_LEFT

    others = company.get(newcomer.id, frozenset())
    counted_in = not others.isdisjoint(encounter.group.member_ids)
    welcomed = encounter.behavior is Behavior.ACCOMMODATE
    # A robot, or anyone named as a newcomer, is waiting to be told that it may step in.
    is_waiting = newcomer.sighting.person.is_robot or newcomer.id in settings.newcomers
    if counted_in and distance < LOOSE_RING and (welcomed or encounter.mingled) and not is_waiting:
        encounter.mingled += GROUPING_PERIOD
        if encounter.mingled >= MINGLING_TIME:
            return Reason.NEWCOMER_JOINED
    on_ring = distance < (ON_RING_WELCOMED if welcomed else ON_RING_UNWELCOMED)
    turned_away = facing < -0.3 and closing < MIN_SPEED and distance > RETREAT
    seems = Reason.NONE
    if on_ring and abs(newcomer.velocity) < WALKING_SPEED and (welcomed or counted_in):
        seems = Reason.NEWCOMER_JOINED
    elif turned_away or (others and not counted_in):
        seems = Reason.NEWCOMER_LEFT

    if encounter.parting is None or encounter.parting[0] is not seems:
        encounter.parting = seems, stamp
    taken_in = seems is Reason.NEWCOMER_JOINED and not _has_come_to_first_ring(encounter)
    needed = TAKING_IN_TIME if taken_in else PARTING_TIME
    return seems if stamp - encounter.parting[1] >= needed else Reason.NONE


def _has_come_to_first_ring(encounter: Encounter) -> bool:
    baselines = encounter.baselines.poses
    stood = [complex(baselines[m][POSITION]) for m in encounter.group.member_ids if m in baselines]
    center, radius = ring(stood or [encounter.newcomer.position])
    return abs(encounter.newcomer.position - center) - radius < ON_RING_WELCOMED


def _current_members(
    encounter: Encounter, own: set[str], stamp: int, tracks: Mapping[str, Track], company: Company
) -> set[str]:
    members = set()
    for member in own:
        detected = company.get(member, frozenset())
        if len(detected & own) >= 2:
            members.add(member)
            members.update(p for p in detected if stamp - tracks[p].first_seen >= ESTABLISHED)
        elif detected <= own and not _has_strayed(encounter, member, own, tracks):
            members.add(member)
    return members


def _has_strayed(
    encounter: Encounter, member: str, members: set[str], tracks: Mapping[str, Track]
) -> bool:
    position = tracks[member].position
    baseline = encounter.baselines.poses.get(member)
    if baseline is not None and abs(position - baseline[POSITION]) < WALKED_OFF:
        return False
    return all(abs(position - tracks[other].position) > STRAY for other in members - {member})

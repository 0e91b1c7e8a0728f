"""What the robot knows of the room: its groups, their verdicts and refusals, and the map.

It outlasts a goal. Times are seconds on the caller's clock, and all places share one frame.
"""

import cmath
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from group_bringup.planners.floor_map import FloorMap
from group_bringup.planners.settings import JoinSettings
from group_perception.grouping.geometry import MIN_RING
from group_perception.results import Behavior, Decision, Group, Opening, Pose

SILENCE = 0.5
"""Seconds after which a decision no longer counts."""
STALE = 1.0
"""Seconds without groups or decisions after which the robot is blind."""
WELCOME_LASTS, DOUBTFUL_WELCOME_LASTS = 1.0, 4.0
"""Seconds for which a welcome must hold before the robot moves in: if `SURE`, and if not."""
SURE = 0.95
STEADY = 0.2
"""Metres."""
SETTLED = 0.5
"""Seconds for which a group must have been reported to be worth a visit."""
FORGET_AFTER = 120.0
"""Seconds for which a group that is no longer reported may still be worth one."""
WAY_STEP = 0.2
"""Metres between the places at which a straight way is checked."""


@dataclass
class KnownGroup:
    opening: Opening
    first_reported: float
    last_reported: float
    decision: Decision | None = None
    heard: float = -math.inf
    sure_since: float = math.inf
    welcome_counts_from: float = math.inf
    steady_place: complex = 0j
    steady_since: float = math.inf

    @property
    def group(self) -> Group:
        return self.opening.group

    def current(self, now: float) -> Decision | None:
        decision = self.decision
        return decision if decision and not decision.ended and now - self.heard < SILENCE else None

    def behavior(self, now: float) -> Behavior:
        return decision.behavior if (decision := self.current(now)) else Behavior.UNKNOWN

    def welcome(self, now: float) -> Pose | None:
        """Where to step in, once a welcome has lasted."""
        decision = self.current(now)
        has_lasted = self.behavior(now) is Behavior.ACCOMMODATE and now >= self.welcome_counts_from
        return decision.approach if decision and has_lasted else None

    def is_steady(self, now: float) -> bool:
        """Whether the pose has stayed put, as it does once the members have."""
        return now - self.steady_since >= WELCOME_LASTS

    def hear(self, now: float, decision: Decision) -> None:
        if decision.approach is None:
            self.steady_since = math.inf
        elif (
            abs(decision.approach.position - self.steady_place) > STEADY or self.steady_since > now
        ):
            self.steady_place, self.steady_since = decision.approach.position, now
        if self.behavior(now) is not decision.behavior:
            self.welcome_counts_from, self.sure_since = now + DOUBTFUL_WELCOME_LASTS, now
        if not decision.p_accommodate >= SURE:
            self.sure_since = now
        elif now - self.sure_since >= WELCOME_LASTS:
            self.welcome_counts_from = min(self.welcome_counts_from, now)
        self.decision, self.heard = decision, now


class Room:
    def __init__(self, settings: JoinSettings) -> None:
        self.settings = settings
        self.floor: FloorMap | None = None
        self.forget()

    def forget(self) -> None:
        """For when places or times no longer mean what they did."""
        self._known: dict[str, KnownGroup] = {}
        self._refusals: list[tuple[float, Group]] = []
        self._last_input = self._live_until = -math.inf

    def see(self, now: float, openings: Sequence[Opening]) -> None:
        """Every group of one instant."""
        openings = [each for each in openings if _is_finite(each.group, each.entry)]
        self._note_input(now)
        for opening in openings:
            self._report(now, opening.group).opening = opening
        groups = {each.group.id: each.group for each in openings}
        self._known = {
            name: known
            for name, known in self._known.items()
            if name in groups
            or not (
                now - known.last_reported > FORGET_AFTER or is_among(known.group, groups.values())
            )
        }

    def hear(self, now: float, decision: Decision) -> None:
        is_own = decision.newcomer_id == self.settings.robot_id
        if not (is_own and _is_finite(decision.group, decision.approach)):
            return
        if not decision.ended:
            self._note_input(now)
            self._report(now, decision.group)
        if decision.group.id in self._known:
            self._known[decision.group.id].hear(now, decision)

    def is_live(self, now: float) -> bool:
        return now < self._live_until

    def groups(self, now: float) -> list[KnownGroup]:
        """Those that are reported, and those that were for long enough to be real."""
        return [
            known
            for known in self._known.values()
            if now - known.last_reported < STALE or is_settled(known)
        ]

    def rings(self, now: float) -> list[Group]:
        """To keep out of. A refusing group was seen well, and may since be seen only in part."""
        refusing = [group for until, group in self._refusals if now < until]
        return [known.group for known in self.groups(now)] + refusing

    def named(self, group_id: str) -> KnownGroup | None:
        return self._known.get(group_id)

    def find(self, group: Group) -> KnownGroup | None:
        """The same group now, though its id and its members' may have changed."""
        own = self._known.get(group.id)
        newer = own.last_reported + SILENCE if own else -math.inf
        heirs = [
            k for k in self._known.values() if k.last_reported > newer and is_same(k.group, group)
        ]
        return min(heirs, key=lambda known: abs(known.group.center - group.center), default=own)

    def note_refusal(self, now: float, group: Group) -> None:
        self._refusals = [(until, each) for until, each in self._refusals if now < until]
        self._refusals.append((now + self.settings.refusal_memory, group))

    def has_refused(self, now: float, group: Group) -> bool:
        return is_among(group, (each for until, each in self._refusals if now < until))

    def is_free(self, place: complex) -> bool:
        """Whether the map, if there is one, has room for the robot there."""
        return self.floor is None or self.floor.is_free(place, self.settings.robot_radius)

    def is_way_free(self, start: complex, end: complex) -> bool:
        steps = math.ceil(abs(end - start) / WAY_STEP)
        return all(self.is_free(start + (end - start) * (i + 1) / steps) for i in range(steps))

    def _report(self, now: float, group: Group) -> KnownGroup:
        known = self._known.setdefault(group.id, KnownGroup(Opening(group, 0.0, None), now, now))
        known.opening, known.last_reported = known.opening._replace(group=group), now
        return known

    def _note_input(self, now: float) -> None:
        # One message alone may be the node's last, which says that its input has stopped.
        if now - self._last_input < STALE:
            self._live_until = now + STALE
        self._last_input = now


def is_settled(known: KnownGroup) -> bool:
    return known.last_reported - known.first_reported >= SETTLED


def is_same(one: Group, other: Group) -> bool:
    """Ids change when people are lost from view, but the place stays."""
    shared = len(set(one.member_ids).intersection(other.member_ids))
    return (
        one.id == other.id
        or 2 * shared > min(len(one.member_ids), len(other.member_ids))
        or abs(one.center - other.center) < max(one.radius, other.radius, MIN_RING)
    )


def is_among(group: Group, others: Iterable[Group]) -> bool:
    return any(is_same(group, other) for other in others)


def outside(group: Group, place: complex) -> float:
    """Metres from a place to where a newcomer joins the group; negative inside that."""
    return abs(place - group.center) - max(group.radius, MIN_RING)


def _is_finite(group: Group, pose: Pose | None) -> bool:
    return cmath.isfinite(group.center + group.radius + (pose.position + pose.yaw if pose else 0))

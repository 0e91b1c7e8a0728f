"""What one model makes of one encounter: a steady verdict and a pose, held over the last metre."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from group_perception.encounters.approach import ApproachPlanner, Surroundings
from group_perception.encounters.baselines import Baselines
from group_perception.encounters.classification import Prediction
from group_perception.encounters.encounter import RETREAT, Encounter
from group_perception.encounters.smoothing import NO_ESTIMATE, Smoother
from group_perception.frames import SECOND
from group_perception.results import Behavior, Decision, Reason
from group_perception.settings import PipelineSettings
from group_perception.tracking import Track
from group_perception.tracking.shift import Shift, explains, fit_shift

MAX_MEMBERS = 8
NOTICE_DISTANCE = 1.5
"""Metres from the ring within which a group has had its chance to react."""
NEIGHBOURHOOD = 2.5
"""Metres beyond the waiting place within which a bystander may be in the way."""
STAYED = 0.2
"""Metres within which a member is found again where they stood."""
RIGID = 0.6
"""The share of the members' moves that a move of the camera must explain to spoil a welcome."""
LAST_METRE, SET_OFF = 1.0, 0.15
"""A robot goes in once it is this near to the ring, and this much nearer than when welcomed."""
LASTING, BLIND = SECOND, 10 * SECOND
"""How long a welcome must have lasted to be held, and for how long it is then held unconfirmed."""
_UNSEEN = Reason.MEMBER_LOST, Reason.TOO_FEW_JOINTS, Reason.IMPLAUSIBLE_BODY, Reason.WARMING_UP


class Observation(NamedTuple):
    """An encounter at one tick."""

    stamp: int
    surroundings: Surroundings
    distance: float
    ids: Sequence[str]
    """The members whom the model reads, or else whoever keeps it from running."""
    reason: Reason = Reason.NONE
    is_partial: bool = False
    """Whether some member is out of view, or only in part."""
    may_move: bool = False
    """As the frame's."""
    ended: bool = False


class Verdict:
    def __init__(self, stamp: int, encounter: Encounter, settings: PipelineSettings) -> None:
        self.encounter, self.baselines = encounter, Baselines()
        self.surroundings = Surroundings(encounter.group, encounter.radius, 0j, [], [], [])
        self.is_open = False
        """Whether its messages have begun, and not yet ended."""
        self._stood: dict[str, complex] = {}
        """Where each member was first seen, in the coordinates of `Track.pose`."""
        self._stand: dict[str, complex] = {}
        self._closest = math.inf
        self._may_have_opened_unseen = False
        self._begin(stamp, settings)

    def _begin(self, stamp: int, settings: PipelineSettings) -> None:
        self._started, self._settings, self._noticed = stamp, settings, False
        self._smoother, self._approach = Smoother(settings), ApproachPlanner(settings)
        self._welcomed: Observation | None = None
        self._held: Decision | None = None
        """The newest welcome, once the robot is going in."""

    def open(self, stamp: int, people: Mapping[str, Track], settings: PipelineSettings) -> None:
        """Begin, or carry on after an interruption if what is remembered still holds.

        Where every member has moved unseen, the coordinates may have jumped. The old baselines
        would then show a welcome, and new ones may hide one.
        """
        self._begin(stamp, settings)
        self.is_open = True
        stand = self._stand.items()
        if not any(p in people and abs(people[p].pose[0] - place) < STAYED for p, place in stand):
            is_same_approach = self.encounter.distance < self._closest + RETREAT
            self._may_have_opened_unseen = is_same_approach and bool(self.baselines.columns)
            self.baselines, self._stood = Baselines(), {}

    def look_around(self, people: Mapping[str, Track], shift: Shift) -> None:
        encounter = self.encounter
        group, newcomer = encounter.group, encounter.newcomer
        self._stand = {member: people[member].pose[0] for member in group.member_ids}
        self._stood = {m: self._stood.get(m, place) for m, place in self._stand.items()}
        self._closest = min(self._closest, encounter.distance)
        reach = group.radius + self._settings.waiting_distance + NEIGHBOURHOOD
        others = (t for t in people.values() if t is not newcomer and t.id not in self._stand)
        self.surroundings = Surroundings(
            group,
            encounter.radius,
            newcomer.position,
            [people[member].place for member in group.member_ids],
            [shift.apply(place) for place in self._stood.values()],
            [track.place for track in others if abs(track.place - group.center) < reach],
            shift,
        )

    def obstacle(self, oldest: int, people: Mapping[str, Track]) -> tuple[Reason, list[str]]:
        """Why what has been seen since `oldest` allows no verdict, and because of whom."""
        newcomer, member_ids = self.encounter.newcomer, self.encounter.group.member_ids
        if len(member_ids) > MAX_MEMBERS:
            return Reason.GROUP_TOO_LARGE, []
        if not newcomer.is_usable(oldest):
            is_lost = newcomer.last_seen < oldest
            return Reason.NEWCOMER_LOST if is_lost else newcomer.fault, [newcomer.id]
        unseen = [m for m in member_ids if m not in people or not people[m].is_usable(oldest)]
        if not unseen:
            return Reason.NONE, []
        faulty = [m for m in unseen if m in people and people[m].last_seen >= oldest]
        if len(unseen) == len(member_ids):
            return (people[faulty[0]].fault, faulty) if faulty else (Reason.MEMBER_LOST, unseen)
        missing = [
            m for m in unseen if m not in faulty and not (m in people and people[m].is_hidden)
        ]
        needed = len(member_ids) if self._settings.members else self._settings.min_members
        if len(member_ids) - len(missing) < needed:
            return Reason.MEMBER_LOST, missing
        return Reason.NONE, []

    def decide(self, seen: Observation, prediction: Prediction | None) -> Decision:
        decision = self._smooth(seen, prediction) if prediction else self._abstain(seen)
        held = self._held
        if held and not seen.ended and (pose := self._approach.hold(seen.surroundings)):
            if decision.behavior is Behavior.ACCOMMODATE:
                self._held = decision._replace(approach=pose)
                return self._held
            is_blind = seen.is_partial or seen.reason in _UNSEEN
            is_unsure = decision.reason is Reason.UNCERTAIN
            if (is_blind or is_unsure) and seen.stamp - held.stamp < BLIND:
                return held._replace(
                    stamp=seen.stamp,
                    group=decision.group,
                    influence=decision.influence,
                    approach=pose,
                )

        approach = self._approach.update(decision.behavior, seen.surroundings)
        decision, self._held = decision._replace(approach=approach), None
        if decision.behavior is not Behavior.ACCOMMODATE:
            self._welcomed = None
        elif self._welcomed is None:
            self._welcomed = seen
        elif approach and self._is_going_in(seen, self._welcomed):
            self._held = decision
        return decision

    def _is_going_in(self, seen: Observation, welcomed: Observation) -> bool:
        has_set_off = seen.distance < min(LAST_METRE, welcomed.distance - SET_OFF)
        return self.encounter.asks and has_set_off and seen.stamp - welcomed.stamp >= LASTING

    def _abstain(self, seen: Observation) -> Decision:
        self._smoother.reset()
        return Decision(
            seen.stamp,
            seen.surroundings.group,
            self.encounter.newcomer.id,
            Behavior.UNKNOWN,
            NO_ESTIMATE,
            seen.reason,
            seen.ended,
            blocked_by=tuple(seen.ids),
        )

    def _smooth(self, seen: Observation, prediction: Prediction) -> Decision:
        self._smoother.update(seen.stamp, prediction.probability)
        behavior = self._smoother.behavior
        if behavior is Behavior.IGNORE and self._may_have_opened_unseen:
            behavior = Behavior.UNKNOWN
        if behavior is Behavior.ACCOMMODATE and seen.may_move and _slid(seen.surroundings):
            behavior = Behavior.UNKNOWN
        reason = Reason.UNCERTAIN if behavior is Behavior.UNKNOWN else Reason.NONE
        if not self._noticed:
            waited = seen.stamp - self._started >= self._settings.patience * SECOND
            self._noticed = waited or seen.distance <= NOTICE_DISTANCE
            if behavior is not Behavior.ACCOMMODATE and not self._noticed:
                behavior, reason = Behavior.UNKNOWN, Reason.WARMING_UP

        group, pull = seen.surroundings.group, dict(zip(seen.ids, prediction.pull, strict=False))
        if not (total := sum(pull.values())):
            pull, total = dict.fromkeys(pull, 1.0), len(pull)
        return Decision(
            seen.stamp,
            group,
            self.encounter.newcomer.id,
            behavior,
            self._smoother.probability,
            reason,
            influence=tuple([pull.get(member, 0.0) / total for member in group.member_ids]),
        )


def _slid(around: Surroundings) -> bool:
    """Whether every member has moved, and all as one, as they seem to when the camera moves."""
    pairs = list(zip(around.members_before, around.members, strict=True))
    all_moved = len(pairs) > 1 and all(abs(now - before) > STAYED for before, now in pairs)
    return all_moved and explains(fit_shift(pairs), pairs, RIGID)

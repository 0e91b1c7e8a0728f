"""One group and one newcomer, from the first step toward it until they join it or leave."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from group_models.relations import POSITION
from group_perception.encounters.approach import ApproachPlanner
from group_perception.encounters.baselines import Baselines
from group_perception.encounters.classification import Prediction
from group_perception.encounters.smoothing import NO_ESTIMATE, Smoother
from group_perception.frames import SECOND, nanoseconds
from group_perception.grouping import ring
from group_perception.results import Behavior, Decision, Group, Reason
from group_perception.settings import PipelineSettings
from group_perception.tracking import Track

MAX_MEMBERS = 8
NOTICE_DISTANCE = 1.5
"""Metres from the ring within which a group has had its chance to react."""
STAYED = 0.2
"""Metres within which a member is found again where they stood."""
RETREAT = 1.0
"""Metres back from the closest approach at which the newcomer has left."""


class Surroundings(NamedTuple):
    newcomer: complex
    bystanders: list[complex]


class Encounter:
    def __init__(
        self, stamp: int, group: Group, newcomer: Track, settings: PipelineSettings
    ) -> None:
        self.started = stamp
        self.group = group
        self.newcomer = newcomer
        self.bystanders: list[Track] = []
        self.baselines = Baselines()
        """Each person's position, facing and gaze as the encounter began."""
        self.closest = math.inf
        self.parting: tuple[Reason, int] | None = None
        """How the encounter seems to be ending, and since when."""
        self.mingled = 0
        """Nanoseconds spent at the edge of the group, as one of it, since it first made room."""
        self.behavior = Behavior.UNKNOWN
        self._settings = settings
        self._smoother = Smoother(settings)
        self._approach = ApproachPlanner(settings)
        self._noticed = False
        self._places: tuple[Sequence[str], Sequence[complex]] = (), ()
        self._may_have_opened_unseen = False

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.newcomer.id, *self.group.member_ids)

    @property
    def distance(self) -> float:
        """Metres from the newcomer to the ring; negative inside it."""
        return self._from_ring(self.newcomer.position)

    def _from_ring(self, place: complex) -> float:
        return abs(place - self.group.center) - self.group.radius

    def place(self, member_ids: tuple[str, ...], positions: Sequence[complex]) -> None:
        self.group = Group(self.group.id, member_ids, *ring(positions))
        self._places = member_ids, positions

    def resume(self, earlier: "Encounter", tracks: Mapping[str, Track]) -> None:
        """Carry on from an interrupted encounter, if what it remembers still holds.

        Where every member has moved unseen, the coordinates may have jumped. The old baselines
        would then show a welcome, and new ones may hide one.
        """
        places = zip(*earlier._places, strict=True)
        if any(p in tracks and abs(tracks[p].position - place) < STAYED for p, place in places):
            self.baselines = earlier.baselines
            self._may_have_opened_unseen = earlier._may_have_opened_unseen
        else:
            is_same_approach = self.distance < earlier.closest + RETREAT
            self._may_have_opened_unseen = is_same_approach and bool(earlier.baselines.poses)

    def obstacle(self, stamp: int, tracks: Mapping[str, Track]) -> Reason:
        """Why the people in view do not allow a verdict, if they do not."""
        if len(self.group.member_ids) > MAX_MEMBERS:
            return Reason.GROUP_TOO_LARGE
        oldest = stamp - nanoseconds(self._settings.stale_after)
        for person in self.ids:
            track = tracks.get(person)
            if track is None or track.last_seen < oldest:
                return Reason.NEWCOMER_LOST if person == self.newcomer.id else Reason.MEMBER_LOST
            if not track.is_usable(oldest):
                return track.fault
        return Reason.NONE

    def abstain(self, stamp: int, reason: Reason, *, ended: bool = False) -> Decision:
        self._smoother.reset()
        self.behavior = Behavior.UNKNOWN
        return Decision(
            stamp, self.group, self.newcomer.id, Behavior.UNKNOWN, NO_ESTIMATE, reason, ended
        )

    def surroundings(self) -> Surroundings:
        return Surroundings(self.newcomer.position, [track.position for track in self.bystanders])

    def decide(self, stamp: int, estimate: Prediction, surroundings: Surroundings) -> Decision:
        member_ids = self.group.member_ids
        pull, positions = estimate.pull[: len(member_ids)], self._places[1]
        self._smoother.update(stamp, estimate.probability)
        behavior = self._smoother.behavior
        if behavior is Behavior.IGNORE and self._may_have_opened_unseen:
            behavior = Behavior.UNKNOWN
        reason = Reason.UNCERTAIN if behavior is Behavior.UNKNOWN else Reason.NONE
        if not self._noticed:
            waited = stamp - self.started >= self._settings.patience * SECOND
            self._noticed = waited or self._from_ring(surroundings.newcomer) <= NOTICE_DISTANCE
            if behavior is not Behavior.ACCOMMODATE and not self._noticed:
                behavior, reason = Behavior.UNKNOWN, Reason.WARMING_UP
        self.behavior = behavior

        approach = self._approach.update(
            behavior,
            self.group,
            surroundings.newcomer,
            positions,
            [complex(self.baselines.poses[member][POSITION]) for member in member_ids],
            surroundings.bystanders,
        )
        total = sum(pull)
        influence = tuple([share / total if total else 1 / len(pull) for share in pull])
        return Decision(
            stamp,
            self.group,
            self.newcomer.id,
            behavior,
            self._smoother.probability,
            reason,
            influence=influence,
            approach=approach,
        )

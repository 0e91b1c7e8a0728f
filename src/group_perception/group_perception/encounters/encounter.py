"""The state machine of one newcomer and one group: far, near, and then joined or left.

It goes by distance and time alone, and never reads a verdict.
"""

from collections.abc import Collection, Mapping
from enum import Enum, auto

from group_perception.frames import SECOND
from group_perception.grouping.geometry import joining_radius
from group_perception.results import Group, Reason
from group_perception.settings import PipelineSettings
from group_perception.tracking.track import MIN_SPEED, PACE_TIME, WALKING_SPEED, Track

PROGRESS = 0.2
"""Metres lately gained on a group that tell an approach from shuffling."""
ON_RING, EDGE, LOOSE_EDGE = 0.3, 0.4, 0.75
"""Metres outside the ring within which a newcomer soon joins; and in time a tidy or a loose one."""
RETREAT = 1.0
"""Metres back from their nearest point at which they have left."""
DWELL, EDGE_DWELL = 3 * SECOND // 2, 6 * SECOND
RESUME_WITHIN = 5 * SECOND


class Phase(Enum):
    FAR = auto()
    NEAR = auto()
    JOINED = auto()
    LEFT = auto()


class Encounter:
    def __init__(self, stamp: int, group: Group, newcomer: Track, *, asks: bool) -> None:
        """A newcomer who `asks`, such as the robot, waits to be told that they may step in."""
        self.group, self.newcomer, self.asks = group, newcomer, asks
        self.phase = Phase.FAR
        self.ending = Reason.NONE
        """Why it is no longer near."""
        self.radius = group.radius
        """Metres from the group's centre at which to join it."""
        self._first_radius = self._closest = self._edge = 0.0
        self._seems = Phase.FAR
        self._since = stamp

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.newcomer.id, *self.group.member_ids)

    @property
    def distance(self) -> float:
        """Metres from the newcomer to where they would join; negative inside that."""
        return abs(self.newcomer.position - self.group.center) - self.radius

    def measure(self, group: Group, people: Mapping[str, Track], robot_radius: float) -> None:
        members = [people[member] for member in group.member_ids]
        reaches = [abs(member.place - group.center) for member in members]
        self.group = group
        self._edge = min(max(EDGE, 0.6 * group.radius) + max(reaches) - group.radius, LOOSE_EDGE)
        self.radius = joining_radius(group, members, robot_radius)

    def is_approached(self, settings: PipelineSettings) -> bool:
        """Whether a far newcomer has come near."""
        newcomer, distance = self.newcomer, self.distance
        if distance > settings.encounter_range:
            return False
        if settings.roles_are_fixed or self.ending is not Reason.NONE:
            return True
        velocity, facing = self._inward(newcomer.velocity), self._inward(newcomer.sighting.facing)
        if self.asks:
            return distance > EDGE and facing.real > -0.2 and velocity.real > -MIN_SPEED
        progress = self._inward(newcomer.pace).real * PACE_TIME
        misses_by = abs(velocity.imag) / (abs(velocity) or 1.0) * (distance + self.radius)
        heads_for = velocity.real > max(abs(velocity.imag), MIN_SPEED)
        if heads_for and misses_by < self.radius + 2 * ON_RING:
            return progress > PROGRESS
        stops = abs(velocity) < WALKING_SPEED / 2 and distance < 3 * RETREAT and facing.real >= 0
        return progress > 1.5 * PROGRESS and (stops or distance < RETREAT)

    def begin(self, stamp: int) -> None:
        if self.ending is Reason.NONE:
            self._first_radius, self._closest = self.radius, self.distance
        self.ending = Reason.NONE
        self._enter(stamp, Phase.NEAR)

    def interrupt(self, stamp: int, reason: Reason) -> None:
        """Someone is lost. The encounter resumes if they are soon found again."""
        self.ending = reason
        self._enter(stamp, Phase.FAR if self.phase is Phase.NEAR else Phase.LEFT)

    def end(self, stamp: int, phase: Phase) -> None:
        self.ending = Reason.NEWCOMER_JOINED if phase is Phase.JOINED else Reason.NEWCOMER_LEFT
        self._enter(stamp, phase)

    def is_over(self, stamp: int) -> bool:
        has_lapsed = self.phase is Phase.FAR and stamp - self._since > RESUME_WITHIN
        return has_lapsed or self.phase is Phase.LEFT

    def advance(self, stamp: int, company: Collection[str], settings: PipelineSettings) -> None:
        """`company` is those with whom detection puts the newcomer."""
        seems, dwell = self._judge(company, settings)
        if seems is not self._seems:
            self._seems, self._since = seems, stamp
        if seems is not self.phase and stamp - self._since >= dwell:
            self.end(stamp, seems)

    def _judge(self, company: Collection[str], settings: PipelineSettings) -> tuple[Phase, int]:
        """The phase that this instant suggests, and for how long it must do so."""
        distance = self.distance
        if distance > settings.encounter_range + RETREAT:
            return Phase.LEFT, 0
        if settings.roles_are_fixed:
            return Phase.NEAR, 0
        is_counted_in = any(member in company for member in self.group.member_ids)
        if self.phase is Phase.JOINED:
            reach = RETREAT if self.asks or is_counted_in else self._edge
            return Phase.LEFT if distance > reach else Phase.JOINED, DWELL

        self._closest = min(self._closest, distance)
        facing = self._inward(self.newcomer.sighting.facing).real
        # Backing off to wait is not leaving.
        waits = (self.asks or facing > 0.5) and distance < settings.waiting_distance + RETREAT
        if distance > max(self._closest, 0.0) + RETREAT and not waits:
            return Phase.LEFT, 0
        stands = abs(self.newcomer.velocity) < WALKING_SPEED
        if self.asks:
            is_in = stands and distance < EDGE
            return (
                Phase.JOINED if is_in else Phase.NEAR,
                DWELL if distance < ON_RING else EDGE_DWELL,
            )
        if stands and distance < self._edge:
            # Someone whom the ring has widened to reach may still want to step in.
            has_stepped_in = distance + max(self.radius - self._first_radius, 0.0) < ON_RING / 2
            return Phase.JOINED, DWELL if has_stepped_in else EDGE_DWELL
        is_with_others = bool(company) and not is_counted_in
        has_turned_away = facing < -0.3 and distance > RETREAT
        return Phase.LEFT if is_with_others or has_turned_away else Phase.NEAR, DWELL

    def _enter(self, stamp: int, phase: Phase) -> None:
        self.phase = self._seems = phase
        self._since = stamp

    def _inward(self, vector: complex) -> complex:
        """With the real axis from the newcomer to the group's centre."""
        offset = self.group.center - self.newcomer.position
        return vector * offset.conjugate() / (abs(offset) or 1.0)

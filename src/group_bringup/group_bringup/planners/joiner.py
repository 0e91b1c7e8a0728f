"""One goal of joining a group: find groups, rank them, and visit one after another.

Each step takes the robot's pose and the navigator's news, and gives the pose to drive to.
"""

from group_bringup.planners.room import (
    STALE,
    KnownGroup,
    Room,
    is_among,
    is_same,
    is_settled,
    outside,
)
from group_bringup.planners.search import Search
from group_bringup.planners.states import Navigation, Outcome, State
from group_bringup.planners.visit import Visit
from group_perception.encounters.encounter import ON_RING
from group_perception.results import Behavior, Group, Pose

INPUT_DEADLINE = 5.0
OPENNESS_WORTH, WELCOME_WORTH, SIGHT_WORTH = 1.5, 10.0, 3.0
"""Metres of driving that are worth a wide opening, a welcome, and a group still reported."""


class Joiner:
    def __init__(self, room: Room, now: float, group_id: str = "", timeout: float = 0.0) -> None:
        """An empty `group_id` leaves the choice, and a `timeout` of 0 takes the settings'."""
        self.state = State.STOPPED
        self.outcome: Outcome | None = None
        self.deadline = now + (timeout or room.settings.timeout)
        self.visits: list[Visit] = []
        self._room, self._wanted, self._search = room, group_id, Search(room)
        self._visit: Visit | None = None
        self._own_groups: list[Group] | None = None
        """Those that the robot stood in at the start."""
        self._last_input = now

    @property
    def group(self) -> Group | None:
        """The one being visited."""
        return self._visit.group if self._visit else None

    def step(self, now: float, robot: Pose | None, navigation: Navigation) -> Pose | None:
        """None means stand still. `robot` is None while its pose is not known."""
        if self.outcome is None and now >= self.deadline:
            self.outcome = Outcome.TIMED_OUT
        if self.outcome is not None:
            return None
        if robot is None or not self._room.is_live(now):
            self.state = State.STOPPED
            if now - self._last_input >= INPUT_DEADLINE:
                self.outcome = Outcome.STALE_INPUT
            return None
        self._last_input = now
        if self._own_groups is None:
            groups = (known.group for known in self._room.groups(now))
            self._own_groups = [g for g in groups if outside(g, robot.position) < 2 * ON_RING]

        self._choose(now, robot)
        if self._visit:
            return self._carry_on(self._visit, now, robot, navigation)
        if self._wanted:
            self.outcome = Outcome.NO_GROUP
            return None
        self.state, goal = State.SEARCHING, self._search.step(now, robot, navigation)
        if self._search.is_over:
            self.outcome = self._reason_to_give_up(now)
        return goal

    def _choose(self, now: float, robot: Pose) -> None:
        """Start a visit, or leave one for a group that welcomes the robot meanwhile."""
        visit = self._visit
        if self._wanted:
            if not visit and (named := self._room.named(self._wanted)):
                self._begin(named.group)
            return
        candidates = self._room.groups(now)
        if visit:
            own = self._room.find(visit.group)
            is_promising = own and own.behavior(now) is Behavior.ACCOMMODATE
            if is_promising or visit.state in (State.ENTERING, State.BACKING_OFF):
                return
            candidates = [
                k for k in candidates if k.welcome(now) and not is_same(k.group, visit.group)
            ]
        candidates = [known for known in candidates if self._is_worth_a_visit(now, known)]
        if candidates:
            self._begin(min(candidates, key=lambda known: _cost(now, known, robot)).group)

    def _is_worth_a_visit(self, now: float, known: KnownGroup) -> bool:
        done = [visit.group for visit in self.visits if visit.outcome is not None]
        return is_settled(known) and not (
            is_among(known.group, [*done, *(self._own_groups or ())])
            or self._room.has_refused(now, known.group)
        )

    def _begin(self, group: Group) -> None:
        self._search.interrupt()
        if self._visit:
            self.visits.pop()
        self._visit = Visit(self._room, group)
        self.visits.append(self._visit)

    def _carry_on(
        self, visit: Visit, now: float, robot: Pose, navigation: Navigation
    ) -> Pose | None:
        goal, self.state = visit.step(now, robot, navigation), visit.state
        if visit.outcome is Outcome.REFUSED:
            self._room.note_refusal(now, visit.group)
        if visit.outcome is Outcome.JOINED or self._wanted:
            self.outcome = visit.outcome
        elif visit.outcome is not None:
            self._visit = None
        return goal

    def _reason_to_give_up(self, now: float) -> Outcome:
        outcomes = [visit.outcome for visit in self.visits if visit.outcome is not None]
        if any(self._room.has_refused(now, known.group) for known in self._room.groups(now)):
            return Outcome.REFUSED
        return min(outcomes, default=Outcome.NO_GROUP)


def _cost(now: float, known: KnownGroup, robot: Pose) -> float:
    """In metres of driving."""
    return (
        outside(known.group, robot.position)
        - OPENNESS_WORTH * known.opening.openness
        - WELCOME_WORTH * (known.behavior(now) is Behavior.ACCOMMODATE)
        - SIGHT_WORTH * (now - known.last_reported < STALE)
    )

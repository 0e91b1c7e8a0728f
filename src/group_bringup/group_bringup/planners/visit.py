"""One try at one group: drive to a viewpoint, wait, and go in if the welcome lasts."""

import cmath
import math

from group_bringup.planners.leg import Leg
from group_bringup.planners.room import MIN_RING, KnownGroup, Room, outside
from group_bringup.planners.states import Navigation, Outcome, State
from group_bringup.planners.viewpoints import angle_between, can_stand, choose_bearing, facing
from group_perception.results import Behavior, Group, Pose, Reason

VIEWPOINTS, ENTRIES = 3, 3
"""How many are tried, and how often the robot sets out for the gap."""
UNKNOWN_LASTS = 5.0
"""Seconds at a viewpoint without any verdict, after which another is tried."""
PAUSE = 3.0
"""Seconds that the robot stands on its way in, for a welcome to return or the gap to widen."""
IN_LINE = 0.5
"""Radians off the way in from which the camera keeps the group in view while going in."""
SLACK, LOOKS_AT = 0.4, 0.4
"""Metres and radians by which the robot may be off its viewpoint."""
ON_RING = 0.3
LONGEST = 60.0
"""Seconds from the first viewpoint, for a group that keeps changing its mind or its place."""


class Visit:
    def __init__(self, room: Room, group: Group) -> None:
        self.group, self.state = group, State.APPROACHING
        self.outcome: Outcome | None = None
        self._room, self._distance = room, room.settings.waiting_distance
        self._tried: list[float] = []
        self._bearing: float | None = None
        """From the group's centre to the viewpoint."""
        self._leg: Leg | None = None
        self._entries = 0
        self._failure = Outcome.UNREACHABLE
        self._now = self._since = self._last_verdict = self._ignored_for = 0.0
        self._deadline = math.inf

    def step(self, now: float, robot: Pose, navigation: Navigation) -> Pose | None:
        known, elapsed, self._now = self._room.find(self.group), now - self._now, now
        if known:
            self.group = known.group
        progress = self._leg.progress(now, robot, navigation) if self._leg else None
        if self.state is State.ENTERING:
            self._enter(robot, known, progress)
        elif now > self._deadline and self.state is not State.BACKING_OFF:
            self.outcome = self._failure
        elif not self._take_welcome(robot, known):
            self._heed_waiting_pose(known)
            if self.state is State.WAITING:
                self._wait(robot, known, progress, elapsed)
            else:
                self._approach(robot, progress)
        return self._leg.goal if self._leg and self.outcome is None else None

    @property
    def _reach(self) -> float:
        return max(self.group.radius, MIN_RING) + self._distance

    def _viewpoint(self, bearing: float) -> Pose:
        return facing(self.group.center + cmath.rect(self._reach, bearing), self.group.center)

    def _head_for(self, robot: Pose, bearing: float | None, state: State) -> None:
        self.state, self._bearing = state, bearing
        self._leg = None if bearing is None else Leg(self._now, robot, self._viewpoint(bearing))

    def _heed_waiting_pose(self, known: KnownGroup | None) -> None:
        """The node's own keeps clear of chairs and bystanders, which the robot knows nothing of."""
        decision = known.current(self._now) if known else None
        if decision and decision.behavior is Behavior.IGNORE and decision.approach:
            distance = outside(self.group, decision.approach.position)
            if abs(distance - self._distance) > SLACK:
                self._distance = distance

    def _take_welcome(self, robot: Pose, known: KnownGroup | None) -> bool:
        """Whether the robot sets out for the gap. From afar or one side, it first lines up."""
        gap = known.welcome(self._now) if known else None
        if gap is None or self.state is State.BACKING_OFF:
            return False
        if self._entries >= ENTRIES or not self._room.is_free(gap.position):
            self._failure = Outcome.UNREACHABLE
            return False
        bearing, way = cmath.phase(gap.position - self.group.center), robot.position - gap.position
        is_in_line = angle_between(cmath.phase(way), bearing) < IN_LINE or abs(way) < ON_RING
        is_near = outside(self.group, robot.position) < self._distance + 2 * SLACK
        is_on_the_way = self._bearing is not None and (
            angle_between(bearing, self._bearing) * self._reach < SLACK
        )
        can_line_up = can_stand(self._room, self._now, self._viewpoint(bearing)[0], self.group)
        has_tried = self.state is State.WAITING and (is_on_the_way or not can_line_up)
        if is_near and (is_in_line or has_tried):
            self.state, self._leg = State.ENTERING, Leg(self._now, robot, gap)
            self._entries, self._since = self._entries + 1, self._now
            return True
        if can_line_up and not is_on_the_way:
            self._head_for(robot, bearing, State.APPROACHING)
            return True
        return False

    def _approach(self, robot: Pose, progress: Navigation | None) -> None:
        bearing, now = self._bearing, self._now
        if bearing is None or self._leg is None:
            self._try_another_viewpoint(robot)
        elif progress is Navigation.ARRIVED:
            self.state, self._leg, self._ignored_for = State.WAITING, None, 0.0
            self._since = self._last_verdict = now
            self._deadline = min(
                self._deadline, now + LONGEST + self._room.settings.wait_for_welcome
            )
        elif progress is Navigation.FAILED:
            self._tried.append(bearing)
            self._head_for(robot, None, self.state)
        elif (
            abs((viewpoint := self._viewpoint(bearing)).position - self._leg.goal.position)
            > SLACK / 2
        ):
            self._leg.goal = viewpoint
        elif not can_stand(self._room, now, self._leg.goal.position, self.group):
            self._try_another_viewpoint(robot)

    def _try_another_viewpoint(self, robot: Pose) -> None:
        room, tried = self._room, self._tried
        bearing = choose_bearing(room, self._now, robot.position, self.group, self._reach, tried)
        if bearing is None or len(tried) >= VIEWPOINTS:
            self.outcome = self._failure
        else:
            is_backing_off = self.state is State.BACKING_OFF
            self._head_for(robot, bearing, self.state if is_backing_off else State.APPROACHING)

    def _wait(
        self, robot: Pose, known: KnownGroup | None, progress: Navigation | None, elapsed: float
    ) -> None:
        now, patience = self._now, self._room.settings.wait_for_welcome
        behavior = known.behavior(now) if known else Behavior.UNKNOWN
        own = cmath.phase(robot.position - self.group.center)
        if behavior is not Behavior.UNKNOWN:
            self._last_verdict = now
        if behavior is Behavior.IGNORE:
            self._ignored_for += elapsed
        is_welcome_building = behavior is Behavior.ACCOMMODATE and known and not known.welcome(now)
        has_waited = now - self._since > patience and not is_welcome_building
        too_near = self._reach - abs(robot.position - self.group.center)
        if has_waited and self._ignored_for > patience / 2:
            self.outcome = Outcome.REFUSED
        elif has_waited or now - self._last_verdict > UNKNOWN_LASTS:
            if behavior is not Behavior.ACCOMMODATE:
                self._failure = Outcome.NO_VERDICT
            self._tried.append(own)
            self._try_another_viewpoint(robot)
        elif abs(too_near) > SLACK + ON_RING:
            self._head_for(robot, own, State.BACKING_OFF if too_near > 0 else State.APPROACHING)
        elif progress:
            self._leg = self._leg if progress is Navigation.UNDER_WAY else None
        elif angle_between(robot.yaw, own + math.pi) > LOOKS_AT:
            self._leg = Leg(now, robot, facing(robot.position, self.group.center))

    def _enter(self, robot: Pose, known: KnownGroup | None, progress: Navigation | None) -> None:
        now, gap = self._now, known.welcome(self._now) if known else None
        if gap and not self._room.is_free(gap.position):
            gap = None
        behavior = known.behavior(now) if known else Behavior.UNKNOWN
        is_on_ring = outside(self.group, robot.position) < ON_RING
        if known and known.decision and known.decision.reason is Reason.NEWCOMER_JOINED:
            # The navigator may still have to turn the robot to the group.
            if progress is not Navigation.UNDER_WAY or now - known.heard > PAUSE:
                self.outcome = Outcome.JOINED
        elif gap and progress is Navigation.ARRIVED and is_on_ring:
            self.outcome = Outcome.JOINED
        elif gap and self._leg is None:
            self._leg = Leg(now, robot, gap)
        elif gap and self._leg and progress is Navigation.UNDER_WAY:
            self._leg.goal, self._since = gap, now
        elif gap and self._leg and gap != self._leg.goal:
            self._leg = Leg(now, robot, gap)
        elif behavior is Behavior.IGNORE or now - self._since > PAUSE + _building(known, now):
            self._failure = Outcome.UNREACHABLE if gap else Outcome.NO_VERDICT
            self._head_for(
                robot, cmath.phase(robot.position - self.group.center), State.BACKING_OFF
            )
        elif gap is None:
            self._leg = None


def _building(known: KnownGroup | None, now: float) -> float:
    """Seconds more to stand, since a welcome is back and has yet to last."""
    return PAUSE if known and known.behavior(now) is Behavior.ACCOMMODATE else 0.0

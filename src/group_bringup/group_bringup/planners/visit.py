"""One try at one group: drive to a viewpoint, wait, and go in if the welcome lasts."""

import cmath
import math

from group_bringup.planners.leg import Leg
from group_bringup.planners.room import (
    DOUBTFUL_WELCOME_LASTS,
    STALE,
    KnownGroup,
    Room,
    outside,
)
from group_bringup.planners.states import Navigation, Outcome, State
from group_bringup.planners.viewpoints import (
    LOOKS_AT,
    angle_between,
    choose_bearing,
    choose_line_up,
    facing,
    is_viewpoint,
)
from group_perception.encounters.encounter import ON_RING
from group_perception.grouping.geometry import MIN_RING
from group_perception.results import Behavior, Group, Pose, Reason

VIEWPOINTS, ENTRIES = 3, 5
"""How many are tried, and how often the robot sets out for the gap or lines up with it."""
MAKING_ROOM = 3.0
"""Seconds of a lasting welcome before the robot tries a gap that is narrow or lies elsewhere."""
UNKNOWN_LASTS = 5.0
"""Seconds at a viewpoint without even an uncertain verdict, after which another is tried."""
PAUSE = 3.0
"""Seconds that the robot stands on its way in, for a welcome to return or the gap to widen."""
IN_LINE, OUT_OF_LINE = 0.7, 1.1
"""Radians off the way in within which the robot sets out for the gap, and past which it stops."""
LINGERS = 4.0
"""Seconds near a viewpoint that count as arriving. Controllers stall on short sideways goals."""
SLACK = 0.4
"""Metres by which the robot may be off its viewpoint."""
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
        self._turn: Leg | None = None
        """The newest leg that only turns the robot."""
        self._entries = 0
        self._failure = Outcome.UNREACHABLE
        self._now = self._since = self._last_verdict = self._ignored_for = 0.0
        self._deadline = self._near_since = math.inf

    def step(self, now: float, robot: Pose, navigation: Navigation) -> Pose | None:
        known, elapsed, self._now = self._room.find(self.group), min(now - self._now, STALE), now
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
                self._approach(robot, known, progress)
        return self._leg.goal if self._leg and self.outcome is None else None

    @property
    def _reach(self) -> float:
        return max(self.group.radius, MIN_RING) + self._distance

    def _viewpoint(self, bearing: float) -> Pose:
        return facing(self.group.center + cmath.rect(self._reach, bearing), self.group.center)

    def _head_for(self, robot: Pose, bearing: float | None, state: State) -> None:
        self.state, self._bearing = state, bearing
        self._leg = None if bearing is None else Leg(self._now, robot, self._viewpoint(bearing))
        self._near_since = math.inf
        # From any farther out, the group may not notice the robot.
        is_near = outside(self.group, robot.position) < self._distance + SLACK / 2
        if self._leg and is_near and abs(self._leg.goal.position - robot.position) < SLACK:
            self._start_waiting()

    def _start_waiting(self) -> None:
        now, patience = self._now, self._room.settings.wait_for_welcome
        self.state, self._leg, self._ignored_for = State.WAITING, None, 0.0
        self._since = self._last_verdict = now
        self._deadline = min(self._deadline, now + LONGEST + patience)

    def _keep_facing(self, robot: Pose, progress: Navigation | None) -> None:
        """Stand, and turn back to the group if need be."""
        turned = facing(robot.position, self.group.center)
        is_turning = self._leg is not None and self._leg is self._turn
        if not (is_turning and progress is Navigation.UNDER_WAY):
            is_averted = angle_between(robot.yaw, turned.yaw) > LOOKS_AT and not is_turning
            self._leg = self._turn = Leg(self._now, robot, turned) if is_averted else None

    def _heed_waiting_pose(self, known: KnownGroup | None) -> None:
        """The node's own keeps clear of chairs and bystanders, which the robot knows nothing of."""
        decision = known.current(self._now) if known else None
        if decision and decision.behavior is Behavior.IGNORE and decision.approach:
            distance = outside(self.group, decision.approach.position)
            if abs(distance - self._distance) > SLACK:
                self._distance = distance

    def _take_welcome(self, robot: Pose, known: KnownGroup | None) -> bool:
        """Whether the robot sets out for the gap, or for a viewpoint in line with it."""
        now, gap = self._now, self._gap(known)
        if gap is None or known is None or self._entries >= ENTRIES:
            return False
        is_near = outside(self.group, robot.position) < self._distance + 2 * SLACK
        if not (is_near and known.is_steady(now)) or self.state is State.BACKING_OFF:
            return False
        is_in_line = self._is_in_line(robot, gap, IN_LINE)
        if not (is_in_line and outside(self.group, gap.position) < ON_RING / 2):
            # The group may yet make room on the robot's side.
            waited = now - max(self._since, known.welcome_counts_from)
            if self.state is not State.WAITING or waited < MAKING_ROOM:
                return False
        if is_in_line:
            self.state, self._leg = State.ENTERING, Leg(now, robot, gap)
        elif place := choose_line_up(self._room, now, robot.position, self.group, gap):
            self._distance = outside(self.group, place)
            self._head_for(robot, cmath.phase(place - self.group.center), State.APPROACHING)
        else:
            return False
        self._entries, self._since = self._entries + 1, now
        return True

    def _gap(self, known: KnownGroup | None) -> Pose | None:
        """Where to aim on a lasting welcome, unless that is in a wall."""
        gap = known.welcome(self._now) if known else None
        # A pose off the ring is already as near to people as it may be.
        if gap and outside(self.group, gap.position) < ON_RING / 2:
            gap = Pose(gap.position + cmath.rect(self._room.settings.overshoot, gap.yaw), gap.yaw)
        return gap if gap and self._room.is_free(gap.position) else None

    def _is_in_line(self, robot: Pose, gap: Pose, within: float) -> bool:
        way, outward = robot.position - gap.position, gap.position - self.group.center
        return abs(way) < ON_RING or angle_between(cmath.phase(way), cmath.phase(outward)) < within

    def _approach(self, robot: Pose, known: KnownGroup | None, progress: Navigation | None) -> None:
        now, leg = self._now, self._leg
        if self._bearing is None or leg is None:
            self._try_another_viewpoint(robot)
            return
        left = abs(leg.goal.position - robot.position)
        self._near_since = min(self._near_since, now) if left < SLACK else math.inf
        has_arrived = progress is Navigation.ARRIVED or now - self._near_since > LINGERS
        if has_arrived or self._can_wait_at(robot):
            self._start_waiting()
        elif progress is Navigation.FAILED:
            self._tried.append(self._bearing)
            self._head_for(robot, None, self.state)
        elif not is_viewpoint(self._room, now, leg.goal.position, self.group):
            self._try_another_viewpoint(robot)
        elif left > SLACK:
            if (bearing := self._bearing_of_welcome(robot, known)) is not None:
                self._bearing = bearing
            viewpoint = self._viewpoint(self._bearing)
            if abs(viewpoint.position - leg.goal.position) > SLACK / 2:
                leg.goal = viewpoint

    def _can_wait_at(self, robot: Pose) -> bool:
        """Any side will do for a first look, and going round would lose the group from view."""
        is_first = self.state is State.APPROACHING and not (self._tried or self._entries)
        is_near = -SLACK < outside(self.group, robot.position) - self._distance < SLACK / 4
        return (
            is_first and is_near and is_viewpoint(self._room, self._now, robot.position, self.group)
        )

    def _bearing_of_welcome(self, robot: Pose, known: KnownGroup | None) -> float | None:
        """Of the gap, if the robot can still line up with it and keep the group in view."""
        if (gap := self._gap(known)) is None:
            return None
        bearing = cmath.phase(gap.position - self.group.center)
        place = self._viewpoint(bearing).position
        course, sight = (cmath.phase(end - robot.position) for end in (place, self.group.center))
        if angle_between(course, sight) > LOOKS_AT:
            return None
        return bearing if is_viewpoint(self._room, self._now, place, self.group) else None

    def _try_another_viewpoint(self, robot: Pose) -> None:
        room, tried = self._room, self._tried
        self._distance = room.settings.waiting_distance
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
        decision = known.current(now) if known else None
        if decision and decision.reason in (Reason.NONE, Reason.UNCERTAIN):
            self._last_verdict = now
        if behavior is Behavior.IGNORE:
            self._ignored_for += elapsed
        is_welcome = behavior is Behavior.ACCOMMODATE
        grace = DOUBTFUL_WELCOME_LASTS + MAKING_ROOM if is_welcome else 0.0
        has_waited = now - self._since > patience + grace
        too_near = self._reach - abs(robot.position - self.group.center)
        if has_waited and not is_welcome and self._ignored_for > patience / 2:
            self.outcome = Outcome.REFUSED
        elif has_waited or now - self._last_verdict > UNKNOWN_LASTS:
            self._failure = Outcome.UNREACHABLE if is_welcome else Outcome.NO_VERDICT
            self._tried.append(own)
            self._try_another_viewpoint(robot)
        elif abs(too_near) > SLACK + ON_RING:
            self._head_for(robot, own, State.BACKING_OFF if too_near > 0 else State.APPROACHING)
        else:
            self._keep_facing(robot, progress)

    def _enter(self, robot: Pose, known: KnownGroup | None, progress: Navigation | None) -> None:
        now, gap, leg = self._now, self._gap(known), self._leg
        behavior = known.behavior(now) if known else Behavior.UNKNOWN
        # A welcome that has come back needs time to last again.
        pause = PAUSE + DOUBTFUL_WELCOME_LASTS * (behavior is Behavior.ACCOMMODATE and not gap)
        if known and known.decision and known.decision.reason is Reason.NEWCOMER_JOINED:
            # The navigator may still have to turn the robot to the group.
            if progress is not Navigation.UNDER_WAY or now - known.heard > PAUSE:
                self.outcome = Outcome.JOINED
        elif gap is None or not self._is_in_line(robot, gap, OUT_OF_LINE):
            self._keep_facing(robot, progress)
            if behavior is Behavior.IGNORE or now - self._since > pause:
                self._back_off(robot, Outcome.NO_VERDICT)
        elif (
            leg is None
            or leg is self._turn
            or (progress is not Navigation.UNDER_WAY and gap != leg.goal)
        ):
            self._leg = Leg(now, robot, gap)
        elif progress is Navigation.UNDER_WAY:
            leg.goal, self._since = gap, now
        elif progress is Navigation.ARRIVED and outside(self.group, robot.position) < ON_RING:
            self.outcome = Outcome.JOINED
        elif now - self._since > pause:
            self._back_off(robot, Outcome.UNREACHABLE)

    def _back_off(self, robot: Pose, failure: Outcome) -> None:
        self._failure, self._distance = failure, self._room.settings.waiting_distance
        self._head_for(robot, cmath.phase(robot.position - self.group.center), State.BACKING_OFF)

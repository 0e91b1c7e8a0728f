import cmath
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from group_bringup.planners.floor_map import FloorMap
from group_bringup.planners.joiner import Joiner
from group_bringup.planners.room import Room, outside
from group_bringup.planners.settings import JoinSettings
from group_bringup.planners.states import Navigation, Outcome, State
from group_perception.results import Behavior, Decision, Group, Opening, Pose, Reason

WELCOME, IGNORE, UNKNOWN = Behavior.ACCOMMODATE, Behavior.IGNORE, Behavior.UNKNOWN
NEAR = Group("near", ("a", "b", "c"), 4 + 0j, 0.8)
FAR = Group("far", ("x", "y"), 4 + 7j, 0.7)
STEP = 0.1


class Party:
    """Scripted groups, and a navigator that glides straight to each goal."""

    def __init__(self, groups, **options):
        """`groups` maps each to its behavior, or to a function of the party that gives one."""
        self.groups, self.room = dict(groups), Room(JoinSettings(**options))
        self.robot, self.time, self.p = Pose(0j, 0.0), 0.0, 0.99
        self.gap_bearing, self.openness = math.pi, {}
        self.sees = self.can_reach = lambda _: True
        self.entry, self.reason, self.log = None, Reason.MEMBER_LOST, []

    def join(self, group_id="", timeout=0.0):
        self.joiner, navigation = Joiner(self.room, self.time, group_id, timeout), None
        while self.joiner.outcome is None:
            self.time += STEP
            self.report()
            goal = self.joiner.step(self.time, self.robot, navigation)
            self.log.append((self.joiner.state, self.robot.position))
            navigation = self._drive(goal)
        assert goal is None
        return self.joiner.outcome

    def report(self):
        seen = [group for group in self.groups if self.sees(group)]
        self.room.see(self.time, [Opening(g, self.openness.get(g, 0.5), self.entry) for g in seen])
        for group in seen:
            if outside(group, self.robot.position) < 4:
                self.room.hear(self.time, self._decision(group))

    def nearest(self, group):
        return min(outside(group, place) for _, place in self.log)

    @property
    def states(self):
        return {state for state, _ in self.log}

    def _decision(self, group):
        behavior = self.groups[group]
        behavior = behavior(self) if callable(behavior) else behavior
        gap = group.center + cmath.rect(group.radius, self.gap_bearing)
        approach = Pose(gap, self.gap_bearing + math.pi) if behavior is WELCOME else None
        reason = self.reason if behavior is UNKNOWN else Reason.NONE
        return Decision(0, group, "robot", behavior, self.p, reason, approach=approach)

    def _drive(self, goal):
        if goal is None:
            return Navigation.UNDER_WAY
        if not self.can_reach(goal.position):
            return Navigation.FAILED
        way = goal.position - self.robot.position
        if abs(way) < 0.05:
            self.robot = goal
            return Navigation.ARRIVED
        self.robot = Pose(self.robot.position + 0.05 * way / abs(way), cmath.phase(way))
        return Navigation.UNDER_WAY


def test_refused_by_the_nearest_group_it_joins_the_next():
    party = Party({NEAR: IGNORE, FAR: WELCOME})
    assert party.join() is Outcome.JOINED
    assert [visit.group for visit in party.joiner.visits] == [NEAR, FAR]
    assert outside(FAR, party.robot.position) == pytest.approx(-0.1, abs=0.01)


def test_of_two_as_near_it_tries_the_more_open_first():
    twin = FAR._replace(center=-4 + 0j, radius=0.8)
    party = Party({NEAR: IGNORE, twin: IGNORE})
    party.openness = {NEAR: 0.2, twin: 1.0}
    assert party.join() is Outcome.REFUSED
    assert [visit.group for visit in party.joiner.visits] == [twin, NEAR]


def test_a_named_group_is_the_only_one_tried():
    party = Party({NEAR: WELCOME, FAR: IGNORE})
    assert party.join("far") is Outcome.REFUSED
    assert party.nearest(NEAR) > 1
    assert party.join("nobody") is Outcome.NO_GROUP


@given(
    period=st.floats(0.3, 8.0), length=st.floats(0.1, 0.9), rest=st.sampled_from([IGNORE, UNKNOWN])
)
@settings(max_examples=20, deadline=None)
def test_brief_welcomes_never_bring_it_in(period, length, rest):
    party = Party({NEAR: lambda p: WELCOME if p.time % (period + length) < length else rest})
    assert party.join("near") in (Outcome.REFUSED, Outcome.NO_VERDICT, Outcome.UNREACHABLE)
    assert party.nearest(NEAR) > 1


@pytest.mark.parametrize(("seconds", "enters"), [(3.5, False), (9.0, True)])
def test_a_doubtful_welcome_must_last_longer(seconds, enters):
    party = Party({NEAR: lambda p: WELCOME if 8 < p.time < 8 + seconds else IGNORE})
    party.p = 0.85
    party.join("near")
    assert (State.ENTERING in party.states) == enters


def test_it_backs_off_from_a_group_that_closes():
    party = Party({NEAR: lambda p: WELCOME if not p.log or p.nearest(NEAR) > 0.6 else IGNORE})
    assert party.join("near") is Outcome.REFUSED
    assert State.BACKING_OFF in party.states
    assert party.nearest(NEAR) > 0.5
    assert outside(NEAR, party.robot.position) == pytest.approx(1.2)


def test_on_a_lasting_unknown_it_finds_another_viewpoint():
    party = Party(
        {NEAR: lambda p: WELCOME if any(abs(z.imag) > 1.2 for _, z in p.log) else UNKNOWN}
    )
    assert party.join() is Outcome.JOINED
    party = Party({NEAR: UNKNOWN})
    assert party.join("near") is Outcome.NO_VERDICT
    assert len({place for state, place in party.log if state is State.WAITING}) == 3


def test_it_stays_while_the_verdict_is_only_uncertain():
    party = Party({NEAR: lambda p: WELCOME if p.time > 12 else UNKNOWN})
    party.reason = Reason.UNCERTAIN
    assert party.join() is Outcome.JOINED
    assert all(abs(place.imag) < 0.1 for _, place in party.log)


def test_it_keeps_a_group_in_view_on_its_way_though_the_open_side_is_another():
    party = Party({NEAR._replace(center=7 + 0j): IGNORE})
    party.entry = Pose(7 + 0.8j, -math.pi / 2)
    assert party.join("near") is Outcome.REFUSED
    last = party.robot.position
    assert 0 < cmath.phase(last) - cmath.phase(7 - last) < 0.6


def test_it_lines_up_with_a_gap_on_another_side_before_going_in():
    party = Party({NEAR: WELCOME})
    party.gap_bearing = math.pi / 2
    assert party.join() is Outcome.JOINED
    way_in = [place - NEAR.center for state, place in party.log if state is State.ENTERING]
    assert all(abs(place.real) < 0.4 * place.imag for place in way_in)


def test_it_lines_up_nearer_if_another_group_stands_before_the_gap():
    other = FAR._replace(center=4 + 3.05j)
    party = Party({NEAR: WELCOME, other: IGNORE})
    party.gap_bearing = math.pi / 2
    assert party.join("near") is Outcome.JOINED
    assert party.nearest(other) > 0.6


def test_a_refusal_outlasts_the_goal_and_every_id_but_not_its_time():
    party = Party({NEAR: IGNORE}, refusal_memory=100.0, search_radius=0.0)
    assert party.join() is Outcome.REFUSED
    renamed = Group("new", ("d", "e"), NEAR.center + 0.3, 0.6)
    party.groups = {renamed: WELCOME}
    assert party.join() is Outcome.REFUSED
    assert not party.joiner.visits
    party.time += 100
    assert party.join() is Outcome.JOINED


def test_a_group_that_is_named_is_asked_again():
    party = Party({NEAR: IGNORE})
    assert party.join("near") is Outcome.REFUSED
    party.groups[NEAR] = WELCOME
    assert party.join("near") is Outcome.JOINED


def test_it_follows_a_named_group_through_a_change_of_ids():
    renamed = Group("new", ("d", "e"), NEAR.center + 0.2, 0.7)
    party = Party({NEAR: UNKNOWN, renamed: WELCOME})
    party.sees = lambda group: (group is NEAR) == (party.time < 2)
    assert party.join("near") is Outcome.JOINED
    assert party.joiner.visits[-1].group.id == "new"


def test_after_joining_a_free_choice_is_another_group():
    party = Party({NEAR: WELCOME, FAR: WELCOME})
    assert party.join() is party.join() is Outcome.JOINED
    assert party.joiner.visits[-1].group == FAR


def test_it_looks_round_for_a_group_behind_it():
    party = Party({NEAR._replace(center=-4 + 0j): WELCOME})
    party.gap_bearing = 0.0
    party.sees = lambda g: (
        abs(cmath.phase((g.center - party.robot[0]) / cmath.rect(1, party.robot.yaw))) < 0.5
    )
    assert party.join() is Outcome.JOINED


@pytest.mark.parametrize(("radius", "outcome"), [(3.0, Outcome.JOINED), (0.0, Outcome.NO_GROUP)])
def test_it_moves_to_find_a_pair_that_stood_in_line(radius, outcome):
    party = Party({NEAR: WELCOME}, search_radius=radius)
    party.sees = lambda _: any(abs(place.imag) > 0.5 for _, place in party.log)
    assert party.join() is outcome


def with_wall(party, left, right, bottom, top):
    cells = np.zeros((200, 200), np.int8)
    cells[
        round(10 * bottom) + 100 : round(10 * top) + 100,
        round(10 * left) + 100 : round(10 * right) + 100,
    ] = 100
    party.room.floor = FloorMap(cells, 0.1, Pose(-10 - 10j, 0.0))


def test_it_waits_beside_a_table_and_not_in_it():
    party = Party({NEAR: IGNORE})
    with_wall(party, 1.5, 2.5, -0.5, 0.5)
    assert party.join("near") is Outcome.REFUSED
    assert abs(party.robot.position.imag) > 0.75


def test_it_takes_no_viewpoint_behind_a_wall():
    party = Party({NEAR: IGNORE})
    with_wall(party, 2.5, 2.6, -5, 5)
    assert party.join("near") is Outcome.REFUSED
    assert party.robot.position.real > 2.6


def test_it_looks_behind_a_refusing_group_and_keeps_clear_of_it():
    hidden = FAR._replace(center=8 + 0j)
    party = Party({NEAR: IGNORE, hidden: WELCOME})
    with_wall(party, -2, -1, -10, 10)
    party.sees = lambda group: group is NEAR or any(abs(z.imag) > 2 for _, z in party.log)
    assert party.join() is Outcome.JOINED
    assert all(outside(NEAR, z) > 0.8 for state, z in party.log if state is State.SEARCHING)


def test_it_does_not_go_to_a_gap_in_a_wall():
    party = Party({NEAR: WELCOME})
    with_wall(party, 3.0, 3.1, -0.3, 0.3)
    assert party.join("near") is Outcome.UNREACHABLE
    assert State.ENTERING not in party.states


@pytest.mark.parametrize("kept_out", [0.5, 3.0], ids=["the gap", "the viewpoints"])
def test_where_the_navigator_fails_it_tries_the_next_group(kept_out):
    party = Party({NEAR: WELCOME, FAR: WELCOME})
    party.can_reach = lambda place: outside(NEAR, place) > kept_out
    assert party.join() is Outcome.JOINED
    assert [v.outcome for v in party.joiner.visits] == [Outcome.UNREACHABLE, Outcome.JOINED]


def test_the_deadline_holds():
    party = Party({NEAR: IGNORE})
    assert party.join(timeout=3.0) is Outcome.TIMED_OUT
    assert party.time == pytest.approx(3.0, abs=2 * STEP)


def test_the_last_message_of_a_node_without_input_does_not_move_it():
    party = Party({})
    party.report = lambda: party.room.see(party.time, []) if 3.95 < party.time < 4.05 else None
    assert party.join() is Outcome.STALE_INPUT
    assert party.states == {State.STOPPED}


def test_a_group_at_no_finite_place_is_none():
    party = Party({NEAR._replace(center=complex(math.nan, 0)): WELCOME}, search_radius=0.0)
    assert party.join() is Outcome.NO_GROUP

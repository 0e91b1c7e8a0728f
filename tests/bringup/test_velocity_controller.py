import cmath
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from group_bringup.planners.velocity_controller import GIVE_UP_AFTER, JoinPlanner, State, Velocity
from group_perception.results import Behavior, Decision, Group, Pose, Reason

GROUP = Group("g", ("a", "b", "c"), 0j, 0.8)
ROBOT = Pose(3 + 0j, math.pi)
WELCOME = Decision(
    0, GROUP, "robot", Behavior.ACCOMMODATE, 0.99, Reason.NONE, approach=Pose(0.8 + 0j, math.pi)
)
REFUSAL = WELCOME._replace(behavior=Behavior.IGNORE, approach=Pose(2 + 0j, math.pi))
UNKNOWN = WELCOME._replace(behavior=Behavior.UNKNOWN, reason=Reason.UNCERTAIN, approach=None)


class Drive:
    def __init__(self, robot=ROBOT):
        self.planner, self.robot, self.time, self.path = JoinPlanner(), robot, 0.0, []

    def hear(self, seconds, *decisions):
        """Hear these at 20 Hz and obey the planner; return its last command."""
        for _ in range(round(seconds * 20)):
            self.time += 0.05
            for decision in decisions:
                self.planner.hear(self.time, decision)
            forward, turn = command = self.planner.steer(self.time, self.robot)
            place, yaw = self.robot
            self.robot = Pose(place + cmath.rect(forward * 0.05, yaw), yaw + turn * 0.05)
            self.path.append(self.robot.position)
        return command


@given(
    bearing=st.floats(-math.pi, math.pi),
    distance=st.floats(1.6, 4.5),
    yaw=st.floats(-math.pi, math.pi),
)
def test_from_anywhere_it_goes_round_the_ring_and_joins_in_the_gap(bearing, distance, yaw):
    drive = Drive(Pose(cmath.rect(distance, bearing), yaw))
    assert drive.hear(35, WELCOME) == Velocity()
    assert drive.planner.state is State.JOINED
    assert abs(drive.robot.position - 0.8) < 0.1
    assert abs(math.remainder(drive.robot.yaw - math.pi, math.tau)) < 0.25
    assert all(abs(place.imag) < 0.4 and place.real > 0 for place in drive.path if abs(place) < 1.4)


def test_a_doubtful_welcome_must_last_longer():
    drive, doubtful = Drive(), WELCOME._replace(p_accommodate=0.85)
    assert drive.hear(3.5, doubtful) == Velocity()
    assert drive.hear(1, doubtful).forward > 0


def test_ignored_it_waits_at_the_waiting_pose_and_then_gives_up_for_good():
    drive = Drive()
    drive.hear(GIVE_UP_AFTER - 1, REFUSAL)
    assert (drive.planner.state, round(abs(drive.robot.position))) == (State.WAITING, 2)
    drive.hear(2, REFUSAL)
    assert drive.hear(3, WELCOME) == Velocity()
    assert drive.planner.state is State.GAVE_UP


@pytest.mark.parametrize(
    ("seconds", "heard"),
    [(0.05, [UNKNOWN]), (0.05, [WELCOME._replace(approach=None)]), (0.6, [])],
    ids=["unknown", "no pose", "silence"],
)
def test_it_stops_without_a_verdict_and_goes_on_with_one(seconds, heard):
    drive = Drive()
    assert drive.hear(2, WELCOME).forward > 0
    assert drive.hear(seconds, *heard) == Velocity()
    assert drive.planner.state is State.STOPPED
    assert drive.hear(1.2, WELCOME).forward > 0


def test_brief_welcomes_do_not_move_it():
    drive = Drive()
    for _ in range(5):
        drive.hear(0.8, WELCOME)
        drive.hear(0.1, UNKNOWN)
    assert drive.robot == ROBOT


def test_it_heeds_neither_another_newcomer_nor_a_second_group():
    drive = Drive()
    drive.hear(3, WELCOME._replace(newcomer_id="anna"))
    drive.hear(3, UNKNOWN, WELCOME._replace(group=GROUP._replace(id="other")))
    assert drive.robot == ROBOT


def test_a_refusal_by_a_group_that_is_gone_does_not_make_it_give_up_on_the_next():
    drive = Drive()
    drive.hear(GIVE_UP_AFTER - 1, REFUSAL)
    drive.hear(0.05, UNKNOWN._replace(ended=True))
    drive.hear(3, UNKNOWN._replace(group=Group("next", ("x", "y"), 5j, 0.6)))
    assert drive.planner.state is State.STOPPED


def test_a_lasting_welcome_renews_its_patience():
    drive = Drive()
    drive.hear(GIVE_UP_AFTER - 1, REFUSAL)
    drive.hear(1.5, WELCOME)
    drive.hear(0.2, UNKNOWN)
    drive.hear(8, WELCOME)
    assert drive.planner.state is State.JOINED

import cmath
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from group_bringup.planners.states import Outcome, State
from group_bringup.planners.velocity_controller import JoinPlanner, Velocity, toward
from group_perception.results import Behavior, Decision, Group, Pose, Reason

GROUP = Group("g", ("a", "b", "c"), 0j, 0.8)
ROBOT = Pose(3 + 0j, math.pi)
WELCOME = Decision(
    0, GROUP, "robot", Behavior.ACCOMMODATE, 0.99, Reason.NONE, approach=Pose(0.8 + 0j, math.pi)
)
REFUSAL = WELCOME._replace(behavior=Behavior.IGNORE, approach=Pose(2 + 0j, math.pi))
UNKNOWN = WELCOME._replace(behavior=Behavior.UNKNOWN, reason=Reason.UNCERTAIN, approach=None)


def moved(robot, velocity):
    step = cmath.rect(velocity.forward * 0.05, robot.yaw)
    return Pose(robot.position + step, robot.yaw + velocity.turn * 0.05)


class Drive:
    def __init__(self, robot=ROBOT):
        self.planner, self.robot, self.time, self.path = JoinPlanner(), robot, 0.0, []

    def hear(self, seconds, *decisions):
        """Hear these at 20 Hz and obey the planner; return its last command."""
        for _ in range(round(seconds * 20)):
            self.time += 0.05
            for decision in decisions:
                self.planner.hear(self.time, decision)
            command = self.planner.steer(self.time, self.robot)
            self.robot = moved(self.robot, command)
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
    assert drive.planner.outcome is Outcome.JOINED
    assert abs(drive.robot.position - 0.8) < 0.1
    assert abs(math.remainder(drive.robot.yaw - math.pi, math.tau)) < 0.25
    assert all(
        abs(place.imag) < 0.45 and place.real > 0 for place in drive.path if abs(place) < 1.4
    )


@given(start=st.floats(-math.pi, math.pi), end=st.floats(-math.pi, math.pi))
def test_it_drives_round_a_group_that_is_in_its_way(start, end):
    robot, goal = Pose(cmath.rect(3, start), 0.0), Pose(cmath.rect(4, end), 0.0)
    for _ in range(600):
        robot = moved(robot, toward(goal, robot, [GROUP]))
        assert abs(robot.position) > GROUP.radius + 0.6
    assert abs(robot.position - goal.position) < 0.1


def test_it_stands_until_a_decision_is_about_itself():
    drive = Drive()
    drive.hear(3)
    drive.hear(3, WELCOME._replace(newcomer_id="anna"))
    assert drive.robot == ROBOT


def test_ignored_it_waits_at_the_waiting_pose_and_then_gives_up_for_good():
    drive, refusal = Drive(), REFUSAL._replace(approach=Pose(2.6 + 0j, math.pi))
    drive.hear(10, refusal)
    assert drive.planner.state is State.WAITING
    assert abs(drive.robot.position - 2.6) < 0.1
    drive.hear(20, refusal)
    assert drive.hear(3, WELCOME) == Velocity()
    assert drive.planner.outcome is Outcome.REFUSED


@pytest.mark.parametrize(
    ("seconds", "heard"),
    [(0.05, [UNKNOWN]), (0.05, [WELCOME._replace(approach=None)]), (0.6, [])],
    ids=["unknown", "no pose", "silence"],
)
def test_on_its_way_in_it_stops_without_a_verdict_and_goes_on_with_one(seconds, heard):
    drive = Drive()
    assert drive.hear(3, WELCOME).forward > 0
    assert drive.hear(seconds, *heard) == Velocity()
    assert drive.hear(1.2, WELCOME).forward > 0


def test_it_outwaits_a_long_silence():
    drive = Drive()
    drive.hear(2, WELCOME)
    assert drive.hear(60) == Velocity()
    drive.hear(10, WELCOME)
    assert drive.planner.outcome is Outcome.JOINED


def test_among_several_groups_it_joins_the_one_that_welcomes_it():
    drive, other = Drive(), Group("other", ("x", "y"), 3 + 2.5j, 0.6)
    drive.hear(12, UNKNOWN._replace(group=other), WELCOME)
    assert drive.planner.outcome is Outcome.JOINED
    assert abs(drive.robot.position - 0.8) < 0.1

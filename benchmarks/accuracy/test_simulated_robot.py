import pytest

from benchmarks.accuracy import camera, closed_loop, rooms
from group_bringup.planners.velocity_controller import Velocity
from group_perception.results import Behavior, Decision, Group, Pose, Reason

FEW = ["--first-seed", "5000000", "--scenes", "2", "--model", "geometric"]


def decision(behavior, reason=Reason.NONE, approach=None):
    group = Group("g", ("a", "b"), 3 + 0j, 0.5)
    return Decision(0, group, "robot", behavior, 0.5, reason, approach=approach)


@pytest.mark.parametrize(
    ("running", "answer"),
    [
        ([], "no encounter"),
        ([decision(Behavior.IGNORE)], "right"),
        ([decision(Behavior.UNKNOWN, Reason.UNCERTAIN)], "unknown: uncertain"),
        ([decision(Behavior.IGNORE), decision(Behavior.ACCOMMODATE)], "false welcome"),
    ],
)
def test_only_the_right_verdict_alone_is_right(running, answer):
    assert camera.judge(running, "ignore") == answer


def test_the_straight_planner_drives_only_to_a_fresh_pose():
    planner, robot = closed_loop.PLANNERS["straight"](), Pose(0j, 0.0)
    planner.hear(0.0, decision(Behavior.IGNORE, approach=Pose(2 + 0j, 0.0)))
    assert planner.steer(0.1, robot).forward > 0
    assert planner.steer(1.0, robot) == Velocity()
    planner.hear(1.0, decision(Behavior.ACCOMMODATE))
    assert planner.steer(1.0, robot) == Velocity()


def test_a_robot_that_takes_everything_for_a_welcome_is_caught_entering(capsys):
    options = [
        "--seeds",
        "5000003",
        "5000005",
        "--model",
        "always-welcome",
        "--camera",
        "all-seeing",
    ]
    closed_loop.main([*FEW, *options, "--planner", "example"])
    assert "people: entered" in capsys.readouterr().out


def test_the_camera_benchmark_says_that_it_is_simulated_and_has_both_parts(capsys):
    camera.main([*FEW, "--camera", "87x58"])
    output = capsys.readouterr().out
    assert output.startswith("Simulated scenes")
    assert output.index("Right, by style") < output.index("kept its mask")


def test_in_a_room_a_robot_that_takes_everything_for_a_welcome_is_caught_entering(capsys):
    rooms.main(["--seeds", "5000002", "--model", "always-welcome"])
    output = capsys.readouterr().out
    assert output.startswith("Simulated scenes")
    assert "JOINED: not joined, entered" in output

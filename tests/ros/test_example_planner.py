import time

import pytest
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry

from group_msgs.msg import GroupBehavior
from group_training.closed_loop_demo import run_scene


def test_in_the_closed_loop_a_welcomed_robot_joins(capsys):
    assert run_scene("accommodate"), capsys.readouterr().out
    said = capsys.readouterr().out
    assert said.index("simulated") < said.index("approaching") < said.index("The robot joined")


@pytest.fixture
def drive(probe, start_node, request):
    """Feeds a welcome and odometry until the commands so far satisfy `accept`."""
    kind = getattr(request, "param", Twist)
    parameters = {"enable_stamped_cmd_vel": True} if kind is TwistStamped else None
    planner = start_node(parameters, package="group_bringup", executable="example_planner")
    commands = probe.collect(kind, "/cmd_vel")
    decisions = probe.create_publisher(GroupBehavior, "/group_behavior", 10)
    odometry = probe.create_publisher(Odometry, "/odom", 10)
    probe.connect(decisions, odometry, topics=("/cmd_vel",))
    welcome = GroupBehavior(newcomer_id="robot", radius=0.8, has_approach_pose=True)
    welcome.behavior = GroupBehavior.ACCOMMODATE
    welcome.center.x, welcome.approach_pose.position.x = 3.8, 3.0
    pose = Odometry(child_frame_id="base_link")
    pose.header.frame_id = "odom"

    def drive(accept, frame="odom", with_odometry=True):
        welcome.header.frame_id, deadline = frame, time.monotonic() + 15
        while not (commands and accept(commands[-1])):
            assert time.monotonic() < deadline
            decisions.publish(welcome)
            if with_odometry:
                odometry.publish(pose)
            probe.spin_for(0.05)

    drive.planner, drive.commands = planner, commands
    return drive


def test_it_halts_without_odometry_in_a_wrong_frame_and_on_ctrl_c(probe, drive):
    for fault in ({"with_odometry": False}, {"frame": "map"}):
        drive(lambda command: command.linear.x > 0)
        drive(lambda command: command == Twist(), **fault)
    assert "fixed_frame to 'odom'" in drive.planner.output
    drive(lambda command: command.linear.x > 0)
    assert drive.planner.stop() == 0
    probe.spin_until(lambda: drive.commands[-1] == Twist(), "the last command")


@pytest.mark.parametrize("drive", [TwistStamped], indirect=True)
def test_on_request_its_commands_are_stamped(drive):
    drive(lambda command: command.twist.linear.x > 0)
    header = drive.commands[-1].header
    assert header.frame_id == "base_link"
    assert header.stamp.sec == pytest.approx(time.time(), abs=60)

"""A closed terminal, or a dropped SSH connection, stops the robot as Ctrl-C does."""

import signal
from importlib.util import find_spec
from pathlib import Path

import pytest
from ament_index_python import get_package_prefix
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from support.terminal import in_terminal

from group_msgs.msg import GroupBehavior, SkeletonArray
from synthetic import scenes, sensors

needs_launch = pytest.mark.skipif(
    not find_spec("ros2launch"), reason="ros2launch is missing; it comes with an official ROS 2"
)


def installed(package, executable):
    return str(Path(get_package_prefix(package), "lib", package, executable))


def test_the_planners_last_command_is_zero(probe):
    commands = probe.collect(Twist, "cmd_vel")
    decisions = probe.create_publisher(GroupBehavior, "group_behavior", 10)
    odometry = probe.create_publisher(Odometry, "odom", 10)
    welcome = GroupBehavior(newcomer_id="robot", radius=0.8, has_approach_pose=True)
    welcome.behavior = GroupBehavior.ACCOMMODATE
    welcome.center.x, welcome.approach_pose.position.x = 3.8, 3.0
    pose = Odometry()
    pose.header.frame_id = welcome.header.frame_id = "odom"

    def drives():
        decisions.publish(welcome)
        odometry.publish(pose)
        probe.spin_for(0.05)
        return commands and commands[-1].linear.x > 0

    with in_terminal(installed("group_bringup", "example_planner")) as (planner, close):
        probe.spin_until(drives, "the robot to drive")
        close()
        probe.spin_until(lambda: not drives() and planner.poll() is not None, "the robot to stop")
    assert (planner.returncode, commands[-1]) == (0, Twist())


@pytest.mark.parametrize(
    "how",
    [
        "closed terminal",
        pytest.param("closed terminal of launch", marks=needs_launch),
        pytest.param("signal to launch alone", marks=needs_launch),
    ],
)
def test_the_nodes_last_word_is_no_welcome(probe, tmp_path, how):
    params = tmp_path / "params.yaml"
    params.write_text("/**:\n  ros__parameters:\n    model: geometric\n    stale_after: 2.0\n")
    command = [installed("group_perception", "recognition_node"), "--ros-args"]
    command += ["--params-file", str(params)]
    if "launch" in how:
        command = ["ros2", "launch", "group_bringup", "recognition.launch.py"]
        command += [f"params_file:={params}"]
    decisions = probe.collect(GroupBehavior, "group_behavior")
    camera = probe.create_publisher(SkeletonArray, "skeletons", 100)
    with in_terminal(*command) as (process, close):
        probe.connect(camera, topics=("group_behavior",))
        for wire in sensors.encode_all("skeletons", scenes.approach(welcome=True, seconds=5.5)):
            camera.publish(wire.data)
            probe.spin_for(0.004)
        probe.spin_until(lambda: decisions and decisions[-1].behavior == GroupBehavior.ACCOMMODATE)
        if "terminal" in how:
            close()
        else:
            process.send_signal(signal.SIGHUP)
        probe.spin_until(lambda: process.poll() is not None, "the process to end")
        probe.spin_until(lambda: not camera.get_subscription_count(), "the node to end")
        probe.spin_until(lambda: decisions[-1].ended, "a last message")
    assert decisions[-1].behavior == GroupBehavior.UNKNOWN
    assert process.returncode == 0

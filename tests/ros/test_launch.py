import os
import signal
import subprocess
from contextlib import ExitStack, suppress

import pytest
from geometry_msgs.msg import Twist
from rclpy.parameter import parameter_value_to_python
from rclpy.parameter_client import AsyncParameterClient

from group_bringup.player import BagPlayer, demo_bag
from group_models.inference import load_model
from group_msgs.msg import GroupBehavior
from group_perception.intake import InputSettings
from group_perception.pipeline import Pipeline
from group_perception.recordings import read_recording
from synthetic import scenes, sensors
from synthetic.activities import write_random_model

pytest.importorskip("launch_ros", reason="launch_ros is missing; it comes with an official ROS 2")
pytest.importorskip("ros2launch", reason="ros2launch is missing; it comes with an official ROS 2")

RECOGNITION_ARGUMENTS = [
    "model",
    "device",
    "source",
    "robot_frame",
    "robot_odometry",
    "camera_info",
    "keepout",
    "params_file",
    "namespace",
    "use_sim_time",
    "log_level",
]


@pytest.fixture
def launch(ros_domain):
    """Starts `ros2 launch group_bringup ...`, and kills what is left of it after the test."""

    def kill(process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    with ExitStack() as running:

        def start(*arguments):
            process = subprocess.Popen(
                ["ros2", "launch", "group_bringup", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                start_new_session=True,
            )
            running.callback(kill, running.enter_context(process))
            return process

        yield start


def parameters_of(probe, node, *names):
    client = AsyncParameterClient(probe, node)
    probe.spin_until(client.services_are_ready, f"the parameter services of {node}")
    probe.connect()
    reply = client.get_parameters(list(names))
    probe.spin_until(reply.done, "the parameters")
    return [parameter_value_to_python(value) for value in reply.result().values]


@pytest.mark.parametrize(
    ("file", "own_arguments"),
    [
        ("recognition.launch.py", []),
        ("replay.launch.py", ["bag", "rate", "loop"]),
        ("join.launch.py", ["global_frame"]),
    ],
)
def test_every_argument_is_described(launch, file, own_arguments):
    output, _ = launch(file, "--show-args").communicate(timeout=60)
    for name in RECOGNITION_ARGUMENTS + own_arguments:
        assert f"'{name}':" in output
    assert "no description given" not in output


def test_default_launch_decides_and_exits_cleanly(launch, probe):
    process = launch("recognition.launch.py")
    decisions = probe.collect(GroupBehavior, "group_behavior")
    player = BagPlayer(probe)
    probe.connect(player.publisher, topics=("group_behavior",))
    assert parameters_of(probe, "recognition_node", "use_sim_time") == [False]
    player.play(demo_bag(), rate=4.0, wait=probe.spin_once)
    assert {GroupBehavior.ACCOMMODATE, GroupBehavior.IGNORE} <= {d.behavior for d in decisions}
    process.send_signal(signal.SIGINT)
    output, _ = process.communicate(timeout=30)
    assert "process has finished cleanly" in output


@pytest.mark.parametrize("namespace", ["", "robot"])
def test_only_given_arguments_replace_the_files_values(launch, probe, tmp_path, namespace):
    params_file = tmp_path / "my params.yaml"
    params_file.write_text(
        "/**/recognition_node:\n  ros__parameters:\n    model: geometric\n    device: auto\n"
    )
    arguments = [f"params_file:={params_file}", "device:=cpu", "use_sim_time:=true"]
    launch("recognition.launch.py", *arguments, *[f"namespace:={namespace}"] * bool(namespace))
    node = f"{namespace}/recognition_node"
    values = parameters_of(probe, node, "model", "device", "use_sim_time")
    assert values == ["geometric", "cpu", True]


@pytest.mark.parametrize("robot", ["robot_frame", "robot_odometry"])
def test_a_robot_needs_no_parameter_file(launch, probe, robot):
    launch("recognition.launch.py", f"{robot}:=base", "camera_info:=head/info", "keepout:=true")
    values = parameters_of(probe, "recognition_node", robot, "camera_info", "keepout")
    assert values == ["base", "head/info", True]


def test_joining_needs_no_argument_and_shares_the_parameter_file(launch, probe, tmp_path):
    pytest.importorskip("nav2_msgs", reason="nav2_msgs is missing; it comes with Nav2")
    params_file = tmp_path / "params.yaml"
    params_file.write_text("/**:\n  ros__parameters:\n    robot_radius: 0.4\n")
    launch("join.launch.py", f"params_file:={params_file}", "namespace:=lab")
    shared = ("robot_frame", "robot_radius")
    assert parameters_of(probe, "lab/join_server", *shared) == ["base_link", 0.4]
    values = parameters_of(probe, "lab/recognition_node", *shared, "keepout")
    assert values == ["base_link", 0.4, True]


def test_the_activity_node_takes_its_arguments(launch, probe, tmp_path):
    model = str(write_random_model(tmp_path / "model.npz"))
    launch("activity.launch.py", f"model:={model}", "device:=cpu", "namespace:=lab")
    values = parameters_of(probe, "lab/activity_node", "model", "device", "use_sim_time")
    assert values == [model, "cpu", False]


def test_the_activity_node_takes_a_parameter_file(launch, probe, tmp_path):
    model, params_file = str(write_random_model(tmp_path / "model.npz")), tmp_path / "params.yaml"
    params_file.write_text(
        f"/**/activity_node:\n  ros__parameters:\n    model: {model}\n    lateness: 2.0\n"
    )
    launch("activity.launch.py", f"params_file:={params_file}")
    assert parameters_of(probe, "activity_node", "model", "lateness") == [model, 2.0]


def test_a_numeric_model_name_stays_text(launch):
    output, _ = launch("recognition.launch.py", "model:=007").communicate(timeout=60)
    assert "007" in output
    assert "Traceback" not in output


@pytest.mark.parametrize(
    ("file", "argument"), [("recognition.launch.py", "params_file"), ("replay.launch.py", "bag")]
)
def test_a_missing_file_is_refused(launch, tmp_path, file, argument):
    process = launch(file, f"{argument}:={tmp_path / 'absent'}")
    output, _ = process.communicate(timeout=60)
    assert process.returncode != 0
    assert f"{argument} '{tmp_path / 'absent'}'" in output
    assert "process started" not in output


@pytest.mark.parametrize(
    ("argument", "cause"), [("model:=absent", "absent"), ("rate:=-1", "ros2 bag play failed")]
)
def test_replay_fails_when_the_node_or_the_player_does(launch, argument, cause):
    pytest.importorskip("ros2bag", reason="ros2bag is missing; it comes with an official ROS 2")
    process = launch("replay.launch.py", argument)
    output, _ = process.communicate(timeout=60)
    assert process.returncode == 1
    assert cause in output
    assert "Traceback" not in output


def test_replay_delivers_every_input_and_nothing_else(launch, probe, tmp_path):
    pytest.importorskip("ros2bag", reason="ros2bag is missing; it comes with an official ROS 2")
    frames = scenes.approach(welcome=True, seconds=5.5, rate=10.0)
    old = [
        ("/cmd_vel", "geometry_msgs/Twist"),
        ("/robot/group_behavior", "group_msgs/GroupBehavior"),
    ]
    # They fill the first 5 s, since DDS can take 3 s to introduce the node to the probe.
    wires = 125 * [sensors.wire(topic, sensors.message(kind)) for topic, kind in old]
    bag = sensors.write_bag(tmp_path / "bag", wires + sensors.encode_all("kinect", frames))
    commands = probe.collect(Twist, "cmd_vel")
    decisions = probe.collect(GroupBehavior, "robot/group_behavior")
    process = launch("replay.launch.py", f"bag:={bag}", "rate:=0.05", "namespace:=robot")
    probe.spin_until(lambda: process.poll() is not None, "the replay's end", timeout=90)
    output, _ = process.communicate()
    assert process.returncode == 0, output
    assert f"received {len(frames)} of {len(frames)} messages" in output
    expected = Pipeline(load_model()).run(read_recording(bag, InputSettings()))
    probe.spin_until(lambda: decisions and decisions[-1].ended, "the last decision")
    assert [d.behavior for d in decisions] == [d.behavior for d in expected]
    assert commands == []

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from rclpy.serialization import serialize_message
from rosbags.rosbag2 import Writer

from group_bringup import demo
from group_bringup.node_process import NodeError
from group_bringup.player import BagPlayer
from group_msgs.msg import GroupBehavior, SkeletonArray
from group_perception.errors import RecordingError


@pytest.fixture
def demo_process():
    """The demo, leading a process group as it would under a shell."""
    with subprocess.Popen(
        [sys.executable, "-m", "group_bringup.demo"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        yield process
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def wait_for_table(process):
    assert any("p_accommodate" in line for line in process.stdout), process.stderr.read()


def assert_nothing_left(process):
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def write_empty_scene(bag, count, topic="/skeletons"):
    messages = [SkeletonArray() for _ in range(count)]
    with Writer(bag, version=8) as writer:
        connection = writer.add_connection(
            topic, "group_msgs/msg/SkeletonArray", msgdef="", rihs01="RIHS01_" + "0" * 64
        )
        for index, message in enumerate(messages):
            message.header.stamp.nanosec = (index + 1) * 25_000_000
            writer.write(connection, message.header.stamp.nanosec, serialize_message(message))
    return messages


def test_demo_shows_a_welcome_then_a_refusal_and_exits(demo_process):
    output, errors = demo_process.communicate(timeout=120)
    assert (demo_process.returncode, errors) == (0, "")
    assert "simulated" in output
    assert output.index("ACCOMMODATE") < output.index("IGNORE")
    assert output.rindex("ACCOMMODATE") < output.rindex("IGNORE")
    assert_nothing_left(demo_process)


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGHUP)],
)
def test_interrupted_demo_stops_its_node(demo_process, send, number):
    wait_for_table(demo_process)
    send(demo_process.pid, number)
    _, errors = demo_process.communicate(timeout=30)
    assert (demo_process.returncode, errors) == (130, "")
    assert_nothing_left(demo_process)


def test_demo_fails_when_the_node_dies(demo_process):
    wait_for_table(demo_process)
    children = Path(f"/proc/{demo_process.pid}/task/{demo_process.pid}/children")
    if not children.exists():
        pytest.skip("this system does not list a process's children in /proc")
    os.kill(int(children.read_text()), signal.SIGKILL)
    _, errors = demo_process.communicate(timeout=30)
    assert demo_process.returncode == 1
    assert "recognition_node exited with status -9" in errors


def test_demo_fails_without_decisions(tmp_path):
    write_empty_scene(tmp_path / "bag", 4)
    with pytest.raises(NodeError, match="No decision arrived on /group_behavior"):
        demo.run(tmp_path / "bag")


def test_table_prints_each_encounters_changes_only(capsys):
    table = demo.ChangeTable()
    for newcomer, behavior in [("ann", 0), ("bo", 0), ("ann", 0), ("ann", 1), ("bo", 0)]:
        table.add(GroupBehavior(newcomer_id=newcomer, member_ids=["x"], behavior=behavior))
    rows = [row.split()[2:5] for row in capsys.readouterr().out.splitlines()[1:]]
    assert rows == [["ann", "x", "UNKNOWN"], ["bo", "x", "UNKNOWN"], ["ann", "x", "ACCOMMODATE"]]


def test_player_delivers_every_message_in_order(probe, tmp_path):
    sent = write_empty_scene(tmp_path / "bag", 30)
    received = probe.collect(SkeletonArray, "skeletons")
    player = BagPlayer(probe, reliable=True)
    probe.connect(player.publisher)
    player.play(tmp_path / "bag", rate=20.0, wait=probe.spin_once)
    probe.spin_until(lambda: len(received) == len(sent), "the whole bag")
    assert received == sent


def test_player_names_a_missing_bag_or_topic(probe, tmp_path):
    player = BagPlayer(probe)
    with pytest.raises(RecordingError, match=r"absent.* does not exist"):
        player.play(tmp_path / "absent")
    write_empty_scene(tmp_path / "bag", 1, topic="/other")
    with pytest.raises(RecordingError, match="has no topic /skeletons"):
        player.play(tmp_path / "bag")

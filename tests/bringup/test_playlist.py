"""What a replay takes from a bag that holds everything."""

from pathlib import PurePosixPath

import pytest

from group_bringup.replay.playlist import read_playlist
from group_perception.errors import RecordingError
from group_perception.intake import InputSettings
from synthetic import scenes, sensors

FRAMES = scenes.approach(welcome=True, seconds=0.3, rate=10.0)
LINK = ("odom", "base_link", sensors.placement(0.0))
OTHERS = [
    sensors.tf(0, LINK),
    sensors.tf(0, LINK, static=True),
    sensors.odometry(0, sensors.placement(0.0), "odom"),
    sensors.camera_info("camera"),
    sensors.wire("/cmd_vel", sensors.message("geometry_msgs/Twist")),
    sensors.wire("/group_markers", sensors.message("visualization_msgs/MarkerArray")),
    sensors.wire("/group_behavior", sensors.message("group_msgs/GroupBehavior")),
    sensors.wire("/roles", sensors.message("group_msgs/Roles")),
]


def playlist(folder, wires, namespace="/", **settings):
    bag = sensors.write_bag(folder / "bag", wires)
    return read_playlist(
        bag, InputSettings(**settings), lambda name: str(PurePosixPath(namespace, name))
    )


def within(namespace, wires):
    return [wire._replace(topic=namespace + wire.topic) for wire in wires]


def test_only_the_nodes_inputs_are_played_and_all_reliably(tmp_path):
    found = playlist(tmp_path, OTHERS + sensors.encode_all("skeletons", FRAMES))
    assert found.targets == {name: name for name in ("/skeletons", "/tf", "/tf_static", "/roles")}
    assert found.people_messages == len(FRAMES)
    assert {qos["reliability"] for qos in found.qos.values()} == {"reliable"}
    assert found.qos["/tf_static"]["durability"] == "transient_local"


def test_the_bag_gives_the_source_and_topics_move_to_the_nodes_namespace(tmp_path):
    wires = within("/old", OTHERS + sensors.encode_all("kinect", FRAMES))
    found = playlist(tmp_path, wires, "/new", robot_odometry="odom", camera_info="camera_info")
    moved = ("body_tracking_data", "odom", "camera_info", "roles")
    assert found.source == "kinect"
    assert found.targets == {f"/old/{name}": f"/new/{name}" for name in moved} | {
        "/old/tf": "/tf",
        "/old/tf_static": "/tf_static",
    }


@pytest.mark.parametrize("topics", [(), ("skeletons",)])
def test_of_several_robots_the_one_in_the_nodes_namespace_is_played(tmp_path, topics):
    wires = OTHERS[:1] + sensors.encode_all("skeletons", FRAMES)
    found = playlist(tmp_path, within("/a", wires) + within("/b", wires), "/b", topics=topics)
    assert found.targets == {"/b/skeletons": "/b/skeletons", "/b/tf": "/tf"}


def test_a_topic_for_each_person_must_be_known_to_the_node(tmp_path):
    with pytest.raises(RecordingError, match=r"needs the source poses, and \[.*\] as `topics`"):
        playlist(tmp_path, sensors.encode_all("poses", FRAMES))


def test_a_bag_without_people_is_refused(tmp_path):
    with pytest.raises(RecordingError, match="no skeletons or people"):
        playlist(tmp_path, OTHERS[:3])

import sqlite3
import tracemalloc
from contextlib import closing

import numpy as np
import pytest
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from support.replay import Replay, assert_same_frames

from group_perception.errors import RecordingError
from group_perception.intake import InputSettings
from group_perception.intake.sources import SOURCES
from group_perception.recordings.bags.definitions import typestore
from group_perception.recordings.bags.reader import read_bag
from synthetic import scenes, sensors
from synthetic.sensors import Wire, encode, encode_all, message, placement, tf, wire, write_bag

FRAMES = scenes.approach(welcome=True, seconds=0.3, rate=10.0)
WIRES = encode_all("skeletons", FRAMES)
IMAGE = Wire("/image", "sensor_msgs/msg/Image", b"not CDR")


@pytest.fixture
def bag(tmp_path):
    return lambda wires, **options: write_bag(tmp_path / "walk", wires, **options)


def read(path, **settings):
    return list(read_bag(path, InputSettings(**settings)))


def renamed(wires, topic):
    return [each._replace(topic=topic) for each in wires]


def run_sql(path, statement):
    with closing(sqlite3.connect(next(path.glob("*.db3")))) as database, database:
        database.execute(statement)


@pytest.mark.parametrize(("storage", "suffix"), [("mcap", "mcap"), ("sqlite3", "db3")])
def test_reads_a_folder_or_its_file_and_only_the_topics_in_use(bag, storage, suffix, caplog):
    unused = [IMAGE, Wire("/tf", "tf2_msgs/msg/TFMessage", b"not CDR")]
    path, calls = bag(unused + WIRES, storage=storage), []
    frames = list(read_bag(path, InputSettings(), lambda *counts: calls.append(counts)))
    assert_same_frames(frames, FRAMES)
    assert_same_frames(read(path / f"walk.{suffix}"), FRAMES)
    assert (calls[-1], caplog.text) == ((4, 4), "")


@pytest.mark.parametrize("source", [name for name in SOURCES if name != "poses"])
@pytest.mark.parametrize("definitions", [True, False])
def test_finds_any_source_in_any_namespace(bag, source, definitions):
    wires = encode_all(source, FRAMES)
    path = bag([each._replace(topic=f"/robot1{each.topic}") for each in wires], storage="sqlite3")
    if not definitions:
        run_sql(path, "DELETE FROM message_definitions")
    assert_same_frames(read(path), Replay(wires, source=source).frames)


def test_one_series_of_poses_is_the_people(bag, caplog):
    wires = encode_all("poses", FRAMES)
    topics = sensors.people_topics(wires)
    goal = renamed(wires[:1], "/goal_pose")
    assert [len(f.people) for f in read(bag(wires + goal))] == [4] * 3
    assert all(topic in caplog.text for topic in topics)


@pytest.mark.parametrize(
    "topics",
    [
        ["/a/pose", "/b/pose"],
        ["/goal_pose", "/initial_pose", "/dock_pose"],
        [f"/{kind}/{n}/{kind}_pose" for kind in ("people", "chairs") for n in "abc"],
    ],
)
def test_other_poses_need_their_topics_named(bag, topics):
    path = bag([encode_all("poses", FRAMES)[0]._replace(topic=topic) for topic in topics])
    with pytest.raises(RecordingError, match="PoseStamped topic with --topics"):
        read(path)
    assert len(read(path, topics=tuple(topics[:2]))[0].people) == 2


def test_several_fits_give_the_options(bag):
    path = bag(encode_all("zed", FRAMES) + encode_all("yolo", FRAMES))
    with pytest.raises(RecordingError, match=r"--source zed --topics /zed/\S+ or --source yolo"):
        read(path)
    assert read(path, source="yolo")[0].people[0].id == "new"
    assert read(path, topics=("body_trk/skeletons",))[0].people[0].id == "1"


def test_the_nodes_own_topic_wins(bag):
    assert_same_frames(read(bag(renamed(WIRES[:1], "/raw/skeletons") + WIRES)), FRAMES)


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ({"topics": ("/people",)}, "no messages on /people; it holds /a/skeletons"),
        ({"topics": ("skeletons",)}, "could be any of /a/skeletons, /b/skeletons"),
        ({"topics": ("/image",)}, "/image has the type sensor_msgs/msg/Image"),
        ({"source": "kinect"}, "no kinect topic"),
        ({"topics": ("/a/skeletons",), "robot_odometry": "odom"}, "no messages on odom"),
        ({"topics": ("/a/skeletons",), "robot_frame": "base_link"}, "the bag has no /tf"),
        ({"topics": ("/a/skeletons",), "fixed_frame": "odom"}, "link the frame 'map' to 'odom'"),
    ],
)
def test_settings_that_do_not_fit_the_bag_are_named(bag, settings, text):
    path = bag([IMAGE, *renamed(WIRES, "/a/skeletons"), *renamed(WIRES, "/b/skeletons")])
    with pytest.raises(RecordingError, match=f"walk: .*{text}"):
        read(path, **settings)


def test_a_bag_without_people_lists_its_topics(bag):
    path = bag([wire("/rviz", message("visualization_msgs/MarkerArray")), IMAGE], storage="sqlite3")
    run_sql(path, "UPDATE topics SET type = 'lab_msgs/msg/Bodies' WHERE name = '/image'")
    with pytest.raises(RecordingError, match=r"holds /image \(lab_msgs/msg/Bodies\), /rviz \("):
        read(path / "walk.db3")


def test_real_bags_of_faces_list_their_topics(shared_data):
    with pytest.raises(RecordingError, match=r"no skeletons.*/humans/faces/tracked \(hri_msgs"):
        read(shared_data / "ros4hri_bags" / "2p_AA_FV_eng_1")


def test_reads_a_skeleton_with_only_the_required_fields(bag):
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, text in {
        "Skeleton": "string id\nstring layout\nfloat32[] positions",
        "SkeletonArray": "std_msgs/Header header\nSkeleton[] skeletons",
    }.items():
        store.register(get_types_from_msg(text, f"group_msgs/msg/{name}"))
    content = typestore().deserialize_cdr(WIRES[0].data, WIRES[0].type)
    content.skeletons[0].layout, content.skeletons[0].positions = "pose", np.ones(3, np.float32)
    sent = WIRES[0]._replace(data=bytes(store.serialize_cdr(content, WIRES[0].type)))
    (frame,) = read(bag([sent], store=store))
    assert [person.layout.name for person in frame.people] == ["pose"] + ["coco17"] * 3


def test_tf_from_before_the_first_sample_is_used(bag):
    mount = placement(1, 2, 1, 0.4)
    wires = [tf(0, ("base_link", "camera", mount), static=True)]
    for frame in FRAMES:
        wires.append(tf(frame.stamp, ("odom", "base_link", np.eye(4))))
        wires += encode("skeletons", sensors.seen_from(frame, mount, "camera"))
    assert_same_frames(read(bag(wires)), FRAMES)


def test_malformed_messages_are_dropped_and_counted(bag, caplog):
    broken = WIRES[0]._replace(data=WIRES[0].data[:50])
    assert_same_frames(read(bag([broken, *WIRES, broken, broken])), FRAMES)
    first, summary = caplog.messages
    assert "Dropped a message on /skeletons" in first
    assert "Dropped 3 of 6 messages" in summary


@pytest.mark.parametrize(
    ("wires", "cause"),
    [
        ([WIRES[0]._replace(data=b"junk")], "CDR"),
        (encode("skeletons", FRAMES[0]._replace(stamp=0)) * 3, "its stamp is zero"),
    ],
)
def test_a_bag_of_only_malformed_messages_gives_the_cause(bag, wires, cause):
    with pytest.raises(RecordingError, match=f"no message on /skeletons is usable: .*{cause}"):
        read(bag(wires))


def test_a_bag_that_fails_midway_is_named(bag):
    path = bag(WIRES * 1000)
    data = bytearray((path / "walk.mcap").read_bytes())
    data[len(data) // 2 : len(data) // 2 + 5000] = b"\xff" * 5000
    (path / "walk.mcap").write_bytes(data)
    frames = read_bag(path, InputSettings())
    assert next(frames).stamp == FRAMES[0].stamp
    with pytest.raises(RecordingError, match="walk is truncated or corrupt"):
        list(frames)


def test_a_missing_bag_and_a_plain_folder_are_named(tmp_path):
    with pytest.raises(RecordingError, match="nowhere does not exist"):
        read(tmp_path / "nowhere")
    with pytest.raises(RecordingError, match=r"holds no \.mcap"):
        read(tmp_path)


def test_frames_are_not_kept(bag):
    frames = read_bag(bag(WIRES * 500, storage="sqlite3"), InputSettings())
    next(frames)
    tracemalloc.start()
    try:
        assert sum(1 for _ in frames) == 1499
        assert tracemalloc.get_traced_memory()[1] < 500 * len(WIRES[0].data)
    finally:
        tracemalloc.stop()


def test_reads_definitions_in_idl(bag):
    structs = {
        "builtin_interfaces": "struct Time { int32 sec; uint32 nanosec; };",
        "std_msgs": "struct Header { builtin_interfaces::msg::Time stamp; string frame_id; };",
        "hri_msgs": "struct IdsList { std_msgs::msg::Header header; sequence<string> ids; };",
    }
    idl = "".join(
        f"{'=' * 80}\nIDL: {package}/msg/X\nmodule {package} {{ module msg {{ {text} }}; }};\n"
        for package, text in structs.items()
    )
    path = bag(encode("ros4hri", FRAMES[0]), storage="sqlite3")
    run_sql(
        path,
        f"UPDATE message_definitions SET encoding = 'ros2idl', encoded_message_definition = '{idl}'"
        " WHERE topic_type LIKE 'hri%'",
    )
    assert len(read(path)[0].people) == 4

"""LiveInput on real subscriptions. Messages are published as the bytes that a bag would hold."""

from importlib.util import find_spec

import numpy as np
import pytest
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from support.replay import assert_same_frames, ids

from group_bringup.probe import open_probe
from group_models.errors import GroupBehaviorError
from group_perception.frames import SECOND
from group_perception.intake import InputSettings
from group_perception.intake.tf.links import read_links
from group_perception.intake.tf.tree import SWEEP_EVERY, TransformTree
from group_perception.nodes.recognition.live_input import LiveInput
from group_perception.recordings.bags.reader import read_bag
from synthetic import scenes, sensors
from synthetic.sensors import encode, encode_all, placement, tf

FRAMES = scenes.approach(welcome=True, seconds=1.5, rate=10.0, start=1_700_000_000 * SECOND)
TF = ("tf2_ros", "tf2_msgs", "tf_transformations")


def needs(*packages):
    missing = [name for name in packages if find_spec(name) is None]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def lacks(package):
    return pytest.mark.skipif(bool(find_spec(package)), reason=f"{package} is installed")


class Session:
    def __init__(self, probe, **settings):
        self.probe, self.frames, self.publishers = probe, [], {}
        self.input = LiveInput(probe, InputSettings(**settings), self.frames.append)

    def send(self, wires, reliability=ReliabilityPolicy.RELIABLE):
        new = {each.topic: each.type for each in wires if each.topic not in self.publishers}
        for topic, kind in new.items():
            qos = QoSProfile(depth=100, reliability=reliability)
            if topic == "/tf_static":
                qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
            self.publishers[topic] = self.probe.create_publisher(
                sensors.ros_class(kind), topic, qos
            )
        for topic, _, data in wires:
            before = self.received
            self.publishers[topic].publish(data)
            if topic in self.input.topics:
                self.probe.spin_until(lambda n=before: self.received > n, topic, 5.0)
            else:
                self.probe.spin_for(0.01)

    def wait_for(self, count):
        self.probe.spin_until(lambda: len(self.frames) >= count, f"{count} frames", 5.0)
        return self.frames

    @property
    def received(self):
        return self.input.facts()["received"]

    @property
    def problems(self):
        return " ".join(self.input.problems())


def assert_live_equals_bag(probe, tmp_path, wires, **settings):
    bag = list(read_bag(sensors.write_bag(tmp_path / "bag", wires), InputSettings(**settings)))
    session = Session(probe, **settings)
    session.send(wires)
    assert_same_frames(session.wait_for(len(bag)), bag)
    assert [frame.frame_id for frame in session.frames] == [frame.frame_id for frame in bag]
    return session


@pytest.mark.parametrize("kind", [ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT])
def test_any_publisher_works_and_nothing_is_left_behind(probe, kind):
    session = Session(probe)
    session.send(encode_all("skeletons", FRAMES), kind)
    assert_same_frames(session.frames, FRAMES)
    assert (session.input.topics, session.problems) == (["/skeletons"], "")
    session.input.destroy()
    assert (list(probe.subscriptions), list(probe.timers)) == ([], [])


def renamed(people):
    return tuple(person._replace(id=str(number)) for number, person in enumerate(people))


@pytest.mark.parametrize(
    ("first", "second", "delay", "is_withheld"),
    [
        (lambda people: people[:2], lambda people: people[2:], 0, True),
        (lambda people: people[:2], lambda people: people[2:], -SECOND // 4, True),
        (lambda people: renamed(people[:2]), lambda people: renamed(people[2:]), 1000, True),
        (lambda people: (), lambda people: people, 0, True),
        (lambda people: people, lambda people: people, 0, False),
        (lambda people: people, None, 0, False),
    ],
    ids=["halves", "one lags", "equal ids", "one sees nobody", "copies", "one is idle"],
)
def test_two_publishers_are_named_and_give_no_people_if_their_people_differ(
    probe, first, second, delay, is_withheld
):
    rival = probe.create_publisher(
        sensors.ros_class("group_msgs/msg/SkeletonArray"), "skeletons", 9
    )
    session = Session(probe)
    session.send(encode("skeletons", FRAMES[0]))
    probe.spin_until(lambda: "/skeletons has 2 publishers (/probe, /probe)" in session.problems)
    for frame in FRAMES[1:-1]:
        session.send(encode("skeletons", frame._replace(people=first(frame.people))))
        if second:
            other = frame._replace(stamp=frame.stamp + delay, people=second(frame.people))
            before = session.received
            rival.publish(encode("skeletons", other)[0].data)
            probe.spin_until(lambda n=before: session.received > n)
    assert ("alternate between different people" in session.frames[-1].doubt) == is_withheld
    probe.destroy_publisher(rival)
    probe.spin_until(lambda: "2 publishers" not in session.problems)
    session.send(encode("skeletons", FRAMES[-1]))
    assert_same_frames(session.frames[-1:], FRAMES[-1:])


@needs("message_filters")
def test_two_publishers_on_one_of_several_topics_put_frames_in_doubt(probe):
    session = Session(probe, topics=("a", "b"))
    probe.create_publisher(sensors.ros_class("group_msgs/msg/SkeletonArray"), "a", 1)
    for frame in FRAMES:
        for topic, person in zip(("/a", "/a", "/b"), frame.people, strict=False):
            (wire,) = encode("skeletons", frame._replace(people=(person,)))
            session.send([wire._replace(topic=topic)])
        probe.spin_until(lambda: "/a has 2 publishers" in session.problems)
    assert "on /a alternate between different people" in session.frames[-1].doubt


def test_a_topic_of_another_type_is_named(probe):
    session = Session(probe)
    with open_probe() as driver:
        driver.create_publisher(sensors.ros_class("nav_msgs/msg/Odometry"), "skeletons", 1)
        probe.spin_until(lambda: "carries nav_msgs/msg/Odometry, but" in session.problems)


def test_a_silent_topic_is_named_until_it_speaks(probe):
    session = Session(probe)
    probe.spin_until(lambda: "No messages on /skeletons" in session.problems, timeout=3.0)
    session.send(encode("skeletons", FRAMES[0]))
    assert session.problems == ""


def test_malformed_messages_are_counted_and_the_rest_go_on(probe):
    session = Session(probe)
    content = sensors.skeletons(FRAMES[0], sensors.header(FRAMES[0].stamp, "map"))
    content.skeletons[0].layout = "smpl"
    malformed = sensors.wire("/skeletons", content)
    session.send([malformed] * 2)
    for data in (malformed.data[:40], malformed.data[:28] + b"\xff" * 100):
        session.publishers["/skeletons"].publish(data)
    probe.spin_for(0.1)
    session.send(encode("skeletons", FRAMES[1]))
    assert_same_frames(session.frames, FRAMES[1:2])
    assert session.input.facts()["dropped"] >= 2
    assert "Dropped a message on /skeletons" in session.problems


@pytest.mark.parametrize(
    ("stamps", "cause"),
    [((0, 0), "stamp is zero"), ((SECOND,), "sim time and wall time are mixed")],
)
def test_bad_stamps_are_named(probe, stamps, cause):
    session = Session(probe)
    session.send(encode_all("skeletons", [FRAMES[0]._replace(stamp=stamp) for stamp in stamps]))
    assert cause in session.problems


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ({"source": "poses"}, "needs `topics`"),
        ({"topics": ("two words",)}, "'two words' is not a valid topic name"),
        ({"camera_info": "1info"}, "'1info' is not a valid topic name"),
        ({"robot_odometry": "1odom"}, "'1odom' is not a valid topic name"),
        pytest.param({"source": "zed"}, "zed_msgs.*install ros-", marks=lacks("zed_msgs")),
        pytest.param({"robot_frame": "base_link"}, "install .*tf2-ros", marks=lacks("tf2_ros")),
        pytest.param({"topics": ("a", "b")}, "message-filters", marks=lacks("message_filters")),
    ],
)
def test_what_cannot_work_is_refused_and_leaves_nothing_behind(probe, settings, text):
    with pytest.raises(GroupBehaviorError, match=text):
        Session(probe, **settings)
    assert list(probe.subscriptions) == []


@pytest.mark.parametrize(
    "source",
    [
        "kinect",
        pytest.param("zed", marks=needs("zed_msgs")),
        pytest.param("yolo", marks=needs("yolo_msgs")),
        pytest.param("ros4hri", marks=needs("hri_msgs", "tf2_msgs")),
        pytest.param("mocap_markers", marks=needs("mocap4r2_msgs")),
        pytest.param("mocap_bodies", marks=needs("mocap4r2_msgs")),
        pytest.param("people", marks=needs("people_msgs")),
        pytest.param("poses", marks=needs("message_filters")),
    ],
)
def test_each_source_reads_live_as_from_a_bag(probe, tmp_path, source):
    wires = encode_all(source, FRAMES[:3])
    topics = sensors.people_topics(wires) if source == "poses" else ()
    session = assert_live_equals_bag(probe, tmp_path, wires, source=source, topics=topics)
    assert [len(frame.people) for frame in session.frames] == [4] * 3


def test_the_robot_joins_from_odometry(probe, tmp_path):
    wires = []
    for number, frame in enumerate(FRAMES):
        wires += [sensors.odometry(frame.stamp, placement(number), "map")]
        wires += encode("skeletons", frame)
    session = assert_live_equals_bag(probe, tmp_path, wires, robot_odometry="odom")
    assert [frame.people[-1].points[0, 0] for frame in session.frames] == list(range(len(FRAMES)))


def moving_camera():
    def base(stamp):
        time = (stamp - FRAMES[0].stamp) / SECOND
        return placement(-4 + 0.5 * time, 0, 0, 0.6 * time)

    mount, early = placement(0.2, 0, 1.1) @ sensors.OPTICAL, FRAMES[0].stamp - SECOND // 30
    wires = [tf(0, ("base_link", "camera", mount), static=True)]
    wires += [tf(early, ("odom", "base_link", base(early)))]
    for frame in FRAMES:
        wires += encode("skeletons", sensors.seen_from(frame, base(frame.stamp) @ mount, "camera"))
        stamp = frame.stamp + SECOND // 15
        wires.append(tf(stamp, ("odom", "base_link", base(stamp))))
    return wires


@needs(*TF)
def test_a_moving_robot_reads_live_as_from_a_bag_lap_after_lap(probe, tmp_path):
    lap = moving_camera()
    session = assert_live_equals_bag(
        probe, tmp_path, lap + lap[1:], fixed_frame="odom", robot_frame="base_link"
    )
    assert {ids(frame)[-1] for frame in session.frames} == {"robot"}
    people = [frame._replace(people=frame.people[:-1]) for frame in session.frames]
    assert_same_frames(people, FRAMES * 2)


@needs(*TF)
def test_a_moving_cameras_view_is_the_same_live_as_from_a_bag(probe, tmp_path):
    wires = [sensors.camera_info("camera", focal=150.0), *moving_camera()]
    session = assert_live_equals_bag(probe, tmp_path, wires, camera_info="camera_info")
    bag = read_bag(tmp_path / "bag", InputSettings(camera_info="camera_info"))
    for live, recorded in zip(session.frames, bag, strict=True):
        assert np.hstack(live.view) == pytest.approx(np.hstack(recorded.view))


@pytest.mark.parametrize(
    "qos",
    [
        QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL),
        QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT),
        QoSProfile(depth=1),
    ],
)
def test_camera_info_may_be_latched_before_the_node_starts_or_streamed(probe, qos):
    info = sensors.camera_info("optical")
    publisher = probe.create_publisher(sensors.ros_class(info.type), info.topic, qos)
    publisher.publish(info.data)
    session = Session(probe, camera_info="camera_info")
    camera = placement(-6.0, 0, 1.2) @ sensors.OPTICAL
    for frame in scenes.approach(welcome=True, seconds=5, rate=10.0, start=FRAMES[0].stamp):
        if qos.durability != DurabilityPolicy.TRANSIENT_LOCAL:
            publisher.publish(info.data)
        session.send(encode("skeletons", sensors.seen_from(frame, camera, "optical")))
        probe.spin_for(0.1)
        if session.frames and session.frames[-1].view:
            break
    assert session.frames[-1].view.columns == (-1, 1)
    session.input.destroy()
    assert (list(probe.subscriptions), list(probe.timers)) == ([], [])


@needs(*TF)
def test_the_fixed_frame_is_found_without_being_named(probe):
    session = Session(probe)
    session.send(moving_camera())
    assert_same_frames(session.frames[-10:], FRAMES[-10:])
    assert {frame.frame_id for frame in session.frames} == {"odom"}


@needs(*TF)
def test_tf2_lets_go_of_people_who_left_and_keeps_the_rest():
    from group_perception.nodes.recognition.tf_buffer import TfBuffer

    buffer = TfBuffer()
    tree = TransformTree(lambda: buffer)
    tree.open()

    def add(stamp, *links, static=False):
        tree.add(read_links(tf(stamp, *links).data, None), static=static)

    add(0, ("base", "camera", placement(1.0)), static=True)
    for second in range(1, SWEEP_EVERY + 30):
        stamp, body = second * SECOND, f"body_{second}"
        add(stamp, (body, f"head_{second}", placement(0.0)), static=True)
        add(stamp, ("odom", "base", placement(second)), ("camera", body, placement(0.0)))
        if second > 1:
            assert tree.lookup("odom", "camera", stamp - SECOND // 2)[0, 3] == second + 0.5
    assert buffer.lookup("camera", "body_1", SECOND) is None
    assert buffer.lookup("body_1", "head_1", SECOND) is None
    assert buffer.lookup("camera", f"head_{second}", stamp) is not None


def test_a_missing_frame_is_named(probe):
    session = Session(probe, fixed_frame="odom")
    session.send(encode("skeletons", FRAMES[0]))
    probe.spin_until(lambda: "the frame 'map' to 'odom'" in session.problems, timeout=3.0)
    assert (session.frames, session.input.facts()["dropped"]) == ([], 1)


@needs("message_filters")
def test_a_loop_and_a_topic_that_stops_stall_nothing(probe, tmp_path):
    lap = scenes.edit(FRAMES, lambda time, p: None if p.id == "new" and time > 0.5 else p)
    wires = encode_all("poses", lap * 2)
    topics = sensors.people_topics(wires)
    session = assert_live_equals_bag(probe, tmp_path, wires, source="poses", topics=topics)
    assert list(map(ids, session.frames)) == list(map(ids, lap * 2))
    probe.spin_until(lambda: "No messages on /people/new/pose" in session.problems, timeout=3.0)

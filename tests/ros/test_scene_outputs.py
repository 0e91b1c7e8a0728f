"""The keepout mask and the markers of the installed node, over real DDS."""

from importlib.util import find_spec
from itertools import pairwise

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav_msgs.msg import OccupancyGrid
from rclpy.parameter import Parameter
from rclpy.parameter_client import AsyncParameterClient
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader
from visualization_msgs.msg import Marker, MarkerArray

from group_bringup.player import demo_bag
from group_models.inference import load_model
from group_msgs.msg import GroupBehavior, Skeleton, SkeletonArray
from group_perception.intake import InputSettings
from group_perception.outputs.messages import fill_header, read_behavior
from group_perception.pipeline import Pipeline
from group_perception.recordings import read_recording
from group_training.cli import main
from synthetic.scenes import approach

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
KEEPOUT = {"model": "geometric", "keepout": True, "robot_id": "new", "stale_after": 1.5}
WELCOME = approach(welcome=True, seconds=8, rate=20)
GAP = 0.85 + 0j


class Rig:
    def __init__(self, probe, node, namespace=""):
        self.probe = probe
        probe.watched.append(node)
        self.masks = probe.collect(OccupancyGrid, f"{namespace}/keepout_mask", LATCHED)
        self.diagnostics = probe.collect(DiagnosticArray, "/diagnostics")
        self._publisher = probe.create_publisher(SkeletonArray, f"{namespace}/skeletons", 100)
        probe.connect(self._publisher)

    def send(self, frames, frame_id="map"):
        for frame in frames:
            message = SkeletonArray()
            fill_header(message.header, frame.stamp, frame_id)
            message.skeletons = [
                Skeleton(id=person.id, layout="coco17", positions=person.points.ravel().tolist())
                for person in frame.people
            ]
            self._publisher.publish(message)
            self.probe.spin_for(0.012)

    def wait_for_mask(self, accept):
        self.probe.spin_until(lambda: self.masks and accept(self.masks[-1]), "a mask", 15)
        return self.masks[-1]

    def wait_for_problem(self, words):
        self.probe.spin_until(
            lambda: any(words in each.status[0].message for each in self.diagnostics), words, 15
        )


def publish_map(probe, topic="/map", resolution=0.125):
    message = OccupancyGrid(data=[0] * 120 * 80)
    message.header.frame_id = "map"
    message.info.resolution, message.info.width, message.info.height = resolution, 120, 80
    message.info.origin.position.x, message.info.origin.position.y = -5.0, -3.0
    probe.create_publisher(OccupancyGrid, topic, LATCHED).publish(message)
    return message.info


def value_at(mask, place):
    info = mask.info
    column = int((place.real - info.origin.position.x) / info.resolution)
    row = int((place.imag - info.origin.position.y) / info.resolution)
    return mask.data[row * info.width + column]


def is_blank(mask):
    return bool((np.asarray(mask.data) == -1).all())


def is_open(mask):
    return (value_at(mask, 0j), value_at(mask, GAP)) == (100, -1)


def test_the_mask_matches_the_map_opens_closes_and_clears_as_input_goes_stale(probe, start_node):
    info = publish_map(probe)
    rig = Rig(probe, start_node(KEEPOUT))
    assert is_blank(rig.wait_for_mask(lambda mask: mask.info == info))
    rig.send(WELCOME)
    assert rig.wait_for_mask(is_open).info == info
    rig.wait_for_mask(lambda mask: value_at(mask, GAP) == 100)
    rig.wait_for_mask(is_blank)
    count = len(rig.masks)
    probe.spin_for(1.0)
    assert len(rig.masks) == count


def test_a_mask_that_does_not_change_is_sent_again_for_nav2_to_repaint(probe, start_node):
    rig = Rig(probe, start_node(KEEPOUT | {"keepout_map": "", "stale_after": 2}))
    rig.send(frame._replace(people=WELCOME[0].people) for frame in WELCOME)
    probe.spin_until(
        lambda: any(a.data == b.data and not is_blank(a) for a, b in pairwise(rig.masks)),
        "a repeated mask",
    )


def test_a_late_subscriber_gets_the_mask_and_shutdown_clears_it(probe, start_node):
    node = start_node(KEEPOUT | {"keepout_map": "", "robot_id": "robot", "stale_after": 2})
    rig = Rig(probe, node)
    rig.send(WELCOME)
    late = probe.collect(OccupancyGrid, "/keepout_mask", LATCHED)
    probe.spin_until(lambda: late, "the latched mask")
    assert value_at(late[0], GAP) == 100  # The welcome is for someone else.
    rig.wait_for_problem("opens for nobody")
    assert not is_blank(rig.masks[-1])
    probe.watched.clear()
    assert node.stop() == 0
    rig.wait_for_mask(is_blank)


def test_in_another_frame_the_mask_is_in_that_frame_and_deactivation_clears_it(probe, start_node):
    info = publish_map(probe)
    rig = Rig(probe, start_node(KEEPOUT))
    client = probe.create_client(ChangeState, "/recognition_node/change_state")
    rig.wait_for_mask(is_blank)
    rig.send(WELCOME, "odom")
    mask = rig.wait_for_mask(is_open)
    assert mask.header.frame_id == "odom"
    assert (mask.info.width, mask.info.height) == (info.width, info.height)
    request = ChangeState.Request(transition=Transition(id=Transition.TRANSITION_DEACTIVATE))
    client.call_async(request)
    rig.wait_for_mask(is_blank)


def test_what_prevents_a_good_mask_is_named(probe, start_node):
    rig = Rig(probe, start_node(KEEPOUT))
    if not find_spec("nav2_msgs"):
        rig.wait_for_problem("nav2_msgs is missing; install ros-$ROS_DISTRO-nav2-msgs")
    rig.send(WELCOME[:20], "")
    rig.wait_for_problem("needs a header.frame_id")
    assert not rig.masks
    rig.send(WELCOME[20:40])
    rig.wait_for_problem("No map on /map")
    publish_map(probe, resolution=0.0)
    rig.wait_for_problem("cannot match the map on /map")


def test_the_filter_info_names_the_mask_in_a_namespace(probe, start_node):
    nav2 = pytest.importorskip("nav2_msgs.msg", reason="nav2_msgs is not installed")
    probe.watched.append(start_node(KEEPOUT, ros_args=["-r", "__ns:=/robot"]))
    probe.connect(topics=("/robot/keepout_filter_info",))
    infos = probe.collect(nav2.CostmapFilterInfo, "/robot/keepout_filter_info", LATCHED)
    probe.spin_until(lambda: infos, "the filter info")
    assert infos == [
        nav2.CostmapFilterInfo(type=0, filter_mask_topic="/robot/keepout_mask", multiplier=1.0)
    ]


def test_the_node_publishes_no_goal_or_velocity_and_a_mask_only_on_request(probe, start_node):
    def published():
        topics = probe.get_publisher_names_and_types_by_node("recognition_node", "/")
        return {name: kind for name, (kind,) in topics}

    def set_parameter(name, value):
        future = client.set_parameters([Parameter(name, value=value)])
        probe.spin_until(future.done, "a reply")
        return future.result().results[0]

    client = AsyncParameterClient(probe, "/recognition_node")
    rig = Rig(probe, start_node({"model": "geometric", "stale_after": 2}))
    assert "/group_behavior" in published()
    assert "/keepout_mask" not in published()
    assert "not a valid topic" in set_parameter("keepout_map", "my map").reason
    assert set_parameter("keepout", True).successful
    rig.send(WELCOME[:40])
    rig.wait_for_mask(lambda mask: not is_blank(mask))
    for kind in published().values():
        assert not kind.startswith("geometry_msgs"), kind
    assert not any("goal" in name or "cmd_vel" in name for name in published())
    assert set_parameter("keepout", False).successful
    rig.wait_for_mask(is_blank)


def test_markers_are_rate_limited_and_erased_at_the_end(probe, start_node):
    pictures = probe.collect(MarkerArray, "/group_markers")
    node = start_node({"model": "geometric"})
    rig = Rig(probe, node)
    rig.send(WELCOME)
    probe.watched.clear()
    node.stop()
    probe.spin_until(lambda: pictures and len(pictures[-1].markers) == 1, "the last erasure")
    assert 3 <= len(pictures) < len(WELCOME) / 2
    assert any(m.text.startswith("ACCOMMODATE") for p in pictures for m in p.markers)
    for picture in pictures:
        assert picture.markers[0].action == Marker.DELETEALL
        assert len({(m.ns, m.id) for m in picture.markers}) == len(picture.markers)


def test_rclpy_reads_the_bag_that_recognize_writes(tmp_path):
    words = ["recognize", demo_bag(), "--out", tmp_path / "out.csv", "--bag", tmp_path / "out"]
    assert main(list(map(str, words))) == 0
    kinds = {"/group_behavior": GroupBehavior, "/group_markers": MarkerArray}
    messages = {topic: [] for topic in kinds}
    with Reader(tmp_path / "out") as reader:
        for connection, _, data in reader.messages():
            if kind := kinds.get(connection.topic):
                messages[connection.topic].append(deserialize_message(bytes(data), kind))

    expected = Pipeline(load_model()).run(read_recording(demo_bag(), InputSettings()))
    for read, decision in zip(
        map(read_behavior, messages["/group_behavior"]), expected, strict=True
    ):
        assert (read.stamp, read.group[:3], read.behavior, read.reason, read.ended) == (
            *(decision.stamp, decision.group[:3]),
            *(decision.behavior, decision.reason, decision.ended),
        )
        assert read.approach == pytest.approx(decision.approach)
    markers = [marker for picture in messages["/group_markers"] for marker in picture.markers]
    assert {(marker.ns, marker.type) for marker in markers} >= {
        ("skeletons", Marker.LINE_LIST),
        ("groups", Marker.LINE_STRIP),
        ("verdicts", Marker.TEXT_VIEW_FACING),
        ("approach", Marker.ARROW),
    }

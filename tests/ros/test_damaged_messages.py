"""Whatever a publisher sends is used or counted as dropped, and what comes out can be published."""

import math
from functools import cache
from random import Random
from unittest.mock import patch

import numpy as np
import pytest
from geometry_msgs.msg import Point
from hypothesis import given, settings
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message
from support.damage import damaged_bytes, damaged_message
from support.replay import Replay
from visualization_msgs.msg import Marker, MarkerArray

from group_models.inference import load_model
from group_msgs.msg import GroupBehavior
from group_perception.frames import MAX_STAMP, Frame
from group_perception.intake.sources import SOURCES
from group_perception.outputs.markers import marker_messages
from group_perception.outputs.messages import fill_behavior, read_behavior
from group_perception.outputs.snapshot import take_snapshot
from group_perception.pipeline import Pipeline
from group_perception.recordings.bags.definitions import typestore
from group_perception.results import Behavior
from synthetic import scenes, sensors

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

KINDS = (*SOURCES, "odometry")
MODEL = load_model("ag-gcn")


@cache
def ignoring_scene(kind):
    frames = scenes.approach(welcome=False, seconds=2.0, rate=8)
    if kind != "odometry":
        options = {"with_markers": False} if kind == "mocap_bodies" else {}  # Slow to encode.
        return sensors.encode_all(kind, frames, **options), {"source": kind}
    wires = []
    for frame in frames:
        x, y, _ = frame.people[0].points[0]
        wires.append(sensors.tf(frame.stamp, ("map", "odom", sensors.placement())))
        wires.append(sensors.odometry(frame.stamp, sensors.placement(x, y, yaw=math.pi)))
        wires += sensors.encode("skeletons", frame._replace(people=frame.people[1:]))
    return wires, {"robot_odometry": "/odom"}


def damaged(sent, random):
    is_people = sent.topic not in ("/tf", "/odom")  # Replay cannot drop the others.
    if is_people and not random.randrange(3):
        return sent._replace(data=damaged_bytes(sent.data, random))
    content = damaged_message(typestore().deserialize_cdr(sent.data, sent.type), random)
    return sensors.wire(sent.topic, content)


def publish(frames):
    """The decisions, as a subscriber receives them."""
    pipeline, received = Pipeline(MODEL), []
    for number, frame in enumerate(frames):
        decisions = pipeline.step(frame)
        for decision in decisions:
            fill_behavior(message := GroupBehavior(), decision, frame.frame_id, MODEL.name)
            message = deserialize_message(serialize_message(message), GroupBehavior)
            received.append(read_behavior(message))
            assert received[-1].stamp == decision.stamp
            assert received[-1].newcomer_id == decision.newcomer_id
            assert 0 <= message.p_accommodate <= 1
            assert math.isfinite(message.center.x + message.center.y + message.radius)
            assert max(map(len, (message.newcomer_id, *message.member_ids))) < 1000
        if number % 8 == 7:
            snapshot = take_snapshot(pipeline, frame.frame_id)
            serialize_message(MarkerArray(markers=marker_messages(snapshot, Marker, Point)))
    return received


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=2)
@given(random=st.randoms(use_true_random=True))
def test_stray_damage_leaves_the_outputs_valid(kind, random):
    wires, inputs = ignoring_scene(kind)
    wires = list(wires)
    for at in random.sample(range(len(wires)), len(wires) // 6):
        wires[at] = damaged(wires[at], random)
    publish(Replay(wires, **inputs).frames)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=2)
@given(random=st.randoms(use_true_random=True))
def test_a_publishers_lasting_fault_leaves_the_outputs_valid(kind, random):
    wires, inputs = ignoring_scene(kind)
    start, fault = random.choice((0, len(wires) // 2)), random.random()
    wires = wires[:start] + [damaged(sent, Random(fault)) for sent in wires[start:]]
    publish(Replay(wires, **inputs).frames)


@pytest.mark.parametrize("number", [math.nan, math.inf, -9e7, 3e38])
@pytest.mark.parametrize("figure", [scenes.skeleton, scenes.pose])
def test_absurd_coordinates_never_make_a_welcome(figure, number):
    random = np.random.default_rng(0)

    def spoil(_, person):
        spoilt = (random.random(person.points.shape) < 0.3) & (random.random() < 0.1)
        return person._replace(points=np.where(spoilt, number, person.points))

    frames = scenes.edit(scenes.approach(welcome=False, seconds=5, rate=15, figure=figure), spoil)
    with np.errstate(invalid="ignore"):
        wires = sensors.encode_all("skeletons", frames)
    assert scenes.verdicts(publish(Replay(wires).frames)) == [Behavior.IGNORE]


@pytest.mark.parametrize(
    ("name", "nanosec", "cause"),
    [
        ("x" * 257, 0, "is over 256 characters"),
        ("a\0b", 0, "holds a NUL"),
        ("a", 2**32 - 1, "its stamp is out of range"),
    ],
    ids=["id", "nul", "stamp"],
)
def test_what_no_output_could_carry_is_dropped(name, nanosec, cause):
    header = sensors.header(MAX_STAMP, "map")
    header.stamp.nanosec = nanosec
    content = sensors.skeletons(Frame(0, (scenes.pose(name, 0j, 0.0),)), header)
    replay = Replay([sensors.wire("/skeletons", content)])
    assert (replay.frames, replay.dropped) == ([], 1)
    assert cause in replay.problems


@pytest.mark.parametrize("kind", [name for name, source in SOURCES.items() if source.reads_bytes])
@given(random=st.randoms(use_true_random=True))
def test_a_fast_path_reads_damaged_bytes_as_the_deserialiser_does(kind, random):
    wires, inputs = ignoring_scene(kind)
    *links, sent = wires[: 1 + SOURCES[kind].needs_tf]
    wires = [*links, sent._replace(data=damaged_bytes(sent.data, random))]
    fast = Replay(wires, **inputs)
    with patch.object(SOURCES[kind], "reads_bytes", False):
        full = Replay(wires, **inputs)
    assert len(fast.frames) + fast.dropped <= 1
    if full.frames:  # A fast path does not look at the fields that it skips.
        np.testing.assert_equal(fast.frames, full.frames)

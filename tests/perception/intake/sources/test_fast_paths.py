"""Sources that read bytes directly must agree with the full deserialiser."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from group_models.layouts import known_layouts
from group_perception.activity.intake import read_message
from group_perception.errors import InputError
from group_perception.intake.faults import Faults
from group_perception.intake.fields import stamp_of
from group_perception.intake.sources import SOURCES
from group_perception.intake.sources.adapter import Context
from group_perception.intake.tf.buffer import TransformBuffer
from group_perception.intake.tf.links import read_links
from group_perception.intake.tf.tree import TransformTree
from group_perception.recordings.bags.definitions import typestore
from synthetic import scenes, sensors
from synthetic.sensors import header, message, point, wire

CONTEXT = Context(
    known_layouts(),
    ["/people"],
    TransformTree(TransformBuffer),
    Faults(lambda text: None),
    robot_id="robot",
    metres_per_unit=1.0,
    people_by_rigid_body={},
)
FRAME = scenes.approach(welcome=True, seconds=0.01)[0]
names = st.text("abcé_", max_size=9)
points = st.tuples(*[st.floats(-50, 50)] * 3).map(point)
stamps = st.integers(0, 2**60)
packages = st.sampled_from(["mocap4r2_msgs", "mocap_interfaces"])


def assert_agrees(source, sent, adapter=None):
    """Returns whether the fast path did without the deserialiser."""
    adapter, calls = adapter or SOURCES[source](CONTEXT, "/people"), []

    def deserialize(data):
        calls.append(data)
        return typestore().deserialize_cdr(data, sent.type)

    expected = adapter.decode(typestore().deserialize_cdr(sent.data, sent.type))
    found = adapter.decode_bytes(sent.data, deserialize)
    np.testing.assert_equal(found, expected)
    return not calls


@st.composite
def marker_arrays(draw):
    template = message(
        "visualization_msgs/Marker",
        header=header(draw(stamps), draw(names)),
        ns=draw(names),
        text=draw(names),
        points=draw(st.lists(points, max_size=2)),
    )
    markers = [
        replace(
            template,
            id=100 * draw(st.integers(0, 5)) + draw(st.integers(0, 31)),
            pose=message("geometry_msgs/Pose", position=draw(points)),
        )
        for _ in range(draw(st.integers(0, 8)))
    ]
    if markers and draw(st.booleans()):
        odd = markers[draw(st.integers(0, len(markers) - 1))]
        odd.ns, odd.text = draw(st.just((odd.text, odd.ns)) | st.tuples(names, names))
    return message("visualization_msgs/MarkerArray", markers=markers)


@settings(max_examples=150)
@given(marker_arrays(), st.booleans())
def test_kinect(content, little_endian):
    assert_agrees("kinect", wire("/people", content, little_endian))


@pytest.mark.parametrize("frame_id", ["k" * length + "/depth_camera_link" for length in range(8)])
@pytest.mark.parametrize("source", [name for name, each in SOURCES.items() if each.reads_bytes])
def test_a_drivers_message_takes_the_fast_path(source, frame_id):
    *_, sent = sensors.encode(source, FRAME._replace(frame_id=frame_id))
    assert assert_agrees(source, sent)


def test_other_markers_are_not_taken_for_a_kinects():
    content = sensors.kinect(FRAME, header(1, "map"))
    content.markers[3].id = 57
    with pytest.raises(InputError, match="marker 57 is no Azure Kinect joint"):
        SOURCES["kinect"](CONTEXT, "/people").decode_bytes(wire("/people", content).data, None)


def with_header(draw, element):
    if hasattr(element, "header"):
        element.header = header(draw(st.just(0) | stamps), draw(names))
    return element


@settings(max_examples=75)
@given(st.data(), packages)
def test_rigid_bodies(data, package):
    markers = st.builds(sensors.marker, names, st.just((1, 2, 3)), st.just(package))
    lists = data.draw(st.lists(st.lists(markers, max_size=3), min_size=1, max_size=2))
    bodies = st.builds(
        message,
        st.just(f"{package}/RigidBody"),
        rigid_body_name=names,
        markers=st.sampled_from([[with_header(data.draw, m) for m in each] for each in lists]),
        pose=st.builds(sensors.placement, *[st.floats(-3, 3)] * 4).map(sensors.pose),
    )
    bodies = [with_header(data.draw, body) for body in data.draw(st.lists(bodies, max_size=6))]
    content = sensors.rigid_bodies(header(data.draw(stamps), data.draw(names)), bodies, package)
    assert assert_agrees("mocap_bodies", wire("/people", content))


@given(st.data(), st.lists(names, max_size=4), st.sampled_from(["{}:", ""]), packages)
def test_markers(data, strays, prefix, package):
    head = header(data.draw(stamps), data.draw(names))
    content = sensors.mocap_markers(FRAME, head, prefix, package)
    content.markers[5:5] = [
        with_header(data.draw, sensors.marker(name, (1, 2, 3), package)) for name in strays
    ]
    assert assert_agrees("mocap_markers", wire("/people", content))


@given(
    st.lists(
        st.tuples(names, st.sampled_from(["a:", "b:", "ann:"]), st.floats(0, 9), packages),
        min_size=2,
    )
)
def test_markers_whose_names_and_package_change_between_messages(changes):
    adapter = SOURCES["mocap_markers"](CONTEXT, "/people")
    for frame_id, prefix, time, package in changes:
        frame = FRAME._replace(people=scenes.people_at(time, welcome=True)[:1])
        content = sensors.mocap_markers(frame, header(1, frame_id), prefix, package)
        assert assert_agrees("mocap_markers", wire("/people", content), adapter)


@pytest.mark.parametrize("package", ["mocap4r2_msgs", "mocap_interfaces"])
def test_bodies_of_one_length_whose_names_or_markers_change(package):
    adapter = SOURCES["mocap_bodies"](CONTEXT, "/people")
    for x, owners in enumerate(["aa", "aa", "ab", "bb", "ca", "ab"], 1):
        bodies = [
            message(
                f"{package}/RigidBody",
                rigid_body_name=name,
                markers=[sensors.marker("m", (1, 2, 3), package)] * owners.count(own),
                pose=sensors.pose(sensors.placement(x, y)),
            )
            for y, (name, own) in enumerate([(owners, "a"), ("b", "b"), ("c", "c")])
        ]
        content = sensors.rigid_bodies(header(x, "map"), bodies, package)
        assert assert_agrees("mocap_bodies", wire("/people", content), adapter)


@given(st.lists(st.tuples(stamps, st.text("ab", max_size=5), st.text("ab", max_size=5))))
def test_links_whose_names_repeat_or_change_between_messages(changes):
    for x, (stamp, parent, child) in enumerate(changes * 2):
        links = (parent, child, sensors.placement(x)), (child, parent, sensors.placement(-x))
        assert read_links(sensors.tf(stamp, *links).data, None) == [
            (stamp, parent, child, (x, 0, 0, 0, 0, 0, 1)),
            (stamp, child, parent, (-x, 0, 0, 0, 0, 0, 1)),
        ]


@given(st.data())
def test_yolo(data):
    content = sensors.yolo(FRAME._replace(frame_id=data.draw(names)), header(data.draw(stamps), ""))
    few = st.integers(0, 3)
    for found in content.detections:
        found.class_name, found.id, found.bbox3d.frame_id = (data.draw(names) for _ in range(3))
        found.mask.data = [message("yolo_msgs/Point2D")] * data.draw(few)
        found.keypoints.data = [message("yolo_msgs/KeyPoint2D")] * data.draw(few)
        del found.keypoints3d.data[data.draw(st.integers(0, 17)) :]
    assert assert_agrees("yolo", wire("/people", content))


@given(st.data())
def test_skeletons(data):
    people = (scenes.pose(data.draw(names), 1j, data.draw(st.sampled_from([1.0, np.nan]))),)
    people += tuple(person._replace(id=data.draw(names)) for person in FRAME.people)
    content = sensors.skeletons(FRAME._replace(people=people), header(1, data.draw(names)))
    assert assert_agrees("skeletons", wire("/people", content))


@given(st.data(), st.sampled_from(["zed18", "zed34", "zed38"]))
def test_zed(data, layout):
    content = sensors.zed(FRAME, header(data.draw(stamps), data.draw(names)), layout)
    for body in content.objects:
        body.label, body.sublabel = data.draw(names), data.draw(names)
        body.label_id, body.tracking_state = (
            data.draw(st.integers(-1, 999)),
            data.draw(st.integers(0, 3)),
        )
        body.skeleton_available = data.draw(st.booleans())
    assert assert_agrees("zed", wire("/people", content))


@settings(max_examples=50)
@given(st.data(), st.booleans())
def test_agent_events(data, little_endian):
    def some(items):
        return data.draw(st.lists(items, max_size=3))

    events = [
        message(
            "group_msgs/AgentEvent",
            agent=agent,
            numeric_names=some(names),
            numeric_values=np.array(some(st.floats(-9, 9)), np.float64),
            categorical_names=some(names),
            categorical_values=some(names),
        )
        for agent in some(names)
    ]
    head, match = header(data.draw(stamps), data.draw(names)), data.draw(names)
    content = message(
        "group_msgs/AgentEventArray", header=head, match=match, events=events, next_in=0.5
    )
    sent = wire("/events", content, little_endian)
    deserialize = partial(typestore().deserialize_cdr, typename=sent.type)
    found = read_message(sent.data, None if little_endian else deserialize)
    assert (stamp_of(found.header), found.header.frame_id) == (stamp_of(head), head.frame_id)
    assert (found.match, found.next_in) == (match, 0.5)
    for one, expected in zip(found.events, events, strict=True):
        for name, value in vars(one).items():
            assert list(value) == list(getattr(expected, name))

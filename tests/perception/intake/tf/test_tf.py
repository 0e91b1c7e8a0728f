from functools import partial, reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from group_perception.frames import SECOND
from group_perception.intake.tf.buffer import PoseSeries, TransformBuffer
from group_perception.intake.tf.links import KEPT, Link, read_links
from group_perception.quaternions import IDENTITY, rigid_matrix
from group_perception.recordings.bags.definitions import typestore
from synthetic.sensors import placement, tf, wire

deserialize = partial(typestore().deserialize_cdr, typename="tf2_msgs/msg/TFMessage")
names = st.text("/abé_", max_size=9)
matrices = st.builds(placement, *[st.floats(-3, 3)] * 4)
seeds = st.integers(0, 2**32 - 1)


@given(st.integers(0, 2**60), st.lists(st.tuples(names, names, matrices), max_size=4))
def test_links_are_read_alike_from_bytes_and_by_the_deserialiser(stamp, links):
    data = tf(stamp, *links).data
    found = read_links(data, None)
    big_endian = wire("/tf", deserialize(data), little_endian=False).data
    assert found == read_links(big_endian, deserialize)
    for link, (parent, child, matrix) in zip(found, links, strict=True):
        assert link[:3] == (stamp, parent.lstrip("/"), child.lstrip("/"))
        np.testing.assert_allclose(rigid_matrix(link.pose), matrix, atol=1e-9)


@given(st.data())
def test_damaged_links_are_read_or_left_to_the_deserialiser(data):
    whole = tf(SECOND, ("odom", "base", placement(1.0)), ("base", "camera", placement(2.0))).data
    damaged = bytearray(whole[: data.draw(st.none() | st.integers(0, len(whole) - 1))])
    for at, value in data.draw(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255)))):
        if damaged:
            damaged[at % len(damaged)] = value
    links = read_links(bytes(damaged), lambda _: deserialize(tf(0).data))
    assert len(links) <= 2
    assert len(damaged) == len(whole) or len(links) < 2


@given(seeds, st.integers(0, 1000))
def test_rotations_are_interpolated_as_scipy_does(seed, stamp):
    ends, timeline = Rotation.random(2, random_state=seed), PoseSeries()
    for time, quaternion in zip((0, 1000), ends.as_quat(), strict=True):
        timeline.add(time, (time, time, time, *quaternion))
    expected = np.column_stack([Slerp([0, 1000], ends)(stamp).as_matrix(), np.full(3, stamp)])
    np.testing.assert_allclose(rigid_matrix(timeline.at(stamp))[:3], expected, atol=1e-6)
    assert timeline.at(-1) is timeline.at(1001) is None


@given(st.lists(st.integers(0, 9), min_size=1))
def test_poses_may_come_in_any_order_and_the_last_for_a_stamp_counts(stamps):
    timeline = PoseSeries()
    for number, stamp in enumerate(stamps):
        timeline.add(stamp, (number, *IDENTITY[1:]))
    expected = {stamp: number for number, stamp in enumerate(stamps)}
    assert {stamp: timeline.at(stamp)[0] for stamp in stamps} == expected


def test_old_poses_expire():
    timeline, end = PoseSeries(), 3 * KEPT
    for stamp in range(0, end + 1, SECOND // 10):
        timeline.add(stamp, (stamp, *IDENTITY[1:]))
    assert timeline.at(end - KEPT)[0] == end - KEPT
    assert timeline.at(end - 2 * KEPT) is None


@given(seeds, st.integers(0, 7), st.integers(0, 7))
def test_a_look_up_multiplies_the_links_between_any_two_frames(seed, target, source):
    random, history, paths = np.random.default_rng(seed), TransformBuffer(), [[np.eye(4)]]
    for child in range(1, 8):
        parent, rotation = random.integers(child), Rotation.random(random_state=seed // child)
        # tf2 accepts quaternions that are a little too long.
        pose = (*random.normal(size=3), *1.004 * rotation.as_quat())
        history.add(Link(5, str(parent), str(child), pose), static=child % 2 == 0)
        step = np.eye(4)
        step[:3] = np.column_stack([rotation.as_matrix(), pose[:3]])
        paths.append([*paths[parent], step])
    down, up = (reduce(np.matmul, paths[frame]) for frame in (target, source))
    found = history.lookup(str(target), str(source), 5)
    np.testing.assert_allclose(found, np.linalg.inv(down) @ up, atol=1e-9)


@pytest.mark.parametrize("links", [["ab", "ba", "cd"], ["ab", "cd"]], ids=["loop", "apart"])
def test_frames_that_nothing_links_have_no_pose(links):
    history = TransformBuffer()
    for parent, child in links:
        history.add(Link(0, parent, child, IDENTITY), static=True)
    assert history.lookup("d", "b", 0) is None

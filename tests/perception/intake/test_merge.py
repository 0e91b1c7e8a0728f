import random

import numpy as np
import pytest
from support.replay import Replay, assert_same_frames, ids

from group_perception.frames import SECOND, Frame, pose_person
from synthetic import scenes
from synthetic.sensors import encode, placement, tf

FRAMES = scenes.approach(welcome=True, seconds=4.0, rate=10.0, figure=scenes.pose)
TOPICS = tuple(f"/{name}" for name in ids(FRAMES[0]))


def alone(person, stamp, frame_id="map", topic=None):
    (sent,) = encode("skeletons", Frame(stamp, (person,), frame_id))
    return sent._replace(topic=topic or f"/{person.id}")


def apart(frames):
    return [alone(person, frame.stamp) for frame in frames for person in frame.people]


def without(name, start, end):
    return scenes.edit(FRAMES, lambda t, p: None if p.id == name and start <= t < end else p)


@pytest.mark.parametrize("rate", [0.33, 2.0, 40.0])
def test_a_frame_leaves_as_its_last_person_arrives_in_any_order(rate):
    frames = scenes.approach(welcome=True, seconds=10 / rate, rate=rate, figure=scenes.pose)
    wires = [each for f in frames for each in random.Random(f.stamp).sample(apart([f]), 4)]
    run = Replay(wires, topics=TOPICS)
    assert_same_frames(run.frames, frames)
    assert run.delays == [4 * number for number in range(1, len(frames) + 1)]


def test_topics_at_their_own_rates_meet_at_one_instant():
    def walker(name, stamp):
        return alone(pose_person(name, stamp / SECOND, 0, 0), stamp)

    sent = [(SECOND + n * SECOND // 30, "a") for n in range(60)]
    sent += [(SECOND + n * SECOND // 7, "b") for n in range(15)]
    frames = Replay([walker(name, stamp) for stamp, name in sorted(sent)]).frames[:-1]
    assert len(frames) >= 60
    for frame in frames:
        assert ids(frame) == ["a", "b"]
        positions = [person.points[0, 0] for person in frame.people]
        np.testing.assert_allclose(positions, frame.stamp / SECOND, atol=0.011)


def test_an_id_that_passes_to_someone_else_is_not_interpolated():
    start = scenes.START
    wires = [
        alone(pose_person("a", 0, 0), start),
        alone(pose_person("b", 9, 0), start + SECOND // 25),
        alone(pose_person("a", 2, 0), start + SECOND // 10),
    ]
    assert Replay(wires).frames[1].people[0].points[0, 0] == 0


@pytest.mark.parametrize(("start", "end"), [(0, 9), (0, 2), (1, 3), (1, 9)])
def test_a_silent_topic_stalls_nobody_and_rejoins(start, end):
    frames = without("m1", start, end)
    run = Replay(apart(frames), topics=TOPICS, flush=False)
    assert_same_frames(run.frames, frames)


def test_a_topic_that_lags_is_waited_for():
    rest, late = without("m1", 0, 9), [alone(frame.people[2], frame.stamp) for frame in FRAMES]
    wires = apart(rest[:5])
    for frame, sent in zip(rest[5:], late, strict=False):
        wires += [*apart([frame]), sent]
    run = Replay(wires + late[-5:], topics=TOPICS)
    assert_same_frames(run.frames[6:], FRAMES[6:])


@pytest.mark.parametrize("leaves", [0.2, 2.0])
def test_every_lap_of_a_loop_is_alike_though_someone_leaves(leaves):
    lap = without("new", leaves, 9)
    assert_same_frames(Replay(apart(lap * 3), topics=TOPICS).frames, lap * 3)


def test_a_late_or_repeated_message_changes_nothing():
    wires = apart(FRAMES)
    wires[41:41] = [wires[40], wires[20]]
    assert_same_frames(Replay(wires).frames, FRAMES)


def test_a_topic_on_another_clock_is_named_and_the_rest_carry_on():
    wall = 1_700_000_000 * SECOND
    wires = [
        alone(person, frame.stamp + (wall if person.id == "m1" else 0))
        for frame in FRAMES
        for person in frame.people
    ]
    run = Replay(wires)
    assert_same_frames(run.frames, without("m1", 0, 9))
    assert "on /m1" in run.problems
    assert "sim time and wall time are mixed" in run.problems


def test_a_topic_without_its_transform_stalls_nobody():
    wires = [tf(0, ("map", "lidar", placement()), static=True)] + [
        alone(person, frame.stamp, "lost" if person.id == "m1" else "lidar")
        for frame in FRAMES
        for person in frame.people
    ]
    run = Replay(wires, flush=False)
    assert_same_frames(run.frames, without("m1", 0, 9))
    assert "'lost'" in run.problems


def test_two_sensors_may_use_the_same_id():
    wires = [alone(pose_person("1", x, 0), scenes.START, topic=f"/camera{x}") for x in (0, 1)]
    assert ids(Replay(wires).frames[0]) == ["1#1", "1#2"]

import math

import numpy as np
import pytest
from support.replay import Replay, assert_same_frames, ids

from group_perception.errors import SettingsError
from group_perception.frames import SECOND, Frame, pose_person
from group_perception.intake import InputSettings, to_metres_z_up
from synthetic import scenes
from synthetic.sensors import OPTICAL, encode, encode_all, odometry, placement, seen_from, tf

FRAMES = scenes.approach(welcome=True, seconds=3.0, rate=10.0, size=2)
Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
MOUNT = placement(0.2, 0, 1.1) @ OPTICAL
STATIC = tf(0, ("base_link", "camera", MOUNT), static=True)
STEP = SECOND // 10


def base(stamp):
    time = (stamp - scenes.START) / SECOND
    return placement(-4 + 0.5 * time, 0.2 * time, 0, 0.6 * time)


def from_robot(frames=FRAMES, lag=0):
    """A camera on a turning robot, whose TF is stamped between the samples."""
    first = frames[0].stamp - STEP // 3
    wires = [STATIC, tf(first, ("odom", "base_link", base(first)))]
    for frame in frames:
        wires += encode("skeletons", seen_from(frame, base(frame.stamp) @ MOUNT, "camera"))
        stamp = frame.stamp + 2 * STEP // 3 - lag
        if stamp > first:
            wires.append(tf(stamp, ("odom", "base_link", base(stamp))))
    return wires


def scaled(frame, factor):
    return frame._replace(people=tuple(p._replace(points=p.points * factor) for p in frame.people))


def test_nothing_to_do_costs_nothing():
    assert to_metres_z_up(FRAMES[0], InputSettings()) is FRAMES[0]


@pytest.mark.parametrize(("units", "factor"), [("m", 1), ("cm", 100), ("mm", 1e3), ("km", 1e-3)])
@pytest.mark.parametrize(("axis", "matrix"), [("z", np.eye(4)), ("y", Y_UP), ("optical", OPTICAL)])
def test_declared_units_and_axes_give_the_same_people(units, factor, axis, matrix):
    frame = FRAMES[0]._replace(people=(*FRAMES[0].people, pose_person("p", 0, 0, 2.0)))
    sent = scaled(seen_from(frame, matrix, "map"), factor)
    found = to_metres_z_up(sent, InputSettings(units=units, up_axis=axis))
    assert_same_frames([found], [frame])


@pytest.mark.parametrize("name", ["depth_camera_link", "camera_color_optical_frame"])
def test_an_optical_frame_is_turned_upright_and_renamed(name):
    run = Replay(encode("kinect", seen_from(FRAMES[0], OPTICAL, name)), source="kinect")
    assert run.frames[0].frame_id == f"{name}_z_up"
    np.testing.assert_allclose(run.frames[0].people[0].points[27], FRAMES[0].people[0].points[0])


@pytest.mark.parametrize(
    "settings", [{}, {"fixed_frame": "odom"}, {"fixed_frame": "/odom", "up_axis": "optical"}]
)
def test_a_moving_camera_sees_the_same_room(settings):
    run = Replay(from_robot(), **settings)
    assert_same_frames(run.frames, FRAMES)
    assert ({frame.frame_id for frame in run.frames}, run.log) == ({"odom"}, [])


def test_a_declared_axis_applies_where_tf_does_not_know_of_it():
    shift = placement(1, 2, 0, 0.3)
    sent = encode("skeletons", seen_from(FRAMES[0], shift @ Y_UP, "mocap"))
    run = Replay([tf(0, ("map", "mocap", shift), static=True), *sent], up_axis="y")
    assert_same_frames(run.frames, FRAMES[:1])


def test_zeros_are_missing_joints_but_a_place_to_stand():
    ghost = FRAMES[0].people[0]._replace(points=np.zeros((17, 3)))
    sent = encode("skeletons", Frame(scenes.START, (ghost, pose_person("p", 0, 0, 0)), "lidar"))
    (frame,) = Replay([tf(0, ("map", "lidar", placement(1, 2)), static=True), *sent]).frames
    assert np.isnan(frame.people[0].points).all()
    np.testing.assert_allclose(frame.people[1].points, [(1, 2, 0), (2, 2, 0)])


def test_samples_wait_for_late_tf():
    assert_same_frames(Replay(from_robot(lag=4 * STEP)).frames, FRAMES[:-4])


def test_samples_from_before_tf_began_hold_up_nothing():
    wires = from_robot()
    run = Replay([wires[0], *wires[2:]], fixed_frame="odom")
    assert (run.dropped, run.delays[0]) == (1, 5)


def test_a_missing_frame_is_named_and_nothing_piles_up():
    run = Replay(from_robot()[1:], fixed_frame="odom", flush=False)
    assert (run.frames, run.dropped) == ([], len(FRAMES) - 10)
    assert "TF does not link the frame 'camera' to 'odom'" in run.problems


def test_tf_on_another_clock_is_named():
    wall = 1_700_000_000 * SECOND
    wires = [each for each in from_robot() if each.topic != "/tf"]
    run = Replay([tf(wall, ("odom", "base_link", base(0))), *wires])
    assert "'base_link'" in run.problems
    assert "sim time and wall time are mixed" in run.problems


def test_tf_works_again_after_a_loop():
    long = scenes.approach(welcome=True, seconds=12.0, rate=10.0, size=2)
    assert_same_frames(Replay(from_robot(long) + from_robot(long)[1:]).frames, long * 2)


def test_unusable_transforms_are_ignored():
    bad = [
        tf(scenes.START, ("odom", "base_link", placement(math.nan))),
        tf(scenes.START, ("camera", "camera", np.eye(4)), ("", "camera", np.eye(4))),
    ]
    wires = from_robot()
    assert_same_frames(Replay(wires[:2] + bad + wires[2:]).frames, FRAMES)


def test_a_camera_without_odometry_is_taken_to_stand_still_and_says_so():
    sent = encode_all("skeletons", [seen_from(frame, MOUNT, "camera") for frame in FRAMES])
    run = Replay([STATIC, *sent])
    assert_same_frames(run.frames, FRAMES)
    (note,) = run.log
    assert "'base_link' to stand still" in note


def test_alternating_frames_are_never_mixed():
    frames = [f._replace(frame_id="other") if n % 2 else f for n, f in enumerate(FRAMES)]
    run = Replay(encode_all("skeletons", frames))
    assert_same_frames(run.frames, FRAMES[::2])
    assert "the frame 'other' to 'map'" in run.problems


def test_input_that_moves_to_another_frame_for_good_is_followed_after_a_gap():
    frames = FRAMES[:5] + [frame._replace(frame_id="world") for frame in FRAMES[5:]]
    run = Replay(encode_all("skeletons", frames))
    assert_same_frames(run.frames, FRAMES[:5] + FRAMES[15:])
    assert "changed from 'map' to 'world'" in run.problems


def test_zero_stamps_are_named_but_time_may_start_at_zero():
    run = Replay(encode_all("skeletons", [frame._replace(stamp=0) for frame in FRAMES]))
    assert run.dropped == len(FRAMES) - 1
    assert "its stamp is zero" in run.problems
    laps = scenes.approach(welcome=True, seconds=0.1, start=0) * 2
    assert_same_frames(Replay(encode_all("skeletons", laps)).frames, laps)


def robot_wires(kind, frames):
    def report(stamp):
        if kind == "robot_odometry":
            return odometry(stamp, base(stamp), "map")
        return tf(stamp, ("map", "base_link", base(stamp)))

    wires = [report(frames[0].stamp - STEP // 2)]
    for frame in frames:
        wires += [*encode("skeletons", frame), report(frame.stamp + STEP // 2)]
    return wires


ROBOTS = [("robot_frame", "base_link"), ("robot_odometry", "/odom")]


@pytest.mark.parametrize(("kind", "name"), ROBOTS)
def test_the_robot_joins_each_frame_at_its_stamp_lap_after_lap(kind, name):
    run = Replay(robot_wires(kind, FRAMES) * 2, **{kind: name}, robot_id="new")
    assert len(run.frames) == 2 * len(FRAMES)
    for frame in run.frames:
        (robot,) = (person for person in frame.people if person.is_robot)
        assert (robot.id, len(set(ids(frame)))) == ("new", 4)
        matrix = base(frame.stamp)
        expected = [matrix[:3, 3], matrix[:3, 3] + matrix[:3, 0]]
        np.testing.assert_allclose(robot.points, expected, atol=1e-6)


@pytest.mark.parametrize(("kind", "name"), ROBOTS)
def test_people_carry_on_when_the_robot_falls_silent(kind, name):
    wires = robot_wires(kind, FRAMES[:5]) + encode_all("skeletons", FRAMES[5:])
    run = Replay(wires, **{kind: name}, flush=False)
    assert [len(frame.people) for frame in run.frames] == [4] * 5 + [3] * (len(FRAMES) - 5)
    assert name in run.problems


def test_odometry_is_moved_into_the_peoples_frame():
    shift, stamp = placement(1, 2, 0, 0.5), scenes.START
    wires = [tf(0, ("map", "odom", shift), static=True), odometry(stamp, placement(1))]
    (frame,) = Replay(wires + encode("skeletons", FRAMES[0]), robot_odometry="/odom").frames
    np.testing.assert_allclose(frame.people[-1].points[0], (shift @ placement(1))[:3, 3])


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ({"robot_frame": "a", "robot_odometry": "b"}, "not both"),
        ({"robot_id": ""}, "must not be empty"),
        ({"rigid_bodies": ("1",)}, "like 1=ann, not '1'"),
        ({"rigid_bodies": ("1=a", "2=a")}, "each person once"),
        ({"source": "webcam"}, "one of skeletons, kinect"),
    ],
)
def test_unusable_settings_are_refused(values, text):
    with pytest.raises(SettingsError, match=text):
        InputSettings(**values)


def test_two_clocks_on_one_topic_are_named():
    frames = [FRAMES[0], FRAMES[1]._replace(stamp=1_700_000_000 * SECOND)]
    assert "sim time and wall time are mixed" in Replay(encode_all("skeletons", frames)).problems

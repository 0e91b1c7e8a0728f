import math

import numpy as np
import pytest
from support.replay import Replay, assert_same_frames

from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_perception.intake import InputSettings
from group_perception.recordings.bags.reader import read_bag
from synthetic import scenes, sensors
from synthetic.sensors import OPTICAL, camera_info, encode, placement, tf

FRAMES = scenes.approach(welcome=True, seconds=2.0, rate=10.0, start=100 * SECOND)
MOUNT = placement(0, 0, 1.2) @ OPTICAL
INFO = camera_info("optical")


def yaw_at(stamp):
    return 0.1 * (stamp - FRAMES[0].stamp) / SECOND


def turning_robot(frames=FRAMES):
    """Its pose comes after each frame, and between their stamps."""

    def base(stamp):
        return placement(-8, 0, 0, yaw_at(stamp))

    def moved(stamp):
        return tf(stamp, ("odom", "base_link", base(stamp)))

    wires = [tf(0, ("base_link", "optical", MOUNT), static=True), moved(FRAMES[0].stamp - 10**7)]
    for frame in frames:
        seen = sensors.seen_from(frame, base(frame.stamp) @ MOUNT, "optical")
        wires += [*encode("skeletons", seen), moved(frame.stamp + SECOND // 20)]
    return wires


def replay(wires):
    return Replay(wires, camera_info="camera_info")


def test_each_frame_has_the_view_of_its_own_stamp_even_with_nobody_in_it(tmp_path):
    frames = FRAMES[:10] + [frame._replace(people=()) for frame in FRAMES[10:]]
    wires = [INFO, *turning_robot(frames)]
    settings = InputSettings(camera_info="camera_info", robot_frame="base_link")
    recorded = list(read_bag(sensors.write_bag(tmp_path / "bag", wires), settings))
    assert len(recorded) == len(frames)
    for frame in recorded + replay(wires).frames:
        x, y = math.cos(yaw_at(frame.stamp)), math.sin(yaw_at(frame.stamp))
        expected = ((-8, 0, 1.2), (y, -x, 0), (0, 0, -1), (x, y, 0), (-1, 1), (-0.75, 0.75))
        assert np.hstack(frame.view) == pytest.approx(np.hstack(expected), abs=1e-6)


def test_a_camera_without_tf_is_level_at_the_origin_of_its_upright_frame():
    wires = [each for each in turning_robot() if each.topic == "/skeletons"]
    frame = replay([INFO, *wires]).frames[0]
    assert frame.frame_id == "optical_z_up"
    assert frame.view[:4] == ((0, 0, 0), (0, -1, 0), (0, 0, -1), (1, 0, 0))


@pytest.mark.parametrize("binning", [0, 1, 4])
def test_a_region_of_interest_narrows_the_view_and_binning_does_not(binning):
    info = camera_info("optical", region=(160, 0, 320, 240), binning_x=binning, binning_y=binning)
    assert replay([info, *turning_robot()]).frames[0].view[4:] == ((-0.5, 0.5), (-0.75, 0))


def test_info_that_comes_late_and_once_serves_every_later_frame():
    wires = turning_robot()
    result = replay([*wires[:10], INFO, *wires[10:]])
    assert [bool(frame.view) for frame in result.frames] == [False] * 4 + [True] * (len(FRAMES) - 4)
    assert result.problems == ""


@pytest.mark.parametrize(
    ("info", "cause"),
    [
        ([], "no message has come"),
        ([camera_info("optical", k=np.zeros(9))], "not calibrated"),
        ([INFO, camera_info("optical", focal=math.nan)], "not calibrated"),
        ([camera_info("optical", width=160, height=120)], "outside the image of 160 x 120"),
        ([camera_info("optical", region=(640, 0, 10, 10))], "region of interest"),
        ([camera_info("elsewhere")], "TF does not link the frame 'elsewhere' to 'odom'"),
        ([camera_info("")], "empty frame_id"),
        ([camera_info("base_link")], "'base_link' an optical frame"),
    ],
)
def test_unusable_info_is_named_and_delays_no_frame(info, cause):
    result, plain = replay([*info, *turning_robot()]), Replay(turning_robot())
    assert_same_frames(result.frames, FRAMES)
    assert [delay - len(info) for delay in result.delays] == plain.delays
    assert not any(frame.view for frame in result.frames)
    assert "camera_info is not used" in result.problems
    assert cause in result.problems
    assert result.dropped == 0


def test_frames_go_on_when_the_cameras_transform_stops():
    head = tf(FRAMES[0].stamp, ("map", "optical", placement(-8) @ MOUNT))
    result = Replay(
        [INFO, head, *sensors.encode_all("skeletons", FRAMES)], flush=False, camera_info="info"
    )
    assert_same_frames(result.frames, FRAMES)
    assert "has no pose at" in result.problems


def test_a_bag_without_the_topic_says_what_it_holds(tmp_path):
    bag = sensors.write_bag(tmp_path / "bag", [INFO, *turning_robot()])
    with pytest.raises(RecordingError, match=r"no messages on head/info; it holds /camera_info"):
        list(read_bag(bag, InputSettings(camera_info="head/info")))

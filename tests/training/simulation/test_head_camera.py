import math
from dataclasses import replace

import numpy as np
import pytest

from group_training.simulation import HeadCamera, Sensor, SimulationError, draw_camera, simulate
from group_training.simulation.bodies.figure import skeletons
from group_training.simulation.camera.feed import COCO, CameraFeed
from group_training.simulation.motion import Motion

FAULTLESS = HeadCamera(depth_noise=0, missing_joints=0, brief_mirroring=0, lasting_mirroring=0)
TIMES = np.arange(300) / 15
TOWARD, AWAY = math.pi, 0.0


def film(camera, places, headings, yaw=0.0):
    """True joints, reported joints and each frame's ids, from a robot at the origin."""
    shape = (len(TIMES), len(places))
    position = np.broadcast_to(np.array(places, complex), shape)
    motion = Motion(position, np.broadcast_to(headings, shape), *np.zeros((6, *shape), int))
    bodies = skeletons(np.random.default_rng(2), motion, TIMES, COCO)
    feed = CameraFeed(camera, np.random.default_rng(0), TIMES, "abc"[: len(places)], bodies[0])
    points, detected = feed.sense(0, bodies, 0j * TIMES, yaw + 0 * TIMES)
    frames = [feed.people(index, points[index], detected[index]) for index in range(len(TIMES))]
    return bodies, points, [[person.id for person in people] for people in frames]


def shown(points):
    return {name for name, point in zip(COCO.joints, points, strict=True) if np.isfinite(point[0])}


def looks_mirrored(points):
    """Of someone whose back is to the camera."""
    return points[:, 0, 5, 1] < points[:, 0, 6, 1]


def test_someone_in_plain_view_is_whole_and_has_no_face_from_behind():
    _, points, _ = film(FAULTLESS, [3 + 1j, 3 - 1j], [TOWARD, AWAY])
    assert shown(points[0, 0]) == set(COCO.joints)
    assert set(COCO.joints[:7]) - shown(points[0, 1]) == {"nose", "left_eye", "right_eye"}


def test_a_near_person_hides_a_far_one_joint_by_joint():
    _, points, ids = film(FAULTLESS, [2.5, 4 + 0.38j, 5], [AWAY, TOWARD, TOWARD])
    assert ids[0] == ["a", "b"]
    assert "right_shoulder" in shown(points[0, 1])
    assert "left_shoulder" not in shown(points[0, 1])


def test_the_image_cuts_off_legs_from_close_by_and_heads_when_tilted_down():
    level = shown(film(FAULTLESS, [1.2], [TOWARD])[1][0, 0])
    lowered = shown(film(replace(FAULTLESS, tilt=-25), [1.2], [TOWARD])[1][0, 0])
    assert {"nose", "left_ankle"} & level == {"nose"}
    assert {"nose", "left_ankle"} & lowered == {"left_ankle"}


def test_depth_noise_lies_along_the_ray_and_grows_with_range():
    bodies, points, _ = film(replace(FAULTLESS, depth_noise=0.02), [2, 5 + 3j], [TOWARD] * 2)
    near, far = np.nanstd((points - bodies)[:, :, 5:13], axis=(0, 2))
    assert near[0] == pytest.approx(0.02, rel=0.25)
    assert near[1] < near[0] / 2
    assert far[0] > 3 * near[0]


def test_only_backs_are_mirrored_briefly_or_for_good():
    brief = looks_mirrored(film(replace(FAULTLESS, brief_mirroring=0.2), [3], [AWAY])[1])
    assert 0.05 < brief.mean() < 0.4
    lasting = replace(FAULTLESS, lasting_mirroring=1)
    assert looks_mirrored(film(lasting, [3], [AWAY])[1])[TIMES > 10].all()
    bodies, points, _ = film(lasting, [3], [TOWARD])
    assert np.nanmax(np.abs(points - bodies)) < 0.08


@pytest.mark.parametrize(("away_for", "then"), [(0.5, "a"), (1.5, "a_1")])
def test_an_id_is_renewed_after_a_long_absence(away_for, then):
    yaw = np.where((TIMES < 3) | ((TIMES > 5) & (away_for > TIMES - 5)), 2.0, 0.0)
    ids = film(FAULTLESS, [3], [TOWARD], yaw)[2]
    assert (ids[0], ids[60], ids[78], ids[-1]) == ([], ["a"], [], [then])


def test_a_guessing_tracker_fills_in_joints_and_gives_a_mirrored_back_a_face():
    camera = replace(FAULTLESS, hidden_joints="guessed", lasting_mirroring=1)
    bodies, points, _ = film(camera, [1.5], [AWAY])
    assert np.isfinite(points).all()
    assert points[TIMES > 10, 0, 0, 0].mean() < bodies[:, 0, 3:5, 0].mean() < bodies[0, 0, 0, 0]


def test_a_hidden_joint_can_take_the_depth_of_whoever_hides_it():
    camera = replace(FAULTLESS, hidden_joints="on_occluder")
    depths = film(camera, [2.5, 4 + 0.38j], [AWAY, TOWARD])[1][:, 1, 5, 0]
    assert np.nanmedian(depths) == pytest.approx(2.4, abs=0.15)


@pytest.mark.parametrize("seed", range(12))
def test_a_scene_shows_only_what_lies_in_its_view_and_labels_those_seen(seed):
    camera = replace(draw_camera(np.random.default_rng(seed)), hidden_joints="omitted")
    trial, seen = simulate(seed, camera=camera), set()
    for frame in trial.frames:
        (robot,) = (person for person in frame.people if person.is_robot)
        view = frame.view
        assert view.origin == pytest.approx((*robot.points[0, :2], camera.height))
        assert np.cross(view.right, view.down) == pytest.approx(view.forward)
        for person in frame.people:
            if person is not robot:
                seen.add(person.id.partition("_")[0])
                x, y, z = np.array(view[1:4]) @ (person.points - view.origin).T
                assert np.isfinite(z).sum() >= camera.least_joints
                assert np.nanmax(np.abs(x / z)) < view.columns[1] + 0.05
                assert np.nanmax(np.abs(y / z)) < view.rows[1] + 0.05
    assert [(label.newcomer, set(label.members)) for label in trial.labels] == [(robot.id, seen)]


def test_a_camera_that_sees_nobody_leaves_no_label():
    assert simulate(0, camera=HeadCamera(tilt=-90, field_of_view=(5, 5))).labels == []


@pytest.mark.parametrize("option", [{"sensor": Sensor()}, {"layout": "pose"}, {"robot": False}])
def test_options_that_contradict_a_camera_are_refused(option):
    with pytest.raises(SimulationError, match="only sensor"):
        simulate(0, camera=HeadCamera(), **option)

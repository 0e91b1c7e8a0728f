"""The channels that show an encoder a person's own steps and turns."""

import cmath

import numpy as np
import pytest

from group_perception.bodies import sight
from group_perception.resampling import TICK, Resampler
from group_perception.tracking import Tracker
from synthetic.scenes import COCO, pose, skeleton

SHOULDER = COCO.joints.index("left_shoulder")


def bodies_of(person_at, ticks=200):
    """(ticks, joints, 6), for someone who shares the room with a person without joints."""
    tracker, resampler, found = Tracker(), Resampler(COCO, own_motion=True), []
    for index in range(ticks):
        tracker.update(index * TICK, sight([pose("a", 9j, 0.0), person_at(index)]))
        found += resampler.update(index * TICK, tracker.tracks)
    return resampler.bodies(found)[:, 0]


def test_a_step_back_shows_and_then_fades():
    # A longer step within one frame would be undone as the tracker's mistake.
    moved = bodies_of(lambda tick: skeleton("b", 2 - 0.1j * (tick >= 40), np.pi / 2))[..., 4:]
    assert np.abs(moved[:40]).max() < 1e-6
    # One time constant, 0.6 s, after the step.
    assert moved[63] == pytest.approx(np.tile([-0.1 / np.e, 0], (17, 1)), abs=1e-5)
    assert np.abs(moved[-1]).max() < 1e-3


def test_a_left_turn_carries_the_left_shoulder_back():
    bodies = bodies_of(lambda tick: skeleton("b", 2, 0.5 * (tick >= 40)))
    expected = 0.19j * (1 - cmath.rect(1, -0.5)) / np.e
    assert complex(*bodies[63, SHOULDER, 4:]) == pytest.approx(expected, abs=1e-5)
    assert expected.real < 0


def test_moving_and_turning_the_room_changes_nothing():
    def walk(origin, yaw):
        along = cmath.rect(0.01, yaw)
        return bodies_of(lambda tick: skeleton("b", origin + tick * along, yaw + tick / 50))

    assert walk(500 - 70j, 2.0) == pytest.approx(walk(1, 0.0), abs=1e-5)


def test_noise_is_not_amplified_and_a_hidden_joint_stays_blank():
    random = np.random.default_rng(0)

    def noisy(_):
        person = skeleton("b", 2, 0.0)
        points = person.points + random.normal(0, 0.02, (17, 3))
        points[-1] = np.nan
        return person._replace(points=points)

    bodies = bodies_of(noisy)
    assert bodies[:, :-1, 4:].std(axis=0).max() < 0.02
    assert not bodies[:, -1].any()

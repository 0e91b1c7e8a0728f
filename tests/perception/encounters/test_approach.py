import cmath
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from group_models.inference import load_model
from group_perception.encounters.approach import BODY_RADIUS, ApproachPlanner, Surroundings
from group_perception.grouping import ring
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior, Group
from group_perception.settings import PipelineSettings
from synthetic.scenes import approach, edit

places = st.complex_numbers(max_magnitude=2.5)


def poses(frames, behavior):
    decisions = Pipeline(load_model()).run(frames)
    return [(d.approach, d.group) for d in decisions if d.behavior is behavior]


@pytest.mark.parametrize("size", [2, 3, 5, 8])
def test_the_pose_is_on_the_ring_in_the_opened_gap_and_faces_the_centre(size):
    pose, group = poses(approach(welcome=True, size=size), Behavior.ACCOMMODATE)[-1]
    offset = pose.position - group.center
    assert abs(offset) == pytest.approx(group.radius, abs=0.2)
    assert abs(cmath.phase(offset)) < 0.2
    assert abs(math.remainder(pose.yaw - math.pi, math.tau)) < 0.2


def test_an_ignored_newcomer_waits_on_their_own_side():
    pose, group = poses(approach(welcome=False), Behavior.IGNORE)[-1]
    assert pose.position - group.center == pytest.approx(group.radius + 1.2, abs=0.1)


@pytest.mark.parametrize("behavior", [Behavior.ACCOMMODATE, Behavior.IGNORE])
def test_the_pose_stands_still_under_sensor_noise(behavior):
    random = np.random.default_rng(0)
    frames = approach(welcome=behavior is Behavior.ACCOMMODATE, seconds=9)
    frames = edit(frames, lambda _, p: p._replace(points=random.normal(p.points, 0.02)))
    assert len({pose for pose, _ in poses(frames, behavior)[-150:]}) == 1


def test_the_gap_that_grew_wins_over_an_equally_near_one():
    before = [cmath.rect(0.9, angle) for angle in (0, 1.4, math.pi, -1.4)]
    after = [cmath.rect(0.9, angle) for angle in (0, 1.4, math.pi, -1.9)]
    group = Group("g", tuple("abcd"), 0j, 0.9)
    planner = ApproachPlanner(PipelineSettings())
    pose = planner.update(Behavior.ACCOMMODATE, Surroundings(group, 0.9, 3 + 0j, after, before, []))
    assert cmath.phase(pose.position) == pytest.approx(-0.95)


@pytest.mark.parametrize(
    ("radius", "bearing", "expected"), [(1.2, 0.5, 0.5), (1.2, 1.3, 0.74), (0.6, 0.5, 0.0)]
)
def test_in_a_wide_gap_the_pose_lies_towards_the_newcomer(radius, bearing, expected):
    pair, group = [radius * 1j, radius * -1j], Group("g", ("a", "b"), 0j, radius)
    around = Surroundings(group, radius, cmath.rect(3, bearing), pair, pair, [])
    pose = ApproachPlanner(PipelineSettings()).update(Behavior.ACCOMMODATE, around)
    assert cmath.phase(pose.position) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("newcomer", "expected"), [(2.0, 1.0), (1.1, 0.65)])
def test_a_held_pose_follows_a_ring_that_draws_away_only_once_it_is_reached(newcomer, expected):
    def around(center, newcomer):
        pair = [center + 1j, center - 1j]
        return Surroundings(Group("g", ("a", "b"), center, 1.0), 1.0, newcomer, pair, pair, [])

    planner = ApproachPlanner(PipelineSettings())
    planner.update(Behavior.ACCOMMODATE, around(0j, 3 + 0j))
    assert planner.hold(around(-0.35, newcomer + 0j)).position == pytest.approx(expected)


@given(
    members=st.lists(places, min_size=2, max_size=8),
    bystanders=st.lists(places, max_size=3),
    radius=st.floats(0, 0.8),
    behavior=st.sampled_from([Behavior.ACCOMMODATE, Behavior.IGNORE]),
    drift=st.complex_numbers(max_magnitude=0.2),
)
def test_a_pose_is_always_clear_of_everyone(members, bystanders, radius, behavior, drift):
    planner = ApproachPlanner(PipelineSettings(robot_radius=radius))
    for now in (members, [members[0] + drift, *members[1:]]):
        group = Group("g", tuple(map(str, range(len(now)))), *ring(now))
        pose = planner.update(
            behavior, Surroundings(group, group.radius, 4 + 0j, now, members, bystanders)
        )
        if pose:
            nearest = min(abs(pose.position - person) for person in now + bystanders)
            assert nearest >= radius + BODY_RADIUS


@given(radius=st.floats(0, 2), waiting=st.floats(0.5, 2), drift=st.floats(0, 0.5))
def test_a_waiting_robot_of_any_size_stays_out_of_the_ring(radius, waiting, drift):
    planner = ApproachPlanner(PipelineSettings(robot_radius=radius, waiting_distance=waiting))
    for center in (0j, drift + 0j):
        members = [center + 1.5j, center - 1.5j]
        group = Group("g", ("a", "b"), center, 1.5)
        pose = planner.update(
            Behavior.IGNORE, Surroundings(group, 1.5, 6 + 0j, members, members, [])
        )
        assert abs(pose.position - center) >= 1.5 + radius + BODY_RADIUS

import cmath
import itertools
import math

import numpy as np
import pytest

from group_bringup.planners.floor_map import FloorMap
from group_bringup.planners.states import Navigation
from group_bringup.planners.velocity_controller import Velocity
from group_perception.grouping import ring
from group_perception.outputs.keepout import Layout, Zone
from group_perception.results import Pose
from group_training.simulation import HeadCamera
from group_training.simulation.closed_loop.base import Base
from group_training.simulation.closed_loop.grid_navigator import GridNavigator
from group_training.simulation.closed_loop.simulated_room import SimulatedRoom

CAMERA = HeadCamera(rate=5.0)
NOBODY = np.empty(0, complex)


@pytest.mark.parametrize("seed", range(5))
def test_groups_stand_apart_inside_the_walls_and_clear_of_the_robot(seed):
    room = SimulatedRoom(seed, CAMERA, 3.0)
    list(room.advance(2.5, Velocity()))
    rings = [ring(group.members.tolist()) for group in room.groups]
    assert 3 <= len(rings) <= 6
    assert all(room.floor.is_free(center, radius) for center, radius in rings)
    assert all(abs(center - room.robot.position) > radius + 1.5 for center, radius in rings)
    assert all(abs(a - b) > r + s + 1 for (a, r), (b, s) in itertools.combinations(rings, 2))


def test_the_camera_reports_people_where_they_are_and_only_those_ahead():
    room, seen = SimulatedRoom(1, CAMERA, 10.0), set()
    for frame in room.advance(9.0, Velocity(0.0, 0.8)):
        for person in frame.people:
            place = complex(*np.nanmedian(person.points, axis=0)[:2])
            number = int(person.id[1:].partition("_")[0])
            assert abs(place - room.people[number]) < 0.6
            assert ((place - room.robot.position) / cmath.rect(1, room.robot.yaw)).real > 0
            seen.add(number)
    assert len(seen) > 3


@pytest.mark.parametrize(("turned", "reacts"), [(0.0, True), (math.pi, False)])
def test_a_group_reacts_only_to_a_robot_that_faces_it(turned, reacts):
    room = SimulatedRoom(2, CAMERA, 8.0)
    center, radius = ring(room.groups[0].members.tolist())
    room.robot = Pose(center - radius - 1.0, turned)
    list(room.advance(7.0, Velocity()))
    assert bool(room.groups[0].reacting.reaction) == reacts


def drive(goal, mask, people=NOBODY):
    base, path = Base(Pose(1 + 4j, 0.0)), []
    navigator = GridNavigator(
        FloorMap(np.pad(np.zeros((158, 158), np.int8), 1, constant_values=100), 0.05, Pose(0j, 0.0))
    )
    while navigator.progress is Navigation.UNDER_WAY and base.time < 40:
        base.drive(base.time + 0.1, navigator.steer(base.time, base.robot, goal, mask, people))
        path.append(base.robot.position)
    return navigator.progress, np.array(path)


@pytest.mark.parametrize("obstacle", ["zone", "person"])
def test_the_navigator_drives_round_what_it_knows_of(obstacle):
    zones, people = (
        ([Zone(4 + 4j, 1.0)], NOBODY) if obstacle == "zone" else ([], np.array([4 + 4j]))
    )
    progress, path = drive(Pose(7 + 4j, 1.0), Layout(0.3, zones), people)
    assert progress is Navigation.ARRIVED
    assert abs(path[-1] - (7 + 4j)) < 0.2
    assert np.abs(path - (4 + 4j)).min() > (1.3 if zones else 0.5)


def test_the_navigator_enters_a_zone_only_by_its_lane():
    gap = Pose(4 + 4.5j, -math.pi / 2)
    assert drive(gap, Layout(0.3, [Zone(4 + 4j, 1.0)]))[0] is Navigation.FAILED
    assert drive(gap, Layout(0.3, [Zone(4 + 4j, 1.0, gap.position)]))[0] is Navigation.ARRIVED

import cmath

import numpy as np
import pytest

from group_bringup.planners.velocity_controller import Velocity
from group_perception.grouping import ring
from group_perception.results import Pose
from group_training.simulation import HeadCamera, Sensor, style_names
from group_training.simulation.closed_loop.reacting_group import GAP
from group_training.simulation.closed_loop.referee import Referee
from group_training.simulation.closed_loop.world import World

SEED = 4_000_002  # A pair that notices the robot only from close by.


def test_the_group_reacts_only_once_the_robot_has_come_near():
    world = World(SEED, "accommodate", Sensor(rate=10), style="step_back")
    list(world.advance(10.0, Velocity()))
    assert world.reaction is None
    list(world.advance(14.6, Velocity(0.5, 0.0)))
    before = world.people
    list(world.advance(22.0, Velocity()))
    assert world.reaction.time > 10
    assert np.abs(world.people - before).max() > 0.15


def test_the_camera_turns_with_the_robot():
    world = World(SEED, "ignore", camera=HeadCamera(), size=4)
    ahead = list(world.advance(2.0, Velocity()))[-1]
    behind = list(world.advance(5.0, Velocity(0.0, 1.0)))[-1]
    assert ahead.people
    assert not behind.people
    assert complex(*behind.view.forward[:2]) == pytest.approx(cmath.rect(1, world.robot.yaw))


def test_every_style_is_drawn():
    drawn = {World(seed, "ignore", Sensor(rate=1)).style for seed in range(200)}
    assert drawn == set(style_names("ignore"))


@pytest.mark.parametrize("style", style_names("accommodate"))
def test_every_welcome_clears_the_way_for_a_robot_that_comes_up(style):
    world = World(SEED, "accommodate", Sensor(rate=5), size=6, style=style)
    referee = Referee(world, world)
    while referee.distance > 1.3:
        list(world.advance(world.time + 0.2, Velocity(0.5, 0.0)))
    list(world.advance(25.0, Velocity()))
    places = world.members / cmath.rect(1, cmath.phase(world.reaction.toward))
    assert np.abs(places[places.real > 0].imag).min(initial=GAP) > GAP / 3


def test_someone_who_walks_off_is_no_member():
    worlds = [World(seed, "ignore", Sensor(rate=2), size=3, style="leave") for seed in range(8)]
    for world in worlds:
        list(world.advance(3.0, Velocity(0.5, 0.0)))
        list(world.advance(30.0, Velocity()))
        assert np.abs(world.members - world.members.mean()).max() < 2
    assert 2 in {len(world.members) for world in worlds}


def test_frames_do_not_depend_on_how_time_is_cut_up():
    whole, pieces = (World(SEED + 1, "ignore", Sensor(joint_noise=0.02)) for _ in range(2))
    frames = [frame for end in (1.0, 4.5, 9.0) for frame in pieces.advance(end, Velocity())]
    for one, other in zip(whole.advance(9.0, Velocity()), frames, strict=True):
        assert one.stamp == other.stamp
        assert np.array_equal(one.people[0].points, other.people[0].points)


@pytest.mark.parametrize(
    ("outside", "turned", "entered", "joined"),
    [
        (0.35, 0, False, False),
        (0.25, 0, True, True),
        (0.25, 1, True, False),
        (-0.4, 0, True, False),
    ],
)
def test_joining_means_standing_on_the_ring_and_facing_it(outside, turned, entered, joined):
    world = World(SEED, "accommodate", Sensor(rate=1))
    center, radius = ring(world.members.tolist())
    side = 1j * (world.members[0] - center) / radius
    world.robot = Pose(center + side * (radius + outside), cmath.phase(-side) + turned)
    referee = Referee(world, world)
    referee.watch()
    assert (referee.entered, referee.joined) == (entered, joined)


def test_touching_a_member_is_a_collision_and_no_joining():
    world = World(SEED, "accommodate", Sensor(rate=1))
    center, radius = ring(world.members.tolist())
    place = world.members[0] + 0.2 * (world.members[0] - center) / radius
    world.robot = Pose(place, cmath.phase(center - place))
    referee = Referee(world, world)
    referee.watch()
    assert (referee.collided, referee.joined) == (True, False)

import cmath
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from group_models.inference import load_model
from group_perception.errors import InputError
from group_perception.frames import pose_person
from group_perception.outputs.keepout import (
    SLACK,
    TORSO_RADIUS,
    Grid,
    Layout,
    Zone,
    choose_grid,
    draw,
    find_layout,
)
from group_perception.outputs.snapshot import take_snapshot
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior
from synthetic.scenes import approach

MAP = Grid("map", -6 - 4j, 0.05, 260, 170)
ROBOT = 0.3
ZONE = Zone(1 + 0.5j, 0.9)
CLOSED = Layout(ROBOT, [ZONE])
places = st.complex_numbers(max_magnitude=2.5)
nudges = st.complex_numbers(max_magnitude=0.99 * SLACK)
grids = st.builds(
    lambda size: Grid("map", -6 - 6j, size, round(12 / size), round(12 / size)),
    st.sampled_from([0.02, 0.05, 0.25, 1.0]),
)


def overviews(frames):
    pipeline = Pipeline(load_model("geometric"))
    for frame in frames:
        pipeline.step(frame)
    running = take_snapshot(pipeline, "map")
    pipeline.flush()
    return running, take_snapshot(pipeline, "map")


def layout_of(snapshot, robot_id="new"):
    return find_layout(snapshot, robot_id, ROBOT)


def first_shown(layout, robot):
    return Layout(ROBOT).follow(layout, robot)


def lethal_places(layout, grid=MAP):
    rows, columns = np.nonzero(draw(grid, layout) == 100)
    return grid.center_of(0, 0) + (columns + 1j * rows) * grid.resolution


def fits(layout, *path, grid=MAP):
    """Whether the robot's whole body stays off lethal cells, as each of Nav2's tests demands."""
    return bool((np.abs(lethal_places(layout, grid)[:, None] - path) > ROBOT - 1e-9).all())


def test_a_groups_ring_is_lethal_and_the_robots_radius_is_only_a_margin():
    frames = approach(welcome=False, seconds=2)
    snapshot, _ = overviews([frame._replace(people=frame.people[1:]) for frame in frames])
    assert not snapshot.decisions
    cells = draw(MAP, layout_of(snapshot)._replace(bodies=[]))
    for bearing in np.linspace(0, math.tau, 20):
        ray = [cells[MAP.cell_at(cmath.rect(0.71 + step, bearing))] for step in (0, 0.2, 0.33, 0.5)]
        assert ray == [100, 99, 99, -1]


def test_cells_are_in_rows_of_y_from_the_origin():
    assert lethal_places(CLOSED).mean() == pytest.approx(ZONE.center, abs=0.01)


def test_the_gap_is_open_only_for_the_robot_and_only_while_it_is_welcome():
    welcomed, ended = overviews(approach(welcome=True))
    (decision,) = welcomed.decisions
    assert decision.behavior is Behavior.ACCOMMODATE
    goal, layout = decision.approach.position, layout_of(welcomed)
    assert fits(layout, *(goal + np.arange(0, 2, 0.02)))
    assert draw(MAP, layout)[MAP.cell_at(decision.group.center)] == 100
    assert not fits(layout_of(welcomed, robot_id="robot")._replace(bodies=[]), goal)
    assert not fits(layout_of(ended), goal)


def test_a_refusal_keeps_the_ring_closed_and_the_waiting_pose_free():
    snapshot, _ = overviews(approach(welcome=False))
    (decision,) = snapshot.decisions
    assert decision.behavior is Behavior.IGNORE
    assert not fits(layout_of(snapshot), decision.group.radius + ROBOT + 0j)
    assert fits(layout_of(snapshot), decision.approach.position)


def test_everyone_but_the_robot_has_a_body_in_or_out_of_a_group():
    snapshot, _ = overviews(approach(welcome=False, seconds=2))
    stranger = snapshot.people["new"].position
    assert fits(layout_of(snapshot), stranger)
    assert not fits(layout_of(snapshot, "robot"), stranger + ROBOT + 0.15)
    assert len(layout_of(snapshot._replace(groups=[])).bodies) == len(snapshot.people) - 1


def test_people_who_are_held_out_of_view_keep_their_bodies():
    frames = approach(welcome=False, seconds=6)
    turning = []
    for index, frame in enumerate(frames):
        yaw = math.pi * np.clip(4 - 6 * index / len(frames), 0, 1)
        robot = pose_person("new", 3, 0, yaw)._replace(is_robot=True)
        turning.append(frame._replace(people=(robot, *frame.people[1:] * bool(yaw > 2.5))))
    snapshot, _ = overviews(turning)
    assert all(snapshot.people[name].is_hidden for name in snapshot.groups[0].member_ids)
    assert len(layout_of(snapshot).bodies) == 3


@given(goal=places, robot=places, person=places)
def test_no_lane_cuts_into_a_body(goal, robot, person):
    layout = Layout(ROBOT, [ZONE._replace(goal=goal)], [Zone(person, TORSO_RADIUS)])
    cells = draw(MAP, first_shown(layout, robot))
    assert all(cells[MAP.cell_at(person + 0.15 * side)] == 100 for side in (1, 1j, -1, -1j))


@given(grid=grids, centers=st.lists(places, min_size=1, max_size=3), robot=places)
def test_no_group_covers_any_part_of_the_robot(grid, centers, robot):
    seen = Layout(ROBOT, [Zone(center, 1.0) for center in centers])
    shown = first_shown(seen, robot)
    assert fits(shown, robot, grid=grid)
    assert shown.follow(seen, robot) == shown


@given(grid=grids, goal=places, nudge=nudges)
def test_a_mask_that_is_kept_still_leaves_room_at_the_goal(grid, goal, nudge):
    shown = Layout(ROBOT, [ZONE._replace(goal=goal)])
    assert shown.follow(Layout(ROBOT, [ZONE._replace(goal=goal + nudge)]), None) == shown
    assert fits(shown, goal + nudge, grid=grid)


def test_a_robot_that_has_joined_gets_a_way_out_which_closes_behind_it():
    robot = ZONE.center + 0.8
    shown = first_shown(Layout(ROBOT, [ZONE._replace(goal=robot)]), robot + 2).follow(CLOSED, robot)
    assert fits(shown, *(robot + np.arange(0, 1, 0.02)))
    assert shown.follow(CLOSED, robot + 1) == CLOSED
    assert fits(CLOSED.follow(CLOSED, robot), robot)


def test_a_robot_cannot_dig_its_way_in_while_people_move():
    robot = ZONE.center + 2
    shown = first_shown(CLOSED, robot)
    for step in range(60):
        shown = shown.follow(CLOSED._replace(bodies=[Zone(-3 + step % 2, TORSO_RADIUS)]), robot)
        robot -= 0.02 * fits(shown, robot - 0.02)
    assert abs(robot - ZONE.center) == pytest.approx(ZONE.radius + ROBOT, abs=0.04)


def test_sway_is_no_change_but_a_move_or_a_welcome_is():
    shown = CLOSED._replace(bodies=[Zone(0j, TORSO_RADIUS)])
    swayed = Layout(ROBOT, [Zone(ZONE.center + 0.04, 0.94)], [Zone(0.04j, TORSO_RADIUS)])
    assert shown.follow(swayed, None) == shown
    for change in (
        {"groups": [Zone(ZONE.center + 0.2, ZONE.radius)]},
        {"groups": [ZONE._replace(goal=2 + 0j)]},
        {"groups": []},
        {"bodies": [Zone(0.06j, TORSO_RADIUS)]},
        {"robot_radius": 0.4},
    ):
        assert shown.follow(shown._replace(**change), None) == shown._replace(**change)


@pytest.mark.parametrize("center", [-6 - 4j, 7 + 4.5j, 100 + 0j, -100j])
def test_a_zone_at_or_past_the_edge_is_cut_off_and_does_not_wrap(center):
    cells = draw(MAP, Layout(ROBOT, [Zone(center, 1.0)]))
    expected = math.pi / 4 if abs(center) < 50 else 0
    assert (cells == 100).sum() * 0.05**2 == pytest.approx(expected, abs=0.03)


def test_the_grid_is_the_maps_in_the_maps_frame():
    assert choose_grid([ZONE], "map", MAP) == choose_grid([], "odom", MAP) == MAP


@pytest.mark.parametrize("map_grid", [MAP, None])
def test_in_another_frame_the_grid_holds_every_zone_and_is_no_smaller_than_the_map(map_grid):
    zones = [Zone(500 + 20j, 1.0), Zone(470 + 60j, 1.0)]
    grid = choose_grid(zones, "odom", map_grid)
    assert (grid.frame_id, grid.resolution) == ("odom", 0.05)
    assert grid.width >= MAP.width
    assert grid.height >= MAP.height
    area = (draw(grid, Layout(ROBOT, zones)) == 100).sum() * 0.05**2
    assert area == pytest.approx(2 * math.pi, rel=0.03)


def test_groups_far_apart_do_not_make_a_huge_mask():
    grid = choose_grid([Zone(0j, 1.0), Zone(1e6 + 1e6j, 1.0)], "odom", None)
    grid.check()
    assert not fits(Layout(ROBOT, [Zone(0j, 1.0)]), 0j, grid=grid)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"resolution": 0.0}, "cells of 1 mm"),
        ({"origin": complex(math.nan, 0)}, "finite origin"),
        ({"width": 0}, "0 x 170 cells"),
        ({"width": 100_000}, "16,777,216"),
    ],
)
def test_an_unusable_map_is_refused(change, said):
    with pytest.raises(InputError, match=said):
        MAP._replace(**change).check()

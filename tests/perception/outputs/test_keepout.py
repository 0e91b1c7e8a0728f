import cmath
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from group_models.inference import load_model
from group_perception.errors import InputError
from group_perception.outputs.keepout import SLACK, Grid, Mask, Zone, choose_grid, find_zones
from group_perception.outputs.snapshot import take_snapshot
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior
from synthetic.scenes import approach

MAP = Grid("map", -6 - 4j, 0.05, 260, 170)
ZONE = Zone(1 + 0.5j, 1.2)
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


def mask_of(snapshot, robot_id="new"):
    return Mask(MAP, find_zones(snapshot, robot_id, 0.3), None)


def test_a_group_without_an_encounter_is_covered_and_grown_by_the_robots_radius():
    frames = approach(welcome=False, seconds=2)
    snapshot, _ = overviews([frame._replace(people=frame.people[1:]) for frame in frames])
    assert not snapshot.decisions
    mask = mask_of(snapshot)
    assert set(np.unique(mask.cells)) == {-1, 100}
    for bearing in np.linspace(0, math.tau, 20):
        assert mask.is_lethal(cmath.rect(0.71 + 0.3, bearing))
        assert not mask.is_lethal(cmath.rect(0.71 + 0.5, bearing))


def test_cells_are_in_rows_of_y_from_the_origin():
    rows, columns = np.nonzero(Mask(MAP, [ZONE], None).cells == 100)
    assert ((columns.mean() + 0.5) * 0.05 - 6, (rows.mean() + 0.5) * 0.05 - 4) == pytest.approx(
        (1.0, 0.5), abs=0.01
    )


def test_the_gap_is_open_only_for_the_robot_and_only_while_it_is_welcome():
    welcomed, ended = overviews(approach(welcome=True))
    (decision,) = welcomed.decisions
    assert decision.behavior is Behavior.ACCOMMODATE
    goal, mask = decision.approach.position, mask_of(welcomed)
    assert not any(mask.is_lethal(goal + step) for step in np.arange(0, 2, 0.02))
    assert mask.is_lethal(decision.group.center)
    assert mask_of(welcomed, robot_id="robot").is_lethal(goal)
    assert mask_of(ended).is_lethal(goal)


def test_a_refusal_keeps_the_ring_closed_and_the_waiting_pose_free():
    snapshot, _ = overviews(approach(welcome=False))
    (decision,) = snapshot.decisions
    assert decision.behavior is Behavior.IGNORE
    assert mask_of(snapshot).is_lethal(decision.group.radius + 0j)
    assert not mask_of(snapshot).is_lethal(decision.approach.position)


@given(grid=grids, centers=st.lists(places, min_size=1, max_size=3), robot=places)
def test_the_robot_is_never_in_a_lethal_cell(grid, centers, robot):
    zones = [Zone(center, 1.3) for center in centers]
    mask = Mask(grid, zones, robot)
    assert not mask.is_lethal(robot)
    assert mask.still_shows(zones, robot)


@given(grid=grids, goal=places, nudge=nudges)
def test_a_mask_that_is_kept_still_leaves_the_goal_free(grid, goal, nudge):
    mask = Mask(grid, [ZONE._replace(goal=goal)], None)
    assert mask.still_shows([ZONE._replace(goal=goal + nudge)], None)
    assert not mask.is_lethal(goal + nudge)


def test_a_robot_inside_gets_a_way_out_that_does_not_follow_it_in():
    robot = ZONE.center + 0.8
    mask = Mask(MAP, [ZONE], robot)
    assert not any(mask.is_lethal(robot + step) for step in np.arange(0, 1, 0.02))
    assert mask.still_shows([ZONE], robot - 0.1)
    assert not mask.still_shows([ZONE], robot + 1)
    assert not Mask(MAP, [ZONE], robot + 1).still_shows([ZONE], robot)


def test_sway_is_no_change_but_a_move_or_a_welcome_is():
    mask = Mask(MAP, [ZONE], None)
    assert mask.still_shows([Zone(ZONE.center + 0.04, ZONE.radius + 0.04)], None)
    for zones in ([Zone(ZONE.center + 0.2, ZONE.radius)], [ZONE._replace(goal=2 + 0j)], []):
        assert not mask.still_shows(zones, None)


@pytest.mark.parametrize("center", [-6 - 4j, 7 + 4.5j, 100 + 0j, -100j])
def test_a_zone_at_or_past_the_edge_is_cut_off_and_does_not_wrap(center):
    cells = Mask(MAP, [Zone(center, 1.0)], center - 5).cells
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
    area = (Mask(grid, zones, None).cells == 100).sum() * 0.05**2
    assert area == pytest.approx(2 * math.pi, rel=0.03)


def test_groups_far_apart_do_not_make_a_huge_mask():
    grid = choose_grid([Zone(0j, 1.0), Zone(1e6 + 1e6j, 1.0)], "odom", None)
    grid.check()
    assert Mask(grid, [Zone(0j, 1.0)], None).is_lethal(0j)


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

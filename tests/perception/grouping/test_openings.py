import cmath
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from group_perception.bodies import sight
from group_perception.frames import pose_person
from group_perception.grouping.geometry import BODY_RADIUS, CHAIR
from group_perception.grouping.membership import group_of
from group_perception.grouping.openings import find_openings
from group_perception.tracking import Track
from group_perception.tracking.shift import Shift

ROBOT = 0.3


def person(place, yaw=math.nan, *, seated=False, robot=False):
    (sighting,) = sight([pose_person("a", place.real, place.imag, yaw)])
    track = Track("a", 0, sighting, Shift())
    track.sitting, track.is_robot = float(seated), robot
    return track


def circle(size, radius, missing=0, **how):
    """Facing inward, without the first `missing` places; the first lies along x."""
    angles = [math.tau * k / size for k in range(missing, size)]
    return [person(cmath.rect(radius, angle), angle + math.pi, **how) for angle in angles]


def opening(members, bystanders=(), previous=(), robot_radius=ROBOT):
    people = {str(k): each for k, each in enumerate([*members, *bystanders])}
    group = group_of(list(people)[: len(members)], people, "g1")
    return find_openings([group], people, robot_radius, previous)[0]


def bearing(found):
    return math.degrees(cmath.phase(found.entry.position - found.group.center))


def test_the_entry_lies_in_the_gap_and_faces_the_centre():
    found = opening(circle(5, 0.9, missing=1))
    assert bearing(found) == pytest.approx(0, abs=5)
    assert abs(found.entry.yaw) == pytest.approx(math.pi, abs=0.1)
    assert found.openness == 1


def test_openness_falls_as_a_ring_fills():
    openness = [opening(circle(size, 0.8)).openness for size in (3, 4, 6, 8)]
    assert openness == sorted(set(openness), reverse=True)
    assert openness[1] > 0.5 > openness[2]


@pytest.mark.parametrize("side", [90, -90])
def test_a_row_is_entered_from_the_front(side):
    row = [person(x, math.radians(side)) for x in (-0.35, 0.35)]
    assert bearing(opening(row)) == pytest.approx(side, abs=5)


def test_room_behind_backs_counts_for_little():
    row = [person(x, math.pi / 2) for x in (-0.35, 0.35)]
    crowd = [person(complex(x, 0.8)) for x in (-1.2, -0.6, 0, 0.6, 1.2)]
    assert opening(row, crowd).openness < 0.4 < opening(row).openness


@pytest.mark.parametrize("side", [1, -1])
def test_a_bystander_closes_their_side_and_the_robot_does_not(side):
    pair, place = circle(2, 0.5), 1.1j * side
    assert bearing(opening(pair, [person(place)])) * side < 0
    assert bearing(opening(pair, [person(place, robot=True)])) * side > 0


@pytest.mark.parametrize("side", [1, -1])
def test_of_two_wide_gaps_the_one_towards_the_room_is_taken(side):
    assert bearing(opening(circle(2, 0.5), [person(4j * side)])) == pytest.approx(90 * side, abs=5)


def test_a_wide_gap_on_the_far_side_beats_a_tight_one():
    assert abs(bearing(opening(circle(6, 0.7, missing=1), [person(-5)]))) < 20


def test_a_group_in_a_crush_has_no_entry():
    crush = [each for radius in (1.0, 1.7, 2.4) for each in circle(20, radius)]
    assert opening(circle(2, 0.4), crush)[1:] == (0, None)


def test_the_entry_stays_behind_the_chairs_of_a_seated_group():
    found = opening(circle(3, 0.8, seated=True))
    assert abs(found.entry.position) == pytest.approx(0.8 + CHAIR + ROBOT)


def test_a_bystander_s_chair_narrows_the_way():
    horseshoe, place = circle(4, 0.8, missing=1), complex(1.4, 0.75)
    standing, seated = (person(place, math.pi / 2, seated=each) for each in (False, True))
    assert opening(horseshoe, [seated]).openness < opening(horseshoe, [standing]).openness


def test_equal_gaps_do_not_swap_as_people_sway():
    random, found, sides = np.random.default_rng(0), [], set()
    for _ in range(50):
        sway = random.normal(0, 0.02, (2, 2)) @ [1, 1j]
        yaw = random.normal([math.pi, 0], 0.1)
        pair = [person(0.5 + sway[0], yaw[0]), person(sway[1] - 0.5, yaw[1])]
        found = [opening(pair, previous=found)]
        sides.add(bearing(found[0]) > 0)
    assert len(sides) == 1


@given(st.integers(0, 2**32), st.integers(2, 8), st.integers(0, 8), st.floats(0, 0.6))
def test_an_entry_is_clear_of_everyone_in_any_frame(seed, size, others, robot_radius):
    random = np.random.default_rng(seed)
    places = random.normal(0, [[0.6]] * size + [[1.5]] * others, (size + others, 2)) @ [1, 1j]
    yaws = random.uniform(0, 7, size + others)

    def find(angle, move):
        moved = places * cmath.rect(1, angle) + move
        people = [person(place, yaw + angle) for place, yaw in zip(moved, yaws, strict=True)]
        return opening(people[:size], people[size:], robot_radius=robot_radius)

    found = find(0, 0)
    assert 0 <= found.openness <= 1
    if found.entry:
        assert np.abs(places - found.entry.position).min() >= robot_radius + BODY_RADIUS
    assert find(1.0, 3 - 2j).openness == pytest.approx(found.openness)

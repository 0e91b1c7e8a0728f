"""Staged scenes. A person is (position, facing); a scene maps a time to the people in view."""

import cmath
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from group_perception.frames import nanoseconds
from group_perception.grouping import GroupDetector, ring
from group_perception.grouping.partition import MAX_SIZE

RINGS = [(2, 0.4), (2, 0.7), (3, 0.5), (3, 0.9), (4, 0.6), (4, 1.0), (6, 0.8), (8, 1.2)]


def circle(size, radius, center=0j, prefix="m", span=1.0):
    outward = [cmath.rect(1, 2 * math.pi * span * k / size) for k in range(size)]
    return {f"{prefix}{k}": (center + radius * u, -u) for k, u in enumerate(outward)}


def gap(size):
    """The direction of the gap between a circle's first two members."""
    return cmath.rect(1, math.pi / size)


def blind(people):
    return {name: (position, 0j) for name, (position, _) in people.items()}


def call(detector, time, people):
    position, facing = np.array(list(people.values()), complex).reshape(-1, 2).T
    return detector.update(nanoseconds(time), list(people), position, facing)


def play(scene, seconds, period=0.2, seed=0):
    """{time: groups}, with 2 cm of noise on positions and 8 degrees on headings."""
    random, detector, results = np.random.default_rng(seed), GroupDetector(), {}
    for time in np.arange(0, seconds, period).round(3).tolist():
        people = {
            name: (p + complex(*random.normal(0, 0.02, 2)), f * cmath.exp(0.14j * random.normal()))
            for name, (p, f) in scene(time).items()
        }
        results[time] = call(detector, time, people)
    return results


def members(groups):
    return {frozenset(group.member_ids) for group in groups}


def assert_always(results, *expected, start=0.0, end=math.inf):
    checked = {time: members(groups) for time, groups in results.items() if start <= time < end}
    assert checked
    assert checked == {time: set(map(frozenset, expected)) for time in checked}


def ids(results):
    return {group.id for groups in results.values() for group in groups}


def ramp(time, start, seconds):
    return min(1.0, max(0.0, (time - start) / seconds))


FORMATIONS = {
    **{f"ring of {n} at {r} m": circle(n, r) for n, r in RINGS},
    **{f"wide ring of {n}": circle(n, 1.4) for n in range(3, 9)},
    **{f"horseshoe of {n}": circle(n, 0.3 + 0.15 * n, span=0.65) for n in range(3, 7)},
    "pair 2 m apart": circle(2, 1.0),
    "L-shaped pair": {"a": (0.7, -1), "b": (0.7j, -1j)},
    "side by side": {"a": (0, 1j), "b": (0.7, 1j)},
    **{f"ring of {n} at {r} m without headings": blind(circle(n, r)) for n, r in RINGS},
}


@pytest.mark.parametrize("period", [0.2, 3.0, 10.0])
@pytest.mark.parametrize("name", FORMATIONS)
def test_a_formation_is_one_group_from_the_first_call(name, period):
    results = play(lambda time: FORMATIONS[name], 10 * period, period)
    assert_always(results, FORMATIONS[name])
    assert ids(results) == {"g1"}


@pytest.mark.parametrize(
    "people",
    [
        {},
        {"a": (0, 1)},
        {"a": (0, -1), "b": (0.7, 1)},
        {"a": (0, 1), "b": (0.9, 1)},
        {"a": (0, 1), "b": (3.0, -1)},
        {"a": (0, 1j), "b": (1.5, 1j)},
        {"a": (0, 0), "b": (2.0, 0)},
    ],
    ids=["nobody", "one", "back to back", "queue", "far", "far abreast", "far without headings"],
)
def test_these_are_no_group(people):
    assert_always(play(lambda time: people, 3))


@pytest.mark.parametrize(("size", "radius"), RINGS)
class TestAroundARing:
    def test_a_second_ring_a_metre_away_stays_apart(self, size, radius):
        first = circle(size, radius)
        second = {f"o{k}": (2 * radius + 1 - p, -f) for k, (p, f) in first.items()}
        assert_always(play(lambda time: first | second, 5), first, second)

    def test_waiting_a_metre_outside_is_not_joining(self, size, radius):
        group, waiting = circle(size, radius), {"n": ((radius + 1) * gap(size), -gap(size))}
        assert_always(play(lambda time: group | waiting, 20), group)

    def test_waiting_behind_a_back_is_not_joining(self, size, radius):
        group = circle(size, radius)
        assert_always(play(lambda time: group | {"n": (radius + 0.7, -1)}, 20), group)

    @pytest.mark.parametrize("speed", [0.5, 1.2])
    def test_a_newcomer_joins_only_in_the_ring(self, size, radius, speed):
        group = circle(size, radius)

        def scene(time):
            return group | {"n": ((radius + max(0, 3 - speed * time)) * gap(size), -gap(size))}

        results = play(scene, 3 / speed + 4)
        assert_always(results, group, end=2.5 / speed)
        assert_always(results, [*group, "n"], start=3 / speed + 2)
        assert ids(results) == {"g1"}

    @pytest.mark.parametrize("seen", [dict, blind])
    def test_a_passer_by_is_no_member(self, size, radius, seen):
        group = circle(size, radius)

        def scene(time):
            return seen(
                group | {"n": (complex(radius + 0.5, time - 4) * gap(size), 1j * gap(size))}
            )

        assert_always(play(scene, 8), group)

    def test_members_may_turn_to_a_newcomer(self, size, radius):
        group, spot = circle(size, radius), (radius + 1.2) * gap(size)
        turned = {name: (p, (spot - p) / abs(spot - p)) for name, (p, _) in group.items()}
        results = play(lambda time: (turned if time > 4 else group) | {"n": (spot, -gap(size))}, 9)
        assert_always(results, group)

    @pytest.mark.parametrize("seconds", [0.5, 1.5])
    def test_members_may_step_back(self, size, radius, seconds):
        results = play(lambda time: circle(size, radius + 0.5 * ramp(time, 3, seconds)), 12)
        assert_always(results, circle(size, radius))

    def test_a_member_who_walks_off_has_left_within_two_seconds(self, size, radius):
        group = circle(size, radius)
        results = play(lambda t: group | ({"m0": (radius + t - 20, 1)} if t > 20 else {}), 24)
        assert_always(results, *([list(group)[1:]] if size > 2 else []), start=22)
        assert ids(results) == {"g1"}

    def test_the_id_survives_a_dropout(self, size, radius):
        group = circle(size, radius)
        rest = dict(list(group.items())[1:])
        results = play(lambda time: rest if 2 < time < 4 else {} if 5 < time < 6 else group, 8)
        assert_always(results, group, start=6)
        assert ids(results) == {"g1"}


def test_a_member_who_keeps_their_back_turned_leaves():
    group = circle(4, 0.7)
    results = play(lambda time: group | ({"m0": (0.9, 1)} if time > 5 else {}), 20)
    assert_always(results, ["m1", "m2", "m3"], start=15)


@pytest.mark.parametrize("seen", [dict, blind])
@pytest.mark.parametrize(("period", "start"), [(0.2, 0.2), (1.0, 1.0), (3.0, 6.0)])
def test_two_people_walking_are_no_group(period, start, seen):
    results = play(lambda time: seen({"a": (time, 1), "b": (time + 0.6j, 1)}), 12, period)
    assert_always(results, start=start)


def test_walkers_who_come_into_view_are_never_a_group():
    assert_always(play(lambda t: {"a": (t, 1), "b": (t + 0.6j, 1)} if t > 1 else {}, 4))


def test_unrelated_still_images_are_each_judged_afresh():
    random, detector = np.random.default_rng(0), GroupDetector()
    for image in range(20):
        center = complex(*random.uniform(-8, 8, 2))
        places = [*circle(3, 0.6, center).values(), *circle(3, 0.7, center + 3).values()]
        names = random.permutation(list("abcdef")).tolist()
        groups = call(detector, 5.0 * image, dict(zip(names, places, strict=True)))
        assert members(groups) == {frozenset(names[:3]), frozenset(names[3:])}


def test_the_larger_part_keeps_the_id_through_a_split_and_a_merge():
    whole = circle(5, 0.8)
    three, two = circle(3, 0.6), circle(2, 0.5, 2.5)
    parts = three | dict(zip(["m3", "m4"], two.values(), strict=True))
    results = play(lambda time: parts if time // 12 % 2 else whole, 48)
    named = [{g.id: len(g.member_ids) for g in results[time]} for time in (11, 23, 35, 47)]
    assert named[:3] == [{"g1": 5}, {"g1": 3, "g2": 2}, {"g1": 5}]
    assert named[3] == {"g1": 3, "g3": 2}


def test_the_id_lasts_while_every_member_is_replaced():
    def scene(time):
        places = circle(3, 0.6).values()
        return {f"p{k}-{(time + k) // 3}": place for k, place in enumerate(places)}

    assert ids(play(scene, 12)) == {"g1"}


def test_a_group_that_forms_again_much_later_has_a_new_id():
    assert ids(play(lambda time: {} if 2 < time < 10 else circle(3, 0.6), 12)) == {"g1", "g2"}


def test_a_crowd_of_200_is_divided_into_its_rings():
    rings = [circle(4, 0.6, 2.2 * complex(*divmod(k, 8)), f"r{k}-") for k in range(50)]
    crowd = {name: person for group in rings for name, person in group.items()}
    assert_always(play(lambda time: crowd, 0.6), *rings)


def test_people_in_one_spot_are_tolerated():
    assert_always({0: call(GroupDetector(), 0, {"a": (1j, 0), "b": (1j, 0)})}, "ab")


def test_an_audience_is_cut_into_groups_of_bounded_size():
    groups = call(GroupDetector(), 0, circle(2 * MAX_SIZE + 8, 1.0))
    assert MAX_SIZE / 2 < max(len(group.member_ids) for group in groups) <= MAX_SIZE


def test_memory_stays_flat_as_people_come_and_go():
    detector, sizes = GroupDetector(), []
    for second in range(1000, 1400):
        call(detector, second, circle(3, 0.6, prefix=f"{second // 2}-"))
        sizes.append(len(pickle.dumps(detector)))
    assert sizes[-1] < 1.1 * sizes[21]


@given(st.integers(0, 2**32), st.integers(2, 14))
def test_order_names_and_the_room_s_frame_do_not_matter(seed, count):
    random = np.random.default_rng(seed)
    position = random.uniform(0, math.sqrt(count), (count, 2)) @ [1, 1j]
    yaw = random.uniform(0, 7, count)
    turn, shift = cmath.rect(1, random.uniform(0, 7)), complex(*random.uniform(-99, 99, 2))
    alias = [f"x{k}" for k in random.permutation(count)]
    plain, moved = GroupDetector(), GroupDetector()
    for step in range(8):
        position += random.normal(0, 0.1, (count, 2)) @ [1, 1j]
        yaw += random.normal(0, 0.4, count)
        facing = np.exp(1j * yaw)
        first = call(plain, step / 2, {str(k): (position[k], facing[k]) for k in range(count)})
        order = random.permutation(count)
        people = {alias[k]: (position[k] * turn + shift, facing[k] * turn) for k in order}
        second = call(moved, step / 2, people)
        renamed = [(g.id, tuple(sorted(alias[int(m)] for m in g.member_ids))) for g in first]
        assert renamed == [(group.id, group.member_ids) for group in second]
        assert [g.center * turn + shift for g in first] == pytest.approx([g.center for g in second])


def test_ring_recovers_a_circle():
    center, radius = ring([position for position, _ in circle(5, 0.9, 2 + 3j).values()])
    assert (center, radius) == pytest.approx((2 + 3j, 0.9))

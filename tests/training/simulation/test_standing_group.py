import numpy as np
import pytest

from group_training.simulation import STYLES, Reaction, StandingGroup, style_names
from group_training.simulation.formation import closest_pair
from group_training.simulation.newcomer import draw_walk

TIMES = np.arange(0, 20, 0.25)
STEPPING = style_names("accommodate", stepping=True)


def meet(seed, style, gap=0.0):
    """The group, and its motion without and with a reaction at 2 s, the newcomer along +x."""
    group = StandingGroup(seed)
    axis = np.exp(1j * group.formation.bearing)
    newcomer = axis * (group.formation.radius + 2)
    motions = (
        group.motion(TIMES, newcomer, reaction)
        for reaction in (None, Reaction(style, 2.0, newcomer, gap))
    )
    return group, *(
        m._replace(position=m.position / axis, torso=m.torso - group.formation.bearing)
        for m in motions
    )


def way_in(places):
    """Metres between the members on either side of the +x axis."""
    around = np.argsort(np.angle(places[0]) % (2 * np.pi))
    return np.abs(places[:, around[0]] - places[:, around[-1]])


@pytest.mark.parametrize("style", STYLES)
def test_nothing_changes_before_the_reaction(style):
    for seed in range(10):
        _, idle, reacting = meet(seed, style)
        for before, after in zip(idle, reacting, strict=True):
            np.testing.assert_allclose(before[TIMES <= 2], after[TIMES <= 2], atol=1e-12)


@pytest.mark.parametrize("style", STYLES)
def test_one_instant_at_a_time_equals_the_whole_path(style):
    group = StandingGroup(7)
    path = np.linspace(4 + 1j, 1.5, len(TIMES))
    reaction = Reaction(style, 2.0, 3 + 0.5j)
    whole = group.motion(TIMES, path, reaction)
    for index in (3, 10, 14, 60):
        single = group.motion(TIMES[index : index + 1], path[index], reaction)
        for one, everything in zip(single, whole, strict=True):
            np.testing.assert_allclose(one[0], everything[index], atol=1e-6)


@pytest.mark.parametrize("style", STEPPING)
def test_a_welcome_with_a_step_keeps_the_room_it_made(style):
    for seed in range(40):
        _, idle, reacting = meet(seed, style)
        moved = np.abs(reacting.position - idle.position).max(axis=1)
        assert moved[TIMES >= 6].min() >= 0.149


def test_a_welcome_by_turning_has_no_step_and_stays():
    for seed in range(40):
        group, idle, reacting = meet(seed, "turn")
        sight = np.angle(group.formation.radius + 2 - idle.position)
        before, after = (np.abs(np.angle(np.exp(1j * (sight - m.torso)))) for m in (idle, reacting))
        np.testing.assert_array_equal(reacting.position, idle.position)
        if before[0].max() > 1:
            assert np.degrees(before - after).max(axis=1)[TIMES >= 6].mean() > 20


@pytest.mark.parametrize("style", style_names("ignore", stepping=True))
def test_ignoring_makes_no_room(style):
    for seed in range(40):
        group, idle, reacting = meet(seed, style)
        places = group.formation.places * np.exp(-1j * group.formation.bearing)
        opened = way_in(places + reacting.position - idle.position) - way_in(places[None])
        assert opened.max() < 0.125
        assert opened[-1] < 0.01


@pytest.mark.parametrize("style", STEPPING)
def test_a_gap_of_a_given_width_is_cleared_without_collisions(style):
    for seed in range(40):
        group, idle, reacting = meet(seed, style, gap=1.3)
        home = group.formation.places * np.exp(-1j * group.formation.bearing)
        places = home + (reacting.position - idle.position)[-1]
        assert (np.abs(places.imag[places.real > 0]) > 0.649).all()
        assert closest_pair(places) > 0.499


def test_the_newcomer_starts_away_sometimes_enters_the_ring_and_walks_into_nobody():
    entered = 0
    for seed in range(200):
        formation = StandingGroup(seed).formation
        walk = draw_walk(np.random.default_rng(seed), formation)
        outside = np.abs(walk.places) - formation.radius
        assert 2 <= outside[0] <= 6
        assert outside.min() < 2.51
        assert np.abs(walk.places[:, None] - formation.places).min() >= 0.4
        entered += outside.min() < 0.09
        assert (np.abs(np.diff(walk.places)) / np.diff(walk.times)).max() <= 1.6
    assert 10 < entered < 50

import numpy as np
import pytest

from group_training.simulation import IGNORING, STYLES, Reaction, StandingGroup, style_names
from group_training.simulation.formation import closest_pair
from group_training.simulation.newcomer import draw_walk
from group_training.simulation.reactions.reaction import Cues
from group_training.simulation.reactions.styles import NEED_ARMS, WALKING_OFF
from group_training.simulation.reactions.way_in import WayIn, least_room, most_room

TIMES = np.arange(0, 20, 0.25)
ONSET, SETTLED = 8, TIMES >= 6.5
STEPPING = style_names("accommodate", stepping=True)


def meet(seed, style, liveliness=None, **terms):
    """The group, and its motion without and with a reaction at 2 s, the newcomer along +x."""
    group = StandingGroup(seed, liveliness=liveliness)
    axis = np.exp(1j * group.formation.bearing)
    newcomer = axis * (group.formation.radius + 2)
    motions = (
        group.motion(TIMES, newcomer, reaction)
        for reaction in (None, Reaction(style, 2.0, newcomer, **terms))
    )
    return group, *(
        m._replace(position=m.position / axis, torso=m.torso - group.formation.bearing)
        for m in motions
    )


def widening(group, motion):
    places, radius = motion.position[ONSET], group.formation.radius
    return WayIn(places, radius + 2, radius).widening(motion.position - places)


def degrees_off(group, motion):
    """How far each torso faces from the newcomer."""
    sight = group.formation.radius + 2 - motion.position
    return np.abs(np.angle(sight * np.exp(-1j * motion.torso), deg=True))


@pytest.mark.parametrize(
    ("offsets", "metres"),
    [
        ([0.2j, -0.1j, 0], 0.24),
        ([-0.3 + 0.225j, 0, 0], 0),  # Straight away from the newcomer.
        ([0.4, 0.4, 0.4], 0),
        ([0.4j, 0.4j, 0.4j], 0),
        ([0, 0, -0.5], 0),
    ],
)
def test_only_flanks_that_part_widen_the_way_in(offsets, metres):
    way_in = WayIn(np.array([0.6 + 0.6j, 0.6 - 0.6j, -0.8]), newcomer=1.4, radius=0.8)
    assert way_in.widening(np.array(offsets)) == pytest.approx(metres, abs=1e-9)
    assert way_in.widening(way_in.widen([0])) == pytest.approx(1)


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
def test_a_welcome_with_a_step_clears_the_way_for_good_or_also_turns_for_good(style):
    for seed in range(30):
        group, _, reacting = meet(seed, style)
        room = widening(group, reacting)[SETTLED].min()
        if room < least_room(group.habits.liveliness) - 1e-6:
            off = degrees_off(group, reacting)
            assert room > 0.149
            assert (off[ONSET] - np.median(off[SETTLED], axis=0)).max() > 30


@pytest.mark.parametrize("style", STEPPING)
def test_where_no_turn_would_show_a_step_alone_clears_the_way(style):
    for seed in range(15):
        group, _, reacting = meet(seed, style, cues=Cues(headings=False))
        assert widening(group, reacting)[SETTLED].min() > least_room(group.habits.liveliness) - 1e-6


@pytest.mark.parametrize("style", sorted(IGNORING.keys() - WALKING_OFF))
def test_ignoring_never_makes_as_much_room_as_a_welcome(style):
    for seed in range(30):
        group, _, reacting = meet(seed, style)
        assert widening(group, reacting)[ONSET:].max() < most_room(group.habits.liveliness) + 1e-6


def test_a_restless_group_that_carries_on_never_turns_to_face_the_newcomer():
    for seed in range(100):
        group, _, reacting = meet(seed, "carry_on", liveliness=3)
        turn = np.angle(
            (group.formation.radius + 2 - reacting.position[ONSET]) * np.exp(-1j * reacting.torso),
            deg=True,
        )
        averted = np.abs(turn[ONSET]) >= 55
        assert (np.abs(turn[ONSET:, averted]) > 29.9).all()


def test_a_welcome_by_turning_has_no_step_and_ends_facing_the_newcomer():
    for seed in range(40):
        group, idle, reacting = meet(seed, "turn", liveliness=0)
        np.testing.assert_array_equal(reacting.position, idle.position)
        turned = np.abs(reacting.torso - idle.torso)[-1] > 0
        assert (degrees_off(group, reacting)[-1, turned] < 20.1).all()


@pytest.mark.parametrize("style", ["turn_beside", "step_out"])
def test_a_lasting_turn_that_is_no_welcome_ends_clear_of_the_newcomer(style):
    lasting = 0
    for seed in range(60):
        group, idle, reacting = meet(seed, style, liveliness=0)
        stays = np.abs(idle.position[-1] - idle.position[ONSET]) < 1
        turned = stays & (np.abs(reacting.torso - idle.torso)[-1] > 0)
        lasting += turned.any()
        assert (degrees_off(group, reacting)[-1, turned] > 29.9).all()
    assert lasting > 30


@pytest.mark.parametrize("style", ["wave_in", "invite"])
def test_a_welcome_by_an_arm_has_no_step_and_a_small_turn_at_most(style):
    for seed in range(30):
        _, idle, reacting = meet(seed, style)
        np.testing.assert_array_equal(reacting.position, idle.position)
        assert np.degrees(np.abs(reacting.torso - idle.torso)).max() <= 20
        assert (reacting.sign[TIMES > 2] != 0).any(axis=1).mean() > 0.6


def test_whoever_refuses_faces_the_newcomer_only_while_the_palm_is_up():
    for seed in range(40):
        _, idle, reacting = meet(seed, "raised_palm", liveliness=0)
        assert reacting.sign.any()
        assert np.abs(reacting.torso - idle.torso)[reacting.sign == 0].max() < 1e-9


def test_a_robot_is_never_driven_against_a_style_that_needs_arms():
    assert not {*STEPPING, *style_names("ignore", stepping=True)} & set(NEED_ARMS)


def test_room_made_before_the_first_frame_comes_under_both_labels():
    for seed in range(10):
        group, idle, ignoring = meet(seed, "carry_on", liveliness=0, under_way=True)
        assert (
            widening(group, idle._replace(position=np.vstack([idle.position, ignoring.position])))[
                -1
            ]
            >= 0.3
        )


@pytest.mark.parametrize("style", STEPPING)
def test_a_gap_of_a_given_width_is_cleared_without_collisions(style):
    for seed in range(30):
        places = meet(seed, style, liveliness=0, gap=1.3)[2].position[-1]
        assert (np.abs(places.imag[places.real > 0]) > 0.649).all()
        assert closest_pair(places) > (0.35 if style == "two_steps" else 0.499)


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

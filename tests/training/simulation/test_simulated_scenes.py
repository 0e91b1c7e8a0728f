from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from group_models.errors import GroupBehaviorError
from group_models.layouts import POSE, JointMap, builtin_layout
from group_perception.frames import SECOND
from group_training.simulation import (
    ACCOMMODATING,
    HELD_OUT,
    IGNORING,
    STYLES,
    Sensor,
    simulate,
    training_scene,
)
from group_training.simulation.scenario import SITUATIONS

seeds = st.integers(0, 2**40)
seeded = settings(max_examples=30, derandomize=True, deadline=None)


def sightings(trial, keep=lambda stamp, person: True):
    return [
        (frame.stamp, person.id, person.layout.name, person.is_robot, person.points.tobytes())
        for frame in trial.frames
        for person in frame.people
        if keep(frame.stamp, person)
    ]


def points(trial):
    return np.array([[person.points for person in frame.people] for frame in trial.frames])


@pytest.fixture(scope="module")
def trials():
    return [simulate(seed) for seed in range(300)]


def test_a_seed_fixes_the_scene():
    assert sightings(simulate(3)) == sightings(simulate(3)) != sightings(simulate(4))


@seeded
@given(seeds)
def test_only_the_members_reaction_differs_between_labels(seed):
    welcome, refusal = simulate(seed, label="accommodate"), simulate(seed, label="ignore")
    label = welcome.labels[0]

    def shared(stamp, person):
        return person.id == label.newcomer or stamp < welcome.reaction - SECOND // 10

    assert refusal.labels == [label._replace(label="ignore")]
    assert refusal.reaction == welcome.reaction
    assert sightings(welcome, shared) == sightings(refusal, shared)
    assert sightings(welcome) != sightings(refusal)


@seeded
@given(seeds, st.sampled_from(list(SITUATIONS)))
def test_without_reactions_the_labels_cannot_be_told_apart(seed, situation):
    def scene(label, reactions=False):
        return simulate(seed, label=label, situation=situation, reactions=reactions)

    welcome, refusal = scene("accommodate"), scene("ignore")
    assert welcome.labels == scene("accommodate", reactions=True).labels
    assert refusal.labels == [welcome.labels[0]._replace(label="ignore")]
    assert sightings(welcome) == sightings(refusal)


def test_training_scenes_have_every_style_but_the_held_out_ones_and_usable_labels():
    made = [training_scene(seed, layout="pose") for seed in range(250)]
    assert {trial.style for trial in made} == STYLES.keys() - HELD_OUT
    for trial in made:
        (label,) = trial.labels
        assert trial.frames[0].stamp < label.start < label.end - SECOND
        assert label.end <= trial.frames[-1].stamp


def test_some_encounters_last_twenty_seconds(trials):
    assert 5 < sum(t.labels[0].end - t.reaction >= 20 * SECOND for t in trials) < 45


def test_labels_lie_inside_well_formed_recordings(trials):
    for trial in trials:
        (label,) = trial.labels
        stamps = np.array([frame.stamp for frame in trial.frames])
        assert stamps[0] > 0
        assert (np.diff(stamps) > 0).all()
        assert 7 <= (stamps[-1] - stamps[0]) / SECOND <= 46
        assert trial.reaction - stamps[0] >= SECOND
        assert label.start == trial.reaction + SECOND // 5
        assert 1.5 <= (label.end - label.start) / SECOND <= 35
        assert label.end <= stamps[-1]
        assert trial.style in (ACCOMMODATING if label.label == "accommodate" else IGNORING)
        assert {p.id for p in trial.frames[0].people} == {label.newcomer, *label.members}


def test_default_scenes_cover_every_style_size_and_kind_of_sensor(trials):
    assert {trial.style for trial in trials} == set(STYLES)
    assert {len(trial.labels[0].members) for trial in trials} == set(range(2, 9))
    assert 120 < Counter(trial.labels[0].label for trial in trials)["ignore"] < 180
    kinds = Counter(
        frozenset(p.layout.name for p in trial.frames[0].people if not p.is_robot)
        for trial in trials
    )
    assert 90 < kinds[frozenset({"pose"})] < 150
    assert kinds[frozenset({"pose", "coco17"})] > 5


def test_ids_and_their_order_say_nothing_of_role(trials):
    first = sum(trial.frames[0].people[0].id == trial.labels[0].newcomer for trial in trials)
    by_chance = sum(1 / len(trial.frames[0].people) for trial in trials)
    assert first == pytest.approx(by_chance, abs=25)


def test_only_the_newcomer_is_ever_a_robot_and_has_a_pose(trials):
    robots = [(t, p) for t in trials for p in t.frames[0].people if p.is_robot]
    assert robots
    assert all(p.id == t.labels[0].newcomer and p.layout is POSE for t, p in robots)


def test_a_sensor_without_headings_never_gets_a_welcome_by_turning():
    blind = Sensor(5, pose_only=1.0, head_share=None)
    made = [simulate(seed, label="accommodate", sensor=blind, robot=False) for seed in range(60)]
    assert "turn" not in {trial.style for trial in made}
    assert np.isnan(points(made[0])[:, :, 1]).all()


def test_an_ideal_sensor_has_no_faults_and_any_rate_sees_the_same_motion():
    fast = simulate(5, sensor=Sensor(), layout="pose", group_size=6)
    slow = points(simulate(5, sensor=Sensor(10), layout="pose", group_size=6))[:-1]
    assert set(np.diff([frame.stamp for frame in fast.frames])) == {SECOND // 40}
    assert slow.shape[1:] == (7, 2, 3)
    np.testing.assert_allclose(points(fast)[::4][: len(slow)], slow, equal_nan=False)


@pytest.mark.parametrize("correlated", [0.0, 0.9])
def test_joint_noise_has_the_stated_size(correlated):
    noisy = Sensor(joint_noise=0.03, correlated=correlated)
    clean, seen = (points(simulate(1, sensor=s, robot=False)) for s in (Sensor(), noisy))
    assert (seen - clean).std() == pytest.approx(0.03, rel=0.05)


def test_unseen_joints_are_missing_and_no_others():
    missing = np.isnan(points(simulate(1, sensor=Sensor(unseen=("ear",)), robot=False)))
    assert missing[:, :, 3:5].all()
    assert not np.delete(missing, [3, 4], axis=2).any()


@pytest.mark.parametrize("layout", ["coco17", "motive37"])
@pytest.mark.parametrize("seed", range(10))
def test_bodies_stand_upright_with_left_on_the_left(layout, seed):
    options = {"sensor": Sensor(10), "robot": False}
    pose = points(simulate(seed, layout="pose", **options))
    body = points(simulate(seed, layout=layout, **options))
    ahead = pose[:, :, 1] - pose[:, :, 0]
    leftward = np.cross([0, 0, 1], ahead)

    def joint(name):
        return JointMap(builtin_layout(layout), [name])(body)[:, :, 0]

    for part in ("shoulder", "hip"):
        across = joint(f"left_{part}") - joint(f"right_{part}")
        assert ((across * leftward).sum(-1) > 0.9 * np.linalg.norm(across, axis=-1)).all()
    neck = (joint("left_shoulder") + joint("right_shoulder")) / 2
    assert ((joint("nose") - neck) * ahead).sum(-1).mean() > 0.03
    heights = [joint(f"left_{part}")[..., 2] for part in ("ankle", "knee", "hip", "shoulder")]
    assert (np.diff([*heights, joint("nose")[..., 2]], axis=0) > 0).all()


@pytest.mark.parametrize("style", STYLES)
def test_a_style_can_be_asked_for(style):
    assert {simulate(seed, styles=[style], layout="pose").style for seed in range(8)} == {style}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": -1}, "seed must be 0 or more, not -1"),
        ({"label": "welcome"}, "accommodate or ignore, not 'welcome'"),
        ({"styles": ["bow"]}, "no style 'bow'; use step_back"),
        ({"styles": ["glance"], "label": "accommodate"}, "None of the styles"),
        ({"situation": "queue"}, "must be one of approach, .*not 'queue'"),
        ({"group_size": 9}, "2 to 8 members, not 9"),
        ({"layout": "body25"}, "not 'body25'"),
        ({"styles": ["turn"], "sensor": Sensor(head_share=None)}, "gives headings"),
    ],
)
def test_impossible_options_are_named(options, message):
    with pytest.raises(GroupBehaviorError, match=message):
        simulate(**{"seed": 0, **options})

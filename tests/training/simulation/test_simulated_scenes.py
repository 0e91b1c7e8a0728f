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
    FORMS,
    HELD_OUT,
    HELD_OUT_FORMS,
    IGNORING,
    STYLES,
    HeadCamera,
    Sensor,
    StandingGroup,
    simulate,
    training_scene,
)
from group_training.simulation.reactions.styles import NEED_ARMS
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
@given(seeds, st.sampled_from(sorted({*SITUATIONS} - {"under_way"})))
def test_only_the_members_reaction_differs_between_labels(seed, situation):
    welcome, refusal = (
        simulate(seed, label=label, situation=situation) for label in ("accommodate", "ignore")
    )
    label = welcome.labels[0]

    def shared(stamp, person):
        return person.id not in label.members or stamp < welcome.reaction - SECOND // 10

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
    made = [training_scene(seed) for seed in range(400)]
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
    options = {"sensor": Sensor(10), "robot": False, "styles": ["door", "glance"]}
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


def test_styles_that_need_arms_come_only_with_arms(trials):
    signed = [trial for trial in trials if trial.style in NEED_ARMS]
    assert len(signed) > 10
    for trial in signed:
        kind = "refuse" if trial.style == "raised_palm" else "invite"
        (signer,) = {gesture.person for gesture in trial.gestures}
        assert {gesture.kind for gesture in trial.gestures} == {kind}
        assert abs(trial.gestures[0].start - trial.reaction) < SECOND // 2
        seen = np.array([p.points for f in trial.frames for p in f.people if p.id == signer])
        assert np.isfinite(seen[:, 9:11]).mean() > 0.5


def test_a_raised_palm_is_ahead_of_the_body_and_near_shoulder_height():
    for seed in range(20):
        trial = simulate(seed, styles=["raised_palm"], sensor=Sensor(10), robot=False)
        frame = next(f for f in trial.frames if f.stamp > trial.reaction + 1.2 * SECOND)
        people = {person.id: person.points for person in frame.people}
        body, newcomer = people[trial.gestures[0].person], people[trial.labels[0].newcomer]
        neck = body[5:7].mean(axis=0)
        reach, sight = body[9 + body[9:11, 2].argmax()] - neck, newcomer[5:7].mean(axis=0) - neck
        assert reach[2] > -0.15
        assert reach[:2] @ sight[:2] > 0


def test_forms_can_be_left_out():
    def used(without):
        groups = (StandingGroup(seed, without_forms=without) for seed in range(40))
        forms = [group.motion(np.arange(0.0, 60, 3), 5.0).gesture_form for group in groups]
        return {list(FORMS)[number] for each in forms for number in each.flat}

    assert used(()) - used(HELD_OUT_FORMS) == {"talk_chop"}


def test_a_second_newcomer_is_in_the_frames_and_not_in_the_label():
    trial = simulate(3, situation="two_newcomers", group_size=3, sensor=Sensor(10))
    assert (len(trial.frames[0].people), len(trial.labels[0].members)) == (5, 3)


def test_a_lead_in_adds_time_before_the_same_scene():
    plain, led = (simulate(3, sensor=Sensor(10), layout="pose", lead_in=s) for s in (0, 20))
    assert led.reaction - plain.reaction == pytest.approx(20 * SECOND, abs=2)
    np.testing.assert_allclose(points(led)[200:], points(plain), atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_each_fault_of_the_tracker_changes_only_what_it_names(seed):
    def seen(**fault):
        poses = points(simulate(seed, sensor=Sensor(**fault), layout="pose"))
        place, ahead = (poses[..., 0] + 1j * poses[..., 1]).transpose(2, 0, 1)
        return place, ahead - place

    place, facing = seen()
    moved, flipped = seen(flips=1)
    assert np.array_equal(moved, place)
    assert set(np.round((flipped / facing).real, 6).flat) == {-1, 1}
    moved, _ = seen(depth_jumps=1)
    assert (np.abs(moved - place).max(axis=0) > 0.1).sum() == 1
    moved, _ = seen(scene_shifts=1)
    assert np.abs(moved - place)[-1].max() > 0.09
    np.testing.assert_allclose(np.abs(np.diff(moved)), np.abs(np.diff(place)))


@pytest.mark.parametrize("style", STYLES)
def test_a_style_can_be_asked_for(style):
    assert {simulate(seed, styles=[style]).style for seed in range(4)} == {style}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": -1}, "seed must be 0 or more, not -1"),
        ({"label": "welcome"}, "accommodate or ignore, not 'welcome'"),
        ({"styles": ["bow"]}, "no style 'bow'; use step_back"),
        ({"styles": ["glance"], "label": "accommodate"}, "None of the styles"),
        ({"situation": "queue"}, "must be one of approach, .*not 'queue'"),
        ({"styles": ["wave_in"], "layout": "pose"}, "wave_in needs .* arms"),
        ({"styles": ["invite"], "camera": HeadCamera((1, 1), tilt=80)}, "never sees the arms"),
        ({"without_forms": ["salute"]}, "no form 'salute'; use beckon_curl"),
        ({"without_forms": FORMS}, "Keep at least one of beckon_curl"),
        ({"lead_in": -1}, "lead_in must lie between 0 and 600 s, not -1"),
        ({"group_size": 9}, "2 to 8 members, not 9"),
        ({"layout": "body25"}, "not 'body25'"),
        ({"styles": ["turn"], "sensor": Sensor(head_share=None)}, "gives headings"),
    ],
)
def test_impossible_options_are_named(options, message):
    with pytest.raises(GroupBehaviorError, match=message):
        simulate(**{"seed": 0, **options})

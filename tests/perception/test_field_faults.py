"""What goes wrong with real trackers, as the pipeline meets it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support.networks import random_checkpoint, random_model_file

from group_models.backends.pytorch import TorchBackend, restore_network
from group_models.inference import NetworkModel, load_model
from group_models.model_file import write_model_file
from group_perception.frames import SECOND
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior, Reason
from group_training.simulation import Sensor, simulate
from synthetic.scenes import COCO, START, approach, edit, final_verdict, pose, skeleton, verdicts

MODEL = load_model()
WELCOME, REFUSAL = approach(welcome=True), approach(welcome=False)


def run(frames):
    return list(Pipeline(MODEL).run(frames))


def outcome(frames):
    pipeline = Pipeline(MODEL)
    return list(pipeline.run(frames)), " ".join(pipeline.problems)


def hide(joints, value):
    def change(_, person):
        points = person.points.copy()
        points[[any(part in name for part in joints) for name in COCO.joints]] = value
        return person._replace(points=points)

    return change


@pytest.mark.parametrize("rate", [5, 15, 30, 120])
def test_any_rate_with_jitter_gives_the_same_verdict_at_about_the_same_time(rate):
    def welcomed_at(decisions):
        return next(d.stamp for d in decisions if d.behavior is Behavior.ACCOMMODATE) / SECOND

    def jittered(welcome):
        random = np.random.default_rng(rate)
        frames = approach(welcome=welcome, rate=rate)
        return [
            f._replace(stamp=f.stamp + int(random.uniform(-0.2, 0.2) * SECOND / rate))
            for f in frames
        ]

    assert welcomed_at(run(jittered(True))) == pytest.approx(welcomed_at(run(WELCOME)), abs=0.25)
    assert verdicts(run(jittered(False))) == [Behavior.IGNORE]


def test_too_low_a_rate_is_reported_and_groups_are_still_found():
    pipeline = Pipeline(MODEL)
    assert list(pipeline.run(approach(welcome=False, rate=1 / 3, seconds=15))) == []
    assert "rate of 0.33 Hz is too low" in pipeline.problems[0]
    assert [group.member_ids for group in pipeline.scene.groups] == [("m0", "m1", "m2")]


def test_a_late_or_duplicated_message_resets_nothing():
    frames = [*WELCOME[:200], WELCOME[199], WELCOME[195], *WELCOME[200:]]
    assert run(frames) == run(WELCOME)


def test_every_lap_of_a_looping_bag_gives_the_same_decisions():
    lap = edit(WELCOME, lambda time, person: None if person.id == "m1" and time > 6 else person)
    assert run(lap * 3) == run(lap) * 3


def test_no_window_spans_a_change_of_coordinate_frame():
    frames = [*WELCOME[:200], *(frame._replace(frame_id="odom") for frame in WELCOME[200:])]
    assert run(frames) == run(frames[:200]) + run(frames[200:])


def test_frozen_stamps_and_mixed_clocks_are_named():
    decisions, problems = outcome([frame._replace(stamp=0) for frame in WELCOME])
    assert (decisions, "Stamps do not advance" in problems) == ([], True)
    wall = 1_700_000_000 * SECOND
    mixed = [f._replace(stamp=f.stamp + wall * (i % 2)) for i, f in enumerate(WELCOME)]
    decisions, problems = outcome(mixed)
    assert (decisions, "sim time and wall time" in problems) == ([], True)


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ([[1, 0, 0], [0, 0, -1], [0, 1, 0]], "appear to lie down"),  # y up
        ([[0, 0, 1], [-1, 0, 0], [0, -1, 0]], "appear to lie down"),  # optical
        (np.eye(3) * 1000, "body height is 15"),
        (np.eye(3) / 1000, "body height is 0.0015"),
    ],
)
def test_undeclared_axes_or_units_give_no_verdict_and_say_why(axes, message):
    decisions, problems = outcome(edit(WELCOME, lambda _, p: p._replace(points=p.points @ axes)))
    assert decisions == []
    assert message in problems


def test_undeclared_millimetres_are_noticed_without_joints():
    frames = approach(welcome=True, figure=pose)
    decisions, problems = outcome(edit(frames, lambda _, p: p._replace(points=p.points * 1000)))
    assert (decisions, "set the units" in problems) == ([], True)


@pytest.mark.parametrize("value", [np.nan, 0.0, np.inf, 1e30])
@pytest.mark.parametrize(
    "joints", [("eye", "ear", "nose"), ("hip", "knee", "ankle"), ("left_shoulder", "wrist")]
)
def test_hidden_joints_leave_the_verdict_and_the_centre(joints, value):
    for frames in (WELCOME, REFUSAL):
        frames = edit(frames, lambda _, p: p._replace(points=p.points + np.array([5, 5, 0])))
        clean, hidden = run(frames), run(edit(frames, hide(joints, value)))
        assert final_verdict(hidden) is final_verdict(clean)
        assert abs(hidden[-2].group.center - clean[-2].group.center) < 0.01


def test_a_body_of_zeros_is_a_missing_person():
    frames = edit(WELCOME, lambda t, p: hide(("",), 0.0)(t, p) if p.id == "m1" and t > 5 else p)
    assert run(frames) == run(edit(WELCOME, lambda t, p: None if p.id == "m1" and t > 5 else p))


def test_a_group_of_which_only_arms_show_gives_too_few_joints_and_names_its_members():
    body = hide(("shoulder", "hip", "knee", "ankle", "nose", "eye", "ear"), np.nan)
    decisions = run(edit(WELCOME, lambda t, p: body(t, p) if p.id != "new" and t > 5 else p))
    late = [d for d in decisions[:-1] if d.stamp > START + 5.6 * SECOND]
    assert {(d.behavior, d.reason) for d in late} == {(Behavior.UNKNOWN, Reason.TOO_FEW_JOINTS)}
    assert {d.blocked_by for d in late} == {("m0", "m1", "m2")}


def test_swapped_ids_mix_nobody():
    swap = {"m0": "m2", "m2": "m0"}
    frames = edit(WELCOME, lambda t, p: p._replace(id=swap.get(p.id, p.id)) if t > 3.5 else p)
    assert run(frames) == run(WELCOME)


def test_ids_that_are_new_in_every_message_change_nothing():
    assert run(edit(WELCOME, lambda t, p: p._replace(id=f"{p.id}@{t}") if t else p)) == run(WELCOME)


@pytest.mark.parametrize("who", ["m1", "new"])
def test_an_id_renewed_after_a_gap_is_the_same_person(who):
    def renew(time, person):
        if person.id != who or time < 2:
            return person
        return person._replace(id="renewed") if time > 2.3 else None

    decisions, clean = run(edit(WELCOME, renew)), run(WELCOME)
    assert [(d.group[:2], d.newcomer_id) for d in decisions] == [
        (d.group[:2], d.newcomer_id) for d in clean
    ]
    assert verdicts(decisions) == verdicts(clean)


@pytest.mark.parametrize(("until", "history_kept"), [(5.05, True), (99, False)])
def test_a_jump_across_the_room_keeps_the_id_and_mixes_no_history(until, history_kept):
    def jump(time, person):
        jumped = person.id == "m1" and 5 <= time < until
        return person._replace(points=person.points - np.array([6, 0, 0])) if jumped else person

    pipeline = Pipeline(MODEL)
    decisions = list(pipeline.run(edit(REFUSAL, jump)))
    assert sorted(pipeline.scene.tracks) == ["m0", "m1", "m2", "new"]
    assert ("m1" in decisions[-1].group.member_ids) == history_kept
    assert verdicts(decisions) == [Behavior.IGNORE]


@pytest.mark.parametrize(("back", "names"), [(3, ["m1", "other"]), (13, ["m1", "m1#2"])])
def test_an_id_that_soon_returns_undoes_its_renewal_and_one_reused_later_does_not(back, names):
    pipeline = Pipeline(MODEL)
    for frame in edit(
        approach(welcome=False, seconds=15, rate=10.0),
        lambda t, p: p._replace(id="other") if p.id == "m1" and t > 2 else p,
    ):
        extra = [skeleton("m1", 5j, 0.0)] * (frame.stamp > START + back * SECOND)
        pipeline.step(frame._replace(people=(*frame.people, *extra)))
    tracks = pipeline.scene.tracks
    assert sorted(tracks.keys() - {"m0", "m2", "new"}) == names
    assert (tracks["m1"].source_id == "m1") == ("other" in names)


def test_ghosts_are_not_counted():
    def haunt(index, frame):
        double = frame.people[1]._replace(id="double", points=frame.people[1].points + 0.05)
        flicker = skeleton(f"flicker{index // 40}", 0.7 + 0j, 3.0)
        ghosts = [double] * (index > 10) + [flicker] * (30 < index % 40 < 36)
        return frame._replace(people=(*frame.people, *ghosts))

    assert run([haunt(*pair) for pair in enumerate(WELCOME)]) == run(WELCOME)


def test_weights_for_another_skeleton_are_refused_naming_both(tmp_path):
    write_model_file(tmp_path / "paper.npz", random_model_file("ag-gcn-paper"))
    paper = load_model(tmp_path / "paper.npz", "cpu")
    pipeline = Pipeline(paper)
    assert {d.reason for d in pipeline.run(WELCOME) if not d.ended} == {Reason.TOO_FEW_JOINTS}
    assert "reads motive37 joints, which coco17 skeletons" in pipeline.problems[0]

    markers = simulate(2_000_001, layout="motive37", sensor=Sensor(), robot=False).frames
    for model in (paper, MODEL):
        assert any(decision.influence for decision in Pipeline(model).run(markers))


def test_a_model_that_needs_joints_gives_no_verdict_on_poses():
    file = random_checkpoint("agnet-paper", relations="none")
    backend = TorchBackend(restore_network(file).graphs(), "cpu")
    pipeline = Pipeline(NetworkModel(file.info, backend, "cpu"))
    decisions = pipeline.run(approach(welcome=True, figure=pose))
    assert {d.reason for d in decisions if not d.ended} == {Reason.TOO_FEW_JOINTS}
    assert "which pose skeletons do not have" in pipeline.problems[0]


@given(
    points=arrays(np.float64, (17, 3)), who=st.sampled_from(["new", "m0"]), length=st.integers(1, 9)
)
def test_garbage_joints_never_spoil_an_output(points, who, length):
    def spoil(time, person):
        spoilt = person.id == who and 4 < time <= 4 + length / 10
        return person._replace(points=points) if spoilt else person

    for decision in run(edit(WELCOME[::4], spoil)):
        assert np.isfinite(
            [decision.p_accommodate, decision.group.center, *decision.influence]
        ).all()


@pytest.mark.parametrize("when", [0.0, 0.1, 2.0])
@pytest.mark.parametrize("leap", [(0.0, 0.6, 0.0), (-0.9, 0.0, 0.0)])
def test_one_stray_position_is_no_welcome(when, leap):
    def stray(time, person):
        is_stray = person.id == "m0" and time == when
        return person._replace(points=person.points + leap) if is_stray else person

    frames = edit(approach(welcome=False, rate=10.0, figure=pose), stray)
    assert verdicts(run(frames)) == [Behavior.IGNORE]


def after_a_gap(before, after):
    resumed = START + 7 * SECOND
    frames = [f for f in before if f.stamp < resumed - SECOND] + after
    return [d for d in run(frames) if d.stamp >= resumed]


@pytest.mark.parametrize(
    ("jump", "expected"), [((0.0, 0.6, 0.0), []), ((-1.5, 0.0, 0.0), [Behavior.IGNORE])]
)
def test_a_jump_during_a_gap_is_undone_or_else_gives_no_verdict(jump, expected):
    frames = approach(welcome=False, seconds=10, rate=10.0)
    decisions = after_a_gap(
        frames, edit(frames[70:], lambda _, p: p._replace(points=p.points + jump))
    )
    assert decisions
    assert verdicts(decisions) == expected


def test_an_encounter_does_not_resume_for_people_who_left_during_a_gap():
    others = approach(welcome=False, rate=10.0, center=9j, prefix="x", start=START + 7 * SECOND)
    assert {decision.newcomer_id for decision in after_a_gap(REFUSAL, others)} == {"xnew"}


def test_room_made_during_a_gap_is_seen():
    welcome = approach(welcome=True, seconds=10, rate=10.0)
    assert verdicts(after_a_gap(REFUSAL, welcome[70:])) == [Behavior.ACCOMMODATE]


def test_another_approach_after_a_gap_starts_afresh_though_its_ids_are_the_same():
    later = approach(welcome=False, rate=10.0, center=0.6j, start=START + 7 * SECOND)
    assert verdicts(after_a_gap(REFUSAL, later)) == [Behavior.IGNORE]

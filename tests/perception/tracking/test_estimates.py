"""People as estimates: half bodies, flips, jumps, shifts of the scene and handedness."""

import cmath
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.robot import mirrored_back, moved, only, seconds, with_robot

from group_models.inference import load_model
from group_perception.bodies import mirrored, sight
from group_perception.frames import SECOND, Frame
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior, Reason
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings
from group_perception.tracking import Tracker
from synthetic.scenes import START, approach, edit, final_verdict, pose, skeleton, verdicts

WELCOME, REFUSAL = (approach(welcome=kind, rate=15.0, seconds=9) for kind in (True, False))
PARTS = [("left",), ("right", "nose"), ("nose", "eye", "ear"), ("left_shoulder",), ("knee",)]


@pytest.fixture(scope="module", params=["ag-gcn", "geometric"])
def model(request):
    return load_model(request.param)


def run(model, frames):
    return list(Pipeline(model).run(frames))


def tracked(frames):
    tracker = Tracker()
    for frame in frames:
        tracker.update(frame.stamp, sight(frame.people), frame.view)
    return tracker.tracks


@pytest.mark.parametrize("parts", PARTS)
@given(yaw=st.floats(-math.pi, math.pi))
def test_any_part_of_a_body_keeps_a_person_in_place(parts, yaw):
    whole = skeleton("a", 2 + 1j, yaw)
    people = [whole] * 5 + [only(whole, *parts)] * 10
    track = tracked(Frame(START + n * SECOND // 10, (p,)) for n, p in enumerate(people))["a"]
    assert track.is_usable(START + 14 * SECOND // 10)
    assert abs(track.pose[0] - (2 + 1j)) < 0.05
    assert abs(track.pose[1] - cmath.rect(1, yaw)) < 0.15


@pytest.mark.parametrize("parts", [*PARTS, ("wrist",)])
def test_a_half_hidden_member_changes_no_verdict(model, parts):
    for frames, verdict in ((WELCOME, Behavior.ACCOMMODATE), (REFUSAL, Behavior.IGNORE)):
        decisions = run(model, edit(frames, lambda t, p: only(p, *parts) if p.id == "m1" else p))
        assert final_verdict(decisions) is verdict
        assert (Behavior.ACCOMMODATE in verdicts(decisions)) == (frames is WELCOME)
        assert decisions[-1].group.member_ids == ("m0", "m1", "m2")


@pytest.mark.parametrize("until", [4.1, 5.0, 99.0])
@pytest.mark.parametrize("flip", [mirrored, mirrored_back])
def test_a_mirrored_skeleton_is_no_turn(model, flip, until):
    frames = edit(REFUSAL, lambda t, p: flip(p) if p.id == "m0" and 4 <= t < until else p)
    assert verdicts(run(model, frames)) == [Behavior.IGNORE]
    assert abs(tracked(frames)["m0"].pose[1] - tracked(REFUSAL)["m0"].pose[1]) < 1e-6


def test_a_heading_that_is_reversed_for_good_is_no_turn(model):
    def flip(time, person):
        position, ahead = person.points
        is_reversed = person.id == "m0" and time > 4
        return (
            person._replace(points=np.array([position, 2 * position - ahead]))
            if is_reversed
            else person
        )

    decisions = run(model, edit(approach(welcome=False, seconds=12, rate=10.0, figure=pose), flip))
    assert verdicts(decisions) == [Behavior.IGNORE]
    assert decisions[-1].group.member_ids == ("m0", "m1", "m2")


def test_a_back_that_is_mirrored_from_the_start_is_put_right_by_its_missing_face(model):
    frames = with_robot(approach(welcome=False, size=6, rate=15.0), [(0, 2.5)])
    clean, frames = frames, edit(frames, lambda _, p: mirrored_back(p) if p.id == "m0" else p)
    assert abs(tracked(frames)["m0"].pose[1] - tracked(clean)["m0"].pose[1]) < 1e-6
    decisions = run(model, frames)
    assert (verdicts(decisions), len(decisions[-1].group.member_ids)) == ([Behavior.IGNORE], 6)


def test_someone_who_seems_to_walk_backwards_is_turned_round():
    def walker(step):
        person = only(skeleton("a", complex(step / 10), 0.0), "shoulder", "hip")
        return Frame(START + step * SECOND // 10, (mirrored(person),))

    assert tracked(map(walker, range(30)))["a"].pose[1] == pytest.approx(1)


def test_a_real_half_turn_is_kept():
    people = [skeleton("a", 0j, min(step / 5, 1) * math.pi) for step in range(40)]
    track = tracked(Frame(START + n * SECOND // 10, (p,)) for n, p in enumerate(people))["a"]
    assert (track.pose[1], track.since) == (pytest.approx(-1), START)


@pytest.mark.parametrize("returns_over", [0.01, 2.0, math.inf])
@pytest.mark.parametrize("jump", [0.25j, 0.3, -0.45j])
def test_a_jump_is_no_step_and_neither_is_its_return(model, jump, returns_over):
    def offset(time, person):
        share = 1 - min(max(time - 6, 0) / returns_over, 1)
        return moved(person, jump * share) if person.id == "m0" and time > 4 else person

    frames = edit(REFUSAL, offset)
    assert verdicts(run(model, frames)) == [Behavior.IGNORE]
    assert abs(tracked(frames)["m0"].pose[0] - tracked(REFUSAL)["m0"].pose[0]) < 0.1


@settings(max_examples=8)
@given(
    shift=st.complex_numbers(min_magnitude=0.3, max_magnitude=5),
    turn=st.floats(-0.1, 0.1),
    has_robot=st.booleans(),
    welcome=st.booleans(),
)
def test_a_shift_of_the_whole_scene_moves_the_outputs_and_nothing_else(
    model, shift, turn, has_robot, welcome
):
    frames = WELCOME if welcome else REFUSAL
    frames = with_robot(frames) if has_robot else frames
    turn *= has_robot  # Without one, everybody must be seen to jump.
    clean = run(model, frames)
    shifted = run(model, edit(frames, lambda t, p: moved(p, shift, turn) if t > 6.5 else p))
    assert [(d.behavior, d.group[:2]) for d in shifted] == [
        (d.behavior, d.group[:2]) for d in clean
    ]
    before, after = clean[-2].approach.position, shifted[-2].approach.position
    assert abs(after - (before * cmath.rect(1, turn) + shift)) < 0.05


def test_left_handed_coordinates_get_no_verdict_and_are_named(model):
    pipeline = Pipeline(model)
    frames = edit(with_robot(WELCOME), lambda _, p: p._replace(points=p.points * [1, -1, 1]))
    decisions = list(Pipeline(model, PipelineSettings(members=("m0", "m1", "m2"))).run(frames))
    assert {d.reason for d in decisions if not d.ended} == {Reason.IMPLAUSIBLE_BODY}
    assert verdicts(pipeline.run(frames)) == []
    assert "left-handed" in pipeline.problems[0]


def test_right_ids_stay_right_in_a_dense_crowd_that_is_seen_once_a_second():
    random, scene = np.random.default_rng(0), Scene(PipelineSettings())
    places = 0.6 * (np.arange(25) % 5 + 1j * (np.arange(25) // 5))
    for second in range(30):
        now = places + random.normal(0, 0.25, (25, 2)) @ [1, 1j] * (second > 0)
        people = [pose(str(n), place, 0.0) for n, place in enumerate(now.tolist())]
        scene.update(Frame(START + second * SECOND, tuple(people)))
        assert {(t.id, t.position) for t in scene.tracks.values()} == {
            (str(n), place) for n, place in enumerate(now.tolist())
        }


def test_a_stranger_who_appears_beside_someone_who_vanishes_keeps_their_own_id():
    def replace(time, person):
        return moved(person, 0.4)._replace(id="other") if person.id == "m1" and time > 4 else person

    tracks = tracked(frame for frame in edit(REFUSAL, replace) if seconds(frame.stamp) < 8)
    assert sorted(tracks) == ["m0", "m2", "new", "other"]

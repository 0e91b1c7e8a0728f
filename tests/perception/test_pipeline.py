"""Verdicts and encounters, on scripted scenes that the model has never trained on."""

import cmath
import math
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from group_models.inference import load_model
from group_perception.frames import SECOND, Frame, pose_person
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior, Reason
from group_perception.settings import PipelineSettings
from synthetic.scenes import (
    REACTION,
    START,
    approach,
    ease,
    edit,
    final_verdict,
    pose,
    skeleton,
    verdicts,
)

ACCOMMODATE, IGNORE, UNKNOWN = Behavior.ACCOMMODATE, Behavior.IGNORE, Behavior.UNKNOWN


@pytest.fixture(scope="module", params=["ag-gcn", "geometric"])
def model(request):
    return load_model(request.param)


def run(model, frames, **options):
    return list(Pipeline(model, PipelineSettings(**options)).run(frames))


def walk(path, *, figure=skeleton):
    """An edit that puts the newcomer on `path`: pairs of seconds and places."""
    times, places = zip(*path, strict=True)

    def change(time, person):
        if person.id != "new":
            return person
        before, here = (complex(np.interp(t, times, places)) for t in (time - 0.1, time))
        return figure("new", here, cmath.phase(here - before if here != before else -here))

    return change


@pytest.mark.parametrize("figure", [skeleton, pose])
@pytest.mark.parametrize("size", [2, 3, 4, 6, 8])
def test_a_group_that_makes_room_accommodates_and_one_that_does_not_ignores(model, size, figure):
    welcomed = run(model, approach(welcome=True, size=size, figure=figure))
    first = next(d for d in welcomed if d.behavior is ACCOMMODATE)
    assert REACTION < (first.stamp - START) / SECOND < REACTION + 1.2
    assert final_verdict(welcomed) is ACCOMMODATE
    assert {(d.newcomer_id, len(d.group.member_ids)) for d in welcomed} == {("new", size)}
    assert verdicts(run(model, approach(welcome=False, size=size, figure=figure))) == [IGNORE]


def test_positions_alone_show_a_step_aside(model):
    def blind(person_id, position, *_):
        return pose_person(person_id, position.real, position.imag)

    assert final_verdict(run(model, approach(welcome=True, figure=blind))) is ACCOMMODATE
    assert verdicts(run(model, approach(welcome=False, figure=blind))) == [IGNORE]


def test_unknown_always_has_a_reason_and_a_verdict_never(model):
    for decision in run(model, approach(welcome=True)):
        assert (decision.behavior is UNKNOWN) == (decision.reason is not Reason.NONE)
        assert (decision.behavior is UNKNOWN) == (decision.approach is None)
        assert 0 <= decision.p_accommodate <= 1


def test_a_far_group_is_not_called_ignoring_before_it_could_react(model):
    decisions = run(model, approach(welcome=False, stop=2.5))
    first = next(d for d in decisions if d.behavior is IGNORE)
    assert first.stamp - decisions[0].stamp >= 3 * SECOND
    assert Reason.WARMING_UP in {d.reason for d in decisions}


def test_those_who_make_room_have_the_most_influence(model):
    last = run(model, approach(welcome=True, size=5))[-2]
    shares = dict(zip(last.group.member_ids, last.influence, strict=True))
    assert sum(shares.values()) == pytest.approx(1)
    assert shares["m0"] + shares["m4"] > 0.6


def test_each_input_that_completes_a_tick_gives_one_decision_with_its_stamp(model):
    frames = approach(welcome=False, rate=120.0)
    stamps = [d.stamp for d in run(model, frames) if not d.ended]
    assert set(stamps) <= {frame.stamp for frame in frames}
    assert set(np.diff(stamps)) == {SECOND // 40}


def test_several_groups_and_newcomers_are_judged_apart(model):
    kind = approach(welcome=True, size=2, prefix="a_")
    cold = approach(welcome=False, size=5, center=8j, prefix="b_", figure=pose)
    frames = []
    for one, other in zip(kind, cold, strict=True):
        second = skeleton("c", complex(0, max(13 - (one.stamp - START) / SECOND, 10)), -math.pi / 2)
        frames.append(one._replace(people=(*one.people, *other.people, second)))
    decisions = run(model, frames)
    by_newcomer = {n: [d for d in decisions if d.newcomer_id == n] for n in ("a_new", "b_new", "c")}
    assert [final_verdict(own) for own in by_newcomer.values()] == [ACCOMMODATE, IGNORE, IGNORE]
    alone = run(model, kind)
    assert [d.p_accommodate for d in by_newcomer["a_new"]] == pytest.approx(
        [d.p_accommodate for d in alone], abs=1e-4
    )


@settings(max_examples=8)
@given(
    angle=st.floats(-math.pi, math.pi),
    shift=st.tuples(st.floats(-5e5, 5e5), st.floats(-5e5, 5e5), st.floats(-3, 3)),
    size=st.integers(2, 5),
    random=st.randoms(use_true_random=False),
)
def test_moving_the_room_and_reordering_people_change_nothing(model, angle, shift, size, random):
    frames = approach(welcome=True, size=size, seconds=5.0, rate=20.0)
    cos, sin = math.cos(angle), math.sin(angle)
    turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    names = dict(
        zip([p.id for p in frames[0].people], random.sample("abcdefg", size + 1), strict=True)
    )
    moved = edit(frames, lambda _, p: p._replace(id=names[p.id], points=p.points @ turn + shift))
    order = np.random.default_rng(size)
    moved = [
        f._replace(people=tuple(f.people[i] for i in order.permutation(size + 1))) for f in moved
    ]
    expected, actual = run(model, frames), run(model, moved)
    assert [(d.stamp, d.behavior) for d in actual] == [(d.stamp, d.behavior) for d in expected]
    assert [d.p_accommodate for d in actual] == pytest.approx(
        [d.p_accommodate for d in expected], abs=1e-3
    )


def test_standing_about_or_passing_by_starts_no_encounter(model):
    frames = approach(welcome=False)
    assert run(model, edit(frames, walk([(0, 2.5), (7, 2.5)]))) == []
    assert run(model, edit(frames, walk([(0, 3 + 2.5j), (7, -3 + 2.5j)]))) == []


def test_coming_up_at_a_slant_and_stopping_starts_an_encounter(model):
    frames = edit(approach(welcome=False), walk([(0, 4 + 2.2j), (3, 1 + 2.2j), (7, 1 + 2.2j)]))
    assert verdicts(run(model, frames)) == [IGNORE]


def test_joining_ends_the_encounter_and_the_group_keeps_its_id(model):
    pipeline = Pipeline(model)
    frames = edit(approach(welcome=True, seconds=14), walk([(0, 4), (3, 2), (5, 2), (7, 0.75)]))
    decisions = [d for frame in frames for d in pipeline.step(frame)]
    assert [d.reason for d in decisions if d.ended] == [Reason.NEWCOMER_JOINED]
    assert (decisions[-1].ended, decisions[-2].behavior) == (True, ACCOMMODATE)
    assert [(g.id, len(g.member_ids)) for g in pipeline.scene.groups] == [
        (decisions[0].group.id, 4)
    ]


def test_a_ring_that_widens_to_the_newcomer_keeps_its_welcome_before_they_count_as_joined(model):
    def widen(time, person):
        outward = person.points[:, :2].mean(axis=0) * 0.6 * ease(time, REACTION, 1.0)
        moved = person._replace(points=person.points + np.append(outward, 0))
        return person if person.id == "new" else moved

    decisions = run(model, edit(approach(welcome=False, stop=0.6, seconds=13, rate=10.0), widen))
    assert (decisions[-2].behavior, decisions[-1].reason) == (ACCOMMODATE, Reason.NEWCOMER_JOINED)
    assert decisions[-1].stamp > START + 9 * SECOND


@pytest.mark.parametrize("figure", [skeleton, pose])
@pytest.mark.parametrize("welcome", [True, False])
def test_walking_into_the_ring_neither_ends_a_welcome_nor_makes_one(model, welcome, figure):
    decisions = run(model, approach(welcome=welcome, stop=0.0, rate=10.0, figure=figure))
    assert (ACCOMMODATE in verdicts(decisions)) == welcome
    assert final_verdict(decisions) is (ACCOMMODATE if welcome else IGNORE)


def test_standing_near_a_closed_group_is_not_joining_it(model):
    pipeline, frames = Pipeline(model), approach(welcome=False, stop=0.45, seconds=25, rate=10.0)
    decisions = [decision for frame in frames for decision in pipeline.step(frame)]
    assert [group.member_ids for group in pipeline.groups] == [("m0", "m1", "m2")]
    decisions += pipeline.flush()
    assert [d.reason for d in decisions if d.ended] == [Reason.STALE_INPUT]
    assert verdicts(decisions) == [IGNORE]
    assert {d.group.member_ids for d in decisions} == {("m0", "m1", "m2")}


@pytest.mark.parametrize(("newcomers", "joins"), [((), True), (("new",), False)])
def test_staying_at_the_edge_of_a_group_that_made_room_is_joining_it(newcomers, joins):
    frames = approach(welcome=True, stop=0.6, seconds=18, rate=5.0, figure=pose)
    decisions = run(load_model("geometric"), frames, newcomers=newcomers)
    assert verdicts(decisions)[-1] is ACCOMMODATE
    assert decisions[-1].stamp > START + 10 * SECOND
    assert (decisions[-1].reason is Reason.NEWCOMER_JOINED) == joins


def test_a_welcome_lasts_while_the_room_does(model):
    decisions = run(model, approach(welcome=True, seconds=40, rate=10.0))
    since = [d for d in decisions[:-1] if d.stamp > START + 5 * SECOND]
    assert {d.behavior for d in since} == {ACCOMMODATE}


def test_walking_away_ends_the_encounter(model):
    frames = edit(approach(welcome=True, seconds=9), walk([(0, 4), (3, 2), (5, 2), (9, 6)]))
    decisions = run(model, frames)
    assert [(d.behavior, d.reason) for d in decisions if d.ended] == [
        (UNKNOWN, Reason.NEWCOMER_LEFT)
    ]


def test_a_pair_that_steps_far_apart_to_make_room_is_still_the_group(model):
    def widen(time, person):
        away = {"m0": (0, 0.4, 0), "m1": (0, -0.4, 0)}.get(person.id, (0, 0, 0))
        return person._replace(points=person.points + ease(time, REACTION, 1) * np.array(away))

    decisions = run(model, edit(approach(welcome=True, size=2, seconds=10, stop=1.6), widen))
    assert [d.reason for d in decisions if d.ended] == [Reason.STALE_INPUT]
    assert final_verdict(decisions) is ACCOMMODATE


def test_a_group_that_breaks_up_ends_the_encounter(model):
    def scatter(time, person):
        away = {"m0": (0, 1, 0), "m1": (0, -1, 0)}.get(person.id, (0, 0, 0))
        return person._replace(points=person.points + max(time - 4, 0) * np.array(away))

    decisions = run(model, edit(approach(welcome=False, size=2), scatter))
    assert [d.reason for d in decisions if d.ended] == [Reason.GROUP_DISSOLVED]


@pytest.mark.parametrize(
    ("who", "reason"), [("new", Reason.NEWCOMER_LOST), ("m0", Reason.MEMBER_LOST)]
)
def test_losing_someone_withdraws_the_welcome_within_half_a_second(model, who, reason):
    frames = approach(welcome=True, size=2, seconds=9)
    decisions = run(model, edit(frames, lambda t, p: None if p.id == who and t > 5 else p))
    late = [d for d in decisions if d.stamp > START + 5.55 * SECOND]
    assert {(d.behavior, d.reason) for d in late} == {(UNKNOWN, reason)}
    assert late[-1].ended
    assert late[-1].stamp < START + 8 * SECOND


def test_a_gap_in_the_input_ends_the_verdict_and_a_waiting_newcomer_resumes(model):
    frames = [
        f for f in approach(welcome=True, seconds=10) if not 6 < (f.stamp - START) / SECOND < 7
    ]
    decisions = run(model, frames)
    last = next(d for d in decisions if d.ended)
    assert (last.stamp, last.reason) == (START + 6 * SECOND, Reason.STALE_INPUT)
    after = [d for d in decisions if d.stamp > last.stamp]
    assert after[0].reason is Reason.WARMING_UP
    assert verdicts(after) == [ACCOMMODATE]


def test_a_group_of_nine_gets_no_verdict(model):
    decisions = run(model, approach(welcome=True, size=9), members=tuple(f"m{i}" for i in range(9)))
    assert {d.reason for d in decisions[:-1]} == {Reason.GROUP_TOO_LARGE}


def test_fixed_roles_need_no_approach_and_name_who_is_missing(model):
    frames = edit(approach(welcome=False), walk([(0, 2.5), (7, 2.5)]))
    decisions = run(model, frames, members=("m2", "m0"), newcomers=("new",))
    assert {(d.group.id, d.group.member_ids) for d in decisions} == {("fixed", ("m0", "m2"))}
    assert verdicts(decisions) == [IGNORE]
    pipeline = Pipeline(model, PipelineSettings(members=("m0", "zed")))
    assert list(pipeline.run(frames)) == []
    assert "'zed' is not seen" in pipeline.problems[0]


def test_only_named_newcomers_count(model):
    assert run(model, approach(welcome=True), newcomers=("other",)) == []


def test_a_robot_that_faces_a_group_asks_and_never_becomes_a_member(model):
    def park(_, person):
        robot = pose_person("robot", 1.9, 0.0, math.pi)._replace(is_robot=True)
        return robot if person.id == "new" else person

    decisions = run(model, edit(approach(welcome=True), park))
    assert {(d.newcomer_id, len(d.group.member_ids)) for d in decisions} == {("robot", 3)}
    assert final_verdict(decisions) is ACCOMMODATE


def test_changing_the_model_keeps_the_group_and_resumes(model):
    pipeline, frames = Pipeline(load_model("geometric")), approach(welcome=True, seconds=9)
    decisions = [d for frame in frames[:240] for d in pipeline.step(frame)]
    decisions += pipeline.reconfigure(model, pipeline.settings)
    assert (decisions[-1].ended, decisions[-1].reason) == (True, Reason.RECONFIGURED)
    decisions += pipeline.run(frames[240:])
    assert final_verdict(decisions) is ACCOMMODATE
    assert len(list(groupby(d.group.id for d in decisions))) == 1


def test_nobody_and_too_many_are_survived(model):
    pipeline = Pipeline(model)
    assert pipeline.step(Frame(START, ())) == []
    assert "Nobody is in view" in pipeline.summary
    crowd = tuple(pose_person(str(i), i, 0.0) for i in range(201))
    assert pipeline.step(Frame(START + 1, crowd)) == []
    assert pipeline.problems == ["A frame holds 201 people; the limit is 200."]

"""A robot's encounters, from first sight to the last metre and out again."""

import cmath
import math

import numpy as np
import pytest
from support.robot import WAITING, moved, only, seconds, through_camera, with_robot

from group_models.inference import load_model
from group_perception.errors import SettingsError
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior, Reason
from group_perception.settings import PipelineSettings
from synthetic.scenes import COCO, approach, ease, edit, final_verdict, skeleton, verdicts

ON_THE_RING = 0.82
GO_IN = [(6, WAITING), (9, ON_THE_RING)]


@pytest.fixture(scope="module", params=["ag-gcn", "geometric"])
def model(request):
    return load_model(request.param)


def scene(*, welcome=True, length=14, **options):
    return approach(welcome=welcome, rate=10.0, seconds=length, **options)


def run(model, frames, **options):
    return list(Pipeline(model, PipelineSettings(**options)).run(frames))


def endings(decisions):
    return [decision.reason for decision in decisions if decision.ended]


@pytest.mark.parametrize(("off", "asks"), [(0.0, True), (1.2, True), (math.pi, False)])
def test_a_robot_asks_any_group_that_it_has_not_its_back_to(model, off, asks):
    frames = with_robot(scene(length=2), [(0, 4.0)], [(0, math.pi + off)])
    assert bool(run(model, frames)) == asks


def test_a_robot_asks_every_group_in_sight(model):
    other = scene(welcome=False, length=7, center=1 + 3j, prefix="x")
    frames = [
        one._replace(people=one.people + two.people[1:])
        for one, two in zip(with_robot(scene(length=7)), other, strict=True)
    ]
    last = {d.group.member_ids[0]: d.behavior for d in run(model, frames) if not d.ended}
    assert last == {"m0": Behavior.ACCOMMODATE, "xm0": Behavior.IGNORE}


@pytest.mark.parametrize("short", [0.0, 0.2])
def test_the_robot_joins_once_and_stays_joined_until_it_leaves(model, short):
    inside = ON_THE_RING + short
    path = [(6, WAITING), (9, inside), (30, inside), (34, 2.6)]
    decisions = run(model, through_camera(with_robot(scene(length=40), path)))
    assert endings(decisions) == [Reason.NEWCOMER_JOINED, Reason.STALE_INPUT]
    assert not [decision for decision in decisions if 11 < seconds(decision.stamp) < 33]


def test_welcome_ring_and_pose_hold_while_the_robot_goes_in_blind(model):
    frames = through_camera(with_robot(scene(), GO_IN), half_angle=35.0, nearest=1.4)
    frames = edit(frames, lambda t, p: p if p.is_robot or t < 7.5 else only(p, "wrist"))
    going_in = [d for d in run(model, frames) if seconds(d.stamp) > 7]
    assert going_in.pop().reason is Reason.NEWCOMER_JOINED
    ((behavior, pose, members),) = {(d.behavior, d.approach, d.group.member_ids) for d in going_in}
    assert (behavior, members) == (Behavior.ACCOMMODATE, ("m0", "m1", "m2"))
    assert abs(pose.position - ON_THE_RING) < 0.15


def test_a_held_pose_goes_along_when_localisation_jumps(model):
    frames = edit(
        with_robot(scene(), GO_IN), lambda t, p: p if p.is_robot or t < 7.5 else only(p, "wrist")
    )
    *_, last, _ = run(model, edit(frames, lambda t, p: moved(p, 0.5j * (t > 8.5))))
    assert abs(last.approach.position - ON_THE_RING - 0.5j) < 0.15


def test_a_group_that_is_seen_to_close_withdraws_the_pose_in_the_last_metre(model):
    def close(time, person):
        inward = {"m0": 0.3 - 0.7j, "m2": 0.3 + 0.7j}.get(person.id, 0j)
        return moved(person, inward * ease(time, 7.5, 1.0))

    frames = with_robot(edit(scene(), close), [(6, WAITING), (7.5, 1.4)])
    frames = edit(frames, lambda t, p: only(p, "left") if p.id == "m1" else p)
    poses = {seconds(d.stamp): d.approach for d in run(model, frames)}
    in_the_gap = [
        time for time, pose in poses.items() if pose and abs(pose.position - ON_THE_RING) < 0.15
    ]
    assert 7.5 < max(in_the_gap) < 8.6


def test_a_welcome_is_not_held_for_a_robot_that_has_not_set_off(model):
    frames = with_robot(scene(), [(0, 1.6)], [(6, math.pi), (7, 1.0)])
    late = [d for d in run(model, through_camera(frames))[:-1] if seconds(d.stamp) > 8]
    assert {d.reason for d in late} == {Reason.MEMBER_LOST}


def test_the_verdict_does_not_decide_when_an_encounter_ends():
    class Refuses(type(load_model("geometric"))):
        def classify(self, history, present, embeddings):
            return np.zeros(len(present), np.float32), present

    frames = with_robot(scene(), GO_IN)
    welcomed, refused = (run(model, frames) for model in (load_model("geometric"), Refuses()))
    assert verdicts(refused) == [Behavior.IGNORE]
    assert [(d.stamp, d.group, d.ended) for d in welcomed] == [
        (d.stamp, d.group, d.ended) for d in refused
    ]


def test_a_wide_ring_is_whole_although_one_of_it_is_seen_late(model):
    def spread(time, person):
        if person.is_robot:
            return person
        place = cmath.rect(1.3, math.tau * (int(person.id[1]) + 0.5) / 4)
        is_seen = person.id != "m0" or time > 3
        return skeleton(person.id, place, cmath.phase(-place)) if is_seen else None

    decisions = run(model, edit(with_robot(scene(length=5, size=4), [(0, 3.5)]), spread))
    assert len(decisions[-1].group.member_ids) == 4


def test_decisions_and_groups_name_the_same_members(model):
    pipeline = Pipeline(model)
    for frame in scene(size=5, stop=0.2):
        for decision in pipeline.step(frame):
            assert decision.ended or decision.group in pipeline.groups


@pytest.mark.parametrize("turns", [True, False])
def test_min_members_lets_the_robot_ask_a_person_alone(model, turns):
    def alone(time, person):
        yaw = 2.0 * (1 - turns * ease(time, 3, 1.0))
        return {"robot": person, "m0": skeleton("m0", 0j, yaw)}.get(person.id)

    frames = edit(with_robot(scene(length=8), [(0, 2.2)]), alone)
    assert run(model, frames) == []
    decisions = run(model, frames, min_members=1)
    assert final_verdict(decisions) is (Behavior.ACCOMMODATE if turns else Behavior.IGNORE)
    assert decisions[-2].approach.position == pytest.approx(0.9 if turns else 2.1, abs=0.05)


def test_one_fixed_member_needs_min_members():
    assert PipelineSettings(members=("a",), min_members=1).members == ("a",)
    with pytest.raises(SettingsError, match="min_members"):
        PipelineSettings(members=("a",))


@pytest.mark.parametrize("legs_show", [True, False])
def test_seated_people_get_no_pose_among_their_chairs(legs_show):
    def sit(time, person):
        if person.is_robot:
            return person
        place = cmath.rect(0.71, math.tau * (int(person.id[1]) + 0.5) / 3)
        inward = cmath.phase(-place)
        turn = math.remainder(cmath.phase(2.5 - place) - inward, math.tau) * ease(time, 3, 1.0)
        points = skeleton(person.id, 0j, 0.0).points
        is_leg = np.array([joint.endswith(("knee", "ankle")) for joint in COCO.joints])
        points[is_leg, 0] += 0.42 if legs_show else np.nan
        points[~is_leg, 2] -= 0.43
        return moved(person._replace(points=points), place, inward + turn)

    decisions = run(load_model("geometric"), edit(with_robot(scene(length=8), [(0, 2.5)]), sit))
    reaches = [abs(d.approach.position) for d in decisions if d.behavior is Behavior.ACCOMMODATE]
    assert min(reaches) > 0.71 + 0.3 + 0.3


def test_someone_who_strolls_over_from_another_group_has_an_encounter(model):
    def stroll(time, person):
        share = min(max(time - 4, 0) / 5, 1)
        if person.id == "new":
            return skeleton("new", 2.4 - 1.6 * share, math.pi * ease(time, 3, 1.0))
        return person

    frames = [
        frame._replace(people=(*frame.people, skeleton("partner", 3.3 + 0j, math.pi)))
        for frame in edit(scene(welcome=False), stroll)
    ]
    decisions = run(model, frames)
    assert {(d.newcomer_id, d.group.member_ids) for d in decisions} == {("new", ("m0", "m1", "m2"))}
    assert endings(decisions) == [Reason.NEWCOMER_JOINED]


def test_input_too_slow_for_a_verdict_still_has_its_encounter(model):
    frames = approach(welcome=True, rate=1.0, seconds=12)
    frames = [*edit(frames[:5], lambda _, p: frames[0].people[0] if p.id == "new" else p)]
    frames += approach(welcome=True, rate=1.0, start=frames[-1].stamp + 10**9)
    decisions = run(model, frames)
    assert {(d.behavior, d.reason) for d in decisions} == {(Behavior.UNKNOWN, Reason.STALE_INPUT)}
    assert [decision.ended for decision in decisions] == [False] * (len(decisions) - 1) + [True]

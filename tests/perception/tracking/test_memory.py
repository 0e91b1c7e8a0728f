"""Not seen is not gone: people, groups and masks out of view."""

import math

import pytest
from support.robot import WAITING, moved, seconds, through_camera, with_robot

from group_models.inference import load_model
from group_perception.outputs.keepout import find_layout
from group_perception.outputs.snapshot import take_snapshot
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior, Reason
from group_perception.tracking.tracker import HOLD
from synthetic.scenes import approach, edit, final_verdict, verdicts

MODEL = load_model("geometric")
EVERYONE = ("m0", "m1", "m2")
LOOK_AWAY = [(3, math.pi), (5, 0.3), (25, 0.3), (27, math.pi)]
BACK = 27.0


def standing(length, **options):
    return approach(welcome=False, rate=10.0, seconds=length, **options)


def groups_over_time(frames):
    pipeline = Pipeline(MODEL)
    for frame in frames:
        pipeline.step(frame)
        zones = find_layout(take_snapshot(pipeline, "map"), "robot", 0.3).groups
        assert len(zones) == len(pipeline.groups)
        yield seconds(frame.stamp), pipeline.groups


@pytest.mark.parametrize("camera_info", [False, True])
def test_a_group_keeps_its_id_and_ring_while_the_robot_looks_elsewhere(camera_info):
    frames = through_camera(with_robot(standing(30), yaw=LOOK_AWAY), camera_info=camera_info)
    assert len(frames[150].people) == 1
    held = [groups for time, groups in groups_over_time(frames) if time > 1]
    assert {(len(groups), *groups[0][:2]) for groups in held} == {(1, "g1", EVERYONE)}
    assert max(abs(groups[0].center) for groups in held) < 0.01


@pytest.mark.parametrize("camera_info", [False, True])
def test_a_group_is_dropped_within_two_seconds_once_its_place_is_seen_empty(camera_info):
    frames = edit(standing(32), lambda t, p: p if t < 15 or p.id == "new" else None)
    frames = through_camera(with_robot(frames, yaw=LOOK_AWAY), camera_info=camera_info)
    last = max(time for time, groups in groups_over_time(frames) if groups)
    assert BACK - 1 < last < BACK + 2


def test_camera_info_follows_a_head_that_turns_on_a_robot_that_does_not():
    frames = through_camera(
        with_robot(standing(20)), camera_info=True, pan=lambda time: 2.0 * (time > 3)
    )
    assert all(groups for time, groups in groups_over_time(frames) if time > 1)


def test_nobody_is_held_for_ever():
    frames = through_camera(with_robot(standing(70), yaw=LOOK_AWAY[:2]))
    last = max(time for time, groups in groups_over_time(frames) if groups)
    assert 3 < last - HOLD / 1e9 < 5


def test_near_members_are_held_for_as_long_as_the_robot_sees_the_rest_of_their_group():
    frames = with_robot(approach(welcome=False, rate=5.0, seconds=80, size=4), [(2, 3), (5, 1.9)])
    frames = through_camera(frames, nearest=1.6)
    assert len(frames[-1].people) == 3
    assert {len(d.group.member_ids) for d in Pipeline(MODEL).run(frames)} == {4}


def test_an_unseen_group_gets_no_verdict_and_is_named_and_its_encounter_goes_on():
    pipeline, decisions = Pipeline(MODEL), []
    for frame in through_camera(with_robot(standing(30), yaw=LOOK_AWAY)):
        decisions += pipeline.step(frame)
        if seconds(frame.stamp) == 15:
            assert "No verdict for robot at g1: member lost (m0, m1, m2)." in pipeline.summary
    away = {(d.reason, d.approach) for d in decisions if 6 < seconds(d.stamp) < 25}
    assert away == {(Reason.MEMBER_LOST, None)}
    assert (any(d.ended for d in decisions), decisions[-1].behavior) == (False, Behavior.IGNORE)


def test_someone_behind_another_is_held_and_keeps_their_id_when_they_return_under_a_new_one():
    def hide(time, person):
        if person.id != "m1" or time < 2:
            return person
        return person._replace(id="renewed") if time > 12 else None

    behind_m0 = -0.71 + 2.2 * (1.065 + 0.615j)
    frames = edit(with_robot(standing(14), [(0, behind_m0)], [(0, math.pi + 0.52)]), hide)
    decisions = list(Pipeline(MODEL).run(frames))
    assert {d.group.member_ids for d in decisions} == {EVERYONE}
    assert {d.behavior for d in decisions[:-1] if seconds(d.stamp) > 4} == {Behavior.IGNORE}


def test_someone_who_walks_out_of_the_image_is_not_held():
    frames = edit(standing(9), lambda t, p: moved(p, 1j * max(t - 3, 0)) if p.id == "m0" else p)
    *_, (_, groups) = groups_over_time(through_camera(with_robot(frames, [(0, 3.0)])))
    assert [group.member_ids for group in groups] == [("m1", "m2")]


def test_members_who_step_out_of_the_image_to_make_room_are_held_there():
    frames = with_robot(approach(welcome=True, rate=10.0, seconds=12))
    frames = through_camera(frames, half_angle=29.0)
    assert len(frames[-1].people) == 2
    decisions = list(Pipeline(MODEL).run(frames))
    assert (final_verdict(decisions), decisions[-1].group.member_ids) == (
        Behavior.ACCOMMODATE,
        EVERYONE,
    )


def test_another_person_who_appears_near_someone_held_shows_no_step():
    def replace(time, person):
        is_other = person.id == "m0" and time > 15
        return moved(person, 0.5j)._replace(id="other") if is_other else person

    frames = through_camera(with_robot(edit(standing(32), replace), yaw=LOOK_AWAY))
    assert verdicts(Pipeline(MODEL).run(frames)) == [Behavior.IGNORE]


def test_a_group_out_of_view_goes_along_when_localisation_jumps():
    frames = through_camera(with_robot(standing(20), [(0, WAITING)], LOOK_AWAY))
    *_, (_, groups) = groups_over_time(edit(frames, lambda t, p: moved(p, 0.8j * (t > 10))))
    assert groups[0].center == pytest.approx(0.8j, abs=0.01)

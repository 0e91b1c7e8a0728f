"""Limits on size and rate, and memory under ids that come and go."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import turnover
from support.replay import Replay

from group_models.inference import load_model
from group_models.layouts import Layout
from group_perception.frames import MAX_JOINTS, MAX_PEOPLE, MAX_RATE, SECOND, Frame, Person
from group_perception.intake.tf.tree import BODIES_KEPT, SWEEP_EVERY
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings
from synthetic import sensors
from synthetic.scenes import COCO, START, approach, edit, verdicts

TESTS = Path(__file__).parents[1]
ELSEWHERE = {"center": 9j, "prefix": "x", "size": 2}


def test_too_many_joints_are_refused():
    layout = Layout("mesh", (*COCO.joints, *map(str, range(MAX_JOINTS))))
    pipeline = Pipeline(load_model("geometric"))
    pipeline.step(Frame(START, (Person("a", layout, np.ones((len(layout.joints), 3))),)))
    assert pipeline.problems == [f"A skeleton has 517 joints; the limit is {MAX_JOINTS}."]
    assert not pipeline.scene.tracks


def test_frames_past_the_limit_on_rate_are_refused_until_it_falls():
    scene = Scene(PipelineSettings())
    for number in range(MAX_RATE):
        scene.update(Frame(START + number * SECOND // MAX_RATE, ()))
    assert (scene.stamps.excess_frames, scene.problems) == (0, [])
    for number in range(3 * MAX_RATE):
        scene.update(Frame(START + SECOND + number * SECOND // (3 * MAX_RATE), ()))
    assert scene.stamps.excess_frames == 2 * MAX_RATE
    assert f"over the limit of {MAX_RATE} Hz" in scene.problems[0]
    for frame in approach(welcome=False, seconds=0.1, start=START + 2 * SECOND):
        scene.update(frame)
    assert scene.problems == []


def test_batched_models_that_share_a_scene_decide_as_they_do_alone():
    one, other = approach(welcome=True, rate=20.0), approach(welcome=True, rate=20.0, **ELSEWHERE)
    frames = [a._replace(people=a.people + b.people) for a, b in zip(one, other, strict=True)]
    frames = edit(frames, lambda time, p: None if p.id == "m1" and 3.5 < time < 4.3 else p)
    del frames[100:116]
    models, scene = [load_model(), load_model("geometric")], Scene(PipelineSettings())
    shared = {Pipeline(model, scene=scene, batched=True): [] for model in models}
    for frame in frames:
        for pipeline, decisions in shared.items():
            decisions += pipeline.step(frame)
    for pipeline, decisions in shared.items():
        assert verdicts(decisions)[-1] is Behavior.ACCOMMODATE
        alone = Pipeline(pipeline.model).run(frames)
        for found, expected in zip(decisions + pipeline.flush(), alone, strict=True):
            assert found.p_accommodate == pytest.approx(expected.p_accommodate, abs=1e-5)
            assert found._replace(p_accommodate=0, influence=()) == expected._replace(
                p_accommodate=0, influence=()
            )


@pytest.mark.parametrize("rate", [15, 100])
def test_reading_ahead_in_batches_decides_as_live_through_gaps_and_oversized_frames(rate):
    frames = approach(welcome=True, rate=rate, seconds=8.0)
    frames = edit(frames, lambda time, p: None if p.id == "m2" and time < 0.5 else p)
    frames[rate] = frames[rate]._replace(people=frames[rate].people * MAX_PEOPLE)
    del frames[5 * rate : 6 * rate]
    model = load_model()
    batched, live = Pipeline(model, batched=True), Pipeline(model)
    found, expected = list(batched.run(frames)), list(live.run(frames))
    assert sum(each.ended for each in expected) == 2
    assert [each[:4] for each in found] == [each[:4] for each in expected]
    chances = [each.p_accommodate for each in expected]
    assert [each.p_accommodate for each in found] == pytest.approx(chances, abs=1e-5)
    assert batched.problems_seen == live.problems_seen != []


def test_ids_that_come_and_go_leave_nothing_behind():
    command = [sys.executable, "-m", f"tests.{turnover.__name__}"]
    growth = int(subprocess.check_output(command, cwd=TESTS.parent))
    assert growth < 30  # A leak would leave a block or more for each of the 30 groups.


def test_tf_forgets_the_frames_of_people_who_left():
    wires = [sensors.tf(0, ("map", "camera", sensors.placement(1.0)), static=True)]
    for second in range(1, 4 * SWEEP_EVERY):
        wires.append(sensors.tf(second * SECOND, ("camera", f"body_{second}", np.eye(4))))
    tree = Replay(wires, topics=("/skeletons",)).intake.tree
    assert len(tree.parents) < 2 * SWEEP_EVERY
    assert tree.lookup("map", f"body_{second}", second * SECOND)[0, 3] == 1.0


def visit(second, body):
    yield sensors.tf(0, (f"body_{body}", f"head_{body}", sensors.placement(2.0)), static=True)
    yield sensors.tf(second * SECOND, ("camera", f"body_{body}", np.eye(4)))


def test_tf_forgets_the_static_frames_of_people_who_left_but_not_the_robots():
    base = ("odom", "base_link", np.eye(4))
    mount = ("base_link", "camera", sensors.placement(1.0))
    end = 4 * SWEEP_EVERY
    wires = [sensors.tf(0, base), sensors.tf(0, mount, static=True)]
    wires += [wire for second in range(end + 1) for wire in visit(second, second)]
    tree = Replay([*wires, sensors.tf(end * SECOND, base)], topics=("/skeletons",)).intake.tree
    assert sum(name.startswith("head_") for name in tree.parents) < 2 * SWEEP_EVERY + BODIES_KEPT
    assert tree.lookup("odom", f"head_{end}", end * SECOND)[0, 3] == 3.0


def test_a_body_id_that_comes_back_still_has_its_static_frames():
    end = 4 * SWEEP_EVERY
    wires = list(visit(0, "default"))
    wires += [sensors.tf(n * SECOND, ("camera", f"face_{n}", np.eye(4))) for n in range(end)]
    wires.append(sensors.tf(end * SECOND, ("camera", "body_default", np.eye(4))))
    tree = Replay(wires, topics=("/skeletons",)).intake.tree
    assert tree.lookup("camera", "head_default", end * SECOND)[0, 3] == 2.0

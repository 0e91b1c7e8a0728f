import math
from collections import Counter

import numpy as np
import pytest

from group_models.inference import load_model
from group_models.layouts import JointMap, known_layouts
from group_perception.frames import Frame, Person, pose_person
from group_perception.outputs.markers import ARROW, CYLINDER, VERDICT_COLORS, shapes
from group_perception.outputs.snapshot import take_snapshot
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior
from synthetic.scenes import COCO, approach, edit, pose, skeleton


def draw(frames):
    pipeline = Pipeline(load_model("geometric"))
    for frame in frames:
        pipeline.step(frame)
    snapshot = take_snapshot(pipeline, "map")
    return snapshot, list(shapes(snapshot))


def named(drawn, namespace):
    return [shape for shape in drawn if shape.namespace == namespace]


def test_a_welcome_shows_people_the_ring_the_verdict_influence_and_the_pose():
    snapshot, drawn = draw(approach(welcome=True))
    (decision,) = snapshot.decisions
    assert Counter(shape.namespace for shape in drawn) == {
        "names": 4,
        "skeletons": 4,
        "groups": 1,
        "openings": 2,
        "verdicts": 1,
        "influence": 3,
        "approach": 1,
    }
    (verdict,), (arrow,), (ring,) = (named(drawn, ns) for ns in ("verdicts", "approach", "groups"))
    assert verdict.text.startswith("ACCOMMODATE")
    assert verdict.color == VERDICT_COLORS[Behavior.ACCOMMODATE]
    assert arrow.pose == decision.approach
    radii = [abs(complex(x, y) - decision.group.center) for x, y, _ in ring.points]
    assert radii == pytest.approx([decision.group.radius] * len(radii))
    widths = {complex(*s.points[1][:2]): s.scale[0] for s in named(drawn, "influence")}
    assert min(widths, key=widths.get) == snapshot.people["m1"].position  # Who does not move.


@pytest.mark.parametrize("layout", known_layouts().values(), ids=lambda layout: layout.name)
def test_every_layout_has_bones_between_the_right_joints(layout):
    body = skeleton("a", 1 + 2j, 0.3).points
    points = np.full((len(layout.joints), 3), np.nan)
    for joint, point in zip(COCO.joints, body, strict=True):
        points[list(layout.sources(joint))] = point
    _, drawn = draw([Frame(1, (Person("a", layout, points),))])
    ends = np.array(named(drawn, "skeletons")[0].points).reshape(-1, 2, 3)
    assert np.isfinite(ends).all()
    has_arms = layout.sources("left_wrist")
    limb = ["left_elbow", "left_wrist"] if has_arms else ["left_knee", "left_ankle"]
    assert any(np.allclose(bone, JointMap(layout, limb)(points)) for bone in ends)


def test_a_pose_is_a_post_with_an_arrow_if_its_heading_is_known():
    _, drawn = draw([Frame(1, (pose("a", 1 + 2j, 0.5), pose_person("b", 4, 4, math.nan)))])
    post, arrow, other = named(drawn, "poses")
    assert [shape.kind for shape in (post, arrow, other)] == [CYLINDER, ARROW, CYLINDER]
    assert arrow.pose == pytest.approx((1 + 2j, 0.5))


def test_nothing_is_left_of_people_who_have_gone():
    frames = edit(approach(welcome=True, seconds=9), lambda time, p: p if time < 5 else None)
    assert draw(frames)[1] == []

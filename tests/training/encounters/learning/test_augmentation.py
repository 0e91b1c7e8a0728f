from dataclasses import replace

import numpy as np
import pytest
import torch
from support.clips import JOINTS, read_clips, write_clips

from group_models import contact
from group_models.layouts import builtin_layout
from group_training.encounters.examples.skeletons import fit_layout, mirror_order
from group_training.encounters.learning.augmentation import Augmenter
from group_training.encounters.learning.batches import make_batch
from group_training.encounters.learning.roles import roles_are_exchangeable
from group_training.encounters.learning.windows import cover
from group_training.engine.settings import AugmentationSettings
from synthetic.scenes import COCO

NOTHING = AugmentationSettings(noise=0.0, occlusion=0.0, lowest_rate=40.0, distortion=0.0)
MARKERS = builtin_layout("motive37")


def inputs(folder, change=None, **view):
    write_clips(folder, 3, change=change)
    model_spec, examples = read_clips(folder)
    draws = [cover(example)[0]._replace(**view) for example in examples]
    return make_batch(draws, model_spec, torch.device("cpu"))


def test_a_mirrored_draw_equals_a_mirrored_recording(tmp_path):
    exchanged = [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11]
    recorded = inputs(tmp_path, lambda points: points[exchanged] * (-1, 1, 1))
    torch.testing.assert_close(inputs(tmp_path, mirrored=True), recorded, atol=2e-3, rtol=0)
    assert not torch.allclose(inputs(tmp_path).bodies, recorded.bodies, atol=0.1)


def test_inputs_do_not_depend_on_the_room(tmp_path):
    moved = inputs(tmp_path, lambda points: points[:, [1, 0, 2]] * (-1, 1, 1) + (50, -20, 3))
    torch.testing.assert_close(inputs(tmp_path), moved, atol=2e-3, rtol=0)


def test_contact_features_hold_the_distance_between_two_wrists():
    landmarks = np.zeros((2, contact.SCALES, 1 + len(contact.JOINTS), 3), np.float32)
    landmarks[1, :, 0] = 0.0, 2.0, 0.0
    landmarks[:, :, 1 + contact.JOINTS.index("right_wrist"), 1] = [[0.6], [-0.9]]
    (features,) = contact.contact_features(landmarks)
    now, earlier = np.split(features, [contact.SIZE // contact.SCALES])
    assert np.isclose(now, np.log(0.5 + 0.1), atol=1e-5).sum() == 1
    assert not earlier.any()


def test_markers_mirror_by_name_and_the_one_sided_marker_is_hidden():
    order = mirror_order(MARKERS.joints)
    partner = {name: MARKERS.joints[row] for name, row in zip(MARKERS.joints, order, strict=True)}
    names = "WaistLFront", "BackRight", "LUArmHigh", "Chest"
    assert [partner[name] for name in names] == ["WaistRFront", "BackLeft", "RUArmHigh", "Chest"]
    assert [MARKERS.joints[row] for row in np.flatnonzero(np.less(order, 0))] == ["HeadSide"]


def test_a_layout_follows_the_data():
    assert fit_layout(MARKERS, MARKERS.joints[2:]) is MARKERS
    assert fit_layout(MARKERS, COCO.joints) is COCO
    faceless = fit_layout(MARKERS, {*JOINTS, "neck"})
    assert faceless.joints == JOINTS
    assert {("head", "left_shoulder"), ("left_elbow", "left_hand")} <= set(faceless.edges)


@pytest.mark.parametrize(
    "change", [{}, {"noise": 0.02}, {"occlusion": 1.0}, {"lowest_rate": 5.0}, {"distortion": 0.1}]
)
def test_each_change_can_be_turned_off_and_none_shows_a_hidden_joint(change):
    random = np.random.default_rng(0)
    body = random.normal(size=(40, 17, 6)).astype(np.float32)
    body[..., 3], body[:, 9] = 1.0, 0.0
    augmenter = Augmenter(replace(NOTHING, **change), random)
    varied = np.array([augmenter.body(body, COCO.joints) for _ in range(20)])
    assert np.allclose(varied, body, atol=1e-6) == (not change)
    assert not varied[:, :, 9].any()
    assert (varied[:, :, 10, 3] == 0).any() == ("occlusion" in change)


@pytest.mark.parametrize("directed", [False, True])
def test_roles_are_exchanged_only_if_the_classes_allow(tmp_path, directed):
    write_clips(tmp_path, label=lambda action, actor: action + actor * directed)
    examples = read_clips(tmp_path)[1]
    assert roles_are_exchangeable(examples, np.random.default_rng(0)) != directed

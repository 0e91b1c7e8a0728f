import re

import pytest

from group_models.layouts import known_layouts

PARTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "eye", "ear")
# From each sensor's own documentation: wire indices of PARTS on the left, then on the right.
INDICES = {
    "coco17": ((5, 7, 9, 11, 13, 15, 1, 3), (6, 8, 10, 12, 14, 16, 2, 4)),
    "kinect32": ((5, 6, 7, 18, 19, 20, 28, 29), (12, 13, 14, 22, 23, 24, 30, 31)),
    "zed18": ((5, 6, 7, 11, 12, 13, 15, 17), (2, 3, 4, 8, 9, 10, 14, 16)),
    "zed34": ((5, 6, 7, 18, 19, 20, 28, 29), (12, 13, 14, 22, 23, 24, 30, 31)),
    "zed38": ((12, 14, 16, 18, 20, 22, 6, 8), (13, 15, 17, 19, 21, 23, 7, 9)),
    "mediapipe33": ((11, 13, 15, 23, 25, 27, 2, 7), (12, 14, 16, 24, 26, 28, 5, 8)),
}
# Sources that send names: how each marks the left and the right.
SIDES = {
    "davis": ("l ", "r "),
    "openpose": ("L", "R"),
    "plug_in_gait_sacrum": ("L", "R"),
    "qualisys_cast": ("L_", "R_"),
    "qualisys_gait": ("L_", "R_"),
    "helen_hayes": (r"L\.", r"R\."),
    "motive_bones": ("L", "R"),
    "motive_core": (r"(Waist|Head)?L", r"(Waist|Head)?R"),
    "opensim_gait": (r"L\.", r"R\."),
    "motive37": (r"(Waist)?L[A-Z]", r"(Waist)?R[A-Z]"),
    "plug_in_gait": ("L", "R"),
    "ros4hri": ("l_|left", "r_|right"),
    "vicon_cmu": ("L", "R"),
    "vicon_segments": ("Left", "Right"),
}


def test_every_layout_is_checked():
    assert known_layouts().keys() == INDICES.keys() | SIDES.keys()


@pytest.mark.parametrize("name", INDICES)
def test_left_and_right_by_index(name):
    layout = known_layouts()[name]
    assert name.endswith(str(len(layout.joints)))
    for side, indices in zip(("left", "right"), INDICES[name], strict=True):
        assert [layout.sources(f"{side}_{part}") for part in PARTS] == [(i,) for i in indices]


@pytest.mark.parametrize("name", SIDES)
def test_left_and_right_by_name(name):
    layout = known_layouts()[name]
    for side, mark in zip(("left", "right"), SIDES[name], strict=True):
        needed = ("shoulder", *PARTS[3:6]) if name == "davis" else PARTS[:6]  # It has no arms.
        assert all(layout.sources(f"{side}_{part}") for part in needed)
        rows = [row for part in PARTS for row in layout.sources(f"{side}_{part}")]
        assert all(re.match(mark, layout.joints[row]) for row in rows)

"""Where Motive's 37 markers sit on a procedural body, in units of its height."""

import numpy as np

from group_models.layouts import Layout
from group_training.simulation.motion import Array

HEAD_MARKERS = {
    "HeadTop": (0.0, 0.0, 0.065),
    "HeadFront": (0.055, 0.0, 0.03),
    "HeadSide": (0.0, -0.048, 0.03),
}

_SHOULDER, _ELBOW, _WRIST, _HIP, _KNEE, _ANKLE = range(0, 12, 2)
# A left-hand marker: a share of the way from one joint to another, then an offset.
_PAIRED = {
    "Waist{}Front": (_HIP, _HIP, 0.0, (0.055, 0.01, 0.03)),
    "Waist{}Back": (_HIP, _HIP, 0.0, (-0.055, -0.01, 0.03)),
    "{}ShoulderBack": (_SHOULDER, _SHOULDER, 0.0, (-0.04, -0.01, 0.0)),
    "{}ShoulderTop": (_SHOULDER, _SHOULDER, 0.0, (0.0, -0.005, 0.02)),
    "{}UArmHigh": (_SHOULDER, _ELBOW, 0.45, (-0.02, 0.02, 0.0)),
    "{}ElbowOut": (_ELBOW, _ELBOW, 0.0, (0.0, 0.022, 0.0)),
    "{}WristOut": (_WRIST, _WRIST, 0.0, (-0.012, 0.012, 0.0)),
    "{}WristIn": (_WRIST, _WRIST, 0.0, (0.012, -0.012, 0.0)),
    "{}HandOut": (_ELBOW, _WRIST, 1.3, (0.0, 0.012, 0.0)),
    "{}Thigh": (_HIP, _KNEE, 0.5, (0.045, 0.01, 0.0)),
    "{}KneeOut": (_KNEE, _KNEE, 0.0, (0.0, 0.03, 0.0)),
    "{}Shin": (_KNEE, _ANKLE, 0.5, (0.028, 0.0, 0.0)),
    "{}AnkleOut": (_ANKLE, _ANKLE, 0.0, (0.0, 0.022, 0.0)),
    "{}ToeOut": (_ANKLE, _ANKLE, 0.0, (0.075, 0.03, -0.01)),
    "{}ToeIn": (_ANKLE, _ANKLE, 0.0, (0.09, -0.015, -0.01)),
}
# Offsets from the point between the shoulders.
_TORSO = {
    "Chest": (0.06, 0.0, -0.06),
    "BackTop": (-0.05, 0.0, 0.015),
    "BackLeft": (-0.06, 0.055, -0.1),
    "BackRight": (-0.06, -0.055, -0.1),
}


def place_markers(layout: Layout, trunk: Array, head: Array) -> Array:
    """Markers in the layout's order, from COCO's 12 joints below the head and `HEAD_MARKERS`."""
    markers = dict(zip(HEAD_MARKERS, np.moveaxis(head, 2, 0), strict=True))
    for name, offset in _TORSO.items():
        markers[name] = trunk[:, :, :2].mean(axis=2) + offset
    for pattern, (start, end, share, (x, y, z)) in _PAIRED.items():
        for side, letter in enumerate("LR"):
            on_bone = trunk[:, :, start + side] * (1 - share) + trunk[:, :, end + side] * share
            markers[pattern.format(letter)] = on_bone + np.array([x, -y if side else y, z])
    return np.stack([markers[name] for name in layout.joints], axis=2)

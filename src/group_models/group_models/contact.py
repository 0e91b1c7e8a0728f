"""How two people's joints stand to each other, for classes such as a handshake or a push.

*Landmarks* are (..., 1 + members, `SCALES`, 1 + `JOINTS`, 3), the newcomer first: the torso's
place in the room, then each joint's offset from it. The scales are running means over
`TIME_CONSTANTS`, then how things stood as the clip began.

Features are unchanged by moving or turning the room. They do not use the way a body faces, which
a camera at its side judges badly.
"""

import numpy as np

from group_models import relations
from group_models.relations import Floats

JOINTS = (
    "nose",
    *(
        f"{side}_{joint}"
        for joint in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in ("left", "right")
    ),
)
TIME_CONSTANTS = relations.TIME_CONSTANTS[: relations.SETTLED]
SCALES = len(TIME_CONSTANTS) + 1
_TOUCHING = [
    row
    for row, joint in enumerate(JOINTS, start=1)
    if joint.endswith(("nose", "shoulder", "wrist", "ankle"))
]
_SOFTENING = 0.1
"""Metres added to a distance before its logarithm, which stresses what is nearly touching."""
SIZE = SCALES * (2 * 3 * (1 + len(JOINTS)) + len(_TOUCHING) ** 2 + 2)


def contact_features(landmarks: Floats) -> Floats:
    """(..., members, `SIZE`)."""
    members = landmarks[..., 1:, :, :, :]
    newcomer = np.broadcast_to(landmarks[..., :1, :, :, :], members.shape)
    between = members[..., :1, :] - newcomer[..., :1, :]
    distance = np.linalg.norm(between[..., :2], axis=-1, keepdims=True)
    axis = between[..., :2] / (distance + 0.05)

    own, other = newcomer[..., _TOUCHING, :], members[..., _TOUCHING, :] + between
    squares = sum(np.square(own[..., None, i] - other[..., None, :, i]) for i in range(3))
    parts = (
        _seen_along(newcomer, axis),
        _seen_along(members, -axis),
        np.log(np.sqrt(squares) + _SOFTENING),
        distance,
        between[..., 2:],
    )
    features = np.concatenate([part.reshape(*part.shape[:-2], -1) for part in parts], axis=-1)
    features[..., 1:, :] -= features[..., :1, :]
    return features.reshape(*features.shape[:-2], SIZE)


def _seen_along(person: Floats, axis: Floats) -> Floats:
    """Ahead, left and up. The torso's row becomes its way from where it is now."""
    points = person.copy()
    points[..., 0, :] -= person[..., :1, 0, :]
    x, y, up = np.moveaxis(points, -1, 0)
    cosine, sine = np.moveaxis(axis, -1, 0)
    return np.stack([x * cosine + y * sine, y * cosine - x * sine, up], axis=-1)

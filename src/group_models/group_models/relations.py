"""Pair geometry over time: how each member stands and has moved, relative to the newcomer.

A *history* is a complex array (encounters, 1 + members, 3, scales), the newcomer first. Its rows
are position (x + yj, metres), facing and gaze (unit vectors, 0 if unknown). Its columns are running
means over `TIME_CONSTANTS`, then the baseline: how things stood when the encounter began.
`present` (encounters, members) is 1 for a member and 0 for padding.

Every feature is continuous, and unchanged by moving, turning or mirroring the room. Model files
name a feature set, so a released set never changes: add a new one instead.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RATE = 40
"""Ticks a second."""
TIME_CONSTANTS = (0.06, 0.2, 0.6, 2.0)
SCALES = len(TIME_CONSTANTS) + 1
POSITION, FACING, GAZE = range(3)
NOW, BRIEF, RECENT, SETTLED, BASELINE = range(SCALES)

History = NDArray[np.complex128]
Floats = NDArray[np.float32]


def direction(offset: History) -> History:
    """Nearly a unit vector, fading to 0 for tiny offsets so that it never flips on rounding."""
    return offset / (np.abs(offset) + 0.05)


def group_center(history: History, present: Floats) -> History:
    """(encounters, 1, scales)."""
    shares = present / present.sum(axis=1, keepdims=True, dtype=np.float64)
    return shares[:, None] @ history[:, 1:, POSITION]


def _distance_and_head_angle(history: History) -> tuple[NDArray[np.float64], ...]:
    members, newcomer = history[:, 1:], history[:, :1]
    distance = np.abs(members[:, :, POSITION] - newcomer[:, :, POSITION])
    # The offset keeps an unknown gaze at angle 0 whatever the sign of its zero.
    turn = members[:, :, GAZE] * newcomer[:, :, GAZE].conj() + 1e-3
    return distance, np.abs(np.arctan2(turn.imag, turn.real))


def _no_features(history: History, present: Floats) -> Floats:
    return np.zeros((*present.shape, 0), np.float32)


def _paper_features(history: History, present: Floats) -> Floats:
    return np.concatenate(
        _distance_and_head_angle(history[..., RECENT, None]), axis=-1, dtype=np.float32
    )


def _center_and_axis(history: History, present: Floats) -> tuple[History, History]:
    """The group's centre, and the turn that puts the newcomer on the positive x axis from it."""
    center = group_center(history, present)
    return center, direction(history[:, :1, POSITION, :1] - center[..., :1]).conj()


def _motion_features(history: History, present: Floats) -> Floats:
    return _member_features(history, *_center_and_axis(history, present))


def _member_features(history: History, center: History, axis: History) -> Floats:
    position, headings = history[:, 1:, POSITION], history[:, 1:, FACING:]
    # Past poses are set against where the newcomer is now, so only the members' motion shows.
    newcomer, center_now = history[:, :1, POSITION, :1], center[..., :1]
    inward = center - position
    to_center = direction(inward).conj()

    vectors = np.empty((*position.shape[:2], 8, SCALES), np.complex128)
    vectors[:, :, 0:2] = headings * direction(newcomer - position).conj()[:, :, None]
    vectors[:, :, 2:4] = headings * to_center[:, :, None]
    vectors[:, :, 4] = headings[:, :, 1] * headings[:, :, 0].conj()
    vectors[:, :, 5] = (position - center_now) * axis
    vectors[:, :, 6] = to_center * axis.conj()
    vectors[:, :, 7] = (position[..., :1] - position) * to_center

    features = np.empty((*position.shape[:2], 19, SCALES), np.float32)
    features[:, :, 0], features[:, :, 1] = _distance_and_head_angle(history)
    features[:, :, 2] = np.abs(inward)
    features[:, :, 3:11] = vectors.real
    features[:, :, 11:] = np.abs(vectors.imag)
    features[..., 1:] -= features[..., :1]
    return features.reshape(*position.shape[:2], -1)


def _approach_features(history: History, present: Floats) -> Floats:
    """Adds where the newcomer looks and goes: the same step means less beside a passer-by."""
    place, facing = history[:, :1, POSITION], history[:, :1, FACING]
    center, axis = _center_and_axis(history, present)
    vectors = np.concatenate([facing, place - place[..., :1]], axis=1) * axis
    own = np.concatenate([vectors.real, np.abs(vectors.imag)], axis=1)
    own[..., 1:] -= own[..., :1]
    repeated = own.reshape(len(own), 1, -1).repeat(present.shape[1], axis=1)
    members = _member_features(history, center, axis)
    return np.concatenate([members, repeated], axis=2, dtype=np.float32)


class FeatureSet(NamedTuple):
    size: int
    compute: Callable[[History, Floats], Floats]
    """Maps a history and `present` to (encounters, members, size)."""


FEATURE_SETS = {
    "none": FeatureSet(0, _no_features),
    "distance-angle": FeatureSet(2, _paper_features),
    "motion": FeatureSet(19 * SCALES, _motion_features),
    "approach": FeatureSet(23 * SCALES, _approach_features),
}

"""Pair geometry over time: how each member stands and has moved, relative to the newcomer.

A *history* is a complex array (encounters, 1 + members, 3, columns), the newcomer first. Its rows
are position (x + yj, metres), facing and gaze (unit vectors, 0 if unknown). Its first `SCALES`
columns are running means over `TIME_CONSTANTS`, then the baseline: how things stood when the
encounter began. Only the `reaction` set reads, or needs, the three that follow:

- `EARLIER`: how things stood a few seconds ago.
- `RESTLESS`: how much each row varied until then, slowly (real) and quickly (imaginary).
- `WATCHED`: in its first row, the seconds that `RESTLESS` rests on (real), and the seconds since
  the person was last seen (imaginary).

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
COLUMNS = SCALES + 3
EARLIER, RESTLESS, WATCHED = range(SCALES, COLUMNS)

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
    history = history[..., :SCALES]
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
    history = history[..., :SCALES]
    place, facing = history[:, :1, POSITION], history[:, :1, FACING]
    center, axis = _center_and_axis(history, present)
    vectors = np.concatenate([facing, place - place[..., :1]], axis=1) * axis
    own = np.concatenate([vectors.real, np.abs(vectors.imag)], axis=1)
    own[..., 1:] -= own[..., :1]
    repeated = own.reshape(len(own), 1, -1).repeat(present.shape[1], axis=1)
    members = _member_features(history, center, axis)
    return np.concatenate([members, repeated], axis=2, dtype=np.float32)


def _whereabouts(history: History, present: Floats) -> Floats:
    """What room coordinates tell the paper's networks: where two people stand, face and look.

    Places are taken from where the group's centre was at the baseline, with the newcomer now on
    the x axis. A member's headings are taken from their line to the newcomer.
    """
    history = history[..., :SCALES]
    center = group_center(history, present)[..., BASELINE, None]
    newcomer = history[:, :1, POSITION, :1]
    vectors = history.copy()
    vectors[:, :, POSITION] -= center
    axis = direction(newcomer - center).conj()[..., None]
    vectors[:, :1] *= axis
    vectors[:, 1:, :FACING] *= axis
    vectors[:, 1:, FACING:] *= direction(newcomer - history[:, 1:, POSITION, :1]).conj()[..., None]
    people = np.concatenate([vectors.real, np.abs(vectors.imag)], axis=2, dtype=np.float32)
    people[..., 1:] -= people[..., :1]
    people = people.reshape(*people.shape[:2], -1)
    return np.concatenate([people[:, 1:], people[:, :1].repeat(present.shape[1], axis=1)], axis=2)


def _whereabouts_and_paper_features(history: History, present: Floats) -> Floats:
    parts = _whereabouts(history, present), _paper_features(history, present)
    return np.concatenate(parts, axis=2)


_MEASURES, _STANCES = 11, 9
"""Of a member at one time, and how many of those mean something by themselves."""
_CHANGES = _MEASURES * (RESTLESS - 1)
_CONTEXT = _STANCES + 24
_FROM_BASELINE = np.delete(np.eye(RESTLESS) - np.eye(RESTLESS)[BASELINE, :, None], BASELINE, axis=1)
"""Subtracts the baseline's column from each other one."""
_AIM = 4.0
"""Someone who faces 45 degrees beside the newcomer is aimed at them by a third."""
_STILL = np.array([0.004, 0.004, 0.02, 0.02, 0.02, 0.02])
"""Metres and radians of restlessness below which people are simply still."""


def _reaction_features(history: History, present: Floats) -> Floats:
    """What each member has done since the baseline, then the context in which to judge it.

    Every column is set against where the newcomer is now. So if a member has not moved, their
    changes are 0, whatever room there was and however the newcomer came.
    """
    members, newcomer = history[:, 1:], history[:, :1, POSITION, :1]
    position, headings = members[:, :, POSITION, :RESTLESS], members[:, :, FACING:, :RESTLESS]
    shares = (present / present.sum(axis=1, keepdims=True, dtype=np.float64))[:, None]
    center = shares @ position[..., BASELINE, None]
    axis = direction(newcomer - center).conj()
    place = (position - center) * axis  # The newcomer is on the positive x axis.
    sight = newcomer - position
    ranges, outward = np.abs(sight) + 0.3, np.abs(place)
    looks = headings * direction(sight[..., :1]).conj()[..., None]
    outward_now = place[..., :1] / (outward[..., :1] + 0.05)

    measures = np.empty((*present.shape, _MEASURES, RESTLESS))
    measures[:, :, 0] = aside = np.abs(place.imag)  # Out of the way in.
    measures[:, :, 1] = aside * (ranges[..., BASELINE, None] / ranges)  # As the newcomer sees it.
    measures[:, :, 2] = place.real
    measures[:, :, 3] = outward
    measures[:, :, 4:6] = cosines = looks.real
    measures[:, :, 6:8] = np.exp(_AIM * cosines - _AIM)
    measures[:, :, 8] = (headings[:, :, 0] * (axis * outward_now.conj())).real  # Turned away.
    poses = members[:, :, :GAZE, :RESTLESS]
    measures[:, :, _STANCES:] = np.abs(poses - poses[..., BASELINE, None])
    changes = measures @ _FROM_BASELINE

    flanks = _flanks(place[..., BASELINE], present)
    watched = members[:, :, POSITION, WATCHED, None]
    facing, gaze = members[:, :, FACING, RECENT, None], members[:, :, GAZE, RECENT, None]
    own = (
        changes.reshape(*present.shape, _CHANGES),
        measures[:, :, :_STANCES, BRIEF],
        1 / ranges[..., :1],
        np.log(members[..., RESTLESS].copy().view(np.float64) + _STILL),
        3 / (3 + watched.real),
        np.tanh(watched.imag),
        np.abs(facing),
        np.tanh(100 * np.abs(gaze - facing)),  # With one heading, a turn may be a mere glance.
        flanks,
    )
    shared = (
        flanks.swapaxes(1, 2) @ own[0][..., : 2 * (RESTLESS - 1)],  # How far the flanks part.
        shares @ changes[:, :, 2, BRIEF, None],  # How far the whole group comes or goes.
        # People who watch something else all miss the newcomer on the same side.
        np.abs(shares @ looks.imag[:, :, 1, BRIEF, None]),
    )
    repeated = np.concatenate(shared, axis=2).repeat(present.shape[1], axis=1)
    return np.concatenate([*own, repeated], axis=2, dtype=np.float32)


def _flanks(place: History, present: Floats) -> NDArray[np.float64]:
    """About 1 for the member nearest to the way in on each side, and 0 for those behind them."""
    nearness = (np.exp(-4 * np.abs(np.arctan2(place.imag, place.real + 0.01))) * present)[..., None]
    side = np.tanh(20 * place.imag)
    alongside = (0.5 + 0.5 * side[..., None] * side[:, None]) @ nearness
    return nearness / np.maximum(alongside, nearness + 1e-5)


class FeatureSet(NamedTuple):
    size: int
    compute: Callable[[History, Floats], Floats]
    """Maps a history and `present` to (encounters, members, size)."""
    changes: int = 0
    """How many leading features are 0 for a member who has not moved."""


FEATURE_SETS = {
    "none": FeatureSet(0, _no_features),
    "distance-angle": FeatureSet(2, _paper_features),
    "whereabouts": FeatureSet(12 * SCALES, _whereabouts),
    "whereabouts-distance-angle": FeatureSet(12 * SCALES + 2, _whereabouts_and_paper_features),
    "motion": FeatureSet(19 * SCALES, _motion_features),
    "approach": FeatureSet(23 * SCALES, _approach_features),
    "reaction": FeatureSet(_CHANGES + _CONTEXT, _reaction_features, _CHANGES),
}

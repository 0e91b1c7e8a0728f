"""A camera with no odom, map or world above it is taken to be level and still. People test that."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from group_models.layouts import POSE
from group_perception.bodies import Sighting, joint_map, sight
from group_perception.frames import SECOND, Frame
from group_perception.intake.axes import is_world, levelled
from group_perception.quaternions import Array
from group_perception.results import Reason
from group_perception.tracking.shift import fit_shift

REVIEW_PERIOD = SECOND // 5
LAGS = (2, 5, 10, 20)
"""How many reviews back places are compared, to catch both a sway and a slow drift."""
STILL, MOVED, PAIR_MOVED, SLACK = 0.1, 0.15, 0.3, 0.08
"""Metres. Two people step alike by chance more often than three."""
TILTED, ALIKE, STRAIGHT, SAME_TURN, LYING = (math.cos(math.radians(a)) for a in (10, 7, 20, 25, 60))
TILT_REVIEWS = 3
MAX_COMPARED = 6
MOVING = (
    "Everyone slides or turns as one, so the camera moves, but TF has no odom, map or world above"
    " it; publish its odometry to TF."
)

_JOINTS = tuple(f"{s}_{joint}" for joint in ("shoulder", "hip", "ankle") for s in ("left", "right"))
_UP = np.array([0.0, 0.0, 1.0])


class CameraPoseCheck:
    """Undoes a tilt, and marks frames as in doubt while the camera moves."""

    def __init__(self) -> None:
        self._frame_id: str | None = None

    def _start(self, frame_id: str) -> None:
        self._frame_id, self._is_fixed = frame_id, is_world(frame_id)
        self._slot, self._doubt = -1, ""
        self._up, self._mean_up, self._tilt_reviews = _UP, _UP, 0
        self._rotation: Array | None = None
        self._history: deque[dict[str, Sighting]] = deque(maxlen=LAGS[-1])

    def check(self, frame: Frame) -> Frame:
        if frame.frame_id != self._frame_id:
            self._start(frame.frame_id)
        if self._is_fixed:
            return frame
        slot, self._slot = self._slot, frame.stamp // REVIEW_PERIOD
        if not 0 <= self._slot - slot <= LAGS[-1]:
            self._history.clear()
        tilt = self._review_tilt(frame) if slot != self._slot else ""
        if self._rotation is not None:
            frame = levelled(frame, self._rotation)
        if slot != self._slot:
            self._doubt = tilt or self._review_motion(frame)
        return frame._replace(doubt=self._doubt) if self._doubt and not frame.doubt else frame

    def _review_tilt(self, frame: Frame) -> str:
        if (up := _common_up(frame)) is None:
            return ""
        self._tilt_reviews += 1
        self._mean_up = _unit(self._mean_up + (up - self._mean_up) / min(self._tilt_reviews, 5))
        if self._tilt_reviews < TILT_REVIEWS or self._mean_up @ self._up > TILTED:
            return ""
        self._up = self._mean_up
        x, y, z = self._up
        cross = np.array([[0, 0, -x], [0, 0, -y], [x, y, 0]])
        self._rotation = np.eye(3) + cross + cross @ cross / (1 + z)
        self._history.clear()
        return (
            f"Everyone leans by {math.degrees(math.acos(min(z, 1))):.0f} degrees, so the camera is"
            " taken to be tilted, and is levelled by their bodies; publish its pose to TF."
        )

    def _review_motion(self, frame: Frame) -> str:
        now = {
            seen.person.id: seen
            for seen in sight(frame.people)
            if seen.fault is Reason.NONE and seen.offset is None and not seen.person.is_robot
        }
        earlier = (self._history[-lag] for lag in LAGS if lag <= len(self._history))
        moves = any(_move_as_one([(old[p], now[p]) for p in now if p in old]) for old in earlier)
        self._history.append(now)
        return MOVING if moves else ""


def _common_up(frame: Frame) -> Array | None:
    """The direction along which most people stand, if two or more agree."""
    bodies = [joint_map(p.layout, _JOINTS)(p.points) for p in frame.people if p.layout is not POSE]
    if len(bodies) < 2:
        return None
    with np.errstate(all="ignore"):
        joints = np.array(bodies)
        joints[~joints.any(axis=2)] = np.nan
        shoulders, hips, ankles = (joints[:, ::2] + joints[:, 1::2]).swapaxes(0, 1)
        torsos, legs = _unit(shoulders - hips), _unit(hips - ankles)
        ups = np.where(np.isnan(legs), torsos, _unit(shoulders - ankles))
        # Those who sit or bend say nothing. Those who lie down have the wrong up axis.
        ups = ups[~((torsos * legs).sum(axis=1) < STRAIGHT) & (ups[:, 2] > LYING)]
    if len(ups) < 2:
        return None
    alike = ups[ups @ _unit(np.median(ups, axis=0)) > ALIKE]
    return _unit(alike.sum(axis=0)) if 2 * len(alike) > len(ups) else None


def _move_as_one(people: Sequence[tuple[Sighting, Sighting]]) -> bool:
    """Whether no two stand still, and some keep their formation without all walking forward."""
    ways = [abs(new.position - old.position) for old, new in people]
    if sum(way < STILL for way in ways) > 1:
        return False
    moved = [pair for pair, way in zip(people, ways, strict=True) if way > MOVED]
    for seeds in combinations(moved[:MAX_COMPARED], 2):
        shift = fit_shift([(old.position, new.position) for old, new in seeds])
        steps = [
            (new.position - old.position, new.facing)
            for old, new in people
            if abs(shift.apply(old.position) - new.position) < SLACK
            and (new.facing * (old.facing * shift.turn).conjugate() or 1).real > SAME_TURN
        ]
        enough = len(steps) > 2 or sum(abs(step) > PAIR_MOVED for step, _ in steps) > 1
        walk = all((step * facing.conjugate()).real > abs(step) / 2 for step, facing in steps)
        if enough and not walk and shift.turn.real > 0:  # Swapped ids look like half a turn.
            return True
    return False


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

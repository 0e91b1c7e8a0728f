"""A camera with no odom, map or world above it is taken to be level and still. People test that."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from group_models.layouts import POSE
from group_perception.bodies import Sighting, joint_map, sight
from group_perception.frames import SECOND, Frame
from group_perception.intake.axes import is_world, levelled
from group_perception.quaternions import Array
from group_perception.results import Reason

REVIEW_PERIOD = SECOND // 5
LAGS = (3, 5, 10, 20)
"""How many reviews back places are compared, to catch both a sway and a slow drift."""
STILL_FOR = 10
"""Reviews for which two people must stand still, to show that the camera has stopped."""
STILL, MOVED = 0.1, 0.2
"""Metres."""
RIGID_PAIR, RIGID_MORE = 12.0, 6.0
"""How many times as far as it deforms a formation must go. Two step alike more often than three."""
LEVER = 0.05
"""Metres of deformation that a turn of the shoulders counts for, per radian of twice the turn."""
TILTED, ALIKE, STRAIGHT, LYING = (math.cos(math.radians(angle)) for angle in (12, 7, 20, 60))
TILT_REVIEWS = 3
MAX_COMPARED = 12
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
        self._history: deque[dict[str, Sighting]] = deque(maxlen=LAGS[-1] + 1)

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
        return frame._replace(doubt=frame.doubt or self._doubt, may_move=True)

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
        self._history.append(now)
        history = list(self._history)
        if self._doubt != MOVING:
            moves = any(_move_as_one(history[-1 - lag :]) for lag in LAGS if lag < len(history))
            return MOVING if moves else ""
        if len(history) <= STILL_FOR or not _two_stand(_ways(history[-1 - STILL_FOR], now)):
            return MOVING
        self._history.clear()
        return ""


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


def _ways(old: dict[str, Sighting], new: dict[str, Sighting]) -> dict[str, float]:
    return {name: abs(new[name].position - old[name].position) for name in new if name in old}


def _two_stand(ways: dict[str, float]) -> bool:
    return sum(way < STILL for way in ways.values()) > 1


def _move_as_one(views: Sequence[dict[str, Sighting]]) -> bool:
    """Whether no two stand still, and most keep their formation without all walking forward."""
    ways = _ways(views[0], views[-1])
    moved = [name for name, way in ways.items() if way > MOVED][:MAX_COMPARED]
    if len(moved) < 2 or _two_stand(ways):
        return False
    unseen = (np.nan, np.nan)
    tracks = [[(v[n].position, v[n].facing) if n in v else unseen for v in views] for n in moved]
    places, facings = np.array(tracks, np.complex128).transpose(2, 0, 1)
    steps = places[:, -1] - places[:, 0]
    between = places[:, None] - places
    # Squared, so that a tracker's half turns do not count.
    bearings = np.square(facings[:, None] * np.exp(-1j * np.angle(between)))
    turns = np.nanstd(bearings, axis=2)
    deformation = np.nanstd(np.abs(between), axis=2) + LEVER * (turns + turns.T)
    np.fill_diagonal(deformation, np.inf)
    way = np.minimum.outer(np.abs(steps), np.abs(steps))
    carried = (way > RIGID_PAIR * deformation).any(axis=1)
    carried |= (way > RIGID_MORE * deformation).sum(axis=1) > 1
    walks = (steps * facings[:, -1].conj()).real > np.abs(steps) / 2
    return bool(2 * carried.sum() > min(len(ways), MAX_COMPARED) and (carried & ~walks).any())


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

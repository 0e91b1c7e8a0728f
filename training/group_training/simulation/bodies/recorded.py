"""Recorded human motion, matched piece by piece to how a simulated person stands and walks.

Only the directions of bones are kept, so a recording fits a body of any size.
"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from group_training.simulation.bodies.bvh import Take, read_bvh
from group_training.simulation.motion import Array, Motion, SimulationError, ease, unit, wrap

CREDITS = {
    "bvh_cmu": "mocap.cs.cmu.edu (created with funding from NSF EIA-0196217)",
    "bvh_accad": "the Open Motion Project by ACCAD/The Ohio State University (CC BY 3.0)",
}
"""By folder name."""
_RATE = 30
_PIECE = 9
"""Frames played before the next piece is chosen; it fades in over as many."""
_LEG_LENGTH = 0.85
_LIMBS = (("UpLeg", "Leg", "Foot"), ("Arm", "ForeArm", "Hand"))
_JOINTS = {"Head", *(side + joint for side in ("Left", "Right") for joint in chain(*_LIMBS))}
_BONES = 24


class Posture(NamedTuple):
    """Each array starts with (times, people), and is in the body's own frame."""

    legs: Array
    """Directions by side, then upper and lower bone, each as if on the left."""
    arms: Array
    lean: Array
    """Ahead and to the left, per unit of height above the hips."""
    sway: Array
    """Metres, x + iy."""
    hip_twist: Array
    neck: Array


class MotionLibrary:
    """The BVH files in some folders that have the usual joint names, and their mirror images."""

    def __init__(self, folders: Sequence[Path]) -> None:
        clips = []
        for folder in folders:
            found = [clip for path in sorted(folder.glob("*.bvh")) for clip in _read_clips(path)]
            if not found:
                raise SimulationError(
                    f"There is no motion in {folder}; it needs .bvh files of over a second, with"
                    " joints named like LeftUpLeg, LeftForeArm and Head."
                )
            clips += found
        self.credit = " and ".join(CREDITS.get(folder.name, folder.name) for folder in folders)
        frames = np.concatenate(clips, dtype=np.float32)
        self._postures = frames[:, 3:]
        remaining = np.concatenate([np.arange(len(clip))[::-1] for clip in clips])
        self._starts = np.flatnonzero((remaining >= 2 * _PIECE) & (remaining % 3 == 0))
        paces, legs = frames[self._starts, :3], self._postures[self._starts, : _BONES // 2]
        self._keys = np.hstack([paces, 0.5 * legs])

    def play(self, rng: Generator, motion: Motion, times: Array) -> Posture:
        """Each piece suits the pace just before it and the legs' last pose, never what follows."""
        piece, phase = np.divmod(times * _RATE, _PIECE)
        piece, people = piece.astype(int), motion.torso.shape[1]
        now = np.searchsorted(piece, np.arange(piece[-1] + 1)).clip(1, len(times) - 1)
        before = np.minimum(np.searchsorted(times, times[now] - 0.2), now - 1)
        seconds = (times[now] - times[before])[:, None]
        velocity = (motion.position[now] - motion.position[before]) / seconds
        turning = wrap(motion.torso[now] - motion.torso[before]) / seconds
        paces = _pace(velocity * unit(-motion.torso[now]), turning)

        # A taste for some stretches keeps people who stand still from moving in unison.
        costs = np.square(self._keys).sum(axis=1) + 0.03 * rng.random((people, len(self._starts)))
        chosen = [rng.choice(self._starts, people)]
        for pace in paces:
            onward = chosen[-1] + _PIECE
            wanted = np.hstack([pace, 0.5 * self._postures[onward, : _BONES // 2]])
            misfit = costs - 2 * wanted.astype(np.float32) @ self._keys.T
            misfit -= 0.06 * (self._starts == onward[:, None])
            chosen.append(self._starts[misfit.argmin(axis=1)])
        starts, frame = np.array(chosen), phase.astype(int)[:, None]
        fade = np.where(piece, ease(phase / _PIECE), 1.0)[:, None, None]
        values = self._postures[starts[piece + 1] + frame] * fade
        values += self._postures[starts[piece] + _PIECE + frame] * (1 - fade)
        limbs = values[..., :_BONES].reshape(len(times), people, 2, 2, 2, 3)
        ahead, left, x, y, hip_twist, neck = np.moveaxis(values[..., _BONES:], -1, 0)
        lean = np.stack([ahead, left], axis=-1)
        return Posture(limbs[:, :, 0], limbs[:, :, 1], lean, x + 1j * y, hip_twist, neck)


def _pace(velocity: Array, turning: Array) -> Array:
    return np.stack([velocity.real, velocity.imag, 0.3 * turning], axis=-1)


def _read_clips(path: Path) -> list[Array]:
    try:
        # A bone of no length would otherwise put NaN into every scene that draws on it.
        with np.errstate(all="raise", under="ignore"):
            take = read_bvh(path)
            if not take.positions.keys() >= _JOINTS or len(take.positions["Head"]) <= take.rate:
                return []
            return [_clip(take, mirrored=mirrored) for mirrored in (False, True)]
    except (ValueError, LookupError, StopIteration, ArithmeticError) as error:
        raise SimulationError(
            f"{path} is not a BVH file of a human body; move it out of the folder."
        ) from error


def _clip(take: Take, *, mirrored: bool) -> Array:
    """(frames, pace and posture) at `_RATE`."""
    # The first frame is often an inserted T-pose.
    frames = np.arange(1, len(take.positions["Head"]), take.rate / _RATE).astype(int)
    sides, flip = (("Right", "Left"), -1) if mirrored else (("Left", "Right"), 1)
    names = [side + joint for limb in _LIMBS for side in sides for joint in limb]
    joints = np.stack([take.positions[name][frames] for name in names], axis=1) * (1, flip, 1)
    joints = joints.reshape(-1, 2, 2, 3, 3)  # Frames, limb, side, joint, axis.
    bones = np.diff(joints, axis=3)
    lengths = np.linalg.norm(bones, axis=-1, keepdims=True)
    floor = (joints[..., 0, 0] + 1j * joints[..., 0, 1]) * _LEG_LENGTH / lengths[0, 0, 0].sum()
    across = floor[..., 0] - floor[..., 1]
    yaw = np.unwrap(np.angle(-1j * across[:, 1]))
    inward = unit(-yaw)

    center = floor.mean(axis=(1, 2))
    velocity = gaussian_filter1d(np.gradient(center) * _RATE, 0.25 * _RATE)
    sway = center - np.cumsum(velocity) / _RATE
    sway -= gaussian_filter1d(sway, _RATE)
    pace = _pace(velocity * inward, gaussian_filter1d(np.gradient(yaw) * _RATE, 0.25 * _RATE))

    bones /= lengths
    level = (bones[..., 0] + 1j * bones[..., 1]) * inward[:, None, None, None]
    bones[..., 0], bones[..., 1] = level.real, level.imag * np.array([[1], [-1]])
    spine = (joints[:, 1, :, 0] - joints[:, 0, :, 0]).mean(axis=1)
    lean = (spine[:, 0] + 1j * spine[:, 1]) * inward / spine[:, 2]
    head = Rotation.from_euler("z", -flip * yaw[:, None]) * take.rotations["Head"][frames]
    neck = flip * (head * head.mean().inv()).as_rotvec()[:, 2]
    sway *= inward
    twist = np.angle(across[:, 0] / across[:, 1])
    rest = (lean.real, lean.imag, sway.real, sway.imag, twist, neck)
    return np.column_stack([pace, bones.reshape(-1, _BONES), *rest])

"""Bodies, from rigid gliding figures to ones that move as recorded people did.

A body is built in its own frame (x ahead, y to the left, z up), in units of its height.
Paired joints are (times, people, 2, 3), the left one first.
"""

import numpy as np
from numpy.random import Generator

from group_models.layouts import Layout
from group_training.simulation.bodies.gestures import perform
from group_training.simulation.bodies.markers import HEAD_MARKERS, place_markers
from group_training.simulation.bodies.recorded import Posture
from group_training.simulation.motion import NECK_LIMIT, Array, Motion, ease, one_of, unit, wander

_SIDES = np.array([1.0, -1.0])
_MIRROR = np.array([(1.0, 1.0, 1.0), (1.0, -1.0, 1.0)])
# The directions of a left upper arm and forearm.
_ARM_POSES = np.array(
    [
        [(0.0, 0.1, -1.0), (0.15, 0.0, -1.0)],  # hanging
        [(0.3, 0.05, -1.0), (0.35, -1.0, 0.15)],  # crossed
        [(0.05, 0.1, -1.0), (1.0, -0.35, 0.25)],  # holding a cup
        [(-0.3, 0.25, -1.0), (0.45, -0.3, -1.0)],  # in a pocket
        [(-0.3, 0.7, -0.8), (0.35, -0.7, -0.7)],  # on the hip
        [(-0.35, 0.05, -1.0), (-0.2, -0.7, -0.7)],  # behind the back
        [(0.15, 0.0, -1.0), (0.6, -0.65, -0.5)],  # clasped
    ]
)
_ARM_POSE_CHANCES = (0.45, 0.12, 0.17, 0.09, 0.05, 0.05, 0.07)


def skeletons(
    rng: Generator, motion: Motion, times: Array, layout: Layout, recorded: Posture | None = None
) -> Array:
    """(times, people, joints, 3) in the motion's frame, for coco17 or motive37."""
    if recorded:
        neck = np.clip(motion.neck + recorded.neck * rng.random(), -NECK_LIMIT, NECK_LIMIT)
        position = motion.position + recorded.sway * unit(motion.torso)
        motion = motion._replace(position=position, neck=neck)
    figures = _Figures(rng, motion, times, recorded)
    ankles, knees, hips = figures.recorded_legs(recorded) if recorded else figures.legs()
    shoulders, elbows, wrists = figures.arms()
    trunk = np.concatenate([shoulders, elbows, wrists, hips, knees, ankles], axis=2)
    if layout.name == "motive37":
        local = place_markers(layout, trunk, figures.head(np.array(list(HEAD_MARKERS.values()))))
    else:
        local = np.concatenate([figures.head(figures.face()), trunk], axis=2)
    figures.lean(local)
    local *= figures.height[:, None, None]
    _turn(local, motion.torso[..., None])
    local[..., 0] += motion.position.real[..., None]
    local[..., 1] += motion.position.imag[..., None]
    return local


class _Figures:
    def __init__(
        self, rng: Generator, motion: Motion, times: Array, recorded: Posture | None
    ) -> None:
        self._rng, self._motion, self._times, self._recorded = rng, motion, times, recorded
        count = motion.torso.shape[1]
        self._count: int = count
        self._supple = float(rng.random() > 0.22 or recorded is not None)
        self._variety = one_of(rng, (0.0, 0.4, 0.4, 0.6))
        heights = rng.normal(1.71, one_of(rng, (0.02, 0.09, 0.09, 0.2)), count)
        self.height = np.clip(heights * one_of(rng, (1.0,) * 9 + (0.8,)), 1.2, 2.0)
        self._hip_height = self._measure(0.49, 0.58)
        self._shoulder_height = self._measure(0.79, 0.85)

        step = np.diff(motion.position, axis=0, prepend=motion.position[:1])
        turning = np.abs(np.diff(motion.torso, axis=0, prepend=motion.torso[:1]))
        interval = np.diff(times, prepend=times[0] - 1)[:, None]
        speed = np.abs(step) / interval
        walks = self._supple * (rng.random() > 0.12 and recorded is None)
        self._stepping = walks * ease((speed + 0.15 * turning / interval - 0.07) / 0.2)
        cadence = self._measure(0.65, 0.95) + 0.2 * np.minimum(speed, 1.6)
        cycles = rng.random(count) + np.cumsum(cadence * interval * (self._stepping > 0), axis=0)
        self._phase = 2 * np.pi * cycles
        reach = np.minimum(speed, 1.8) / cadence / 4 / self.height * self._stepping
        stride = reach * unit(np.angle(step) - motion.torso) * np.sin(self._phase)
        self._stride = stride[..., None] * _SIDES

    def legs(self) -> tuple[Array, Array, Array]:
        hips = self._pair(0.0, self._measure(0.045, 0.1), self._hip_height)
        stagger = self._rng.normal(0, 0.025, (self._count, 2)) * self._supple
        ankles = self._pair(0.0, self._measure(0.04, 0.1), self._measure(0.01, 0.06))
        lift = np.maximum(np.cos(self._phase)[..., None] * _SIDES, 0) * self._stepping[..., None]
        ankles[..., 0] += self._stride.real + stagger
        ankles[..., 1] += 0.7 * self._stride.imag
        ankles[..., 2] += lift * self._measure(0.015, 0.06)[:, None]
        # The hips trail a little behind shoulders that follow the head.
        _turn(hips, (-self._motion.neck * self._measure(0, 0.15) * self._supple)[..., None])
        knees = (hips + ankles) / 2
        knees[..., 0] += 0.05 * lift + self._measure(0, 0.025)[:, None] * self._supple
        return ankles, knees, hips

    def recorded_legs(self, recorded: Posture) -> tuple[Array, Array, Array]:
        hips = self._pair(0.0, self._measure(0.045, 0.1), self._hip_height)
        _turn(hips, recorded.hip_twist[..., None])
        bone = (self._hip_height - self._measure(0.01, 0.06))[:, None, None] / 2
        knees = hips + recorded.legs[..., 0, :] * _MIRROR * bone
        return knees + recorded.legs[..., 1, :] * _MIRROR * bone, knees, hips

    def arms(self) -> tuple[Array, Array, Array]:
        rng, count = self._rng, self._count
        poses = rng.choice(len(_ARM_POSES), (count, 1), p=_ARM_POSE_CHANCES).repeat(2, axis=1)
        poses[(poses == 2) & (rng.random((count, 2)) < 0.5)] = 0
        poses *= rng.random() < 0.4 + 0.45 * self._supple
        rest = _ARM_POSES[poses] + rng.normal(0, 0.15, (count, 2, 2, 3)) * self._variety
        if self._recorded:
            rest = np.where((poses == 0)[..., None, None], self._recorded.arms, rest)

        # Directions are (times, people, side, segment, 3), each as if for a left arm.
        bones = np.broadcast_to(rest, (len(self._times), count, 2, 2, 3)).copy()
        bones[..., 0] -= (2.5 * self._stride.real * (poses == 0))[..., None]
        motion, ahead = self._motion, np.zeros_like(self._motion.aim)
        perform(rng, bones, self._times, motion.gesture * self._supple, motion.gesture_form, ahead)
        perform(rng, bones, self._times, motion.sign, motion.sign_form, motion.aim)
        bones /= np.sqrt(np.einsum("...i,...i", bones, bones))[..., None]

        shoulders = self._pair(0.0, self._measure(0.09, 0.14), self._shoulder_height)
        upper, lower = self._measure(0.15, 0.2), self._measure(0.13, 0.17)
        elbows = shoulders + bones[..., 0, :] * _MIRROR * upper[:, None, None]
        return shoulders, elbows, elbows + bones[..., 1, :] * _MIRROR * lower[:, None, None]

    def face(self) -> Array:
        """(people, 5, 3): nose, eyes and ears from the middle of the head."""
        ahead = self._measure(0.04, 0.075)
        nose = np.stack([ahead, 0 * ahead, self._measure(-0.02, 0.005)], axis=-1)
        eye = (ahead * self._measure(0.6, 0.95), self._measure(0.014, 0.025))
        eyes = self._pair(*eye, nose[:, 2] + self._measure(0.01, 0.028))
        ears = self._pair(self._measure(-0.015, 0.008), self._measure(0.036, 0.054), 0.0)
        return np.concatenate([nose[:, None], eyes[0], ears[0]], axis=1)

    def head(self, offsets: Array) -> Array:
        nod = wander(self._rng, self._times, self._count, 3) * self._measure(0, 0.1)
        pitch = ((nod + self._measure(-0.1, 0.3)) * self._supple)[..., None]
        tipped = (offsets[..., 0] + 1j * offsets[..., 2]) * unit(-pitch)
        points = np.stack(np.broadcast_arrays(tipped.real, offsets[..., 1], tipped.imag), axis=-1)
        _turn(points, self._motion.neck[..., None])
        points[..., 0] += (self._measure(-0.005, 0.04) * self._supple)[:, None]
        points[..., 2] += (self._shoulder_height + self._measure(0.08, 0.13))[:, None]
        return points

    def lean(self, points: Array) -> None:
        """Tip everything above the hips, and let the body dip with each step."""
        above = np.maximum(points[..., 2] - self._hip_height[:, None], 0) * self._supple
        for axis, posture in enumerate((self._measure(-0.06, 0.14), self._measure(-0.04, 0.04))):
            rocking = wander(self._rng, self._times, self._count, 5) * self._measure(0, 0.03)
            if self._recorded:
                rocking = self._recorded.lean[..., axis]
            points[..., axis] += above * (posture + rocking)[..., None]
        points[..., 2] *= 1 - 0.12 * np.abs(self._stride[..., :1])

    def _measure(self, low: float, high: float) -> Array:
        """One value a person. People in a scene are alike, as one tracker would see them."""
        own = self._rng.random((self._count,)) * self._variety
        return low + (high - low) * (own + self._rng.random() * (1 - self._variety))

    def _pair(self, x: Array | float, y: Array, z: Array | float) -> Array:
        left = np.stack(np.broadcast_arrays(x, y, z), axis=-1)
        return np.tile(left[:, None] * _MIRROR, (len(self._times), 1, 1, 1))


def _turn(points: Array, yaw: Array) -> None:
    turned = (points[..., 0] + 1j * points[..., 1]) * unit(yaw)
    points[..., 0], points[..., 1] = turned.real, turned.imag

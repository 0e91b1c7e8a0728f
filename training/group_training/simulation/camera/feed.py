"""What a head camera's tracker reports of true skeletons."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from group_models.layouts import builtin_layout
from group_perception.bodies import other_sides
from group_perception.frames import Person, View
from group_training.simulation.camera import visibility
from group_training.simulation.camera.head_camera import HeadCamera
from group_training.simulation.motion import Array, unit
from group_training.simulation.sensors import noise

COCO = builtin_layout("coco17")
_OTHER_SIDE = other_sides(COCO)
_FROM_BEHIND = math.cos(math.radians(70))
_IMAGE_NOISE = 0.004
"""Radians of deviation in where a joint is found in the image."""
_GUESS_ERROR = 0.04
"""Metres of deviation, on each axis."""
_SURFACE = 0.12
"""Metres from a person's axis to the surface that gives their depth."""


class CameraFeed:
    """One camera through one scene. Every fault is drawn beforehand, for all of `times`."""

    def __init__(
        self, camera: HeadCamera, rng: Generator, times: Array, names: Sequence[str], first: Array
    ) -> None:
        """`first` is everyone's true skeleton at the start, from which hidden ones are guessed."""
        self._camera, self._times, self._names = camera, times.tolist(), names
        people = len(names)
        joints = (people, len(COCO.joints))
        own = noise(rng, times, joints, 0.9 * camera.depth_noise, correlated=0.4)
        shared = noise(rng, times, (people, 1), 0.45 * camera.depth_noise, correlated=0.8)
        self._depth_errors = own + shared
        self._image_errors = noise(rng, times, (*joints, 2), _IMAGE_NOISE, correlated=0.3)
        self._lost = camera.sensor.lost_joints(rng, times, joints)
        self._mirroring = _mirroring(camera, rng, times, people)
        if camera.hidden_joints != "omitted":
            self._guess_errors = noise(rng, times, (*joints, 3), _GUESS_ERROR, correlated=0.9)
            self._rest_floor, self._rest_height = _at_rest(first)
        self._ids, self._renewals = list(names), [0] * people
        self._last_seen = [math.inf] * people

    def sense(self, start: int, bodies: Array, base: Array, yaw: Array) -> tuple[Array, Array]:
        """The reported joints, and who is detected, in the frames from number `start` on.

        `bodies` is (frames, people, 17, 3). The robot is at `base`, x + iy, in each frame.
        """
        camera, frames = self._camera, slice(start, start + len(bodies))
        base, heading = base[:, None, None], unit(yaw)[:, None, None]
        floor = (bodies[..., 0] + 1j * bodies[..., 1] - base) / heading
        up = bodies[..., 2] - camera.height
        distance = np.abs(floor)
        rays = floor / distance
        share = visibility.occlusion(floor, up, rays)
        exposed = visibility.in_image(camera, floor, up) & ~visibility.turned_away(floor, rays)
        exposed &= ~self._lost[frames]
        shown = exposed & (share == 1)
        detected = shown.sum(axis=-1) >= camera.least_joints

        center, facing = visibility.trunk(floor), visibility.facing(floor)
        from_behind = (facing * center.conj()).real > _FROM_BEHIND * np.abs(center)
        mirrored = from_behind & self._mirroring[frames]

        stretch = 1 + self._depth_errors[frames] * np.sqrt(np.hypot(distance, up) / 8)
        if camera.hidden_joints == "on_occluder":
            misplaced = exposed & (share < 1) & (self._guess_errors[frames, ..., 0] > 0)
            stretch *= np.where(misplaced, share - _SURFACE / distance, 1)
            shown |= misplaced
        aside, above = np.moveaxis(self._image_errors[frames], -1, 0)
        floor, up = floor * (stretch + 1j * aside), up * stretch + above * distance
        points = _points(floor * heading + base, up + camera.height)
        points[~shown] = np.nan
        if mirrored.any():
            points[mirrored] = points[mirrored][:, _OTHER_SIDE]
        if camera.hidden_joints == "guessed":
            believed = np.where(mirrored, -facing, facing)[..., None]
            # The body is fitted to the joints that show, so it shares their error in depth.
            fitted = center[..., None] * stretch.mean(axis=-1, keepdims=True)
            rest = (fitted + believed * self._rest_floor) * heading + base
            guesses = _points(rest, self._rest_height) + self._guess_errors[frames]
            points = np.where(np.isnan(points), guesses, points)
        return points, detected

    def people(self, frame: int, points: Array, detected: Sequence[bool]) -> list[Person]:
        """Those of one frame, under the tracker's ids: p4, then p4_1. Call for frames in order."""
        now, people = self._times[frame], []
        for person, is_detected in enumerate(detected):
            if not is_detected:
                continue
            if self._times[frame - 1] - self._last_seen[person] > self._camera.forgets_after:
                self._renewals[person] += 1
                self._ids[person] = f"{self._names[person]}_{self._renewals[person]}"
            self._last_seen[person] = now
            people.append(Person(self._ids[person], COCO, points[person]))
        return people

    def view(self, base: complex, yaw: float) -> View:
        camera, x, y = self._camera, math.cos(yaw), math.sin(yaw)
        level, rise = math.cos(math.radians(camera.tilt)), math.sin(math.radians(camera.tilt))
        across, upright = camera.image_edges
        return View(
            origin=(base.real, base.imag, camera.height),
            right=(y, -x, 0.0),
            down=(x * rise, y * rise, -level),
            forward=(x * level, y * level, rise),
            columns=(-across, across),
            rows=(-upright, upright),
        )


def _mirroring(camera: HeadCamera, rng: Generator, times: Array, people: int) -> Array:
    """(times, people): who is mirrored if they are seen from behind."""
    lengths = rng.uniform(0.1, 1.0, int((times[-1] - times[0]) / 0.1) + 1)
    spells = np.searchsorted(np.cumsum(lengths), times - times[0])
    brief = rng.random((len(lengths), people)) < camera.brief_mirroring
    lasting = rng.random(people) < camera.lasting_mirroring
    return brief[spells] | (lasting & (times[:, None] - times[0] >= rng.uniform(-10, 10, people)))


def _at_rest(bodies: Array) -> tuple[Array, Array]:
    """Each body made symmetric, so that it looks ahead: joints from the trunk, and heights."""
    floor, height = bodies[..., 0] + 1j * bodies[..., 1], bodies[..., 2]
    floor = (floor - visibility.trunk(floor)[:, None]) / visibility.facing(floor)[:, None]
    head = floor[:, [visibility.LEFT_EAR, visibility.RIGHT_EAR]].mean(axis=1, keepdims=True)
    gaze = visibility.facing(floor, visibility.LEFT_EAR, visibility.RIGHT_EAR)[:, None]
    floor[:, visibility.FACE] = head + (floor[:, visibility.FACE] - head) / gaze
    return (floor + floor[:, _OTHER_SIDE].conj()) / 2, (height + height[:, _OTHER_SIDE]) / 2


def _points(floor: Array, height: Array) -> Array:
    points = np.empty((*floor.shape, 3))
    points[..., 0], points[..., 1], points[..., 2] = floor.real, floor.imag, height
    return points

"""Which joints a camera can see.

Joints are those of coco17, (times, people, 17), and are given from the camera: `floor` is ahead +
i left, and `up` is the height above it. To hide others, a person is an upright elliptic cylinder
with a narrower one for the head.
"""

import math

import numpy as np

from group_training.simulation.camera.head_camera import HeadCamera
from group_training.simulation.motion import Array, unit

NEAREST, FARTHEST = 0.3, 8.0
"""Metres along the optical axis between which there is depth."""
FACE = slice(0, 5)
LEFT_EAR, RIGHT_EAR, LEFT_SHOULDER, RIGHT_SHOULDER = 3, 4, 5, 6
_HALF_WIDTH, _HALF_DEPTH, _HEAD_RADIUS = 0.24, 0.14, 0.1
_ABOVE_SHOULDERS, _ABOVE_EARS = 0.05, 0.13
# The nose, eyes and ears: where each points from the gaze, and from how far round it shows.
_NORMALS = unit(np.radians([0, 25, -25, 90, -90]))
_SHOWS_WITHIN = np.cos(np.radians([100, 85, 85, 125, 125]))


def facing(floor: Array, left: int = LEFT_SHOULDER, right: int = RIGHT_SHOULDER) -> Array:
    """(times, people) unit vectors, square to a pair of joints."""
    across = floor[..., left] - floor[..., right]
    return across * -1j / np.abs(across)


def trunk(floor: Array) -> Array:
    """(times, people) places between the shoulders."""
    return (floor[..., LEFT_SHOULDER] + floor[..., RIGHT_SHOULDER]) / 2


def in_image(camera: HeadCamera, floor: Array, up: Array) -> Array:
    across, upright = camera.image_edges
    tilted = (floor.real + 1j * up) * unit(-math.radians(camera.tilt))
    depth = tilted.real
    framed = (np.abs(floor.imag) < across * depth) & (np.abs(tilted.imag) < upright * depth)
    return framed & (depth > NEAREST) & (depth < FARTHEST)


def turned_away(floor: Array, rays: Array) -> Array:
    """The joints that a person's own head or trunk hides. `rays` are unit vectors to the joints."""
    behind = (floor - trunk(floor)[..., None]) * rays.conj()
    hidden = (behind.real > _HALF_DEPTH) & (np.abs(behind.imag) < _HALF_DEPTH / 2)
    normals = facing(floor, LEFT_EAR, RIGHT_EAR)[..., None] * _NORMALS
    hidden[..., FACE] = -(normals * rays[..., FACE].conj()).real < _SHOWS_WITHIN
    return hidden


def occlusion(floor: Array, up: Array, rays: Array) -> Array:
    """How far along the ray to each joint somebody else stands: below 1, or 1 if nobody does."""
    center = trunk(floor)
    side_on = (facing(floor) * center.conj()).imag / np.abs(center)
    half_width = np.sqrt(_HALF_WIDTH**2 + (_HALF_DEPTH**2 - _HALF_WIDTH**2) * side_on**2)
    # (times, occluders, people, joints)
    offset = center[..., None, None] * rays.conj()[:, None]
    share = offset.real / np.abs(floor)[:, None]
    level, aside = share * up[:, None], np.abs(offset.imag)
    shoulders = up[..., LEFT_SHOULDER, None, None] + _ABOVE_SHOULDERS
    crown = up[..., LEFT_EAR, None, None] + _ABOVE_EARS
    blocks = (aside < half_width[..., None, None]) & (level < shoulders)
    blocks |= (aside < _HEAD_RADIUS) & (level < crown)
    blocks &= (share > 0) & ~np.eye(floor.shape[1], dtype=bool)[..., None]
    return np.minimum.reduce(share, axis=1, where=blocks, initial=1.0)

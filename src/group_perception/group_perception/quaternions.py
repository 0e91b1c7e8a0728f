"""Quaternions (x, y, z, w), and poses that hold one. Plain floats are quickest for one pose."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Placement = Sequence[float]
"""x, y and z, then a quaternion's x, y, z and w."""
IDENTITY: Placement = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


def yaw_of(x: float, y: float, z: float, w: float) -> float:
    return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


def from_yaw(yaw: float) -> tuple[float, float, float, float]:
    return 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)


def is_valid_pose(pose: Placement) -> bool:
    """Whether tf2 would take it."""
    x, y, z, i, j, k, w = pose
    return math.isfinite(x + y + z) and abs(i * i + j * j + k * k + w * w - 1) < 0.01


def rigid_matrix(pose: Placement) -> Array:
    """A 4x4 transform. A zero or NaN quaternion gives a NaN rotation: the heading is unknown."""
    return np.array((*rigid_rows(pose), (0.0, 0.0, 0.0, 1.0)))


def rigid_rows(pose: Placement) -> tuple[Sequence[float], ...]:
    """The upper three of `rigid_matrix`."""
    px, py, pz, x, y, z, w = pose
    norm = x * x + y * y + z * z + w * w
    s = 2 / norm if norm > 1e-12 else math.nan
    return (
        (1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), px),
        (s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), py),
        (s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), pz),
    )


def interpolate(one: Placement, other: Placement, share: float) -> Placement:
    """Along a line and the shorter arc, as tf2 does."""
    position = [a + (b - a) * share for a, b in zip(one[:3], other[:3], strict=True)]
    pairs = list(zip(one[3:], other[3:], strict=True))
    cosine = sum(a * b for a, b in pairs) / math.hypot(*one[3:]) / math.hypot(*other[3:])
    angle = max(math.acos(min(abs(cosine), 1.0)), 1e-6)
    first = math.sin((1 - share) * angle) / angle
    second = math.copysign(math.sin(share * angle) / angle, cosine)
    return position + [first * a + second * b for a, b in pairs]


def compose(outer: Placement, inner: Placement) -> Placement:
    """The pose in `outer`'s parent of what has the pose `inner` in `outer`."""
    px, py, pz, a, b, c, d = outer
    x, y, z, i, j, k, w = inner
    twice = 2 / (a * a + b * b + c * c + d * d)
    u, v, t = twice * (b * z - c * y), twice * (c * x - a * z), twice * (a * y - b * x)
    return (
        px + x + d * u + b * t - c * v,
        py + y + d * v + c * u - a * t,
        pz + z + d * t + a * v - b * u,
        d * i + a * w + b * k - c * j,
        d * j + b * w + c * i - a * k,
        d * k + c * w + a * j - b * i,
        d * w - a * i - b * j - c * k,
    )


def invert(pose: Placement) -> Placement:
    """The parent's pose in what has this one."""
    x, y, z, i, j, k, w = pose
    return compose((0.0, 0.0, 0.0, -i, -j, -k, w), (-x, -y, -z, *IDENTITY[3:]))


def rotate(quaternions: Array, vectors: Array) -> Array:
    """Each row by its own quaternion. Unlike scipy's rotations, this lets NaN through."""
    with np.errstate(all="ignore"):
        turned = compose((0, 0, 0, *quaternions.T), (*vectors.T, *IDENTITY[3:]))
    return np.stack(turned[:3], axis=1)

"""Reads where a person stands and looks from whichever joints are visible."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_models.layouts import POSE, JointMap, Layout
from group_models.relations import Floats
from group_perception.frames import Person
from group_perception.results import Reason

MAX_COORDINATE = 1e8
TORSO_LENGTHS = (0.15, 1.0)
BODY_WIDTHS = (0.04, 0.9)
HEAD_SPANS = (0.01, 0.35)
MIN_UPRIGHT = 0.5
"""Cosine of the torso's greatest tilt."""
HALF_TORSO = 0.25
MAX_REACH = 1.5
"""A joint farther than this from the torso took the background's depth."""

_KEY_JOINTS = (
    *("left_shoulder", "right_shoulder", "left_hip", "right_hip"),
    *("left_ear", "right_ear", "left_eye", "right_eye", "nose", "head_top", "head"),
)


class Sighting(NamedTuple):
    """One person in one frame. Points and directions on the floor are complex numbers."""

    person: Person
    position: complex
    height: float = 0.0
    """z of the middle of the torso."""
    facing: complex = 0j
    """A unit vector, or 0 if unknown."""
    gaze: complex = 0j
    """Where the head points; `facing` if the head is not seen."""
    fault: Reason = Reason.NONE
    """Set if only a rough position could be read."""


@lru_cache(maxsize=64)
def joint_map(layout: Layout, joints: tuple[str, ...]) -> JointMap:
    return JointMap(layout, joints)


def sight(people: Sequence[Person]) -> list[Sighting]:
    """Sightings in order of id. Someone without a single visible point is left out."""
    sightings = (_sight_pose(p) if p.layout is POSE else _sight_joints(p) for p in people)
    return sorted(filter(None, sightings), key=_identity)


def body_frame(sightings: Sequence[Sighting], target: Layout) -> Floats:
    """(people, target joints, 4): forward, left and up from the torso, and 1; zeros if missing."""
    bodies = np.ones((len(sightings), len(target.joints), 4))
    for row, sighting in enumerate(sightings):
        person = sighting.person
        bodies[row, :, :3] = joint_map(person.layout, target.joints)(person.points)
    origins = np.array([(s.position, s.height, s.facing.conjugate()) for s in sightings])
    pairs = bodies.view(np.complex128)  # (x + yj, z + j)
    pairs -= origins[:, None, :2]
    pairs[..., 0] *= origins[:, 2:]
    reach = np.add.reduce(np.square(bodies[..., :3]), axis=2)
    bodies[~(reach < MAX_REACH**2)] = 0.0
    return bodies.astype(np.float32)


def body_height(points: NDArray[np.float64]) -> float:
    """The greatest distance between two visible joints, which needs no up axis."""
    return float(np.nanmax(np.linalg.norm(points[:, None] - points, axis=2)))


def _identity(sighting: Sighting) -> tuple[str, float, float]:
    return sighting.person.id, sighting.position.real, sighting.position.imag


def _sight_pose(person: Person) -> Sighting | None:
    (x, y, _), (ahead_x, ahead_y, _) = person.points.tolist()
    if not abs(x) + abs(y) < MAX_COORDINATE:
        return None
    ahead = complex(ahead_x - x, ahead_y - y)
    facing = ahead / abs(ahead) if 0 < abs(ahead.real) + abs(ahead.imag) < MAX_COORDINATE else 0j
    return Sighting(person, complex(x, y), 0.0, facing, facing)


@lru_cache(maxsize=64)
def _key_sources(layout: Layout) -> list[tuple[int, ...]]:
    return [layout.sources(joint) for joint in _KEY_JOINTS]


def _sight_joints(person: Person) -> Sighting | None:
    """In plain Python: on a few points, numpy's calls cost more than the arithmetic."""
    points = person.points.tolist()
    # Trackers put a hidden joint at exactly (0, 0, 0).
    hidden = [
        joint
        for joint, (x, y, z) in enumerate(points)
        if not 0 < abs(x) + abs(y) + abs(z) < MAX_COORDINATE
    ]
    if hidden:
        person = person._replace(points=person.points.astype(np.float64))
        person.points[hidden] = np.nan
        points = person.points.tolist()

    floor, heights = [], []
    for sources in _key_sources(person.layout):
        if len(sources) == 1:
            x, y, z = points[sources[0]]
        elif sources:
            parts = zip(*[points[joint] for joint in sources], strict=True)
            x, y, z = (sum(part) / len(sources) for part in parts)
        else:
            x = y = z = np.nan
        floor.append(complex(x, y))
        heights.append(z)
    return _sight_skeleton(person, floor, heights)


def _sight_skeleton(person: Person, floor: list[complex], heights: list[float]) -> Sighting | None:
    left_shoulder, right_shoulder, left_hip, right_hip = floor[:4]
    shoulders, hips = (left_shoulder + right_shoulder) / 2, (left_hip + right_hip) / 2
    shoulder_height, hip_height = (heights[0] + heights[1]) / 2, (heights[2] + heights[3]) / 2
    has_shoulders, has_hips = shoulder_height == shoulder_height, hip_height == hip_height

    if has_shoulders and has_hips:
        position, height = (shoulders + hips) / 2, (shoulder_height + hip_height) / 2
        across = (left_shoulder - right_shoulder + left_hip - right_hip) / 2
        rise = shoulder_height - hip_height
        length = abs(complex(abs(shoulders - hips), rise))
        plausible = TORSO_LENGTHS[0] < length < TORSO_LENGTHS[1] and rise > MIN_UPRIGHT * length
    elif has_shoulders or has_hips:
        if has_shoulders:
            position, height = shoulders, shoulder_height - HALF_TORSO
            across = left_shoulder - right_shoulder
        else:
            position, height = hips, hip_height + HALF_TORSO
            across = left_hip - right_hip
        plausible = _stands_upright(person.points)
    else:
        visible = person.points[~np.isnan(person.points[:, 0])]
        if not len(visible):
            return None
        x, y, _ = visible.mean(axis=0).tolist()
        return Sighting(person, complex(x, y), fault=Reason.TOO_FEW_JOINTS)

    if not (plausible and BODY_WIDTHS[0] < abs(across) < BODY_WIDTHS[1]):
        return Sighting(person, position, fault=Reason.IMPLAUSIBLE_BODY)
    facing = -1j * across / abs(across)
    return Sighting(person, position, height, facing, _gaze(floor[4:], facing))


def _stands_upright(points: NDArray[np.float64]) -> bool:
    """Without a whole torso: false only if the joints reach far along the floor and not upward."""
    visible = points[~np.isnan(points[:, 0])]
    planar = visible[:, 0] + 1j * visible[:, 1]
    spread = np.abs(planar[:, None] - planar).max()
    return bool(spread < 0.9 or np.ptp(visible[:, 2]) > 0.6 * spread)


def _gaze(head: list[complex], facing: complex) -> complex:
    left_ear, right_ear, left_eye, right_eye, nose, head_top, head_center = head
    ears = (left_ear + right_ear) / 2
    # Longest lever first, since it has the least noise. A missing joint makes a span NaN.
    for span in (
        nose - ears - 1j * (left_ear - right_ear),
        -1j * (left_ear - right_ear),
        nose - head_center,
        nose - head_top,
        # The nose lies about 40 degrees off the gaze, seen from one ear.
        (nose - left_ear) * (0.77 + 0.64j),
        (nose - right_ear) * (0.77 - 0.64j),
        -1j * (left_eye - right_eye),
    ):
        if HEAD_SPANS[0] < abs(span) < HEAD_SPANS[1]:
            return span / abs(span)
    return facing

"""Reads where a person stands and looks from whichever joints are visible."""

import math
from collections.abc import Iterator, Sequence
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

_XYZ = np.array([1.0, 1.0, 1.0, 0.0])
_QUARTERS = np.full(3, 0.25)
"""Sums three coordinates faster than `sum` does, and cannot overflow."""
_KEY_JOINTS = (
    *("left_shoulder", "right_shoulder", "left_hip", "right_hip"),
    *("left_ear", "right_ear", "left_eye", "right_eye", "nose", "head_top", "head"),
)
_HEAD = {"nose": (0.1, 0.42), "head": (0j, 0.44), "head_top": (0j, 0.55)}
_SIDES = (
    {"shoulder": (0.18j, HALF_TORSO), "hip": (0.11j, -HALF_TORSO)},
    {"ear": (0.07j, 0.44), "eye": (0.08 + 0.03j, 0.46)},
    {"knee": (0.02 + 0.1j, -0.68), "ankle": (0.1j, -1.1)},
)
_TRUNK, _FACE, _LEGS = (
    {
        f"{side}_{joint}": (offset if side == "left" else offset.conjugate(), rise)
        for joint, (offset, rise) in part.items()
        for side in ("left", "right")
    }
    for part in _SIDES
)
_PARTS = _TRUNK, _FACE | _HEAD, _LEGS
"""Best first: each joint's forward + left j, and its height, from the middle of a usual torso."""
_PART_JOINTS = tuple(joint for part in _PARTS for joint in part)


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
    offset: complex | None = None
    """If only part of the body was read: forward + left j from the torso to `position`."""


@lru_cache(maxsize=64)
def joint_map(layout: Layout, joints: tuple[str, ...]) -> JointMap:
    return JointMap(layout, joints)


def sight(people: Sequence[Person]) -> list[Sighting]:
    """Sightings in order of id. Someone without a single visible point is left out."""
    return sight_frames([people])[0]


def sight_frames(frames: Sequence[Sequence[Person]]) -> list[list[Sighting]]:
    """`sight` for the people of each frame. Several frames share the cost of NumPy's calls."""
    people = [person for frame in frames for person in frame]
    found: dict[Layout, Iterator[Sighting | None]] = {}
    for layout, rows in _rows_by_layout(people).items():
        alike = [people[row] for row in rows]
        found[layout] = map(_sight_pose, alike) if layout is POSE else _sight_skeletons(alike)
    sightings = ([next(found[person.layout]) for person in frame] for frame in frames)
    return [sorted(filter(None, each), key=_identity) for each in sightings]


def body_frame(sightings: Sequence[Sighting], target: Layout) -> Floats:
    """(people, target joints, 4): forward, left and up from the torso, and 1; zeros if missing."""
    bodies = np.ones((len(sightings), len(target.joints), 4))
    people = [sighting.person for sighting in sightings]
    for layout, rows in _rows_by_layout(people).items():
        points = np.array([people[row].points for row in rows])
        place = rows if len(rows) < len(people) else slice(None)
        bodies[place, :, :3] = joint_map(layout, target.joints)(points)
    origins = np.array([(s.position, s.height, s.facing.conjugate()) for s in sightings])
    pairs = bodies.view(np.complex128)  # (x + yj, z + j)
    pairs -= origins[:, None, :2]
    pairs[..., 0] *= origins[:, 2:]
    joints = bodies.reshape(-1, 4)
    joints[~(np.square(joints).dot(_XYZ) < MAX_REACH**2)] = 0.0
    return bodies.astype(np.float32)


def mirrored(person: Person) -> Person:
    """With the names of left and right exchanged."""
    return person._replace(points=person.points.take(other_sides(person.layout), axis=0))


@lru_cache(maxsize=64)
def other_sides(layout: Layout) -> NDArray[np.intp]:
    """For each joint, the row of its left or right twin, or else its own."""
    rows = {joint: row for row, joint in enumerate(layout.joints)}
    twins = ("right".join(p.replace("right", "left") for p in j.split("left")) for j in rows)
    return np.array([rows.get(twin, row) for row, twin in enumerate(twins)])


def unit(vector: complex) -> complex:
    """Zero stays zero."""
    return vector / (abs(vector) or 1.0)


def body_height(points: NDArray[np.float64]) -> float:
    """The greatest distance between two visible joints, which needs no up axis."""
    return float(np.nanmax(np.linalg.norm(points[:, None] - points, axis=2)))


def _rows_by_layout(people: Sequence[Person]) -> dict[Layout, list[int]]:
    rows: dict[Layout, list[int]] = {}
    for row, person in enumerate(people):
        rows.setdefault(person.layout, []).append(row)
    return rows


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
def _key_sources(layout: Layout) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """The key joints' sources in a row, where each one's start, and how many: NaN for none."""
    sources = [layout.sources(joint) for joint in _KEY_JOINTS]
    runs = [each or (0,) for each in sources]
    starts = np.cumsum([0, *map(len, runs[:-1])])
    return np.concatenate(runs), starts, np.array([[len(each) or np.nan] for each in sources])


def _sight_skeletons(people: Sequence[Person]) -> Iterator[Sighting | None]:
    """Of people who have one layout."""
    points = np.array([person.points for person in people], np.float64)
    joints = points.reshape(-1, 3)
    reach = np.abs(joints).dot(_QUARTERS)
    # Trackers put a hidden joint at exactly (0, 0, 0).
    joints[~((reach > 0) & (reach < MAX_COORDINATE / 4))] = np.nan
    sources, starts, counts = _key_sources(people[0].layout)
    keys = np.add.reduceat(points.take(sources, axis=1), starts, axis=1) / counts
    floors, heights = keys[..., :2].view(np.complex128)[..., 0].tolist(), keys[:, :4, 2].tolist()
    for (name, layout, _, is_robot), cleaned, floor, height in zip(
        people, points, floors, heights, strict=True
    ):
        yield _sight_skeleton(Person(name, layout, cleaned, is_robot), floor, height)


def _sight_skeleton(person: Person, floor: list[complex], heights: list[float]) -> Sighting | None:
    """In plain Python: on a few points, numpy's calls cost more than the arithmetic."""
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
        return _sight_part(person, _gaze(floor[4:], 0j))

    if not (plausible and BODY_WIDTHS[0] < abs(across) < BODY_WIDTHS[1]):
        return Sighting(person, position, fault=Reason.IMPLAUSIBLE_BODY)
    facing = -1j * across / abs(across)
    return Sighting(person, position, height, facing, _gaze(floor[4:], facing))


def _sight_part(person: Person, gaze: complex) -> Sighting | None:
    """A head, legs or one side give a position, and one side with the head gives a facing."""
    points = iter(joint_map(person.layout, _PART_JOINTS)(person.points).tolist())
    parts = [
        [
            (complex(x, y), offset, z - rise)
            for (offset, rise), (x, y, z) in zip(part.values(), points, strict=False)
            if x == x
        ]
        for part in _PARTS
    ]
    trunk, head, _ = parts
    if seen := next(filter(None, parts), None):
        position, offset, height = (sum(each) / len(seen) for each in zip(*seen, strict=True))
        spread = max(abs(place - position) for place, _, _ in seen)
        if spread > BODY_WIDTHS[1] / 2 or not _stands_upright(person.points):
            return Sighting(person, position, fault=Reason.IMPLAUSIBLE_BODY)
        facing = 0j
        if trunk and gaze and abs(offset) > BODY_WIDTHS[0]:
            side = position - sum([place - at * gaze for place, at, _ in head]) / len(head)
            if abs(offset) / 2 < abs(side) < 2 * abs(offset):
                facing = side / offset / abs(side / offset)
        return Sighting(person, position, height.real, facing, gaze, offset=offset)
    visible = person.points[~np.isnan(person.points[:, 0])]
    if not len(visible):
        return None
    x, y, _ = visible.mean(axis=0).tolist()
    return Sighting(person, complex(x, y), fault=Reason.TOO_FEW_JOINTS)


def _stands_upright(points: NDArray[np.float64]) -> bool:
    """Without a whole torso: false only if the joints reach far along the floor and not upward."""
    xs, ys, zs = zip(*[joint for joint in points.tolist() if joint[0] == joint[0]], strict=True)
    reach = max(0.9, (max(zs) - min(zs)) / 0.6)
    if math.hypot(max(xs) - min(xs), max(ys) - min(ys)) < reach:  # Spares trying every pair.
        return True
    planar = np.array(xs) + 1j * np.array(ys)
    return bool(np.abs(planar[:, None] - planar).max() < reach)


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

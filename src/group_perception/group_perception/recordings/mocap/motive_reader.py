"""OptiTrack Motive's CSV exports, as frames."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain, dropwhile, islice, pairwise, zip_longest
from pathlib import Path

import numpy as np

from group_models.layouts import POSE, builtin_layout
from group_perception.errors import RecordingError
from group_perception.frames import Frame, plain_name
from group_perception.intake import InputSettings
from group_perception.intake.checks.up_axis import WORN_HEIGHTS
from group_perception.intake.names import joint_key, joint_keys, supplied_joints
from group_perception.quaternions import rotate
from group_perception.recordings.mocap import capture
from group_perception.recordings.mocap.capture import FrameBlock, Skeleton, Trajectory
from group_perception.recordings.mocap.wide_table import WideTable
from group_perception.recordings.tables.text import open_text

NOSE_PER_SHOULDER_SPAN = 0.3

_TYPES = {"bone", "bonemarker", "marker", "rigidbody", "rigidbodymarker"}
_BASELINE = builtin_layout("motive37")
_BONES = builtin_layout("motive_bones")


class _Columns:
    """Where each asset's values are. Types are keys such as "bonemarker"."""

    def __init__(self, table: WideTable) -> None:
        self.facts = {joint_key(key): value for key, value in pairwise(table.header[0])}
        rows = list(dropwhile(lambda row: _TYPES.isdisjoint(map(joint_key, row)), table.header[1:]))
        if len(rows) < 4:
            raise RecordingError(
                f"{table.path} lacks the rows of types and names; export it again with its header."
            )
        # Rows of ids and parents lie between, in some versions.
        header = list(zip_longest(rows[0], rows[1], rows[-2], rows[-1], fillvalue=""))
        self.width = max(column for column, cells in enumerate(header, 1) if any(cells))
        self.positions: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self.rotations: dict[int, int] = {}
        """The first column of a quaternion, by that of the position which follows it."""
        for column, (kind, name, quantity, axis) in enumerate(header):
            axes = "".join(cells[3] for cells in header[column : column + 4]).lower()
            if quantity.lower() == "position" and axis and axes.startswith("xyz"):
                self.positions[joint_key(kind)].append((plain_name(name), column))
            elif quantity.lower() == "rotation" and axes == "xyzw":
                self.rotations[column + 4] = column

    def quaternion(self, x_column: int) -> list[int]:
        first = self.rotations.get(x_column)
        return [] if first is None else list(range(first, first + 4))

    def contents(self) -> str:
        kinds = {
            "rigid bodies": ["rigidbody"],
            "bones": ["bone"],
            "markers": ["bonemarker", "marker"],
        }
        names = {
            title: dict.fromkeys(name for kind in types for name, _ in self.positions[kind])
            for title, types in kinds.items()
        }
        return (
            "; ".join(capture.listed(*pair) for pair in names.items() if pair[1]) or "no positions"
        )


def read_motive(
    path: Path, settings: InputSettings, progress: Callable[[int, int], None]
) -> Iterator[Frame]:
    with open_text(path) as file:
        table = WideTable(path, file, "Format Version")
        columns = _Columns(table)
        settings = capture.with_stated_units(path, columns.facts.get("lengthunits", ""), settings)
        skeletons = _skeletons(path, columns, settings)
        bodies = _rigid_bodies(path, columns, settings, beside_skeletons=bool(skeletons))
        if not skeletons and not bodies:
            raise capture.nobody(path, columns.contents())
        wanted = [column for skeleton in skeletons for column in skeleton.columns()]
        wanted += [first + axis for first in bodies.values() for axis in range(3)]
        wanted += [part for column in wanted for part in columns.quaternion(column)]
        blocks = table.blocks(wanted, columns.width, progress)
        if not skeletons and not settings.rigid_bodies:
            opening = list(islice(blocks, 1))
            blocks = chain(opening, blocks)
            for samples in opening:
                _check_worn(path, columns, samples, bodies, settings)
        readers = [partial(_skeleton_track, skeleton, columns) for skeleton in skeletons]
        for name, column in bodies.items():
            # A body's axes are arbitrary unless the user has set it up as a person.
            quaternion = columns.quaternion(column) if settings.rigid_bodies else []
            readers.append(partial(_body_track, name, column, quaternion))
        yield from capture.upright_frames(path, blocks, readers, settings, usual_up="y")


def _skeletons(path: Path, columns: _Columns, settings: InputSettings) -> list[Skeleton]:
    """Each subject once, from the best of its bone markers, markers and bones."""
    found = {
        kind: capture.find_skeletons(path, columns.positions[kind], settings)
        for kind in ("bonemarker", "marker", "bone")
    }
    if columns.facts.get("coordinatespace", "").lower() == "local":
        bones = found.pop("bone")
        if bones and not any(found.values()):
            raise RecordingError(
                f"{path} gives each bone relative to its parent; export it with global coordinates."
            )
    ranked = sorted(chain.from_iterable(found.values()), key=partial(_merit, columns), reverse=True)
    best: dict[str, Skeleton] = {}
    for skeleton in ranked:
        best.setdefault(skeleton.id, skeleton)
    return list(best.values())


def _merit(columns: _Columns, skeleton: Skeleton) -> tuple[bool, bool, int]:
    """The paper's models need the 37 markers. Otherwise bones win: they outlast a lost marker."""
    keys = zip(joint_keys(skeleton.layout), skeleton.x_columns, strict=True)
    return (
        skeleton.layout is _BASELINE and -1 not in skeleton.x_columns,
        skeleton.layout is _BONES and any(map(columns.quaternion, skeleton.x_columns)),
        supplied_joints(skeleton.layout, {key for key, column in keys if column >= 0}),
    )


def _rigid_bodies(
    path: Path, columns: _Columns, settings: InputSettings, *, beside_skeletons: bool
) -> dict[str, int]:
    """The x column of each rigid body that may be a person or the robot, by id."""
    bodies = dict(columns.positions["rigidbody"])
    if people := settings.people_by_rigid_body:
        if absent := people.keys() - bodies.keys():
            raise RecordingError(
                f"{path} has no rigid body {min(absent)!r}, but {columns.contents()}; "
                "correct --rigid-bodies."
            )
        return {person: bodies[body] for body, person in people.items()}
    return {
        name: column
        for name, column in bodies.items()
        if name == settings.robot_id or not beside_skeletons
    }


def _check_worn(
    path: Path,
    columns: _Columns,
    opening: FrameBlock,
    bodies: Mapping[str, int],
    settings: InputSettings,
) -> None:
    """Without skeletons or --rigid-bodies, heights must show that the bodies are people."""
    worn = [column for name, column in bodies.items() if name != settings.robot_id]
    tracks = opening.points(worn).swapaxes(0, 1) * settings.metres_per_unit
    places = [np.nanmedian(track, axis=0) for track in tracks if not np.isnan(track).all()]
    for axis, index in (("y", 1), ("z", 2)):
        fits = [WORN_HEIGHTS[0] < place[index] < WORN_HEIGHTS[1] for place in places]
        if settings.up_axis in ("auto", axis) and len(fits) > 1 and all(fits):
            return
    remedy = "name the rigid bodies that are people with --rigid-bodies NAME=PERSON"
    raise capture.nobody(path, columns.contents(), remedy)


def _body_track(name: str, column: int, quaternion: list[int], samples: FrameBlock) -> Trajectory:
    """As on a live topic, a rigid body faces along its x axis."""
    position = samples.points([column])[:, 0]
    forward = rotate(samples.values[:, quaternion], np.eye(3)[0]) if quaternion else np.nan
    return Trajectory(name, POSE, np.stack([position, position + forward], axis=1))


def _skeleton_track(skeleton: Skeleton, columns: _Columns, samples: FrameBlock) -> Trajectory:
    """Bones have no point on the face, so the head's turn against the chest places the nose."""
    track = skeleton.track(samples)
    if skeleton.layout is not _BONES:
        return track
    at = dict(zip(_BONES.joints, track.points.swapaxes(0, 1), strict=True))
    head, chest = (
        columns.quaternion(skeleton.x_columns[_BONES.joints.index(bone)])
        for bone in ("Head", "Chest")
    )
    if head and chest:
        spine = at["Neck"] - at["Chest"]
        with np.errstate(invalid="ignore"):
            up = spine / np.linalg.norm(spine, axis=1, keepdims=True)
        forward = np.cross(at["LUArm"] - at["RUArm"], up)
        at_rest = rotate(samples.values[:, chest] * (-1, -1, -1, 1), forward)
        gaze = rotate(samples.values[:, head], at_rest)
        at["Face"][:] = at["Head"] + NOSE_PER_SHOULDER_SPAN * gaze
    return track

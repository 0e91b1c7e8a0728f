"""What motion-capture files share: named points in columns become upright people."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from group_models.errors import some_of
from group_models.layouts import POSE, Layout, known_layouts
from group_perception.errors import RecordingError
from group_perception.frames import MAX_PEOPLE, Frame, Person
from group_perception.intake import InputSettings, to_metres_z_up
from group_perception.intake.checks.up_axis import IN_DOUBT, up_axis_of
from group_perception.intake.names import body_layout, joint_keys, split_subject
from group_perception.quaternions import Array

BLOCK_FRAMES = 256
UNNAMED = "person"
MAX_LISTED = 8
SAME_JOINT = 0.15
"""The share of a body's extent within which two markers of one name mark the same joint."""

_UNITS = {"meters": "m", "centimeters": "cm", "millimeters": "mm", "m": "m", "cm": "cm", "mm": "mm"}


class FrameBlock(NamedTuple):
    """Consecutive frames as the file has them."""

    stamps: Sequence[int]
    values: Array
    """(frames, columns), NaN where missing."""

    def points(self, x_columns: Sequence[int]) -> Array:
        """(frames, points, 3). A column of -1 is a point that the file lacks."""
        first = np.array(x_columns, np.intp)
        points = self.values[:, first[:, None] + np.arange(3)]
        # Some exporters write an occluded point as zeros.
        points[(first < 0) | ~(np.abs(points).sum(axis=2) > 0)] = np.nan
        return points


class Trajectory(NamedTuple):
    """One person over consecutive frames."""

    id: str
    layout: Layout
    points: Array
    """(frames, layout joints, 3)."""


class Skeleton(NamedTuple):
    id: str
    layout: Layout
    x_columns: list[int]
    """For each of the layout's joints; -1 if the file lacks it."""
    repeats: list[tuple[int, int, str]]
    """Further points with a joint's name: its row, their x column, and what to say if far off."""

    def columns(self) -> list[int]:
        firsts = [*self.x_columns, *(column for _, column, _ in self.repeats)]
        return [first + axis for first in firsts if first >= 0 for axis in range(3)]

    def track(self, samples: FrameBlock) -> Trajectory:
        """A repeated name is harmless on a medial marker, but not on another person."""
        points = samples.points(self.x_columns)
        for row, column, complaint in self.repeats:
            extent = np.fmax.reduce(points, axis=1) - np.fmin.reduce(points, axis=1)
            apart = samples.points([column])[:, 0] - points[:, row]
            shares = np.linalg.norm(apart, axis=1) - SAME_JOINT * np.linalg.norm(extent, axis=1)
            if (shares > 0).sum() > (shares <= 0).sum():
                raise RecordingError(complaint)
        return Trajectory(self.id, self.layout, points)


def find_skeletons(
    path: Path, points: Iterable[tuple[str, int]], settings: InputSettings
) -> list[Skeleton]:
    """The subjects with both shoulders or both hips among `points`, each a name and x column."""
    layouts = known_layouts(settings.layouts).values()
    keys = {key for layout in layouts for key in joint_keys(layout)}
    subjects: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for name, column in points:
        if named := split_subject(name, keys):
            subjects[named[0] or UNNAMED][named[1]].append(column)
    skeletons = []
    for subject, joints in subjects.items():
        if not (layout := body_layout(joints, layouts)):
            continue
        found = [joints.get(key, [-1]) for key in joint_keys(layout)]
        repeats = [
            (
                row,
                column,
                f"{path} has {joint} {len(found[row])} times for {subject!r}; "
                f"give each person a prefix of their own, as in Ann:{joint}.",
            )
            for row, joint in enumerate(layout.joints)
            for column in found[row][1:]
        ]
        skeletons.append(Skeleton(subject, layout, [columns[0] for columns in found], repeats))
    return skeletons


def nobody(path: Path, contents: str, remedy: str = "") -> RecordingError:
    remedy = remedy or "if these make up a body, describe it in a file given with --layouts"
    return RecordingError(f"{path} holds no person that is known, but {contents}; {remedy}.")


def listed(kind: str, names: Collection[str]) -> str:
    return f"{kind} {some_of(list(names), MAX_LISTED)}" if names else f"no {kind}"


def with_stated_units(path: Path, stated: str, settings: InputSettings) -> InputSettings:
    """Take the file's own unit, unless the user has set one."""
    if settings.units != InputSettings.units:
        return settings
    if stated.lower() not in _UNITS:
        raise RecordingError(f"{path} gives its unit as {stated[:40]!r}; export it in m, cm or mm.")
    return replace(settings, units=_UNITS[stated.lower()])


def upright_frames(
    path: Path,
    blocks: Iterable[FrameBlock],
    readers: Sequence[Callable[[FrameBlock], Trajectory]],
    settings: InputSettings,
    usual_up: str,
) -> Iterator[Frame]:
    """Frames in metres with z up. Unless it is set, the first bodies seen show which axis is up."""
    anyone, doubt = False, ""
    for block in blocks:
        tracks = [read(block) for read in readers]
        if len(tracks) > MAX_PEOPLE:
            raise RecordingError(f"{path} has {len(tracks)} people, but the limit is {MAX_PEOPLE}.")
        if settings.up_axis == "auto":
            people = [(layout, at) for name, layout, at in tracks if name != settings.robot_id]
            settings = replace(settings, up_axis=up_axis_of(people, settings.metres_per_unit))
            # A skeleton on the wrong axis is seen to lie down. Rigid bodies only seem elsewhere.
            has_poses = sum(layout is POSE for layout, _ in people) > 1
            doubt = IN_DOUBT if settings.up_axis == "auto" and has_poses else ""
        axes = replace(settings, up_axis=usual_up) if settings.up_axis == "auto" else settings
        seen = [_upright_people(track, axes) for track in tracks]
        for row, stamp in enumerate(block.stamps):
            present = tuple(filter(None, [own[row] for own in seen]))
            anyone |= bool(present)
            yield Frame(stamp, present, doubt=doubt)
    if not anyone:
        raise RecordingError(f"{path} names people, but has no frame with a position for them.")


def _upright_people(track: Trajectory, settings: InputSettings) -> list[Person | None]:
    """The person in each frame; None where they are not seen."""
    name, layout, points = track
    if layout is POSE:
        people = (Person(name, POSE, own, name == settings.robot_id) for own in points)
        upright = to_metres_z_up(Frame(0, tuple(people)), settings).people
    else:  # All frames' joints go as one body, which is several times as fast.
        whole = Frame(0, (Person(name, layout, points.reshape(-1, 3)),))
        moved = to_metres_z_up(whole, settings).people[0].points.reshape(points.shape)
        upright = tuple(Person(name, layout, own) for own in moved)
    visible = np.isfinite(points[..., 0]).sum(axis=1).tolist()
    return [person if is_seen else None for person, is_seen in zip(upright, visible, strict=True)]

"""Frames as a skeleton or pose recording in CSV."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from group_models.layouts import POSE
from group_perception.errors import RecordingError
from group_perception.frames import Frame, Person
from group_perception.recordings.cells import format_time
from group_perception.recordings.output import Cell, table_writer
from group_perception.recordings.samples import POSE_COLUMNS, SKELETON_COLUMNS

DECIMALS = 6


def write_recording(path: Path | str, frames: Iterable[Frame]) -> None:
    """Write a pose recording if nobody has joints, else a skeleton recording.

    There, a pose is the two joints of its layout. A frame with nobody in it is a bare time.
    """
    frames = list(frames)
    layouts: dict[str, str] = {}
    for person in (person for frame in frames for person in frame.people):
        name = person.layout.name
        if name != POSE.name and layouts.setdefault(person.id, name) != name:
            raise RecordingError(
                f"Cannot write {path}: {person.id!r} has both the layouts {layouts[person.id]} "
                f"and {name}, which only a bag can hold."
            )
    columns, rows = (SKELETON_COLUMNS, _joint_rows) if layouts else (POSE_COLUMNS, _pose_rows)
    with table_writer(Path(path), columns) as write_row:
        for frame in frames:
            time = format_time(frame.stamp)
            if not frame.people:
                write_row([time, *[""] * (len(columns) - 1)])
            for person in frame.people:
                for row in rows(person):
                    write_row([time, person.id, *row])


def heading(person: Person) -> float:
    """The yaw of a person of the pose layout; NaN if unknown."""
    x, y, _ = person.points[1] - person.points[0]
    return math.atan2(y, x)


def _joint_rows(person: Person) -> Iterator[list[Cell]]:
    # Missing joints keep their rows, from which a reader tells similar layouts apart.
    for joint, point in zip(person.layout.joints, person.points.tolist(), strict=True):
        yield [joint, *map(_number, point)]


def _pose_rows(person: Person) -> Iterator[list[Cell]]:
    yield [*map(_number, person.points[0, :2].tolist()), _number(heading(person))]


def _number(value: float) -> Cell:
    return round(value, DECIMALS) if math.isfinite(value) else ""

"""Frames as a skeleton or pose recording in CSV."""

import math
import shutil
import tempfile
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import IO

from group_models.layouts import POSE
from group_perception.errors import RecordingError
from group_perception.frames import Frame, Person
from group_perception.recordings.output import csv_row, text_writer
from group_perception.recordings.tables.cells import format_time
from group_perception.recordings.tables.samples import POSE_COLUMNS, SKELETON_COLUMNS

_POINT = "%.6f,%.6f,%.6f\n"


def write_recording(path: Path | str, frames: Iterable[Frame]) -> None:
    """Write a pose recording if nobody has joints, else a skeleton recording.

    There, a pose is the two joints of its layout. A frame with nobody in it is a bare time.
    """
    frames, layouts = iter(frames), dict[str, str]()
    with text_writer(Path(path)) as stream, _scratch() as poses, _scratch() as skeletons:
        # Until someone has joints the format is open, so both are kept, on disk.
        for frame in frames:
            if any(person.layout.name != POSE.name for person in frame.people):
                break
            poses.write(_pose_rows(frame))
            skeletons.write(_joint_rows(frame))
        else:
            _begin(stream, POSE_COLUMNS, poses)
            return
        _begin(stream, SKELETON_COLUMNS, skeletons)
        for rest in chain([frame], frames):
            _check_layouts(path, rest, layouts)
            stream.write(_joint_rows(rest))


def heading(person: Person) -> float:
    """The yaw of a person of the pose layout; NaN if unknown."""
    (x, y, _), (ahead_x, ahead_y, _) = person.points.tolist()
    return math.atan2(ahead_y - y, ahead_x - x)


def _scratch() -> IO[str]:
    return tempfile.TemporaryFile("w+", encoding="utf-8", newline="")


def _begin(stream: IO[str], columns: tuple[str, ...], rows: IO[str]) -> None:
    stream.write(f"{csv_row(columns)}\n")
    rows.seek(0)
    shutil.copyfileobj(rows, stream)


def _check_layouts(path: Path | str, frame: Frame, layouts: dict[str, str]) -> None:
    for person in frame.people:
        name = person.layout.name
        if name != POSE.name and layouts.setdefault(person.id, name) != name:
            raise RecordingError(
                f"Cannot write {path}: {person.id!r} has both the layouts {layouts[person.id]} "
                f"and {name}, which only a bag can hold."
            )


def _joint_rows(frame: Frame) -> str:
    # Missing joints keep their rows, from which a reader tells similar layouts apart.
    names = [name for p in frame.people for name in _joint_cells(p.id, p.layout.joints)]
    numbers = [number for person in frame.people for number in person.points.ravel().tolist()]
    return _rows(frame.stamp, names, numbers, len(SKELETON_COLUMNS))


def _pose_rows(frame: Frame) -> str:
    names = [_id_cell(person.id) for person in frame.people]
    numbers = [n for p in frame.people for n in (*p.points[0, :2].tolist(), heading(p))]
    return _rows(frame.stamp, names, numbers, len(POSE_COLUMNS))


def _rows(stamp: int, names: list[str], numbers: list[float], width: int) -> str:
    """Each row is the time, one of `names` and three numbers, empty unless finite."""
    time = format_time(stamp)
    text = (_POINT * len(names) % tuple(numbers)).replace("-inf", "").replace("inf", "")
    points = text.replace("nan", "").splitlines()
    rows = [f"{time},{name}{point}\n" for name, point in zip(names, points, strict=True)]
    return "".join(rows) or f"{time}{',' * (width - 1)}\n"


@lru_cache(1024)
def _id_cell(person_id: str) -> str:
    return csv_row([person_id, ""])


@lru_cache(1024)
def _joint_cells(person_id: str, joints: tuple[str, ...]) -> list[str]:
    return [csv_row([person_id, joint, ""]) for joint in joints]

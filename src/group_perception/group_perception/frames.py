"""What the pipeline takes in: metres, z up, a fixed frame, integer nanoseconds, NaN for missing."""

import math
import unicodedata
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_models.layouts import POSE, Layout

SECOND = 1_000_000_000
MAX_PEOPLE = 200
MAX_JOINTS = 500
MAX_ID_LENGTH = 256
MAX_STAMP = 2**31 * SECOND - 1
"""The latest that a ROS header can hold."""
MAX_RATE = 2000
"""Frames in a second of their own stamps."""


class Person(NamedTuple):
    id: str
    layout: Layout
    points: NDArray[np.float64]
    """(layout joints, 3), NaN where missing."""
    is_robot: bool = False
    """A robot is only ever a newcomer, and its id is never reassigned."""


Vector = tuple[float, float, float]


class View(NamedTuple):
    """Where a camera is and what its image covers, in the fixed frame."""

    origin: Vector
    right: Vector
    down: Vector
    forward: Vector
    """With `right` and `down`, the unit axes of its optical frame."""
    columns: tuple[float, float]
    """The least and the greatest x / z that the image shows, in the optical frame."""
    rows: tuple[float, float]
    """The same of y / z."""


class Frame(NamedTuple):
    """Everyone seen at one instant, in any order."""

    stamp: int
    people: tuple[Person, ...]
    frame_id: str = ""
    view: View | None = None
    """That of the camera that saw them, if it is known."""
    doubt: str = ""
    """Why the coordinates may be wrong, as a sentence. No verdict is given while there is one."""
    may_move: bool = False
    """Whether the coordinates are those of a camera that is only taken to stand still."""


def pose_person(
    person_id: str, x: float, y: float, yaw: float = math.nan, *, z: float = 0.0
) -> Person:
    """A person known by position and, unless `yaw` is NaN, heading."""
    ahead = (x + math.cos(yaw), y + math.sin(yaw), z) if math.isfinite(yaw) else (math.nan,) * 3
    return Person(person_id, POSE, np.array([(x, y, z), ahead], dtype=np.float64))


def plain_name(text: str) -> str:
    """Names that look the same are the same, however their accents and spaces are encoded."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def nanoseconds(seconds: float) -> int:
    return round(seconds * SECOND)

"""Units and axes. Every change is a rotation, never a mirror, so left stays left."""

import math
import re
from functools import lru_cache

import numpy as np

from group_models.layouts import POSE
from group_perception.frames import Frame, Person, View, pose_person
from group_perception.intake.settings import InputSettings
from group_perception.quaternions import Array

_TO_Z_UP = {
    "z": np.eye(4),
    "y": np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]]),
    "optical": np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]]),
}
# REP 103's suffix, and the Azure Kinect driver's two frames that lack it.
_OPTICAL = re.compile(r"optical|(depth|rgb)_camera_link$")
_UPRIGHT = "_z_up"
_WORLD = re.compile(r"(^|[/_])(odom|map|world)$|^odom_")


def is_world(frame_id: str) -> bool:
    """Whether a frame stands still by its name (REP 105)."""
    return bool(_WORLD.search(frame_id))


def is_optical(frame_id: str) -> bool:
    return _up_axis(frame_id, "auto") == "optical"


def keeps_z_up(transform: Array) -> bool:
    """Whether TF takes the input's z for up, and so knows of no other axis."""
    return bool(transform[2, 2] > math.sqrt(0.5))


def to_metres_z_up(frame: Frame, settings: InputSettings) -> Frame:
    """Apply the declared units and up axis, staying in the frame's own place."""
    axis = _up_axis(frame.frame_id, settings.up_axis)
    if axis == "z" and settings.units == "m":
        return frame
    return _moved(frame, _TO_Z_UP[axis], settings, _upright_name(frame.frame_id, axis))


def to_fixed_frame(frame: Frame, settings: InputSettings, transform: Array, target: str) -> Frame:
    """As `to_metres_z_up`, and on through a 4x4 `transform` into the TF frame `target`."""
    if is_optical(target):
        matrix, target = _TO_Z_UP["optical"] @ transform, _upright_name(target, "optical")
    elif settings.up_axis != "auto" and keeps_z_up(transform):
        matrix = transform @ _TO_Z_UP[settings.up_axis]
    else:
        matrix = transform
    return _moved(frame, matrix, settings, target)


def levelled(frame: Frame, rotation: Array) -> Frame:
    """A placed frame, turned about its origin by a 3x3 `rotation` that TF does not know of."""
    matrix, view = np.eye(4), frame.view
    matrix[:3, :3] = rotation
    if view:
        view = View._make([*map(tuple, (np.array(view[:4]) @ rotation.T).tolist()), *view[4:]])
    people = tuple(_moved_person(person, matrix, 1.0) for person in frame.people)
    name = frame.frame_id and frame.frame_id.removesuffix(_UPRIGHT) + _UPRIGHT
    return frame._replace(people=people, frame_id=name, view=view)


def tf_frame_under(frame_id: str) -> tuple[str, Array]:
    """The TF frame behind a placed frame's name, and the 4x4 that takes its points there."""
    name = frame_id.removesuffix(_UPRIGHT)
    return name, _TO_Z_UP["z" if name == frame_id else "optical"]


def _moved_person(person: Person, matrix: Array, scale: float) -> Person:
    with np.errstate(all="ignore"):
        points = person.points @ (matrix[:3, :3].T * scale) + matrix[:3, 3]
    if person.layout is not POSE:
        # Zeros mean "missing" only until something moves them.
        points[~person.points.any(axis=1)] = np.nan
        return person._replace(points=points)
    (x, y, z), (ahead_x, ahead_y, ahead_z) = points.tolist()
    # An axis that points up or down gives no heading.
    is_level = math.hypot(ahead_x - x, ahead_y - y) > 0.1 * abs(ahead_z - z)
    yaw = math.atan2(ahead_y - y, ahead_x - x) if is_level else math.nan
    return person._replace(points=pose_person(person.id, x, y, yaw, z=z).points)


def _moved(frame: Frame, matrix: Array, settings: InputSettings, frame_id: str) -> Frame:
    people = (_moved_person(person, matrix, settings.metres_per_unit) for person in frame.people)
    return Frame(frame.stamp, tuple(people), frame_id)


@lru_cache(64)
def _up_axis(frame_id: str, declared: str) -> str:
    if declared != "auto":
        return declared
    return "optical" if _OPTICAL.search(frame_id) else "z"


def _upright_name(frame_id: str, axis: str) -> str:
    """Turned upright, points are no longer in the camera's frame, and must not claim to be."""
    is_camera = axis == "optical" and frame_id and not is_world(frame_id)
    return frame_id + _UPRIGHT if is_camera else frame_id

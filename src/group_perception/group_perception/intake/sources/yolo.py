"""yolo_ros's 3D detections: COCO keypoints, each lifted by a single depth pixel."""

import math
import struct
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from group_perception.errors import InputError
from group_perception.frames import Frame, Person
from group_perception.intake.cdr import Cursor
from group_perception.intake.fields import stamp_of, xyz
from group_perception.intake.sources.adapter import Adapter, check_head_count
from group_perception.quaternions import Array

# The farthest that each COCO joint gets from the chest, in metres.
_REACH = np.repeat([0.45, 0.3, 0.65, 0.95, 0.6, 1.1, 1.55], [5, 2, 2, 2, 2, 2, 2])
_SPAN = _REACH[:, None] + _REACH
_SELF = np.diag(np.full(len(_REACH), np.nan))
_APART = np.ones(_SPAN.shape, bool)
_APART[:5, :5] = False  # A distant face can fit in one pixel.
_SHRUNK, _SWOLLEN = 0.004, 20.0
"""Metres between a body's keypoints, past which its depth was in other units."""
_KEYPOINT = struct.Struct("<i4x3d8x")

Keypoint = tuple[Any, ...]
"""Its number, x, y and z."""


class _Detection(NamedTuple):
    class_name: str
    id: str
    keypoints: list[Keypoint]
    frame_id: str


class Yolo(Adapter):
    types = ("yolo_msgs/msg/DetectionArray",)
    default_topic = "yolo/detections_3d"
    install = "build yolo_msgs from github.com/mgonzs13/yolo_ros"
    reads_bytes = True

    def decode(self, message: Any) -> Frame:
        detections = [
            _Detection(
                found.class_name,
                found.id,
                [(keypoint.id, *xyz(keypoint.point)) for keypoint in found.keypoints3d.data],
                found.keypoints3d.frame_id,
            )
            for found in message.detections
        ]
        return self._frame(stamp_of(message.header), message.header.frame_id, detections)

    def read_bytes(self, cursor: Cursor) -> Frame:
        stamp, image_frame = cursor.header()
        detections = [_read_detection(cursor) for _ in range(cursor.count())]
        cursor.finish()
        return self._frame(stamp, image_frame, detections)

    def _frame(self, stamp: int, image_frame: str, detections: Sequence[_Detection]) -> Frame:
        bodies = [found for found in detections if found.keypoints]
        if not bodies:
            if any(found.class_name == "person" for found in detections):
                self.context.faults.note(
                    "keypoints",
                    f"People on {self.topic} have no 3D keypoints; "
                    "run yolo_ros with a pose model and use_3d:=True.",
                )
            return Frame(stamp, ())
        check_head_count(len(bodies))
        # The points are already in the driver's target frame; the header is still the image's.
        frame_id, *others = sorted({body.frame_id for body in bodies})
        if others:
            raise InputError(f"its keypoints lie in both {frame_id!r} and {others[0]!r}")
        # Depth scales the scene about the camera, so `units` can undo it only in that frame.
        scale = self.context.metres_per_unit if frame_id == image_frame else 1.0
        if divisor := _right_divisor(bodies, scale):
            size = "small, as from depth in metres" if divisor == 1 else "large"
            doubt = (
                f"People on {self.topic} are 1000 times too {size}; set yolo_ros's"
                f" depth_image_units_divisor to {divisor}, and leave the units at m."
            )
            return Frame(stamp, (), doubt=doubt)
        camera = np.zeros(3)
        with suppress(InputError):
            camera = self.context.tree.lookup(frame_id, image_frame, stamp)[:3, 3]

        points = np.array([_in_order(body.keypoints) for body in bodies])
        with np.errstate(all="ignore"):
            points[(np.abs(points - camera) < 1e-6).all(axis=2)] = np.nan
            points[_bad_depth(points * self.context.metres_per_unit)] = np.nan
        layout = self.context.layouts["coco17"]
        people = (Person(body.id, layout, each) for body, each in zip(bodies, points, strict=True))
        return Frame(stamp, tuple(people), frame_id)


def _read_detection(cursor: Cursor) -> _Detection:
    cursor.skip(4)  # class_id
    class_name = cursor.text()
    cursor.skip(8, 8)  # score
    name = cursor.text()
    cursor.skip(8 * 15, 8)  # bbox, and bbox3d up to its frame_id
    cursor.text()
    cursor.skip(8)  # The mask's height and width.
    if outline := cursor.count():
        cursor.skip(16 * outline, 8)
    # A keypoint is an id and some doubles. Only the first one's padding varies.
    if flat := cursor.count():
        cursor.skip(4)
        cursor.skip(32 * flat - 8, 8)
    keypoints = []
    if spatial := cursor.count():
        keypoints.append(cursor.read("<i") + cursor.read("<3d8x", 8))
        start = cursor.skip(_KEYPOINT.size * (spatial - 1))
        keypoints += _KEYPOINT.iter_unpack(cursor.data[start : cursor.at])
    return _Detection(class_name, name, keypoints, cursor.text())


def _right_divisor(bodies: Sequence[_Detection], scale: float) -> int:
    """What yolo_ros should divide depth by; 0 unless the bodies show that it does not."""
    divisor = 0
    for body in bodies:
        steps = sorted(filter(None, (math.dist(a[1:], b[1:]) for a, b in pairwise(body.keypoints))))
        if len(steps) >= 4:
            typical = steps[len(steps) // 2] * scale
            divisor = 1 if typical < _SHRUNK else 1000 if typical > _SWOLLEN else 0
            if not divisor:
                break
    return divisor


def _in_order(keypoints: Sequence[Keypoint]) -> list[tuple[float, float, float]]:
    points = [(np.nan, np.nan, np.nan)] * len(_REACH)
    for number, x, y, z in keypoints:
        if not 1 <= number <= len(points):
            raise InputError(f"keypoint {number} is not one of COCO's 1 to 17")
        points[number - 1] = x, y, z
    return points


def _bad_depth(points: Array) -> Any:
    """Which of each body's joints took no depth, and so meet at the camera, or the background's."""
    x, y, z = (axis[:, :, None] - axis[:, None] for axis in points.transpose(2, 0, 1))
    squares = x * x + y * y + z * z + _SELF
    at_camera = ((squares == 0) & _APART).any(axis=2)
    votes = np.sign(squares - _SPAN**2)
    return at_camera | (np.add.reduce(votes, 2, where=(votes == votes) & ~at_camera[:, None]) > 0)

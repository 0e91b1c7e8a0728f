"""yolo_ros's 3D detections: COCO keypoints, each lifted by a single depth pixel."""

from contextlib import suppress
from typing import Any

import numpy as np

from group_perception.errors import InputError
from group_perception.frames import Frame, Person
from group_perception.sources.adapter import Adapter
from group_perception.sources.wire import Array, stamp_of, xyz

# The farthest that each COCO joint gets from the chest, in metres.
_REACH = np.repeat([0.45, 0.3, 0.65, 0.95, 0.6, 1.1, 1.55], [5, 2, 2, 2, 2, 2, 2])
_SPAN = _REACH[:, None] + _REACH
_FACE = slice(5)


class Yolo(Adapter):
    types = ("yolo_msgs/msg/DetectionArray",)
    default_topic = "yolo/detections_3d"
    install = "build yolo_msgs from github.com/mgonzs13/yolo_ros"

    def decode(self, message: Any) -> Frame:
        stamp = stamp_of(message.header)
        bodies = [found for found in message.detections if found.keypoints3d.data]
        if not bodies:
            if any(found.class_name == "person" for found in message.detections):
                self.context.faults.note(
                    "keypoints",
                    f"People on {self.topic} have no 3D keypoints; "
                    "run yolo_ros with a pose model and use_3d:=True.",
                )
            return Frame(stamp, ())
        # The points are already in the driver's target frame; the header is still the image's.
        frame_id, *others = sorted({body.keypoints3d.frame_id for body in bodies})
        if others:
            raise InputError(f"its keypoints lie in both {frame_id!r} and {others[0]!r}")
        camera = np.zeros(3)
        with suppress(InputError):
            camera = self.context.tree.lookup(frame_id, message.header.frame_id, stamp)[:3, 3]
        return Frame(stamp, tuple(self._person(body, camera) for body in bodies), frame_id)

    def _person(self, body: Any, camera: Array) -> Person:
        layout = self.context.layouts["coco17"]
        points = np.full((len(layout.joints), 3), np.nan)
        for keypoint in body.keypoints3d.data:
            if not 1 <= keypoint.id <= len(points):
                raise InputError(f"keypoint {keypoint.id} is not one of COCO's 1 to 17")
            points[keypoint.id - 1] = xyz(keypoint.point)
        with np.errstate(all="ignore"):
            points[np.abs(points - camera).max(axis=1) < 1e-6] = np.nan
            points[_bad_depth(points * self.context.settings.metres_per_unit)] = np.nan
        return Person(body.id, layout, points)


def _bad_depth(points: Array) -> Any:
    """Which joints took no depth, and so meet at the camera, or took the background's."""
    offsets = points[:, None] - points
    distances = np.sqrt(np.einsum("ijk,ijk->ij", offsets, offsets))
    np.fill_diagonal(distances, np.nan)
    meets = distances == 0
    meets[_FACE, _FACE] = False  # A distant face can fit in one pixel.
    at_camera = meets.any(axis=1)
    distances[:, at_camera] = np.nan
    return at_camera | ((distances > _SPAN).sum(axis=1) > (distances <= _SPAN).sum(axis=1))

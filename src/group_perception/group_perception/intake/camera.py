"""Gives each frame the camera's view, from its CameraInfo and from TF at the frame's stamp."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from group_perception.errors import InputError
from group_perception.frames import SECOND, Frame, View
from group_perception.intake.axes import tf_frame_under
from group_perception.intake.faults import Faults
from group_perception.intake.fixed_frame import in_turn
from group_perception.intake.tf.tree import TransformTree

_GRACE = SECOND
"""How long frames may lack a view before that is a fault: topics do not start together."""
_MARGIN = 0.3
"""In x / z, how far beside the image a tracker may put someone, by distortion or by guessing."""


class Image(NamedTuple):
    """What an image covers, as in `View`."""

    frame_id: str
    columns: tuple[float, float]
    rows: tuple[float, float]


def read_image(info: Any) -> Image:
    """Of a CameraInfo. Its K, size and region are all in unbinned pixels, so binning is moot."""
    fx, _, cx, _, fy, cy, *_ = map(float, info.k)
    if not (0 < fx < math.inf and 0 < fy < math.inf):
        raise InputError("the camera is not calibrated, as K has no focal length")
    if not (0 < cx < info.width and 0 < cy < info.height):
        raise InputError(f"K's centre lies outside the image of {info.width} x {info.height}")
    left, top = info.roi.x_offset, info.roi.y_offset
    right = min(left + (info.roi.width or info.width), info.width)
    bottom = min(top + (info.roi.height or info.height), info.height)
    if left >= right or top >= bottom:
        raise InputError("the region of interest lies outside the image")
    columns, rows = ((left - cx) / fx, (right - cx) / fx), ((top - cy) / fy, (bottom - cy) / fy)
    return Image(info.header.frame_id.lstrip("/"), columns, rows)


class Camera:
    """The newest CameraInfo holds until the next. A frame without a view goes on all the same."""

    def __init__(self, topic: str, tree: TransformTree, faults: Faults) -> None:
        self._topic, self._tree, self._faults = topic, tree, faults
        self._image: Image | None = None
        self._why_none = "no message has come"
        self._held: deque[Frame] = deque()
        self._misses_people = False
        self._blind_since: int | None = None
        tree.open()

    def add_info(self, message: Any) -> None:
        try:
            self._image = read_image(message)
        except InputError as error:
            self._image, self._why_none = None, str(error)

    def add_views(self, frames: Iterable[Frame], *, flush: bool) -> Iterator[Frame]:
        self._held.extend(frames)
        for frame in in_turn(self._held, self._is_due, flush=flush):
            try:
                view = self._view(frame)
            except InputError as error:
                self._report(frame.stamp, error)
                yield frame
            else:
                self._blind_since = None
                yield frame._replace(view=view)

    def _is_due(self, frame: Frame) -> bool:
        target, _ = tf_frame_under(frame.frame_id)
        return bool(self._image and self._tree.is_due(target, self._image.frame_id, frame.stamp))

    def _view(self, frame: Frame) -> View:
        if not (image := self._image):
            raise InputError(self._why_none)
        target, upright = tf_frame_under(frame.frame_id)
        pose = upright @ self._tree.lookup(target, image.frame_id, frame.stamp)
        # A wrong view is worse than none: people outside it would be held, or dropped, wrongly.
        if people := [person.points for person in frame.people if not person.is_robot]:
            with np.errstate(all="ignore"):
                x, _, z = ((np.concatenate(people) - pose[:3, 3]) @ pose[:3, :3]).T
                inside = (x > (image.columns[0] - _MARGIN) * z) & (
                    x < (image.columns[1] + _MARGIN) * z
                )
            self._misses_people = not inside.any() and bool(np.isfinite(x).any())
        if self._misses_people:
            raise InputError(
                f"the people lie outside its image; it must be of the camera that sees them, and"
                f" {image.frame_id!r:.80} an optical frame, with z forward"
            )
        right, down, forward, origin = map(tuple, pose[:3].T.tolist())
        return View(origin, right, down, forward, image.columns, image.rows)

    def _report(self, stamp: int, cause: InputError) -> None:
        if self._blind_since is None:
            self._blind_since = stamp
        if abs(stamp - self._blind_since) >= _GRACE:
            self._faults.note("camera", f"The camera_info on {self._topic} is not used: {cause}.")

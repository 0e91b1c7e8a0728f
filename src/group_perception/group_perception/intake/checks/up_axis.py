"""Tells from the people whether y or z is up. Motive streams y up, in a frame called `map`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from group_models.layouts import POSE, Layout
from group_perception.bodies import joint_map
from group_perception.frames import SECOND, Frame, Person
from group_perception.intake.axes import to_metres_z_up
from group_perception.intake.settings import InputSettings
from group_perception.quaternions import Array

IN_DOUBT = "The people have not shown whether y or z points up; set the up axis."
Y_UP = "The people show that y points up, so the input is turned upright."
REVIEW_PERIOD = SECOND // 2
WORN_HEIGHTS = (0.7, 2.3)
"""Metres above the floor between which a standing person wears a rigid body."""
ROOM_HEIGHTS = (-0.3, 2.6)
USUAL_SPREAD, GREATEST_SPREAD = 0.35, 1.0
"""How far heights in metres, and the rise of unit headings, stray from their median."""
MARGIN = 0.1

_LOWER = tuple(f"{s}_{j}" for j in ("shoulder", "hip", "knee", "ankle") for s in ("left", "right"))
_UPPER = ("nose", "nose", *_LOWER[:-2])


def up_axis_of(people: Iterable[tuple[Layout, Array]], metres_per_unit: float) -> str:
    """y, z, or auto if in doubt. Each person is a layout and (frames, joints, 3), but no robot."""
    rise, poses = np.zeros(3), []
    for layout, points in people:
        if layout is not POSE:
            spans = joint_map(layout, _UPPER)(points) - joint_map(layout, _LOWER)(points)
            rise += np.nansum(spans, axis=(0, 1))
        elif len(seen := points[np.isfinite(points[:, 0]).all(axis=1)]):
            poses.append(seen[-1])
    if not rise.any() and len(poses) > 1:
        return _across_poses(np.array(poses), metres_per_unit)
    x, y, z = rise.tolist()
    return "z" if z > abs(x) + abs(y) else "y" if y > abs(x) + abs(z) else "auto"


def _across_poses(poses: Array, metres_per_unit: float) -> str:
    """People stand apart and face different ways along the floor, but not along the up axis."""
    places, headings = poses[:, 0] * metres_per_unit, np.nan_to_num(poses[:, 1] - poses[:, 0])
    if not np.ptp(places[:, 2]) and not headings[:, 2].any():
        return "z"
    fits_room = ((ROOM_HEIGHTS[0] < places) & (places < ROOM_HEIGHTS[1])).all(axis=0)
    _, y, z = _spread(places) * ~fits_room + _spread(headings)
    is_worn = WORN_HEIGHTS[0] < np.median(places[:, 1]) < WORN_HEIGHTS[1]
    if z > y + MARGIN:
        return "y" if is_worn else "auto"
    # The origin may be off the floor, as on a table, and then no height looks worn.
    is_flat_in_y = np.ptp(places[:, 2]) > np.ptp(places[:, 1]) + USUAL_SPREAD
    return "z" if y > z + MARGIN or not (is_worn or is_flat_in_y) else "auto"


def _spread(vectors: Array) -> Array:
    """Along each axis, and bounded, so that one prop cannot decide."""
    strays = np.abs(vectors - np.median(vectors, axis=0))
    return strays.clip(USUAL_SPREAD, GREATEST_SPREAD).mean(axis=0) - USUAL_SPREAD


class UpAxisCheck:
    """Follows a stream, whose people may come on one topic each. The last clear answer holds."""

    def __init__(self, settings: InputSettings, log: Callable[[str], object]) -> None:
        self._log = log
        self._settings = {"auto": settings, "z": settings, "y": replace(settings, up_axis="y")}
        self._axis = "auto"
        self._people: dict[str, Person] = {}
        self._slot = self._judged = 0
        self.doubt = ""

    def settings_for(self, frame: Frame) -> InputSettings:
        for number, person in enumerate(frame.people):
            self._people[person.id or str(number)] = person
        slot = frame.stamp // REVIEW_PERIOD
        if slot != self._slot or len(self._people) > self._judged:
            people = [person for person in self._people.values() if not person.is_robot]
            self._review(people)
            self._judged = len(self._people)
            if slot != self._slot:
                self._slot, self._people = slot, {}
        return self._settings[self._axis]

    def upright(self, frame: Frame) -> Frame:
        """For a frame that needs no TF."""
        frame = to_metres_z_up(frame, self.settings_for(frame))
        return frame._replace(doubt=self.doubt) if self.doubt else frame

    def _review(self, people: Sequence[Person]) -> None:
        before = self._settings[self._axis]
        with np.errstate(all="ignore"):
            axis = up_axis_of(
                ((person.layout, person.points[None]) for person in people), before.metres_per_unit
            )
        if axis == "y" != self._axis:
            self._log(Y_UP)
        self._axis = self._axis if axis == "auto" else axis
        # What went out on the other axis must be forgotten, as it is once a doubt passes.
        has_turned = self._settings[self._axis] is not before and self._judged > 0
        self.doubt = IN_DOUBT if has_turned or (self._axis == "auto" and len(people) > 1) else ""

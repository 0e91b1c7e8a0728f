"""Which places the sensor can see, so that not seen is not taken for gone."""

import cmath
import math
from collections.abc import Iterable, Sequence

from group_models.layouts import POSE
from group_perception.frames import SECOND, Vector, View
from group_perception.tracking.track import Track

HALF_ANGLE = math.radians(30)
"""What a robot's camera is taken to cover at least, to each side of its heading."""
CUT_OFF, FARTHEST = 2.2, 5.0
"""Metres between which a tracker is taken to find people. Nearer, the image cuts them off."""
HALF_WIDTH = 0.2
"""Metres from the middle of a person to their side."""
GROUP_SPAN = 2.5
"""Metres within which people may be of one group."""


class Visibility:
    """By the camera's own view, or else by the robot's heading and where people have been seen."""

    def __init__(self) -> None:
        self.viewpoint: complex | None = None
        self._view: View | None = None
        self._heading = 0j
        self._half_angle, self._farthest = HALF_ANGLE, FARTHEST

    def update(
        self, stamp: int, view: View | None, robot: Track | None, seen: Iterable[Track]
    ) -> None:
        self._view, self.viewpoint = view, None
        if view:
            self.viewpoint = complex(*view.origin[:2])
        elif robot and robot.sighting.facing:
            self.viewpoint, self._heading = robot.position, robot.sighting.facing
        else:
            return
        for track in seen:
            ray = track.position - self.viewpoint
            self._farthest = max(self._farthest, abs(ray))
            if stamp - track.last_missed >= SECOND:
                track.clear_range = abs(ray)
                if not view and abs(ray) > CUT_OFF / 2:
                    # Part of a body in the image may be enough, so the edge may lie further in.
                    self._half_angle = max(self._half_angle, self._bearing(ray, -HALF_WIDTH / 2))

    def hidden(self, unseen: Sequence[Track], seen: Sequence[Track]) -> set[Track]:
        """Those of `unseen` whose place cannot be seen. With no viewpoint, every place can."""
        if (viewpoint := self.viewpoint) is None:
            return set()
        in_the_way, hidden, gone = list(seen), [], []
        for track in sorted(unseen, key=lambda track: abs(track.position - viewpoint)):
            if self._hides(track, viewpoint, in_the_way):
                in_the_way.append(track)
                hidden.append(track)
            else:
                gone.append(track)
        # Where all of a group that could be seen has gone, those at the image's edge went too.
        return {track for track in hidden if not _any_near(track, gone) or _any_near(track, seen)}

    def _hides(self, track: Track, viewpoint: complex, others: Sequence[Track]) -> bool:
        ray = track.position - viewpoint
        distance = abs(ray)
        nearest = max(min(track.clear_range - HALF_WIDTH / 2, CUT_OFF), HALF_WIDTH)
        if not (nearest < distance < self._farthest + HALF_WIDTH and self._shows(track, ray)):
            return True
        along = ray.conjugate() / distance
        places = ((other.position - viewpoint) * along for other in others)
        return any(0 < p.real < distance and abs(p.imag) < 2 * HALF_WIDTH for p in places)

    def _bearing(self, ray: complex, beyond: float) -> float:
        """Radians off the robot's heading of a point so many metres farther to the side."""
        return abs(cmath.phase(ray / self._heading)) + math.atan2(beyond, abs(ray))

    def _shows(self, track: Track, ray: complex) -> bool:
        view = self._view
        if view is None:
            return self._bearing(ray, HALF_WIDTH) < self._half_angle
        is_pose = track.sighting.person.layout is POSE
        offset = ray.real, ray.imag, 0.0 if is_pose else track.sighting.height - view.origin[2]
        x, y, z = (_dot(offset, axis) for axis in (view.right, view.down, view.forward))
        (left, right), (top, bottom) = view.columns, view.rows
        is_across = left * z + HALF_WIDTH < x < right * z - HALF_WIDTH
        return z > 0 and is_across and top * z < y < bottom * z


def _any_near(track: Track, others: Sequence[Track]) -> bool:
    return any(abs(other.position - track.position) < GROUP_SPAN for other in others)


def _dot(one: Vector, other: Vector) -> float:
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2]

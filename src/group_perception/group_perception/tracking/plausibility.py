"""Notices input in the wrong units, with the wrong axis up, mirrored, or without places."""

from collections.abc import Sequence

import numpy as np

from group_models.layouts import POSE
from group_perception.bodies import Sighting, body_height, joint_map
from group_perception.frames import SECOND
from group_perception.problems import Problems
from group_perception.results import Reason

HUMAN_HEIGHTS = (0.3, 2.8)
POSE_SPACINGS = (0.05, 50.0)
"""Metres: people are never all nearer than the first, nor all farther apart than the second."""
BENDING_TIME = 10 * SECOND
"""How long everyone in view may look implausible before the set-up is blamed."""
MIN_FRAMES = 5
LEFT_HANDED = (
    "The coordinates are left-handed, or left and right are exchanged: noses and knees point"
    " behind the shoulders. Negate one axis at the source, or turn off its mirror image."
)
HIP_CENTRED = (
    "Every skeleton is centred on its own hips, as MediaPipe's world landmarks are, so nobody has"
    " a place; add each person's hip position to their joints."
)


class PlausibilityCheck:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._last_plausible: int | None = None
        self._implausible_frames = 0

    def update(
        self, stamp: int, sightings: Sequence[Sighting], is_left_handed: bool = False
    ) -> None:
        if is_left_handed:
            self._problems.report("handedness", LEFT_HANDED)
        else:
            self._problems.clear("handedness")
        people = [
            sighting
            for sighting in sightings
            if sighting.fault is not Reason.TOO_FEW_JOINTS
            and sighting.offset is None
            and not sighting.person.is_robot
        ]
        if not people:
            return
        complaint = _complaint(people)
        if not complaint:
            self._last_plausible, self._implausible_frames = stamp, 0
            self._problems.clear("scale")
            return
        self._implausible_frames += 1
        lasting = self._last_plausible is None or stamp - self._last_plausible > BENDING_TIME
        if lasting and self._implausible_frames >= MIN_FRAMES:
            self._problems.report("scale", complaint)


def _complaint(people: Sequence[Sighting]) -> str:
    skeletons = [sighting for sighting in people if sighting.person.layout is not POSE]
    if not skeletons:
        return _spacing_complaint([sighting.position for sighting in people])
    if _is_hip_centred(skeletons):
        return HIP_CENTRED
    if any(sighting.fault is Reason.NONE for sighting in skeletons):
        return ""
    height = float(np.median([body_height(sighting.person.points) for sighting in skeletons]))
    if HUMAN_HEIGHTS[0] < height < HUMAN_HEIGHTS[1]:
        return (
            f"People appear to lie down (measured body height {height:.3g} m);"
            " set the up axis, or a fixed frame whose z points up."
        )
    return f"The measured body height is {height:.4g} m, which is not human; set the units."


def _is_hip_centred(skeletons: Sequence[Sighting]) -> bool:
    """Whether all hips meet in one point, which for a single person must be the origin."""
    centre = skeletons[0].position if len(skeletons) > 1 else 0j
    if any(abs(sighting.position - centre) > 1.0 for sighting in skeletons):
        return False
    pairs = [
        joint_map(s.person.layout, ("left_hip", "right_hip"))(s.person.points) for s in skeletons
    ]
    left, right = np.array(pairs).swapaxes(0, 1)
    hips = (left + right) / 2
    apart = np.linalg.norm(hips - hips[0] * (len(hips) > 1), axis=1)
    return bool((apart < np.linalg.norm(left - right, axis=1) / 8).all())


def _spacing_complaint(positions: Sequence[complex]) -> str:
    if len(positions) < 3:
        return ""
    distances = [abs(position - positions[0]) for position in positions[1:]]
    if max(distances) < POSE_SPACINGS[0]:
        return f"Everyone stands within {max(distances):.2g} m of one point; set the units."
    if min(distances) > POSE_SPACINGS[1]:
        points = np.array(positions)
        nearest = np.abs(points[:, None] - points)[np.triu_indices(len(points), 1)].min()
        if nearest > POSE_SPACINGS[1]:
            return f"The nearest two people stand {nearest:.4g} m apart; set the units."
    return ""

"""Follows labelled people by id, in place of the live tracker and its safeguards."""

from collections.abc import Collection, Sequence

import numpy as np

from group_perception.bodies import BODY_WIDTHS, Sighting, joint_map
from group_perception.frames import View
from group_perception.results import Reason
from group_perception.tracking import Track
from group_perception.tracking.shift import Shift
from group_perception.tracking.tracker import MEMORY

_TORSO = ("left_shoulder", "left_hip", "right_shoulder", "right_hip")


class KnownPeople:
    """Nobody is a ghost or on probation, and people may touch, bend and fall."""

    def __init__(self, ids: Collection[str]) -> None:
        self._ids = ids
        self.tracks: dict[str, Track] = {}

    def update(self, stamp: int, sightings: Sequence[Sighting], view: View | None = None) -> None:
        for sighting in sightings:
            name = sighting.person.id
            if name not in self._ids:
                continue
            track = self.tracks.get(name)
            if sighting.fault is not Reason.NONE or sighting.offset is not None:
                sighting = _in_any_posture(sighting, track.sighting if track else None)
            if track is None:
                track = Track(name, stamp, sighting, Shift())
            track.accept(stamp, sighting)
            self.tracks[name] = track
        self.tracks = {
            name: track for name, track in self.tracks.items() if stamp - track.last_seen <= MEMORY
        }


def _in_any_posture(sighting: Sighting, earlier: Sighting | None) -> Sighting:
    """What cannot be read from this frame stays as it was."""
    person = sighting.person
    torso = joint_map(person.layout, _TORSO)(person.points)
    heights = torso[:, 2] if np.isfinite(torso[:, 2]).any() else person.points[:, 2]
    position, height = sighting.position, float(np.nanmean(heights))
    if earlier and (sighting.fault is Reason.TOO_FEW_JOINTS or sighting.offset is not None):
        position, height = earlier.position, earlier.height
    across = complex(*np.nansum(torso[:2, :2] - torso[2:, :2], axis=0))
    if abs(across) > BODY_WIDTHS[0]:
        facing = -1j * across / abs(across)
    else:
        facing = earlier.facing if earlier else 1 + 0j
    return Sighting(person, position, height, facing, facing)

"""What a body says besides its shoulders: which side is its front, and whether it sits."""

import math
from collections.abc import Sequence

from group_models.layouts import POSE
from group_perception.bodies import joint_map, unit
from group_perception.tracking.track import Track

_SIDED = ("ear", "shoulder", "hip", "knee", "ankle", "foot", "foot_index")
_JOINTS = tuple(f"{side}_{joint}" for side in ("left", "right") for joint in _SIDED)
_JOINTS += ("nose", "head", "left_eye", "right_eye")

SOURCE, COMPANY, WALKING, NO_FACE, ANATOMY = 1.0, 2.0, 3.0, 3.0, 4.0
"""Log odds a second that each sign gives for a side being the front."""
SURE, OVERTURNED = 1.0, -0.5
COMPANY_RANGE = 2.0
HANDEDNESS_TIME, SITTING_TIME = 60.0, 1.0
"""Seconds for which the signs of each are remembered."""


class Posture:
    """Of one skeleton. Each joint is the mean of left and right, and NaN if either is missing."""

    def __init__(self, track: Track) -> None:
        person = track.sighting.person
        rows = joint_map(person.layout, _JOINTS)(person.points).tolist()
        places, sides = [complex(x, y) for x, y, _ in rows], len(_SIDED)
        nose, head, left_eye, right_eye = places[2 * sides :]
        has_ear = places[0] == places[0] or places[sides] == places[sides]
        ears, shoulders, hips, knees, ankles, *feet = [
            (places[row] + places[row + sides]) / 2 for row in range(sides)
        ]
        self._shoulder_z, self._hip_z, self._knee_z, self.ankle_z = [
            (rows[row][2] + rows[row + sides][2]) / 2 for row in range(1, 5)
        ]
        self._thigh = abs(hips - knees)
        self.has_face = nose == nose or left_eye == left_eye or right_eye == right_eye
        self.lacks_face = has_ear and not self.has_face
        # Hips derived from markers on the front of the pelvis lie ahead of the knees.
        knee_weight = 0.0 if "left_hip" in person.layout.derived else 0.3
        self.front = (
            _sign([nose - ears, nose - head, nose - shoulders], 0.08)
            + _sign([foot - ankles for foot in feet], 0.1)
            + knee_weight * _sign([knees - (hips + ankles) / 2], 0.05)
        )
        """Where nose, feet and knees point, whatever the tracker calls left and right."""

    def sits(self, floor: float) -> bool | None:
        drop = self._hip_z - self._knee_z
        if drop == drop:
            return drop < 0.6 * self._thigh
        torso = self._shoulder_z - self._hip_z
        # A table hides the knees. Standing hips are nearly two torsos above the floor.
        return 0.6 * torso < self._hip_z - floor < 1.25 * torso if torso == torso else None


class PostureCheck:
    """Weighs the signs of front and back over time, and learns what the source is like."""

    def __init__(self) -> None:
        self._agreeing = self._contradicting = self._floor = 0.0
        self._shows_faces = self._omits_faces = self._flips = False

    @property
    def is_left_handed(self) -> bool:
        """Whether nearly everyone's nose and knees contradict their shoulders."""
        return self._contradicting > 4 * self._agreeing + 2

    def update(
        self, stamp: int, seconds: float, seen: Sequence[Track], viewpoint: complex | None
    ) -> None:
        agreements = []
        for track in seen:
            facing = track.sighting.facing
            if not facing:
                continue
            source = -1.0 if track.is_flipped else 1.0
            signs = SOURCE * source * facing
            if track.is_walking:
                signs += WALKING * track.pace / abs(track.pace)
            is_doubted = track.is_flipped
            if track.sighting.person.layout is not POSE:
                posture = self._read(track, seconds)
                agreements.append(source * _along(posture.front, facing))
                # A tracker that guesses hidden joints puts them where its shoulders say.
                if agreements[-1] < 0 or self._omits_faces:
                    signs += ANATOMY * posture.front
                if viewpoint is not None:
                    away = unit(track.position - viewpoint)
                    signs += NO_FACE * away * (posture.lacks_face and self._shows_faces)
                    has_turned = _along(track.pose[1], track.first_facing) < 0.7
                    is_doubted |= self._flips and _along(facing, away) < -0.5 and not has_turned
            if is_doubted:
                signs += COMPANY * _toward_company(track, seen)
            track.front_odds = min(track.front_odds + _along(signs, facing) * seconds, SURE)
            if track.front_odds < OVERTURNED and not self.is_left_handed:
                track.turn_round(stamp)
                track.front_odds = -OVERTURNED

        fading = math.exp(-seconds / HANDEDNESS_TIME)
        against = [-each for each in agreements if each < 0]
        self._agreeing = self._agreeing * fading + sum([each for each in agreements if each > 0])
        self._contradicting = self._contradicting * fading + sum(against) * (len(against) > 1)

    def _read(self, track: Track, seconds: float) -> Posture:
        posture = Posture(track)
        self._shows_faces |= posture.has_face
        self._omits_faces |= posture.lacks_face
        self._flips |= track.is_flipped
        if posture.ankle_z == posture.ankle_z:
            self._floor += (posture.ankle_z - 0.08 - self._floor) * 0.2
        if (sits := posture.sits(self._floor)) is not None:
            track.sitting += (sits - track.sitting) * -math.expm1(-seconds / SITTING_TIME)
        return posture


def _sign(offsets: Sequence[complex], usual: float) -> complex:
    """The first offset that is known and of a body's size, as a share of its usual length."""
    for offset in offsets:
        if abs(offset) < 0.4:
            return offset / max(abs(offset), usual)
    return 0j


def _toward_company(track: Track, seen: Sequence[Track]) -> complex:
    offsets = (other.position - track.position for other in seen)
    return unit(sum([offset for offset in offsets if abs(offset) < COMPANY_RANGE]))


def _along(vector: complex, direction: complex) -> float:
    return (vector * direction.conjugate()).real

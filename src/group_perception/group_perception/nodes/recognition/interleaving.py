"""Tells whether several publishers on one topic send different people, or all but one are idle.

A message does not name its publisher, and two trackers may use the same ids, so the streams cannot
be told apart and merged. Taken as one, they would hide people, and a hidden member looks like room.
"""

import math
from collections import deque

import numpy as np

from group_perception.frames import Frame

SIGNS, WITHIN = 3, 3.0
"""So many signs in so many seconds are more than a tracker's odd slip."""
LEAP = 0.5
"""Metres that nobody covers between two frames."""


class Interleaving:
    """Times are seconds on a steady clock."""

    def __init__(self) -> None:
        self._signs: deque[float] = deque([-math.inf], maxlen=SIGNS)
        self._places: dict[str, complex] = {}
        """Of those in the last frame."""
        self._seen: dict[str, float] = {}

    def is_evident(self, now: float) -> bool:
        return now - self._signs[0] <= WITHIN

    def note_sign(self, now: float) -> None:
        self._signs.append(now)

    def see(self, frame: Frame, now: float) -> None:
        """It is a sign if someone leaps, or is back after a frame without them."""
        places = {}
        for person in frame.people:
            known = person.points[np.isfinite(person.points).all(axis=1), :2]
            if len(known) and not person.is_robot:
                places[person.id] = complex(*np.median(known, axis=0))
        self._seen = {name: when for name, when in self._seen.items() if now - when <= WITHIN}
        if any(
            abs(place - self._places[name]) > LEAP if name in self._places else name in self._seen
            for name, place in places.items()
        ):
            self.note_sign(now)
        self._places = places
        self._seen |= dict.fromkeys(places, now)

"""Tells whether one topic's messages alternate between different people.

A message does not name its publisher, and two trackers may use the same ids, so two streams cannot
be told apart and merged. Taken as one, they would hide people, and a hidden member looks like room.
"""

import math
from itertools import product
from statistics import median_low

from group_models.layouts import POSE
from group_perception.frames import SECOND, Frame

TURNS = 12
"""A tracker that misses people by chance shows two of them together before so many turns."""
PATIENCE = 3 * SECOND
"""How long a turn may last."""
SAME_PLACE = 0.4
"""Metres."""

Places = dict[complex, str]
"""Everyone's place on the floor, and their id."""


class InterleavingCheck:
    """Follows two people who take turns. Ids say little, so they are known by their places."""

    def __init__(self, topic: str) -> None:
        self._doubt = (
            f"The messages on {topic} alternate between different people, as those of two"
            " publishers do; give each publisher its own topic, and list those in `topics`."
        )
        self._last: Frame | None = None
        self._newest = 0
        self._pair: list[complex | None] = []
        """The one whose turn it is, and the other. None stands for any message that is in order,
        since a person who is only ever in late ones is hidden too."""
        self._turns = self._turned_at = 0

    def check(self, frame: Frame) -> Frame:
        """The frame, or else an empty one that is in doubt."""
        last, self._last = self._last, frame
        is_late = 0 <= self._newest - frame.stamp <= PATIENCE
        if not is_late:
            self._newest = frame.stamp
        if self._pair:
            self._follow(_places(frame), is_late=is_late)
        elif last and (is_late or not _plainly_follows(last, frame)):
            self._choose(_places(last), _places(frame), is_late=is_late)
        return frame._replace(people=(), doubt=self._doubt) if self._turns >= TURNS else frame

    def _choose(self, before: Places, now: Places, *, is_late: bool) -> None:
        come = [place for place in now if _find(place, before) is None]
        gone = [place for place in before if _find(place, now) is None]
        if come and gone:
            new, old = max(product(come, gone), key=lambda pair: abs(pair[0] - pair[1]))
            # One person whose depth jumps to and fro is the tracker's fault.
            if is_late or len(come) > 1 or now[new] != before[old]:
                self._pair = [new, old]
        elif come and is_late:
            self._pair = [come[0], None]
        self._turned_at = self._newest

    def _follow(self, now: Places, *, is_late: bool) -> None:
        found = [None if place is None else _find(place, now) for place in self._pair]
        shows_one, shows_other = (
            not is_late if old is None else new is not None
            for old, new in zip(self._pair, found, strict=True)
        )
        self._pair = [o if n is None else n for o, n in zip(self._pair, found, strict=True)]
        if shows_other and not shows_one:
            self._pair.reverse()
            self._turns, self._turned_at = self._turns + 1, self._newest
        elif shows_other or abs(self._newest - self._turned_at) > PATIENCE:
            self._pair, self._turns = [], 0


def _plainly_follows(last: Frame, frame: Frame) -> bool:
    """A quick look that settles most frames: the same ids, and a joint that has hardly moved."""
    if [person.id for person in last.people] != [person.id for person in frame.people]:
        return not (last.people and frame.people)
    for old, new in zip(last.people[:1], frame.people[:1], strict=True):
        for row in range(min(len(old.points), len(new.points))):
            x, y = (new.points.item(row, axis) - old.points.item(row, axis) for axis in (0, 1))
            if abs(x) + abs(y) < SAME_PLACE / 2 and new.points.item(row, 0):
                return True
    return not frame.people


def _places(frame: Frame) -> Places:
    places = {}
    for person in frame.people:
        rows = person.points[: 1 if person.layout is POSE else None].tolist()
        known = [(x, y) for x, y, z in rows if math.isfinite(x + y) and (x or y or z)]
        if known and not person.is_robot:
            places[complex(*map(median_low, zip(*known, strict=True)))] = person.id
    return places


def _find(place: complex, places: Places) -> complex | None:
    near = (other for other in places if abs(other - place) < SAME_PLACE)
    return min(near, key=lambda other: abs(other - place), default=None)

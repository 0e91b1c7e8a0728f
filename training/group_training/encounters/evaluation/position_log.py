"""Where people stood and faced, kept sparsely for drawing."""

import cmath
import heapq
import math
from array import array
from collections.abc import Mapping, Sequence
from itertools import count, repeat

import numpy as np

from group_perception.resampling import TICK
from group_perception.tracking import Track
from group_training.datasets.labels import Label
from group_training.encounters.evaluation.moments import snapshot_ticks
from group_training.metrics import Values

MAX_BYSTANDERS = 6
BYSTANDER_RANGE = 5.0


class Clip:
    """Snapshots of some people and of those nearest to them."""

    def __init__(self) -> None:
        self._rows: dict[str, array[float]] = {}

    def add(
        self, when: float, cast: Sequence[str], tracks: Mapping[str, Track], since: int
    ) -> None:
        """Whoever was last seen before the stamp `since` is out of view."""
        others = {person: track for person, track in tracks.items() if track.last_seen >= since}
        shown = [others.pop(person) for person in cast if person in others]
        distances = [
            (min((abs(track.position - own.position) for own in shown), default=0.0), person)
            for person, track in others.items()
        ]
        nearest = heapq.nsmallest(MAX_BYSTANDERS, distances)
        shown += [others[person] for distance, person in nearest if distance < BYSTANDER_RANGE]
        for track in shown:
            place, sighting = track.position, track.sighting
            self._rows.setdefault(track.id, array("d")).extend(
                (when, place.real, place.imag, _angle(sighting.facing), _angle(sighting.gaze))
            )

    def people(self) -> dict[str, Values]:
        """Each person's rows of when, x, y, and the yaw of body and head (NaN if unknown)."""
        return {person: np.array(rows).reshape(-1, 5) for person, rows in self._rows.items()}


class PositionLog:
    """A clip of each label, whose times are the numbers of its `snapshot_ticks`."""

    def __init__(self, labels: Sequence[Label], stale_after: int) -> None:
        self.clips = [Clip() for _ in labels]
        self._casts = [(label.newcomer, *label.members) for label in labels]
        self._stale_after = stale_after
        self._schedule = heapq.merge(
            *(zip(snapshot_ticks(label), repeat(i), count()) for i, label in enumerate(labels))
        )
        self._due = next(self._schedule, None)

    def advance(self, stamp: int, tracks: Mapping[str, Track]) -> None:
        """Take the snapshots that are due before `stamp`."""
        while self._due and self._due[0] * TICK < stamp:
            tick, index, number = self._due
            since = tick * TICK - self._stale_after
            self.clips[index].add(number, self._casts[index], tracks, since)
            self._due = next(self._schedule, None)


def _angle(direction: complex) -> float:
    return cmath.phase(direction) if direction else math.nan

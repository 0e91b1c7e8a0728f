"""How the people of one encounter stood and moved before: what their moves are judged against."""

from collections import deque
from collections.abc import Mapping, Sequence

import numpy as np

from group_models.relations import POSITION, History
from group_perception.tracking import Track

SHORTEST_AGE, LONGEST_AGE = 20.0, 60.0
"""Seconds for which a move shows: restless people's steps must not add up to a welcome."""
AGE_TIMES_SWAY = 0.6
"""The age in seconds, times the metres by which someone's place varies."""
EARLIER_AGE = 3.0
"""Longer than a reaction takes, so that a fresh one is not counted as restlessness."""


class Baselines:
    """It looks back to the start of the encounter, but only so far. It never reads the verdict."""

    def __init__(self) -> None:
        self.columns: dict[str, History] = {}
        """Each person's columns of a history from `BASELINE` on, once they have warmed up.

        An update replaces it, so a query may keep it.
        """
        self._pasts: dict[str, deque[History]] = {}
        self._since: dict[str, int] = {}

    def update(
        self, people: Sequence[Track], settled: Mapping[str, History], seconds: float
    ) -> None:
        """Take in `Resampler.settled`, as it is every so many `seconds`.

        Someone who is new, or whose history has begun again, starts from how they stand now.
        """
        self.columns = {t.id: self.columns[t.id] for t in people if self.knows(t)}
        self._pasts = {person: self._pasts[person] for person in self.columns}
        self._since = {track.id: track.since for track in people}
        for person, now in settled.items():
            past = self._pasts.setdefault(person, deque())
            past.append(now)
            age = max(
                AGE_TIMES_SWAY / max(now.real[POSITION, 1], AGE_TIMES_SWAY / LONGEST_AGE),
                SHORTEST_AGE,
            )
            while len(past) - 1 > age / seconds:
                past.popleft()
            earlier = past[max(len(past) - 1 - round(EARLIER_AGE / seconds), 0)]
            self.columns[person] = columns = np.concatenate([past[0][:, :1], earlier], axis=1)
            columns.imag[POSITION, -1] = now.imag[POSITION, -1]  # Unseen now, and not then.

    def knows(self, track: Track) -> bool:
        return track.id in self.columns and self._since[track.id] == track.since

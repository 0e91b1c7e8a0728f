"""How the people of one encounter stood when it began."""

from collections.abc import Mapping, Sequence

from group_models.relations import History
from group_perception.tracking import Track

BASELINE_TIME = 60.0
"""Seconds over which slow drift is taken as the way that the group stands."""


class Baselines:
    def __init__(self) -> None:
        self.poses: dict[str, History] = {}
        """Position, facing and gaze of each person who has been followed for long enough."""
        self._since: dict[str, int] = {}

    def update(
        self, people: Sequence[Track], settled: Mapping[str, History], seconds: float
    ) -> None:
        """Someone who is new, or whose history has begun again, starts from how they stand now."""
        poses = {t.id: self.poses[t.id] for t in people if self.knows(t)}
        for person, now in settled.items():
            before = poses.get(person, now)
            poses[person] = before + (now - before) * (seconds / BASELINE_TIME)
        self.poses, self._since = poses, {track.id: track.since for track in people}

    def knows(self, track: Track) -> bool:
        return track.id in self.poses and self._since[track.id] == track.since

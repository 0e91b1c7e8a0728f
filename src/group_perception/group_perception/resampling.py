"""Turns people's samples, at any rate, into 40 Hz ticks on the stamps' own clock."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_models.layouts import POSE, Layout
from group_models.relations import (
    BRIEF,
    FACING,
    GAZE,
    NOW,
    POSITION,
    RATE,
    RECENT,
    SETTLED,
    TIME_CONSTANTS,
    Floats,
    History,
)
from group_perception.bodies import body_frame
from group_perception.frames import SECOND
from group_perception.tracking import Track

TICK = SECOND // RATE
_GAINS = -np.expm1(-1 / (RATE * np.array(TIME_CONSTANTS)))
_SETTLING_TICKS = RATE // 2
"""Over a person's first ticks every mean is a plain average, so no one sample is the baseline."""
WARM_UP_TICKS = RATE // 2
_WATCH_TICKS = RATE // 5
"""From one measurement of restlessness to the next."""
_WATCH_TIME = 20.0
"""Seconds over which restlessness is averaged."""
_WILDEST = np.array([[0.15, 0.05], [0.6, 0.3], [0.6, 0.3]])
"""The most that one measurement counts, so that someone's walk to their place is soon forgotten."""


class Tick(NamedTuple):
    index: int  # type: ignore[assignment]
    """Time in ticks. The grid is absolute, so it does not depend on when listening began."""
    bodies: Floats
    """(people with joints, joints, channels), in the order of `Resampler.embodied`."""


class Resampler:
    """Interpolates between frames, holds whoever is unseen, and keeps their running means."""

    def __init__(self, layout: Layout | None, *, own_motion: bool = False) -> None:
        """Bodies have `layout`'s joints; `own_motion` is the architecture's."""
        self._layout, self._own_motion = layout, own_motion
        self._embodied_rows = np.zeros(0, np.intp)
        self._stamp: int | None = None
        self._histories: list[tuple[str, int]] = []
        self._poses = np.zeros((0, 3), np.complex128)
        self._bodies = np.zeros((0, 0, 4), np.float32)
        self._youngest = 0
        self.rows: dict[str, int] = {}
        """Each person's row in `means` and `ages`."""
        self.embodied: tuple[str, ...] = ()
        self.means: History = np.zeros((0, 3, len(TIME_CONSTANTS)), np.complex128)
        """Position, facing and gaze, averaged over each time constant."""
        self.ages = np.zeros(0, np.int64)
        """Ticks for which each person has been followed."""
        self._tracks: list[Track] = []
        self._restless = np.zeros((0, 3, 2))
        self._watched = np.zeros(0)

    def update(self, stamp: int, people: Mapping[str, Track]) -> Iterator[Tick]:
        """Yield each tick that this frame completes; `means` follows along."""
        tracks = [track for track in people.values() if track.last_usable is not None]
        poses = np.array([track.pose for track in tracks], np.complex128).reshape(-1, 3)
        histories = [(track.id, track.since) for track in tracks]
        jointed = [
            track for track in tracks if self._layout and track.sighting.person.layout is not POSE
        ]
        bodies = self._bodies[:0]
        if self._layout and jointed:
            bodies = body_frame([track.sighting for track in jointed], self._layout)
        embodied = tuple([track.id for track in jointed])
        if histories != self._histories or embodied != self.embodied:
            self._follow(histories, poses, embodied, bodies)

        start = stamp - 1 if self._stamp is None else self._stamp
        earlier_poses, earlier_bodies = self._poses, self._bodies
        self._stamp, self._tracks, self._poses, self._bodies = stamp, tracks, poses, bodies
        for index in range(start // TICK + 1, stamp // TICK + 1):
            share = (index * TICK - start) / (stamp - start)
            tick_poses = earlier_poses + (poses - earlier_poses) * share
            tick_bodies = earlier_bodies + (bodies - earlier_bodies) * share
            self._average(tick_poses)
            if index % _WATCH_TICKS == 0:
                self._watch(start)
            if self._own_motion:
                tick_bodies = self._add_motion(tick_poses, tick_bodies)
            yield Tick(index, tick_bodies)

    def settled(self, ids: Iterable[str], ticks: int = WARM_UP_TICKS) -> dict[str, History]:
        """A history's `SETTLED`, `RESTLESS` and `WATCHED` columns, if followed for `ticks`."""
        columns = np.zeros((len(self._tracks), 3, 3), np.complex128)
        columns[..., 0] = self.means[..., SETTLED]
        columns[..., 1] = self._restless.view(np.complex128)[..., 0]
        columns[:, POSITION, 2] = self._watched + 1j * self._unseen(self._stamp or 0)
        rows = [(person, self.rows[person]) for person in ids if person in self.rows]
        return {person: columns[row].copy() for person, row in rows if self.ages[row] >= ticks}

    def _unseen(self, stamp: int) -> NDArray[np.float64]:
        """Seconds from each person's last sighting until `stamp`."""
        return np.array([stamp - (track.last_usable or 0) for track in self._tracks]) / SECOND

    def _watch(self, since: int) -> None:
        """Someone who is held where they were last seen would seem calm, and is left out."""
        moves = np.abs(self.means[..., [RECENT, NOW]] - self.means[..., [SETTLED, BRIEF]])
        counts = (self._unseen(since) <= 0) & (self.ages > _SETTLING_TICKS)
        step = _WATCH_TICKS / RATE
        self._watched = np.minimum(self._watched + step * counts, _WATCH_TIME)
        gains = step * counts / np.maximum(self._watched, step)
        self._restless += (np.minimum(moves, _WILDEST) - self._restless) * gains[:, None, None]

    def _add_motion(self, poses: History, bodies: Floats) -> Floats:
        """Append each joint's offset from where it would be at the person's running-mean pose.

        Unlike a velocity, this does not amplify noise, and it fades once they stand still.
        """
        change = (poses[:, :GAZE] - self.means[:, :GAZE, RECENT]) * poses[:, FACING, None].conj()
        change = change.take(self._embodied_rows, axis=0)  # The step, then the turn.
        pairs = bodies.view(np.complex64)  # (forward + left j, up + visible j)
        moved = bodies[..., 3] * change[:, :1] + pairs[..., 0] * change[:, 1:]
        joined = np.concatenate([pairs, moved[..., None]], axis=2, dtype=np.complex64)
        return joined.view(np.float32)

    def _average(self, poses: History) -> None:
        self.ages += 1
        self._youngest += 1
        gains = _GAINS
        if self._youngest <= _SETTLING_TICKS:
            settling = np.where(self.ages <= _SETTLING_TICKS, 1 / self.ages, 0.0)
            gains = np.maximum(gains, settling[:, None, None])
        self.means += (poses[..., None] - self.means) * gains

    def _follow(
        self,
        histories: list[tuple[str, int]],
        poses: History,
        embodied: tuple[str, ...],
        bodies: Floats,
    ) -> None:
        """Carry over the state of those who stay; the others start from their first sample."""
        earlier_rows = {history: row for row, history in enumerate(self._histories)}
        earlier_poses = poses.copy()
        means = np.repeat(poses[..., None], len(TIME_CONSTANTS), axis=2)
        ages = np.zeros(len(histories), np.int64)
        restless, watched = np.zeros((len(histories), 3, 2)), np.zeros(len(histories))
        for row, history in enumerate(histories):
            if (old := earlier_rows.get(history)) is not None:
                earlier_poses[row], means[row] = self._poses[old], self.means[old]
                ages[row], watched[row] = self.ages[old], self._watched[old]
                restless[row] = self._restless[old]

        known_bodies = dict(zip(self.embodied, self._bodies, strict=True))
        earlier_bodies = bodies.copy()
        for row, person in enumerate(embodied):
            earlier_bodies[row] = known_bodies.get(person, bodies[row])

        self._histories, self._poses, self._bodies = histories, earlier_poses, earlier_bodies
        self.rows = {person: row for row, (person, _) in enumerate(histories)}
        self._embodied_rows = np.array([self.rows[person] for person in embodied], np.intp)
        self.embodied, self.means, self.ages = embodied, means, ages
        self._restless, self._watched = restless, watched
        self._youngest = int(ages.min(initial=_SETTLING_TICKS))

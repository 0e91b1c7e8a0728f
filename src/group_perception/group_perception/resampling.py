"""Turns people's samples, at any rate, into 40 Hz ticks on the stamps' own clock."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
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
from group_perception.bodies import Sighting, body_frame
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
    poses: History
    means: History
    embodied_rows: NDArray[np.intp]
    """Where in those two the people of `Resampler.embodied` are. One array until anyone changes."""
    earlier: Sequence[Sighting]
    later: Sequence[Sighting]
    """The same people in the frames before and after the tick."""
    share: float
    """How much of the time between those frames has passed."""
    resampler: "Resampler"

    @property
    def bodies(self) -> Floats:
        """(embodied people, joints, channels), of this tick alone."""
        floats: Floats = self.resampler.bodies([self])[0]
        return floats


class Resampler:
    """Interpolates between frames, holds whoever is unseen, and keeps their running means."""

    def __init__(self, layout: Layout | None, *, own_motion: bool = False) -> None:
        """Bodies have `layout`'s joints; `own_motion` is the architecture's."""
        self._layout, self._own_motion = layout, own_motion
        self._embodied_rows = np.zeros(0, np.intp)
        self._stamp: int | None = None
        self._histories: list[tuple[str, int]] = []
        self._poses = np.zeros((0, 3), np.complex128)
        self._sightings: list[Sighting] = []
        self._ticks = self._settled_at = 0
        self._began: list[int] = []
        """What `_ticks` was as each person's history began."""
        self.rows: dict[str, int] = {}
        """Each person's row in `means`. It is replaced, and never changed, as `means` is."""
        self.embodied: tuple[str, ...] = ()
        self.means: History = np.zeros((0, 3, len(TIME_CONSTANTS)), np.complex128)
        """Position, facing and gaze, averaged over each time constant."""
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
        sightings = [track.sighting for track in jointed]
        embodied = tuple([track.id for track in jointed])
        if histories != self._histories or embodied != self.embodied:
            self._follow(histories, poses, embodied, sightings)

        start = stamp - 1 if self._stamp is None else self._stamp
        earlier_poses, earlier = self._poses, self._sightings
        self._stamp, self._tracks, self._poses, self._sightings = stamp, tracks, poses, sightings
        for index in range(start // TICK + 1, stamp // TICK + 1):
            share = (index * TICK - start) / (stamp - start)
            now = earlier_poses + (poses - earlier_poses) * share
            self._average(now)
            if index % _WATCH_TICKS == 0:
                self._watch(start)
            yield Tick(index, now, self.means, self._embodied_rows, earlier, sightings, share, self)

    def bodies(self, ticks: Sequence[Tick]) -> Floats:
        """(ticks, embodied people, joints, channels), for ticks that share `embodied_rows`.

        On arrays this small, several ticks take little longer than one.
        """
        if not (self._layout and ticks[0].later):
            return np.zeros((len(ticks), 0, 0, 0), np.float32)
        frames = {id(each): each for tick in ticks for each in (tick.earlier, tick.later)}
        order = {key: number for number, key in enumerate(frames)}
        seen = body_frame([each for frame in frames.values() for each in frame], self._layout)
        seen = seen.reshape(len(frames), -1, *seen.shape[1:])
        earlier = seen.take([order[id(tick.earlier)] for tick in ticks], axis=0)
        later = seen.take([order[id(tick.later)] for tick in ticks], axis=0)
        shares = np.array([tick.share for tick in ticks], np.float32)
        bodies = earlier + (later - earlier) * shares[:, None, None, None]
        return _with_motion(ticks, bodies) if self._own_motion else bodies

    def age(self, person: str) -> int:
        """Ticks for which they have been followed; -1 if they are not."""
        row = self.rows.get(person)
        return -1 if row is None else self._ticks - self._began[row]

    def settled(self, ids: Iterable[str], ticks: int = WARM_UP_TICKS) -> dict[str, History]:
        """A history's `SETTLED`, `RESTLESS` and `WATCHED` columns, if followed for `ticks`."""
        columns = np.zeros((len(self._tracks), 3, 3), np.complex128)
        columns[..., 0] = self.means[..., SETTLED]
        columns[..., 1] = self._restless.view(np.complex128)[..., 0]
        unseen = [((self._stamp or 0) - (t.last_usable or 0)) / SECOND for t in self._tracks]
        columns.real[:, POSITION, 2], columns.imag[:, POSITION, 2] = self._watched, unseen
        return {each: columns[self.rows[each]].copy() for each in ids if self.age(each) >= ticks}

    def _watch(self, since: int) -> None:
        """Someone who is held where they were last seen would seem calm, and is left out."""
        moves = np.abs(self.means.take([RECENT, NOW], 2) - self.means.take([SETTLED, BRIEF], 2))
        step = _WATCH_TICKS / RATE
        steps = np.array(
            [
                step * (track.is_usable(since) and self._ticks - began > _SETTLING_TICKS)
                for track, began in zip(self._tracks, self._began, strict=True)
            ]
        )
        self._watched = np.minimum(self._watched + steps, _WATCH_TIME)
        gains = steps / np.maximum(self._watched, step)
        self._restless += (np.minimum(moves, _WILDEST) - self._restless) * gains[:, None, None]

    def _average(self, poses: History) -> None:
        self._ticks += 1
        gains = _GAINS
        if self._ticks <= self._settled_at:
            ages = self._ticks - np.array(self._began, np.int64)
            settling = np.where(ages <= _SETTLING_TICKS, 1 / ages, 0.0)
            gains = np.maximum(gains, settling[:, None, None])
        self.means = self.means + (poses[..., None] - self.means) * gains

    def _follow(
        self,
        histories: list[tuple[str, int]],
        poses: History,
        embodied: tuple[str, ...],
        sightings: list[Sighting],
    ) -> None:
        """Carry over the state of those who stay; the others start from their first sample."""
        earlier_rows = {history: row for row, history in enumerate(self._histories)}
        earlier_poses = poses.copy()
        means = np.repeat(poses[..., None], len(TIME_CONSTANTS), axis=2)
        began = [self._ticks] * len(histories)
        restless, watched = np.zeros((len(histories), 3, 2)), np.zeros(len(histories))
        for row, history in enumerate(histories):
            if (old := earlier_rows.get(history)) is not None:
                earlier_poses[row], means[row] = self._poses[old], self.means[old]
                began[row], watched[row] = self._began[old], self._watched[old]
                restless[row] = self._restless[old]

        known = dict(zip(self.embodied, self._sightings, strict=True))
        self._sightings = list(map(known.get, embodied, sightings))
        self._histories, self._poses = histories, earlier_poses
        self.rows = {person: row for row, (person, _) in enumerate(histories)}
        self._embodied_rows = np.array([self.rows[person] for person in embodied], np.intp)
        self.embodied, self.means, self._began = embodied, means, began
        self._restless, self._watched = restless, watched
        self._settled_at = max(began, default=0) + _SETTLING_TICKS


def _with_motion(ticks: Sequence[Tick], bodies: Floats) -> Floats:
    """Append each joint's offset from where it would be at the person's running-mean pose.

    Unlike a velocity, this does not amplify noise, and it fades once they stand still.
    """
    poses, means = np.array([tick.poses for tick in ticks]), np.array([t.means for t in ticks])
    change = (poses[..., :GAZE] - means[..., :GAZE, RECENT]) * poses[..., FACING, None].conj()
    change = change.take(ticks[0].embodied_rows, axis=1)  # The step, then the turn.
    pairs = bodies.view(np.complex64)  # (forward + left j, up + visible j)
    joined = np.empty((*pairs.shape[:-1], 3), np.complex64)
    joined[..., 0], joined[..., 1] = pairs[..., 0], pairs[..., 1]
    joined[..., 2] = bodies[..., 3] * change[..., :1] + pairs[..., 0] * change[..., 1:]
    return joined.view(np.float32)

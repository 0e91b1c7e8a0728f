"""Turns people's samples, at any rate, into 40 Hz ticks on the stamps' own clock."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from group_models.layouts import POSE, Layout
from group_models.relations import FACING, GAZE, RATE, RECENT, TIME_CONSTANTS, Floats, History
from group_perception.bodies import body_frame
from group_perception.frames import SECOND
from group_perception.tracking import Track

TICK = SECOND // RATE
_GAINS = -np.expm1(-1 / (RATE * np.array(TIME_CONSTANTS)))
_SETTLING_TICKS = RATE // 2
"""Over a person's first ticks every mean is a plain average, so no one sample is the baseline."""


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
        self._stamp, self._poses, self._bodies = stamp, poses, bodies
        for index in range(start // TICK + 1, stamp // TICK + 1):
            share = (index * TICK - start) / (stamp - start)
            tick_poses = earlier_poses + (poses - earlier_poses) * share
            tick_bodies = earlier_bodies + (bodies - earlier_bodies) * share
            self._average(tick_poses)
            if self._own_motion:
                tick_bodies = self._add_motion(tick_poses, tick_bodies)
            yield Tick(index, tick_bodies)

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
        for row, history in enumerate(histories):
            if (old := earlier_rows.get(history)) is not None:
                earlier_poses[row], means[row] = self._poses[old], self.means[old]
                ages[row] = self.ages[old]

        known_bodies = dict(zip(self.embodied, self._bodies, strict=True))
        earlier_bodies = bodies.copy()
        for row, person in enumerate(embodied):
            earlier_bodies[row] = known_bodies.get(person, bodies[row])

        self._histories, self._poses, self._bodies = histories, earlier_poses, earlier_bodies
        self.rows = {person: row for row, (person, _) in enumerate(histories)}
        self._embodied_rows = np.array([self.rows[person] for person in embodied], np.intp)
        self.embodied, self.means, self.ages = embodied, means, ages
        self._youngest = int(ages.min(initial=_SETTLING_TICKS))

"""Joins people who arrive on separate topics. Stamps alone drive it, so replay equals live."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from group_models.layouts import POSE
from group_perception.errors import InputError
from group_perception.frames import SECOND, Frame, Person
from group_perception.intake.faults import mixed_clocks
from group_perception.intake.fixed_frame import PATIENCE
from group_perception.intake.tf.tree import JUMP

_SAME_INSTANT = SECOND // 100
_MAX_STEP = 0.75
"""Metres between two samples beyond which an id has passed to someone else."""


def _stamp(frame: Frame) -> int:
    return frame.stamp


@dataclass
class _Topic:
    heard: int
    """The newest stamp on any topic when this one last spoke."""
    samples: list[Frame] = field(default_factory=list)

    @property
    def patience(self) -> float:
        """The silence that is usual for this topic."""
        if len(self.samples) == 1:
            return JUMP
        period = min((b.stamp - a.stamp for a, b in pairwise(self.samples[-3:])), default=0)
        return max(PATIENCE, 1.5 * period) if period <= JUMP else PATIENCE

    def is_due(self, stamp: int, now: int) -> bool:
        has_arrived = self.samples and self.samples[-1].stamp >= stamp - _SAME_INSTANT
        return not has_arrived and now - self.heard <= self.patience

    def at(self, stamp: int) -> Iterable[Person]:
        after = bisect_left(self.samples, stamp, key=_stamp)
        around = self.samples[max(after - 1, 0) : after + 1]
        del self.samples[: max(after - 3, 0)]
        if not around:
            return ()
        near, *rest = sorted(around, key=lambda sample: abs(sample.stamp - stamp))
        if abs(near.stamp - stamp) <= _SAME_INSTANT:
            return near.people
        if not rest or abs(rest[0].stamp - near.stamp) > self.patience:
            return ()
        share = (stamp - near.stamp) / (rest[0].stamp - near.stamp)
        others = {person.id: person for person in rest[0].people}
        return [_towards(person, others.get(person.id), share) for person in near.people]


def _towards(person: Person, other: Person | None, share: float) -> Person:
    if other is None or other.layout is not person.layout:
        return person
    with np.errstate(all="ignore"):
        step = other.points - person.points
        known = np.isfinite(step).all(axis=1)
        if person.layout is not POSE:
            known &= person.points.any(axis=1) & other.points.any(axis=1)
        if not known.any() or np.abs(step[known]).max(axis=1).min() > _MAX_STEP:
            return person
    return person._replace(
        points=person.points + np.where(np.reshape(known, (-1, 1)), step * share, 0.0)
    )


class Merger:
    """Gives a frame for each instant that any topic reports, once the others have caught up."""

    def __init__(self, topics: Iterable[str]) -> None:
        self._topics = {name: _Topic(0) for name in topics}
        self._instants: list[int] = []
        self._now: int | None = None
        self._released = 0
        self._strangers: dict[str, int] = {}
        self._frame_id: str | None = None

    def add(self, name: str, frame: Frame) -> list[Frame]:
        """Raises InputError for a sample that is too far in time from the other topics."""
        ready = []
        moved = bool(frame.people) and self._frame_id not in (None, frame.frame_id)
        if self._now is None or moved or self._is_new_time(name, frame.stamp, self._now):
            ready = self.flush()
            self._topics = {each: _Topic(frame.stamp) for each in self._topics}
            self._now, self._released = frame.stamp, frame.stamp - JUMP
        if frame.people:
            self._frame_id = frame.frame_id
        self._strangers.clear()
        topic = self._topics[name]
        topic.heard = self._now = max(self._now, frame.stamp)
        at = bisect_left(topic.samples, frame.stamp, key=_stamp)
        if at == len(topic.samples) or topic.samples[at].stamp != frame.stamp:
            topic.samples.insert(at, frame)
            insort(self._instants, frame.stamp)
        while self._instants and not any(
            each.is_due(self._instants[0], self._now) for each in self._topics.values()
        ):
            ready += self._release()
        return ready

    def flush(self) -> list[Frame]:
        return [frame for _ in range(len(self._instants)) for frame in self._release()]

    def _is_new_time(self, name: str, stamp: int, now: int) -> bool:
        if abs(stamp - now) <= JUMP:
            return False
        # A topic that kept time with the rest has looped or paused, as they will have.
        samples = self._topics[name].samples
        if samples and (stamp > now or stamp < samples[-1].stamp):
            return True
        # Any other is on its own clock, and takes over only if the rest stay silent.
        if abs(stamp - self._strangers.setdefault(name, stamp)) > JUMP:
            return True
        offset = f"{abs(stamp - now) / SECOND:.1f} s {'behind' if stamp < now else 'ahead of'}"
        raise InputError(f"its stamp is {offset} the other topics{mixed_clocks(stamp, now)}")

    def _release(self) -> list[Frame]:
        stamp = self._instants.pop(0)
        if stamp - self._released <= _SAME_INSTANT:
            return []
        self._released = stamp
        people = (person for topic in self._topics.values() for person in topic.at(stamp))
        return [Frame(stamp, tuple(people), self._frame_id or "")]

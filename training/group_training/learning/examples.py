"""Cuts labelled intervals out of recordings, through the stages that the live pipeline uses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_models.architecture import Architecture
from group_models.layouts import Layout
from group_models.relations import POSITION, RATE, SETTLED
from group_perception.bodies import sight
from group_perception.classification import WARM_UP_TICKS
from group_perception.frames import Frame, nanoseconds
from group_perception.resampling import TICK, Resampler
from group_perception.settings import PipelineSettings
from group_perception.tracking import Tracker
from group_training.labels import Label

BASELINE_TICKS = 5 * RATE
"""How long before its label an encounter may have begun."""
_STALE = nanoseconds(PipelineSettings().stale_after)


class Body(NamedTuple):
    first_tick: int
    joints: NDArray[np.float16]
    """(ticks, joints, channels), from the start of an encoder period."""


@dataclass(frozen=True)
class Example:
    """One labelled interval. People are the newcomer, then the members."""

    label: Label
    ticks: NDArray[np.int64]
    """The ticks to classify: the last of each encoder period."""
    means: NDArray[np.complex64]
    """(ticks, people, 3, time constants)."""
    baselines: NDArray[np.complex64]
    """(choices, people, 3): how people stood at moments when the encounter could have begun."""
    bodies: tuple[Body | None, ...]


@dataclass
class _Cutter:
    """Collects one label's example as the ticks go by."""

    label: Label
    architecture: Architecture
    ticks: list[int] = field(default_factory=list)
    means: list[NDArray[np.complex128]] = field(default_factory=list)
    baselines: list[NDArray[np.complex128]] = field(default_factory=list)
    bodies: dict[str, tuple[int, list[NDArray[np.float16]]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.people = (self.label.newcomer, *self.label.members)
        self.start, self.end = -(-self.label.start // TICK), self.label.end // TICK
        self.first_body = self.start - self.architecture.history_ticks
        self.opens = min(self.first_body, self.start - BASELINE_TICKS)

    def take_bodies(self, tick: int, embodied: Sequence[str], bodies: NDArray[np.float16]) -> None:
        for person, body in zip(embodied, bodies, strict=True):
            if person in self.bodies:
                self.bodies[person][1].append(body)
            elif person in self.people and tick % self.architecture.period == 0:
                self.bodies[person] = tick, [body]

    def take_means(self, tick: int, resampler: Resampler, unseen: set[str]) -> None:
        rows = [resampler.rows.get(person, -1) for person in self.people]
        if -1 in rows or not unseen.isdisjoint(self.people):
            return
        if resampler.ages[rows].min() < WARM_UP_TICKS:
            return
        means = resampler.means[rows]
        if tick <= self.start or not self.baselines:
            self.baselines.append(means[..., SETTLED])
        if tick >= self.start:
            self.ticks.append(tick)
            self.means.append(means)

    def finish(self) -> list[Example]:
        if not self.ticks:
            return []
        means, baselines = np.array(self.means), np.array(self.baselines)
        # Single precision is enough only near the origin.
        origin = baselines[0, 0, POSITION]
        means[:, :, POSITION] -= origin
        baselines[:, :, POSITION] -= origin
        bodies = tuple(
            Body(self.bodies[person][0], np.array(self.bodies[person][1]))
            if person in self.bodies
            else None
            for person in self.people
        )
        single = np.complex64
        ticks = np.array(self.ticks)
        return [Example(self.label, ticks, means.astype(single), baselines.astype(single), bodies)]


def extract(
    frames: Iterable[Frame], labels: Sequence[Label], architecture: Architecture, layout: Layout
) -> list[Example]:
    """The examples in one recording. A gap in the input splits an example, as it does a verdict."""
    waiting = sorted((_Cutter(label, architecture) for label in labels), key=lambda c: -c.opens)
    cutting: list[_Cutter] = []
    examples: list[Example] = []
    tracker, resampler = Tracker(), Resampler(layout, own_motion=architecture.own_motion)
    previous, embodied = None, resampler.embodied

    def split(cutters: list[_Cutter]) -> list[_Cutter]:
        examples.extend(example for cutter in cutters for example in cutter.finish())
        return [_Cutter(cutter.label, architecture) for cutter in cutters]

    for frame in frames:
        if previous is not None and frame.stamp <= previous:
            continue
        if previous is not None and frame.stamp - previous > _STALE:
            resampler, cutting = (
                Resampler(layout, own_motion=architecture.own_motion),
                split(cutting),
            )
        previous = frame.stamp
        tracker.update(frame.stamp, sight(frame.people))
        for tick in resampler.update(frame.stamp, tracker.tracks):
            if resampler.embodied != embodied:
                gone, embodied = set(embodied) - set(resampler.embodied), resampler.embodied
                cutting = [
                    split([cutter])[0] if gone & cutter.bodies.keys() else cutter
                    for cutter in cutting
                ]
            while waiting and waiting[-1].opens <= tick.index:
                cutting.append(waiting.pop())
            if over := [cutter for cutter in cutting if cutter.end < tick.index]:
                split(over)
                cutting = [cutter for cutter in cutting if cutter.end >= tick.index]
            for cutter in cutting:
                if embodied and tick.index >= cutter.first_body:
                    cutter.take_bodies(tick.index, embodied, tick.bodies.astype(np.float16))
                if (tick.index + 1) % architecture.period == 0:
                    oldest = frame.stamp - _STALE
                    unseen = {p for p, t in tracker.tracks.items() if not t.is_usable(oldest)}
                    cutter.take_means(tick.index, resampler, unseen)
        if not waiting and not cutting:
            break
    split(cutting)
    return examples

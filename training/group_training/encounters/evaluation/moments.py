"""What a planner that follows a stream of decisions would hold at each moment of a 40 Hz grid."""

import heapq
import math
from array import array
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from group_perception.encounters.smoothing import NO_ESTIMATE
from group_perception.frames import SECOND
from group_perception.resampling import TICK
from group_perception.results import Behavior, Decision, Reason
from group_training.datasets.labels import Label

LEAD_IN = 2 * SECOND // TICK
"""Ticks before a label that are shown but not scored."""
MIN_STRIDE, MAX_SNAPSHOTS = 8, 300
LONGEST_WELCOMES = 10
REASONS = tuple(Reason)


class Answer(IntEnum):
    """The first two are the classes, in order."""

    ACCOMMODATE = 0
    IGNORE = 1
    UNKNOWN = 2
    MISSED = 3
    """There is no decision on these people."""


_ANSWERS = {behavior: Answer[behavior.name] for behavior in Behavior}


def tick_at(stamp: int) -> int:
    """The first moment at or after `stamp`."""
    return -(-stamp // TICK)


def shown_ticks(label: Label) -> range:
    return range(tick_at(label.start) - LEAD_IN, tick_at(label.end))


def snapshot_ticks(label: Label) -> range:
    """The moments at which geometry is kept for the replay."""
    ticks = shown_ticks(label)
    return ticks[:: max(MIN_STRIDE, math.ceil(len(ticks) / MAX_SNAPSHOTS))]


class Trace:
    """What was held about one label's people, at each of its `shown_ticks`."""

    def __init__(self, label: Label) -> None:
        self.label = label
        self.ticks, self._snapshots = shown_ticks(label), snapshot_ticks(label)
        self._members = frozenset(label.members)
        self.answers = array("b")
        self.reasons = array("b")
        """Indices into REASONS."""
        self.probabilities = array("f")  # As in the message, so a recorded topic scores the same.
        self.geometry = array("d")
        """Rows of snapshot number, the ring's x, y and radius, and the approach x, y and yaw."""

    def fit(self, decision: Decision) -> float:
        """The Jaccard index of the members if the decision is about this label's people, or 0."""
        if decision.newcomer_id != self.label.newcomer:
            return 0.0
        ours, theirs = len(self._members), len(decision.group.member_ids)
        shared = len(self._members.intersection(decision.group.member_ids))
        return shared / (ours + theirs - shared) if 2 * shared >= min(ours, theirs) else 0.0

    def add(self, tick: int, decision: Decision | None) -> None:
        self.answers.append(_ANSWERS[decision.behavior] if decision else Answer.MISSED)
        self.reasons.append(REASONS.index(decision.reason) if decision else 0)
        self.probabilities.append(decision.p_accommodate if decision else NO_ESTIMATE)
        if decision and tick in self._snapshots:
            center, radius = decision.group.center, decision.group.radius
            place, yaw = decision.approach or (complex(math.nan, math.nan), math.nan)
            number = self._snapshots.index(tick)
            self.geometry.extend(
                (number, center.real, center.imag, radius, place.real, place.imag, yaw)
            )


class Welcome(NamedTuple):
    """An unbroken spell of ACCOMMODATE that no label covers."""

    ticks: int
    recording: str
    first_tick: int
    newcomer: str
    members: tuple[str, ...]


class UnlabelledWelcomes:
    def __init__(self) -> None:
        self.count = self.ticks = 0
        self.longest: list[Welcome] = []

    def add(self, welcome: Welcome) -> None:
        self.count += 1
        self.ticks += welcome.ticks
        self.longest = heapq.nlargest(LONGEST_WELCOMES, [*self.longest, welcome])

    def merge(self, other: "UnlabelledWelcomes") -> None:
        self.count += other.count
        self.ticks += other.ticks
        self.longest = heapq.nlargest(LONGEST_WELCOMES, [*self.longest, *other.longest])


class Listener:
    """Takes one recording's decisions in order. Each holds until replaced, ended or stale."""

    def __init__(
        self, labels: Sequence[Label], stale_after: int, unlabelled: UnlabelledWelcomes
    ) -> None:
        self.traces = [Trace(label) for label in labels]
        self._recording = labels[0].recording
        self._stale_after, self.unlabelled = stale_after, unlabelled
        self._waiting = sorted(self.traces, key=lambda trace: -trace.ticks.start)
        self._open: list[Trace] = []
        self._held: dict[tuple[str, str], Decision] = {}
        self._welcomes: dict[tuple[str, str], Welcome] = {}
        self._tick = -(2**63)

    def hear(self, decision: Decision) -> None:
        self._advance(tick_at(decision.stamp))
        key = decision.group.id, decision.newcomer_id
        if decision.ended:
            self._held.pop(key, None)
        else:
            self._held[key] = decision

    def finish(self) -> None:
        self._advance(2**63)

    def _advance(self, stop: int) -> None:
        while self._tick < stop:
            while self._waiting and self._waiting[-1].ticks.start <= self._tick:
                self._open.append(self._waiting.pop())
            if self._open or self._held or self._welcomes:
                self._sample(self._tick)
                self._tick += 1
            else:
                self._tick = min(stop, self._waiting[-1].ticks.start) if self._waiting else stop

    def _sample(self, tick: int) -> None:
        oldest = tick * TICK - self._stale_after
        self._held = held = {key: d for key, d in self._held.items() if d.stamp >= oldest}
        welcomes = {key for key, d in held.items() if d.behavior is Behavior.ACCOMMODATE}
        for trace in self._open:
            fits = [(fit, d.stamp, key) for key, d in held.items() if (fit := trace.fit(d))]
            trace.add(tick, held[max(fits)[2]] if fits else None)
            if tick * TICK >= trace.label.start:
                welcomes.difference_update(key for _, _, key in fits)
        self._open = [trace for trace in self._open if tick + 1 < trace.ticks.stop]

        for key in self._welcomes.keys() - welcomes:
            welcome = self._welcomes.pop(key)
            self.unlabelled.add(welcome._replace(ticks=tick - welcome.first_tick))
        for key in welcomes - self._welcomes.keys():
            people = held[key].newcomer_id, held[key].group.member_ids
            self._welcomes[key] = Welcome(0, self._recording, tick, *people)

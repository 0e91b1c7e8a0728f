"""Finds a recording's encounters for someone to label, with no model's opinion involved."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from group_models.geometric import GeometricRule
from group_models.relations import Floats, History
from group_perception.encounters.smoothing import NO_ESTIMATE
from group_perception.frames import SECOND, Frame, nanoseconds
from group_perception.pipeline import Pipeline
from group_perception.results import Decision
from group_perception.settings import PipelineSettings
from group_training.encounters.evaluation.checks import Span
from group_training.encounters.evaluation.position_log import Clip

MIN_DURATION = SECOND
SNAPSHOT_PERIOD = SECOND // 10
_MILLISECOND = SECOND // 1000


class Found(NamedTuple):
    start: int
    end: int
    newcomer: str
    members: tuple[str, ...]
    """Those who made up the group for longest."""
    clip: Clip
    """Its times are seconds on the recording's clock."""


class _Undecided(GeometricRule):
    """A verdict would decide when a newcomer has joined, and so show in an encounter's end."""

    def classify(
        self, history: History, present: Floats, embeddings: Floats
    ) -> tuple[Floats, Floats]:
        return np.full(len(present), NO_ESTIMATE, np.float32), present


@dataclass
class _Running:
    start: int
    next_snapshot: int
    line_ups: Counter[tuple[str, ...]] = field(default_factory=Counter)
    clip: Clip = field(default_factory=Clip)


class Finder:
    def __init__(self, path: Path, settings: PipelineSettings) -> None:
        self.pipeline = Pipeline(_Undecided(), settings)
        self.too_short = 0
        self._span = Span(str(path))
        self._running: dict[tuple[str, str], _Running] = {}

    def find(self, frames: Iterator[Frame]) -> Iterator[Found]:
        """Yield each encounter as it ends."""
        for decision in self.pipeline.run(map(self._in_order, frames)):
            key = decision.group.id, decision.newcomer_id
            if not decision.ended:
                self._follow(key, decision)
            elif running := self._running.pop(key, None):
                if decision.stamp - running.start < MIN_DURATION:
                    self.too_short += 1
                    continue
                # Whole milliseconds survive a spreadsheet, even on the Unix clock.
                start = running.start + -running.start % _MILLISECOND
                end = decision.stamp - decision.stamp % _MILLISECOND
                members = running.line_ups.most_common(1)[0][0]
                yield Found(start, end, decision.newcomer_id, members, running.clip)

    def _in_order(self, frame: Frame) -> Frame:
        self._span.extend(frame.stamp)
        return frame

    def _follow(self, key: tuple[str, str], decision: Decision) -> None:
        stamp, members = decision.stamp, decision.group.member_ids
        if key not in self._running:
            self._running[key] = _Running(stamp, stamp)
        running = self._running[key]
        if stamp >= running.next_snapshot:
            running.next_snapshot = stamp + SNAPSHOT_PERIOD
            running.line_ups[members] += 1
            since = stamp - nanoseconds(self.pipeline.settings.stale_after)
            cast = decision.newcomer_id, *members
            running.clip.add(stamp / SECOND, cast, self.pipeline.scene.tracks, since)

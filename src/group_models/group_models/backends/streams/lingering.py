"""Lets a gesture linger in an embedding, so that a beckon outlasts the arm's being seen."""

from collections.abc import Sequence

import numpy as np

from group_models.backends.streams.base import EncoderStream, take_or_blank
from group_models.relations import RATE, Floats

FADE = 0.08
"""Of a gesture's strength in a second, where 0.5 is even odds and a clear gesture has over 1."""


class Lingering:
    def __init__(self, weights: Floats, period: int) -> None:
        """`weights` (gestures, embedding size) are those of `GroupEvidence.gestures`."""
        self._head, self._inverse = weights.T.copy(), np.linalg.pinv(weights.T)
        self._fade = FADE * period / RATE
        self.gestures = len(weights)

    def __call__(self, embeddings: Floats, held: Floats) -> tuple[Floats, Floats]:
        """Once a period: the nearest embeddings that show what is held, and what is held next."""
        strengths = embeddings @ self._head
        held = np.maximum(strengths, held - self._fade)
        return embeddings + ((held - strengths) * (held > 0)) @ self._inverse, held


class LingeringStream(EncoderStream):
    """Its embeddings are renewed as each period ends."""

    def __init__(self, stream: EncoderStream, weights: Floats) -> None:
        super().__init__(stream.architecture)
        self._stream, self._linger = stream, Lingering(weights, self.period)
        self._held = np.zeros((0, self._linger.gestures), np.float32)

    def set_people(self, ids: Sequence[str]) -> None:
        self._stream.set_people(ids)
        super().set_people(ids)

    def step(self, tick: int, bodies: Floats) -> None:
        self._stream.step(tick, bodies)
        if (tick + 1) % self.period == 0:
            self._embeddings, self._held = self._linger(self._stream.embeddings, self._held)

    def _regather(self, rows: list[int]) -> None:
        self._held = take_or_blank(self._held, rows)

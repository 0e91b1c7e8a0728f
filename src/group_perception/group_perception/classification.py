"""Feeds a model: everyone's body on every tick, and all encounters in one batch."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from group_models.inference import Model
from group_models.relations import BRIEF, POSITION, RATE, SCALES, SETTLED, History
from group_perception.encounter import Encounter
from group_perception.resampling import Resampler, Tick
from group_perception.tracking import Track

WARM_UP_TICKS = RATE // 2


class Estimate(NamedTuple):
    probability: float
    pull: list[float]
    positions: list[complex]
    """The members', lightly smoothed."""


class Classifier:
    """Each person is encoded once, so cost grows with people and not with pairs."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._streams = model.encoders()
        self.reset()

    def reset(self) -> None:
        """Forget everyone. The streams stay, as they are costly to build on a GPU."""
        for stream in self._streams:
            if stream.ids:
                stream.set_people(())
        own_motion = any(stream.architecture.own_motion for stream in self._streams)
        self._resampler = Resampler(self._model.layout, own_motion=own_motion)
        self._casting: tuple[tuple[str, ...], frozenset[str]] | None = None
        self._body_rows: list[list[int]] = [[] for _ in self._streams]
        self._encoded: dict[str, tuple[int, int, int]] = {}
        """Each encoded person's stream, row in it, and first tick."""
        self._tick = 0

    def advance(self, stamp: int, tracks: Mapping[str, Track], members: frozenset[str]) -> bool:
        """Run the ticks that this frame completes, and say whether there were any."""
        ticked = False
        for tick in self._resampler.update(stamp, tracks):
            self._tick, ticked = tick.index, True
            if self._streams:
                self._encode(tick, members if len(self._streams) > 1 else frozenset())
        return ticked

    def settled(self, ids: Collection[str]) -> dict[str, History]:
        """The slowest running mean of each of these people who has warmed up."""
        resampler = self._resampler
        rows = {person: resampler.rows[person] for person in ids if person in resampler.rows}
        return {
            person: resampler.means[row, :, SETTLED].copy()
            for person, row in rows.items()
            if resampler.ages[row] >= WARM_UP_TICKS
        }

    def is_warm(self, encounter: Encounter) -> bool:
        resampler = self._resampler
        for person in encounter.ids:
            row = resampler.rows.get(person)
            if row is None or resampler.ages[row] < WARM_UP_TICKS:
                return False
            if person not in encounter.baselines:
                return False
            if person in self._encoded and self._tick - self._encoded[person][2] < WARM_UP_TICKS:
                return False
        return True

    def classify(self, encounters: Sequence[Encounter]) -> list[Estimate]:
        casts = [encounter.ids for encounter in encounters]
        shape = len(casts), max(map(len, casts))
        history = np.zeros((*shape, 3, SCALES), np.complex128)
        embeddings = np.zeros((*shape, self._model.embedding_size), np.float32)
        present = np.zeros((shape[0], shape[1] - 1), np.float32)
        rows, means = self._resampler.rows, self._resampler.means
        for index, (encounter, cast) in enumerate(zip(encounters, casts, strict=True)):
            history[index, : len(cast), :, :-1] = means.take([rows[p] for p in cast], axis=0)
            history[index, : len(cast), :, -1] = [encounter.baselines[p] for p in cast]
            present[index, : len(cast) - 1] = 1.0
            for slot, person in enumerate(cast):
                if place := self._encoded.get(person):
                    embeddings[index, slot] = self._streams[place[0]].embeddings[place[1]]

        probabilities, pulls = self._model.classify(history, present, embeddings)
        positions = history[:, 1:, POSITION, BRIEF].tolist()
        return [
            Estimate(probability, pull[: len(cast) - 1], places[: len(cast) - 1])
            for probability, pull, places, cast in zip(
                probabilities.tolist(), pulls.tolist(), positions, casts, strict=True
            )
        ]

    def _encode(self, tick: Tick, members: frozenset[str]) -> None:
        casting = self._resampler.embodied, members
        if casting != self._casting:
            self._recast(tick.index, *casting)
        for stream, rows in zip(self._streams, self._body_rows, strict=True):
            if rows:
                stream.step(tick.index, tick.bodies.take(rows, axis=0))

    def _recast(self, tick: int, embodied: tuple[str, ...], members: frozenset[str]) -> None:
        """Members go to the first encoder and others to the last, starting as a period starts."""
        admitting = tick % self._streams[0].period == 0
        encoded: dict[str, tuple[int, int, int]] = {}
        casts: list[list[str]] = [[] for _ in self._streams]
        self._body_rows = [[] for _ in self._streams]
        for body_row, person in enumerate(embodied):
            role = 0 if person in members else len(self._streams) - 1
            earlier_role, _, first_tick = self._encoded.get(person, (None, 0, tick))
            if role == earlier_role or admitting:
                encoded[person] = (
                    role,
                    len(casts[role]),
                    first_tick if role == earlier_role else tick,
                )
                casts[role].append(person)
                self._body_rows[role].append(body_row)
        for stream, cast in zip(self._streams, casts, strict=True):
            if tuple(cast) != stream.ids:
                stream.set_people(cast)
        self._encoded = encoded
        self._casting = (embodied, members) if len(encoded) == len(embodied) else None

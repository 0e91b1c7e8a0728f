"""Feeds a model: everyone's body on every tick, and all encounters in one batch."""

from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, count
from typing import NamedTuple

import numpy as np

from group_models.inference import Model
from group_models.relations import BASELINE, COLUMNS, Floats, History
from group_perception.encounters.baselines import Baselines
from group_perception.resampling import WARM_UP_TICKS, Resampler, Tick
from group_perception.tracking import Track


class Query(NamedTuple):
    """One encounter, as far as the model can read it."""

    ids: Sequence[str]
    """The newcomer, then the members who have warmed up."""
    baselines: Baselines


class Prediction(NamedTuple):
    probability: float
    pull: list[float]
    """Of each member of the query, in order. It may be padded."""


class Batch(NamedTuple):
    """The arguments of `Model.classify`."""

    history: History
    present: Floats
    embeddings: Floats


class _Seat(NamedTuple):
    """Where a person is encoded."""

    stream: int
    row: int
    name: str
    """Never used twice, so that nobody inherits what a stream holds of another."""
    first_tick: int


class Classifier:
    """Each person is encoded once, so cost grows with people and not with pairs."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._streams = model.encoders()
        self._names = map(str, count())
        self._tick = 0
        self.reset()

    def reset(self) -> None:
        """Forget everyone. The streams stay, as they are costly to build on a GPU."""
        own_motion = any(stream.architecture.own_motion for stream in self._streams)
        self._resampler = Resampler(self._model.layout, own_motion=own_motion)
        self._casting: tuple[tuple[str, ...], frozenset[str]] | None = None
        self._seats: dict[str, _Seat] = {}
        self._body_rows: list[list[int]] = []

    def advance(self, stamp: int, tracks: Mapping[str, Track], members: frozenset[str]) -> bool:
        """Run the ticks that this frame completes, and say whether there were any."""
        ticked = False
        for tick in self._resampler.update(stamp, tracks):
            self._tick, ticked = tick.index, True
            if self._streams:
                self._encode(tick, members if len(self._streams) > 1 else frozenset())
        return ticked

    def settled(self, ids: Collection[str]) -> dict[str, History]:
        """What `Baselines` remembers of each of these people who has warmed up."""
        return self._resampler.settled(ids)

    def is_warm(self, person: str) -> bool:
        row, seat = self._resampler.rows.get(person), self._seats.get(person)
        if row is None or self._resampler.ages[row] < WARM_UP_TICKS:
            return False
        return not seat or self._tick - seat.first_tick >= WARM_UP_TICKS

    def gather(self, queries: Sequence[Query]) -> Batch:
        """What the model reads of these encounters, as of the last tick."""
        casts = [query.ids for query in queries]
        batch = history, present, embeddings = self._blank(len(casts), max(map(len, casts)))
        rows, means = self._resampler.rows, self._resampler.means
        encoded = [stream.embeddings for stream in self._streams]
        for index, (cast, baselines) in enumerate(queries):
            people = history[index, : len(cast)]
            people[..., :BASELINE] = means.take([rows[p] for p in cast], axis=0)
            people[..., BASELINE:] = [baselines.columns[p] for p in cast]
            present[index, : len(cast) - 1] = 1.0
            for slot, person in enumerate(cast):
                if seat := self._seats.get(person):
                    embeddings[index, slot] = encoded[seat.stream][seat.row]
        return batch

    def classify(self, batches: Sequence[Batch]) -> list[Prediction]:
        """One estimate for each encounter of each batch, from one run of the model."""
        batch = batches[0] if len(batches) == 1 else self._join(batches)
        probabilities, pulls = self._model.classify(*batch)
        return list(map(Prediction, probabilities.tolist(), pulls.tolist()))

    def _blank(self, encounters: int, people: int) -> Batch:
        return Batch(
            np.zeros((encounters, people, 3, COLUMNS), np.complex128),
            np.zeros((encounters, people - 1), np.float32),
            np.zeros((encounters, people, self._model.embedding_size), np.float32),
        )

    def _join(self, batches: Sequence[Batch]) -> Batch:
        counts, widths = zip(*(batch.history.shape[:2] for batch in batches), strict=True)
        joined = self._blank(sum(counts), max(widths))
        for (history, present, embeddings), end in zip(batches, accumulate(counts), strict=True):
            rows, people = slice(end - len(history), end), history.shape[1]
            joined.history[rows, :people] = history
            joined.present[rows, : people - 1] = present
            joined.embeddings[rows, :people] = embeddings
        return joined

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
        seats: dict[str, _Seat] = {}
        self._body_rows = [[] for _ in self._streams]
        for body_row, person in enumerate(embodied):
            role = 0 if person in members else len(self._streams) - 1
            seat = self._seats.get(person)
            if seat is None or seat.stream != role:
                if not admitting:
                    continue
                seat = _Seat(role, 0, next(self._names), tick)
            seats[person] = seat._replace(row=len(self._body_rows[role]))
            self._body_rows[role].append(body_row)
        for stream, rows in zip(self._streams, self._body_rows, strict=True):
            names = tuple(seats[embodied[row]].name for row in rows)
            # A stream with nobody in it is not run, so it need not be resized to nothing.
            if names and names != stream.ids:
                stream.set_people(names)
        self._seats = seats
        self._casting = (embodied, members) if len(seats) == len(embodied) else None

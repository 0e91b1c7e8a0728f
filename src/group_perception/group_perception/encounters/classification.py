"""Feeds a model: everyone's body on every tick, and all encounters in one batch."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from group_models.inference import Model
from group_models.relations import BASELINE, COLUMNS, Floats, History
from group_perception.resampling import WARM_UP_TICKS, Resampler, Tick
from group_perception.tracking import Track

_NO_MEANS = np.zeros((3, BASELINE), np.complex128)
_NO_BASELINE = np.zeros((3, COLUMNS - BASELINE), np.complex128)


@dataclass(slots=True)
class Moment:
    """Everyone on one tick."""

    tick: Tick
    rows: Mapping[str, int]
    """Each person's row in the tick's means."""
    embeddings: Mapping[str, Floats]
    """Of those who are encoded. They are final once `Classifier.classify` has been called."""


class Query(NamedTuple):
    """One encounter on one tick, as far as the model can read it."""

    moment: Moment
    ids: Sequence[str]
    """The newcomer, then the members who have warmed up."""
    baselines: Mapping[str, History]


class Prediction(NamedTuple):
    probability: float
    pull: list[float]
    """Of each member of the query, in order. It may be padded."""


class _Seat(NamedTuple):
    """Where a person is encoded."""

    stream: int
    name: str
    """Never used twice, so that nobody inherits what a stream holds of another."""
    first_tick: int


class Classifier:
    """Each person is encoded once, so cost grows with people and not with pairs."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._streams = model.encoders()
        self._names = map(str, count())
        self._refresh_period = min((each.refresh_period for each in self._streams), default=1)
        self._no_embedding = np.zeros(model.embedding_size, np.float32)
        self._waiting: list[Moment] = []
        """Those whose bodies are yet to be encoded."""
        self._tick = 0
        self.moment: Moment | None = None
        """The tick that the newest frame completed, or the last of several."""
        self.reset()

    def reset(self) -> None:
        """Forget everyone. The streams stay, as they are costly to build on a GPU."""
        self._encode()
        own_motion = any(stream.architecture.own_motion for stream in self._streams)
        self._resampler = Resampler(self._model.layout, own_motion=own_motion)
        self._casting: tuple[tuple[str, ...], frozenset[str]] | None = None
        self._seats: dict[str, _Seat] = {}
        self._body_rows: list[list[int]] = []
        self._embeddings: dict[str, Floats] = {}

    def advance(self, stamp: int, tracks: Mapping[str, Track], members: frozenset[str]) -> None:
        """Run the ticks that this frame completes. Their bodies wait for `classify`."""
        resampler, self.moment = self._resampler, None
        for tick in resampler.update(stamp, tracks):
            self._tick = tick.index
            casting = resampler.embodied, members if len(self._streams) > 1 else frozenset()
            if self._waiting and self._waiting[0].tick.embodied_rows is not tick.embodied_rows:
                self._encode()
            if self._streams and casting != self._casting:
                self._encode()
                self._recast(tick.index, *casting)
            self.moment = Moment(tick, resampler.rows, self._embeddings)
            if self._seats:
                self._waiting.append(self.moment)

    def settled(self, ids: Collection[str]) -> dict[str, History]:
        """What `Baselines` remembers of each of these people who has warmed up."""
        return self._resampler.settled(ids)

    def is_warm(self, person: str) -> bool:
        if self._resampler.age(person) < WARM_UP_TICKS:
            return False
        seat = self._seats.get(person)
        return not seat or self._tick - seat.first_tick >= WARM_UP_TICKS

    def classify(self, queries: Sequence[Query]) -> list[Prediction]:
        """One estimate for each query, from one run of the model. Call it even if there is none."""
        # Until an embedding is due, bodies can wait for more to be resampled with.
        if len(self._waiting) > (self._tick + 1) % self._refresh_period:
            self._encode()
        if not queries:
            return []
        probabilities, pulls = self._model.classify(*self._gather(queries))
        return list(map(Prediction, probabilities.tolist(), pulls.tolist()))

    def _gather(self, queries: Sequence[Query]) -> tuple[History, Floats, Floats]:
        """The arguments of `Model.classify`."""
        width, blank = max([len(query.ids) for query in queries]), self._no_embedding
        shape = len(queries), width
        means, baselines, embeddings, present = [], [], [], []
        for moment, ids, columns in queries:
            padding = width - len(ids)
            means += [moment.tick.means[moment.rows[person]] for person in ids]
            baselines += [columns[person] for person in ids]
            embeddings += [moment.embeddings.get(person, blank) for person in ids]
            means += [_NO_MEANS] * padding
            baselines += [_NO_BASELINE] * padding
            embeddings += [blank] * padding
            present.append([1.0] * (len(ids) - 1) + [0.0] * padding)
        return (
            np.concatenate([np.array(means), np.array(baselines)], 2).reshape(*shape, 3, COLUMNS),
            np.array(present, np.float32),
            np.array(embeddings).reshape(*shape, len(blank)),
        )

    def _encode(self) -> None:
        moments, self._waiting = self._waiting, []
        if not moments:
            return
        bodies = self._resampler.bodies([moment.tick for moment in moments])
        fed = [
            (stream, bodies.take(rows, axis=1))
            for stream, rows in zip(self._streams, self._body_rows, strict=True)
            if rows
        ]
        for number, moment in enumerate(moments):
            for stream, own in fed:
                stream.step(moment.tick.index, own[number])
            if (moment.tick.index + 1) % self._refresh_period == 0:
                self._read_embeddings()
            moment.embeddings = self._embeddings

    def _read_embeddings(self) -> None:
        rows = [iter(stream.embeddings) for stream in self._streams]
        self._embeddings = {person: next(rows[seat.stream]) for person, seat in self._seats.items()}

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
                seat = _Seat(role, next(self._names), tick)
            seats[person] = seat
            self._body_rows[role].append(body_row)
        for stream, rows in zip(self._streams, self._body_rows, strict=True):
            names = tuple(seats[embodied[row]].name for row in rows)
            # A stream with nobody in it is not run, so it need not be resized to nothing.
            if names and names != stream.ids:
                stream.set_people(names)
        self._seats = seats
        self._read_embeddings()
        self._casting = (embodied, members) if len(seats) == len(embodied) else None

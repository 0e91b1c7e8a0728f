"""Matches on their grid of steps, and the batches of sequences that are drawn from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_models.activity.model import Inputs
from group_models.activity_spec.schema import Schema
from group_models.relations import Floats
from group_perception.activity.events import Coded, Events
from group_perception.activity.features import Indices
from group_perception.activity.recognizer import model_inputs
from group_perception.activity.stepping import joined_agents, rows_of_events, whole_match
from group_training.activity.learning.matches import Match

UNKNOWN = -1
CELLS_ACROSS, PARTS, TRANSFER_ROWS = 6, 5, 50_000


class Stepped(NamedTuple):
    inputs: Inputs
    truth: Indices
    """(rows, levels): the class at the middle one of a row's events; UNKNOWN if it has none."""
    event_rows: Indices


def match_inputs(schema: Schema, events: Events) -> tuple[Inputs, Indices]:
    """What a model reads of a whole match, and the row of each event."""
    pieces = [model_inputs(schema, steps) for steps in whole_match(schema, events)]
    agents = joined_agents([Coded(piece.agents, tuple(piece.names)) for piece in pieces])
    steps, arrives, features, places = (
        np.concatenate([getattr(piece, name) for piece in pieces])
        for name in ("steps", "arrives", "features", "places")
    )
    inputs = Inputs(steps, *agents, arrives, features, places)
    return inputs, rows_of_events(schema, events, steps, agents)


def stepped(schema: Schema, match: Match) -> Stepped:
    inputs, event_rows = match_inputs(schema, match.events)
    order = np.argsort(event_rows, kind="stable")
    rows, firsts, counts = np.unique(event_rows[order], return_index=True, return_counts=True)
    truth = np.full((len(inputs.steps), match.truth.shape[1]), UNKNOWN)
    truth[rows] = match.truth[order[firsts + counts // 2]]
    return Stepped(inputs, truth, event_rows)


def class_weights(truth: Indices, classes: int) -> NDArray[np.float64]:
    """Inverse square roots of the shares. Inverse shares would give up too much accuracy."""
    counts = np.bincount(truth[truth != UNKNOWN], minlength=classes)
    shares = counts / counts.sum()
    weights = np.where(counts > 0, np.maximum(shares, 1e-3), 1.0) ** -0.5
    return weights / (weights @ shares)


class SequenceBatch(NamedTuple):
    """Arrays are (steps, sequences, ...). A short sequence is filled up with its last row."""

    features: Floats
    places: Floats
    truth: Indices
    arrives: NDArray[np.bool_]
    """(sequences,): whether it starts as its agent comes."""
    seating: tuple[Indices, Floats, Indices] | None
    """The parts of a `Seating`."""


class Sequences:
    """All matches' rows, end to end.

    A moment is a step at which someone is there, and a track is one stay of an agent.
    """

    def __init__(self, matches: Sequence[Stepped]) -> None:
        inputs = [match.inputs for match in matches]
        self.features = np.concatenate([own.features for own in inputs])
        self.places = np.concatenate([own.places for own in inputs])
        self.truth = np.concatenate([match.truth for match in matches])
        self._arrives = np.concatenate([own.arrives for own in inputs])
        self._ends = np.cumsum([len(own.steps) for own in inputs])
        opens = np.concatenate([np.diff(own.steps, prepend=-1) != 0 for own in inputs])
        self._moments = np.cumsum(opens) - 1
        self._moment_starts = np.append(np.flatnonzero(opens), len(opens))
        self.most_agents = int(np.diff(self._moment_starts).max())

        orders = [np.argsort(own.agents, kind="stable") for own in inputs]
        offsets = self._ends - [*map(len, orders)]
        self._by_track = np.concatenate([*map(np.add, orders, offsets)])
        self._ranks = np.argsort(self._by_track)
        """Where each row is in `_by_track`."""
        arrivals = self._arrives[self._by_track]
        self._tracks = (np.cumsum(arrivals) - 1)[self._ranks]
        self._track_starts = np.append(np.flatnonzero(arrivals), len(arrivals))

    def rows(self, matches: int) -> int:
        """How many rows the first `matches` have."""
        return int(self._ends[matches - 1])

    def transfer(self, columns: list[int], rows: int) -> float:
        """The share of the labels' entropy that `columns` explain in matches that were left out.

        It is high for places on a game's map, and zero for pixels of unrelated cameras.
        """
        known = np.flatnonzero(self.truth[:rows, 0] != UNKNOWN)
        known = known[:: 1 + len(known) // TRANSFER_ROWS]
        cells = np.zeros(len(known), np.int64)
        for values in self.features[known[:, None], columns].T:
            edges = np.quantile(values, np.arange(1, CELLS_ACROSS) / CELLS_ACROSS)
            cells = cells * CELLS_ACROSS + np.searchsorted(edges, values)
        parts = np.searchsorted(self._ends, known, "right") % PARTS
        if not parts.any():
            parts = np.arange(len(known)) * PARTS // len(known)
        gains = [0.0]
        for truth in self.truth[known].T:
            counts = np.zeros((PARTS, cells.max() + 1, truth.max() + 1))
            np.add.at(counts, (parts, cells, truth), 1)
            others = counts.sum(axis=0) - counts
            overall = others.sum(axis=1, keepdims=True) + 1
            overall /= overall.sum(axis=2, keepdims=True)
            local = (others + overall) / (others.sum(axis=2, keepdims=True) + 1)
            if (entropy := -(counts * np.log(overall)).sum()) > 0:
                gains.append(1 + (counts * np.log(0.8 * local + 0.2 * overall)).sum() / entropy)
        return max(gains)

    def alone(
        self, rows: int, count: int, window: int, random: np.random.Generator
    ) -> SequenceBatch:
        """`count` sequences of agents who need not meet, from the first `rows`."""
        anchors = random.integers(rows, size=count)
        tracks = self._tracks[anchors]
        first, end = self._track_starts[tracks], self._track_starts[tracks + 1]
        starts = self._ranks[anchors] - random.integers(window, size=count)
        starts = np.maximum(np.minimum(starts, end - window), first)
        return self._batch(starts, np.minimum(end - starts, window), None)

    def together(
        self, rows: int, count: int, window: int, random: np.random.Generator
    ) -> SequenceBatch:
        """Everyone in some windows of time: about `count` sequences, from the first `rows`."""
        moments = self._moments[rows - 1] + 1
        starts, lengths, seats, scenes = [], [], [], []
        sequences = seen = 0
        while sequences < count:
            first = random.integers(1 - window, moments)
            first = max(min(first, moments - window), 0)
            last = min(first + window, moments)
            own = np.arange(self._moment_starts[first], self._moment_starts[last])
            _, firsts, sequence, counts = np.unique(
                self._tracks[own], return_index=True, return_inverse=True, return_counts=True
            )
            moment = self._moments[own]
            starts.append(self._ranks[own[firsts]])
            lengths.append(counts)
            seats.append([moment - first + seen, own - self._moment_starts[moment]])
            scenes.append([moment - moment[firsts][sequence], sequence + sequences])
            sequences, seen = sequences + len(firsts), seen + last - first
        (moment, seat), (step, sequence) = np.hstack(seats), np.hstack(scenes)
        seated = np.zeros((seen, seat.max() + 1), np.int64)
        present = np.zeros(seated.shape, np.float32)
        seated[moment, seat], present[moment, seat] = step * sequences + sequence, 1.0
        cells = np.zeros((step.max() + 1, sequences), np.int64)
        cells[step, sequence] = moment * seated.shape[1] + seat
        spans = np.concatenate(lengths)
        cells = np.take_along_axis(cells, _padded_steps(spans), axis=0)
        return self._batch(np.concatenate(starts), spans, (seated, present, cells))

    def _batch(
        self, starts: Indices, lengths: Indices, seating: tuple[Indices, Floats, Indices] | None
    ) -> SequenceBatch:
        rows = self._by_track[starts + _padded_steps(lengths)]
        truth = self.truth[rows]
        truth[np.arange(len(rows))[:, None] >= lengths] = UNKNOWN
        return SequenceBatch(
            self.features[rows], self.places[rows], truth, self._arrives[rows[0]], seating
        )


def _padded_steps(lengths: Indices) -> Indices:
    return np.minimum(np.arange(lengths.max())[:, None], lengths - 1)

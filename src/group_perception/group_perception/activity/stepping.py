"""Puts irregular events on a grid of steps. Training, `recognize` and the node all use this."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from group_models.activity_spec.schema import Schema
from group_perception.activity.events import Coded, Events, Vocabulary
from group_perception.activity.features import REACH, Indices, Rows, Values
from group_perception.errors import InputError
from group_perception.frames import SECOND

MAX_AGENTS = 256
"""At one step."""
MAX_STEP_EVENTS = 100_000
EVENTS_AT_ONCE = 16_384
_LARGEST = 1e100
"""Values are cut here, so that their differences and squares stay finite."""


@dataclass(frozen=True)
class Steps:
    """One row for each step and each agent who is there, by step and then by name."""

    numbers: Indices
    """Of the step. The match's first event is in step 0."""
    stamps: Indices
    """Of the step's newest event, whoever's it was; the step's own time if it had none."""
    agents: Coded
    rows: Rows


class _Waiting(NamedTuple):
    """Events, in the schema's terms."""

    stamps: Indices
    agents: Indices
    values: Values
    """(events, numeric columns)."""
    words: Indices
    """(events, categorical columns): the place among all vocabularies' words, or -1."""


class _Records(NamedTuple):
    """What an agent's events in one step came to."""

    steps: Indices
    agents: Indices
    values: Values
    totals: Values
    counts: Indices
    shares: NDArray[np.float32]


Table = TypeVar("Table", _Waiting, _Records)
Stamps = TypeVar("Stamps", int, Indices)


def _take(table: Table, rows: Any) -> Table:
    columns: list[Any] = [column[rows] for column in table]
    return type(table)(*columns)


def _join(first: Table, second: Table) -> Table:
    pairs: Iterator[Any] = zip(first, second, strict=True)
    return type(first)(*(np.concatenate(pair) for pair in pairs))


class Stepper:
    """Takes one match's events in pieces of any size; the steps do not depend on the pieces.

    An agent is there from its first event until `schema.hold` steps after its last, and keeps its
    latest values meanwhile. Time in which nobody is there costs nothing.
    """

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._vocabularies: dict[str, Vocabulary] = {}
        self._words = 0
        for name, words in schema.categories.items():
            self._vocabularies[name] = Vocabulary(words, self._words)
            self._words += len(words)
        self._origin: int | None = None
        self._open = 0
        """The first step that has not been given out."""
        self._names: list[str] = []
        none, no_words = np.zeros(0, np.int64), np.zeros((0, len(schema.categories)), np.int64)
        self._waiting = _Waiting(none, none, np.zeros((0, len(schema.numbers))), no_words)
        self._records = self._gather(self._waiting, none)

    def push(self, events: Events, *, complete: bool = False) -> Iterator[Steps]:
        """The steps that `events` complete. A step is complete once a later one has an event.

        `complete` says that no more will come in the newest step, as `flush` does.

        Raises InputError for an event in a completed step, or past a limit. The piece of
        EVENTS_AT_ONCE events that holds it then changes nothing.
        """
        if wrong := (self._vocabularies.keys() & events.numbers.keys()) or (
            events.categories.keys() & self._schema.numeric
        ):
            kind = "text" if min(wrong) in self._vocabularies else "numbers"
            raise InputError(f"The model was trained with {kind} in the column {min(wrong)!r}.")
        for start in range(0, len(events.stamps), EVENTS_AT_ONCE):
            piece = slice(start, start + EVENTS_AT_ONCE)
            used, agents = _distinct(events.agents.codes[piece])
            names = [events.agents.names[code] for code in used]
            last = complete and piece.stop >= len(events.stamps)
            yield from self._advance(self._encode(events, piece, agents), names, last=last)
        if complete:
            yield from self.flush()

    def flush(self) -> Iterator[Steps]:
        """Complete the newest step. Later steps may follow."""
        if len(self._waiting.stamps):
            yield from self._advance(_take(self._waiting, slice(0)), [], last=True)

    def _encode(self, events: Events, piece: slice, agents: Indices) -> _Waiting:
        values = np.full((len(agents), len(self._schema.numbers)), np.nan)
        for index, name in enumerate(self._schema.numeric):
            if name in events.numbers:
                values[:, index] = events.numbers[name][piece]
        values = np.where(np.isfinite(values), values.clip(-_LARGEST, _LARGEST), np.nan)
        words = np.full((len(agents), len(self._vocabularies)), -1)
        for index, (name, vocabulary) in enumerate(self._vocabularies.items()):
            if name in events.categories:
                codes, names = events.categories[name]
                used, inverse = _distinct(codes[piece])
                known = [vocabulary.code(names[code]) if code >= 0 else -1 for code in used]
                words[:, index] = np.array(known)[inverse]
        return _Waiting(events.stamps[piece], agents, values, words)

    def _advance(self, new: _Waiting, new_names: list[str], *, last: bool) -> Iterator[Steps]:
        schema, hold = self._schema, self._schema.hold
        names, old_codes, new_codes = self._merge_names(new_names)
        waiting = self._waiting._replace(agents=old_codes[self._waiting.agents])
        new = new._replace(agents=new_codes[new.agents])
        events = _join(waiting, new)
        events = _take(events, events.stamps.argsort(kind="stable"))
        origin = int(events.stamps[0]) if self._origin is None else self._origin
        steps = step_numbers(schema, origin, events.stamps)
        if steps[0] < self._open:
            raise InputError(
                f"The event at {events.stamps[0] / SECOND:.3f} s came after its step was answered."
            )
        newest = int(steps[-1])
        if _most_past(steps, MAX_STEP_EVENTS):
            raise InputError(f"A step holds more than {MAX_STEP_EVENTS:,} events; check the times.")

        earlier = self._records._replace(agents=old_codes[self._records.agents])
        records = _join(earlier, self._gather(events, steps))
        records = _take(records, np.lexsort((records.steps, records.agents)))
        gaps = records.steps[1:] - records.steps[:-1]
        goes_on = (records.agents[1:] == records.agents[:-1]) & (gaps <= hold + 1)
        arrives = np.concatenate([[True], ~goes_on])
        records = records._replace(values=_carried_forward(records.values, arrives))

        # Each record lasts until the agent's next one, or for as long as an agent is held.
        lengths = np.minimum(hold, newest - records.steps) + 1
        lengths[:-1][goes_on] = gaps[goes_on]
        firsts = lengths.cumsum() - lengths
        source = np.arange(len(lengths)).repeat(lengths)
        idle = np.arange(len(source)) - firsts[source]
        numbers, agents = records.steps[source] + idle, records.agents[source]
        if crowd := _most_past(numbers, MAX_AGENTS):
            raise InputError(f"{crowd} agents are there at once, and the limit is {MAX_AGENTS}.")

        end = newest + last
        at = np.flatnonzero((numbers >= self._open) & (numbers < end))
        at = at[numbers[at].argsort(kind="stable")]
        kept = (records.steps < end) & (records.steps >= end - REACH - hold - 1)
        self._records = _take(records, kept)
        self._waiting = _take(events, steps >= end)
        self._origin, self._open, self._names = origin, end, names
        if not len(at):
            return

        record, fresh = source[at], idle[at] == 0
        arrivals = np.maximum.accumulate(np.where(arrives, firsts, 0))
        rows = Rows(
            history=np.ascontiguousarray(records.values[source].T),
            at=at,
            ages=np.minimum(at - arrivals[record], REACH),
            idle=idle[at],
            counts=records.counts[record] * fresh,
            totals=np.where(fresh, records.totals[record].T, np.nan),
            shares=records.shares[record].T,
        )
        numbers = numbers[at]
        latest = steps.searchsorted(numbers, "right") - 1
        own_time = origin + numbers * schema.step
        stamps = np.where(steps[latest] == numbers, events.stamps[latest], own_time)
        yield Steps(numbers, stamps, Coded(agents[at].astype(np.int32), tuple(names)), rows)

    def _merge_names(self, new: list[str]) -> tuple[list[str], Indices, Indices]:
        """The sorted names of those still remembered and the new, and the new codes of both."""
        remembered = {*self._records.agents.tolist(), *self._waiting.agents.tolist()}
        names = sorted({*new, *(self._names[code] for code in remembered)})
        codes = {name: code for code, name in enumerate(names)}
        old_codes, new_codes = (
            np.array([codes.get(name, -1) for name in some], np.int64)
            for some in (self._names, new)
        )
        return names, old_codes, new_codes

    def _gather(self, events: _Waiting, steps: Indices) -> _Records:
        """For each agent and step, each number's last value and sum, and each word's share."""
        order = np.lexsort((steps, events.agents))
        steps, agents, words = steps[order], events.agents[order], events.words[order]
        starts = np.ones(len(steps), np.bool_)
        starts[1:] = (steps[1:] != steps[:-1]) | (agents[1:] != agents[:-1])
        firsts, record = starts.nonzero()[0], starts.cumsum() - 1
        counts, given = np.bincount(record), events.values[order]
        values = _carried_forward(given, starts)[firsts + counts - 1]
        totals = np.add.reduceat(np.where(np.isnan(given), 0.0, given), firsts)
        totals[np.isnan(values)] = np.nan
        cells = (record[:, None] * self._words + words)[words >= 0]
        tally = np.bincount(cells, minlength=len(firsts) * self._words)
        shares = (tally.reshape(len(firsts), self._words) / counts[:, None]).astype(np.float32)
        return _Records(steps[firsts], agents[firsts], values, totals, counts, shares)


def step_numbers(schema: Schema, origin: int, stamps: Stamps) -> Stamps:
    return -((origin + schema.slack - stamps) // schema.step)


def whole_match(schema: Schema, events: Events) -> Iterator[Steps]:
    return Stepper(schema).push(events, complete=True)


def rows_of_events(schema: Schema, events: Events, steps: Indices, agents: Coded) -> Indices:
    """For each event of a whole match, its row among those with these `steps` and `agents`."""
    code_of = {name: code for code, name in enumerate(agents.names)}
    codes = np.array([code_of.get(name, -1) for name in events.agents.names])[events.agents.codes]
    distinct, ranks = np.unique(steps, return_inverse=True)
    wanted = np.searchsorted(distinct, step_numbers(schema, int(events.stamps[0]), events.stamps))
    keys = ranks * len(code_of) + agents.codes
    order = np.argsort(keys, kind="stable")
    return order[np.searchsorted(keys[order], wanted * len(code_of) + codes)]


def joined_agents(pieces: list[Coded]) -> Coded:
    names = sorted({name for piece in pieces for name in piece.names})
    code_of = {name: code for code, name in enumerate(names)}
    codes = [np.array([code_of[n] for n in piece.names], np.int32)[piece.codes] for piece in pieces]
    return Coded(np.concatenate([np.zeros(0, np.int32), *codes]), tuple(names))


def _distinct(codes: NDArray[np.int32]) -> tuple[list[int], Indices]:
    """As `np.unique` with its inverse, which takes several times as long on a step's events."""
    used = sorted(set(codes.tolist()))
    return used, np.array(used).searchsorted(codes)


def _carried_forward(values: Values, starts: NDArray[np.bool_]) -> Values:
    """Fill each NaN from the rows above it, back to the nearest of `starts`."""
    own = ~np.isnan(values) | starts[:, None]
    sources = np.maximum.accumulate(own * np.arange(len(values))[:, None], axis=0)
    return values[sources, np.arange(values.shape[1])]


def _most_past(numbers: Indices, limit: int) -> int:
    """How often the commonest number occurs, or 0 if that is within the limit."""
    most = np.unique(numbers, return_counts=True)[1].max() if len(numbers) > limit else 0
    return most if most > limit else 0

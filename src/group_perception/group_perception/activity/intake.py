"""Checks an `AgentEventArray`, and keeps of it what a model reads. Nothing here imports ROS."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from group_models.activity_spec.schema import Schema
from group_perception.activity.events import Coded, Events, Vocabulary
from group_perception.activity.stepping import MAX_STEP_EVENTS
from group_perception.errors import InputError
from group_perception.frames import MAX_ID_LENGTH, MAX_STAMP, nanoseconds, plain_name
from group_perception.intake.cdr import UNREADABLE, Cursor, Deserializer
from group_perception.intake.fields import stamp_of
from group_perception.intake.names import column_name

_FOR_EVER = 2.0**31
"""Seconds. Differences of stamps then still fit 64 bits."""
_spelled = lru_cache(maxsize=4096)(column_name)


class Instant(NamedTuple):
    """One message's events."""

    stamp: int
    match: str
    frame_id: str
    next_stamp: int | None
    """Of the next message, if the publisher knows it."""
    agents: list[str]
    numbers: list[list[float]]
    """For each event, the schema's numeric columns."""
    words: list[list[int]]
    """For each event and categorical column, the place in its vocabulary, or -1."""
    columns: set[str]
    """Those of the schema that the message names."""


def read_message(data: bytes, deserialize: Deserializer) -> Any:
    """As `deserialize` does for an `AgentEventArray`, in a third of the time that rclpy takes."""
    with suppress(*UNREADABLE):
        cursor = Cursor(data)
        sec, nanosec = cursor.read("<iI")
        stamp = SimpleNamespace(sec=sec, nanosec=nanosec)
        header, match = SimpleNamespace(stamp=stamp, frame_id=cursor.text()), cursor.text()
        events = [
            SimpleNamespace(
                agent=cursor.text(),
                numeric_names=cursor.texts(),
                numeric_values=cursor.read(f"<{n}d", 8) if (n := cursor.count()) else (),
                categorical_names=cursor.texts(),
                categorical_values=cursor.texts(),
            )
            for _ in range(cursor.count())
        ]
        (next_in,) = cursor.read("<d", 8)
        cursor.finish()
        return SimpleNamespace(header=header, match=match, events=events, next_in=next_in)
    return deserialize(data)


class EventIntake:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._numeric = {name: at for at, name in enumerate(schema.numeric)}
        self._categorical = {name: at for at, name in enumerate(schema.categorical)}
        self._vocabularies = [Vocabulary(words) for words in schema.categories.values()]

    def read(self, message: Any) -> Instant:
        """Raises InputError."""
        stamp, frame_id = stamp_of(message.header), message.header.frame_id
        if stamp > MAX_STAMP:
            raise InputError("the stamp is out of range")
        if not message.next_in >= 0:
            raise InputError(f"next_in is {message.next_in}; give seconds, or 0 if it is unknown")
        if len(message.events) > MAX_STEP_EVENTS:
            raise InputError(f"it holds more than {MAX_STEP_EVENTS:,} events")
        agents = [plain_name(event.agent) for event in message.events]
        if not all(agents):
            raise InputError("an event names no agent")
        if max(map(len, (message.match, frame_id, *agents))) > MAX_ID_LENGTH:
            raise InputError(f"a name is longer than {MAX_ID_LENGTH} characters")
        gap = nanoseconds(min(message.next_in, _FOR_EVER))
        match = plain_name(message.match)
        instant = Instant(
            stamp, match, frame_id, stamp + gap if gap else None, agents, [], [], set()
        )
        for event in message.events:
            numbers, words = [math.nan] * len(self._numeric), [-1] * len(self._categorical)
            for name, value in self._features(event, "numeric"):
                numbers[self._numeric[name]] = value
                instant.columns.add(name)
            for name, word in self._features(event, "categorical"):
                at = self._categorical[name]
                words[at] = self._vocabularies[at].code(word.strip())
                instant.columns.add(name)
            instant.numbers.append(numbers)
            instant.words.append(words)
        return instant

    def events(self, instants: Sequence[Instant]) -> Events:
        """`instants` are in order of time, and hold one event or more."""
        schema, agents = self._schema, [agent for each in instants for agent in each.agents]
        code_of = {name: code for code, name in enumerate(sorted(set(agents)))}
        numbers = np.array([row for each in instants for row in each.numbers], np.float64)
        words = np.array([row for each in instants for row in each.words], np.int32)
        return Events(
            np.array([each.stamp for each in instants for _ in each.agents], np.int64),
            Coded(np.array([code_of[agent] for agent in agents], np.int32), tuple(code_of)),
            dict(zip(schema.numeric, numbers.T, strict=True)),
            {
                name: Coded(words[:, at], schema.categories[name])
                for name, at in self._categorical.items()
            },
        )

    def _features(self, event: Any, kind: str) -> Iterator[tuple[str, Any]]:
        """The event's numeric or categorical features that the model knows."""
        names, values = getattr(event, f"{kind}_names"), getattr(event, f"{kind}_values")
        own, other = self._numeric, self._categorical
        if kind == "categorical":
            own, other = other, own
        if len(names) != len(values):
            raise InputError(
                f"agent {event.agent!r:.40} has {len(names)} {kind}_names"
                f" but {len(values)} {kind}_values"
            )
        seen = set()
        for given, value in zip(names, values, strict=True):
            name = given if given in own else _spelled(given[:MAX_ID_LENGTH])
            if name in other:
                raise InputError(f"the model did not learn {name!r} as a {kind} feature")
            if name in seen:
                raise InputError(f"agent {event.agent!r:.40} gives {name!r} twice")
            if name in own:
                seen.add(name)
                yield name, value

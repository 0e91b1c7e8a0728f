"""Boils a match down to a bounded number of columns of time, for the report's script."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_models.activity_spec.schema import Schema
from group_models.relations import Floats
from group_perception.activity.answers import reported_rows
from group_perception.activity.events import Coded, Events
from group_perception.activity.features import Indices, Values
from group_perception.activity.recognizer import Activities
from group_perception.frames import SECOND

MAX_AGENTS = 40
MAP_SIZE = 1000
"""Positions are whole numbers up to this."""


class Course(NamedTuple):
    """One model's answers over one match, with a row for each time and agent."""

    stamps: Indices
    period: int
    """The usual time between an agent's rows."""
    reach: int
    """How long before its stamp the events of a row may lie."""
    agents: Coded
    answers: Mapping[str, Coded]
    position: tuple[str, ...]
    """The events' x and y columns, if there are any."""
    y_down: bool = False
    features: tuple[str, ...] = ()
    feature_attention: Floats | None = None
    temporal_attention: Floats | None = None

    @classmethod
    def of(cls, schema: Schema, activities: Activities, events: Events) -> "Course":
        rows = reported_rows(schema, activities)
        attention = activities.feature_attention, activities.temporal_attention
        return cls(
            events.stamps[0] + activities.steps[rows] * schema.step,
            schema.step,
            schema.step - schema.slack - 1,
            activities.agents.take(rows),
            {level: activities.labels(level).take(rows) for level in activities.classes},
            schema.position,
            bool(schema.box),  # Boxes come from a camera's picture.
            schema.feature_names,
            *(None if weights is None else weights[rows] for weights in attention),
        )


class ClassNames:
    """Numbers the classes of models and labels alike, whatever their letter case."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._codes: dict[str, int] = {}

    def codes(self, column: Coded) -> NDArray[np.int32]:
        for name in column.names:
            if self._codes.setdefault(name.casefold(), len(self.names)) == len(self.names):
                self.names.append(name)
        own = np.array([self._codes[name.casefold()] for name in column.names], np.int32)
        return own[column.codes]


class TimeBins:
    """A cell for each column of time and each of the agents who are there longest."""

    def __init__(self, course: Course, events: Events, columns: int) -> None:
        self.start, self._reach = int(course.stamps.min()), course.reach
        periods = (int(course.stamps.max()) - self.start) // course.period + 2
        self.width = -(-periods // columns) * course.period
        self.columns = int(self._columns_of(course.stamps).max()) + 1
        presence = np.bincount(course.agents.codes)
        longest = np.argsort(-presence, kind="stable")[:MAX_AGENTS]
        self.agents = [course.agents.names[code] for code in np.sort(longest) if presence[code]]
        self.left_out = np.count_nonzero(presence) - len(self.agents)
        self._size = len(self.agents) * self.columns
        self._cells = self._cells_of(course.agents, course.stamps)
        self.of_events = self._cells_of(events.agents, events.stamps)

    def commonest(self, codes: NDArray[np.integer], cells: Indices | None = None) -> Values:
        """Of the course's rows in each cell, or of those in `cells`; NaN where there are none."""
        cells = self._cells if cells is None else cells
        kinds = int(codes.max()) + 1
        pairs, counts = np.unique(cells * kinds + codes, return_counts=True)
        cells, values = np.divmod(pairs, kinds)
        order = np.lexsort((-counts, cells))
        firsts = order[np.diff(cells[order], prepend=-1) != 0]
        result = np.full(self._size + 1, np.nan)
        result[cells[firsts]] = values[firsts]
        return result[:-1]

    def mean(self, values: NDArray[np.floating], cells: Indices | None = None) -> Values:
        cells = np.where(np.isfinite(values), self._cells if cells is None else cells, self._size)
        sums, counts = (np.bincount(cells, w, self._size + 1)[:-1] for w in (values, None))
        return sums / np.where(counts, counts, np.nan)

    def places(self, events: Events, position: tuple[str, ...]) -> dict[str, Values]:
        """Both axes have one scale. A few stray values do not shrink the map."""
        if not position or not events.numbers.keys() >= set(position):
            return {}
        points = np.array([self.mean(events.numbers[name], self.of_events) for name in position])
        known = points[:, np.isfinite(points).all(axis=0)]
        if not known.size:
            return {}
        low, high = np.quantile(known, [0.001, 0.999], axis=1, keepdims=True, method="nearest")
        scaled = (points.clip(low, high) - low) / ((high - low).max() or 1.0)
        return dict(zip("xy", MAP_SIZE * scaled, strict=True))

    def packed(self, strips: Mapping[str, Values], present: Values) -> dict[str, Any]:
        """Each agent's strips as whole numbers, -1 for none, from its first column to its last."""
        shape, agents = (len(self.agents), self.columns), []
        whole = {
            key: np.nan_to_num(np.rint(values), nan=-1).astype(int).reshape(shape)
            for key, values in strips.items()
        }
        for at, there in enumerate(np.isfinite(present).reshape(shape)):
            first, last = np.flatnonzero(there)[[0, -1]].tolist()
            own = {key: values[at, first : last + 1].tolist() for key, values in whole.items()}
            agents.append({"name": self.agents[at], "first": first, **own})
        return {
            "start": self.start / SECOND,
            "width": self.width / SECOND,
            "columns": self.columns,
            "leftOut": int(self.left_out),
            "agents": agents,
        }

    def _columns_of(self, stamps: Indices) -> Indices:
        return (stamps - self.start + self._reach) // self.width

    def _cells_of(self, agents: Coded, stamps: Indices) -> Indices:
        """The rows of agents who are not shown go to one cell past the last."""
        seats = {name: seat for seat, name in enumerate(self.agents)}
        seat = np.array([seats.get(name, -1) for name in agents.names])[agents.codes]
        columns = self._columns_of(stamps).clip(0, self.columns - 1)
        return np.where(seat < 0, self._size, seat * self.columns + columns)

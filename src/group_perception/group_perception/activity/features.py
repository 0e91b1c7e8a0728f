"""What a model reads of one agent at one step: values, their changes, movement and categories."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from group_models.activity_spec.schema import (
    AMOUNT,
    CHANGE,
    FLAG,
    LEVEL,
    PLACE_CHANNELS,
    POSITION,
    STATE,
    Column,
    Schema,
)
from group_models.relations import Floats

Values = NDArray[np.float64]
Indices = NDArray[np.int64]
Described = Iterator[tuple[str, str, Values]]
"""Each feature's name, kind and values in the data's own units; NaN where it is not known."""

LAGS, MOVEMENT_LAGS = (1, 4, 16), (1, 2, 4, 8, 16)
"""Steps over which changes are measured."""
REACH = max(MOVEMENT_LAGS)
VELOCITY_LAG = 4


@dataclass(frozen=True)
class Rows:
    """One row for each agent and step, with the values that came before."""

    history: Values
    """(numeric columns, earlier and present rows): each agent's latest values, step after step."""
    at: Indices
    """Where each row is in `history`."""
    ages: Indices
    """Steps since the agent came, up to REACH."""
    idle: Indices
    """Steps since its last event."""
    counts: Indices
    """Its events in this step."""
    totals: Values
    """(numeric columns, rows): the sum of the values that they gave; NaN if they gave none."""
    shares: Floats
    """(words of all vocabularies, rows): the share of its latest step's events with that word."""
    _lags: dict[int, tuple[Indices, Values]] = field(default_factory=dict, init=False)

    def value(self, column: int, lag: int = 0) -> Values:
        return self.history[column][self._back(lag)[0] if lag else self.at]

    def rate(self, column: int, lag: int) -> Values:
        """Change in a step, over the last `lag` steps or as many as there have been."""
        values, (earlier, span) = self.history[column], self._back(lag)
        return (values[self.at] - values[earlier]) / span

    def span(self, lag: int) -> Values:
        return self._back(lag)[1]

    def _back(self, lag: int) -> tuple[Indices, Values]:
        """Where in `history` each row was `lag` steps ago, and the steps since then, at least 1."""
        if lag not in self._lags:
            steps = np.minimum(self.ages, lag)
            self._lags[lag] = self.at - steps, np.maximum(steps, 1.0)
        return self._lags[lag]


def features(schema: Schema, rows: Rows) -> Floats:
    """(rows, features). What is not known takes the feature's centre."""
    result = np.empty((len(schema.features), len(rows.at)))
    for out, (_, _, values) in zip(result, describe(schema, rows), strict=True):
        out[:] = values
    centres, scales = schema.scaling
    result -= centres
    result /= scales
    result[np.isnan(result)] = 0.0
    return np.arcsinh(result, out=result).T.astype(np.float32, order="C")


def describe(schema: Schema, rows: Rows) -> Described:
    yield "newly arrived", FLAG, 1 / (1.0 + rows.ages)
    if schema.irregular:
        yield "steps without events", AMOUNT, rows.idle.astype(np.float64)
        yield "events", AMOUNT, rows.counts.astype(np.float64)
    for index, column in enumerate(schema.numbers):
        if column.sparse:
            yield f"{column.name} given", FLAG, np.isfinite(rows.totals[index]).astype(np.float64)
            if column.name not in schema.position:  # It may be an amount, such as damage.
                yield f"{column.name} in the step", AMOUNT, rows.totals[index]
        if column.period:
            yield from _angle(rows, index, column)
        else:
            yield from _number(rows, index, column, is_position=column.name in schema.position)
    if schema.position:
        yield from _movement(schema, rows)
    words = (f"{name} = {word}" for name, words in schema.categories.items() for word in words)
    for name, shares in zip(words, rows.shares, strict=True):
        yield name, STATE, shares


def places(schema: Schema, rows: Rows) -> Floats:
    """(rows, PLACE_CHANNELS), in the schema's units."""
    result, units = np.zeros((len(rows.at), PLACE_CHANNELS)), schema.units
    if schema.position:
        x, y = map(schema.numeric.index, schema.position)
        size = box_size(schema, rows) / units.size
        size = np.where(np.isnan(size), 1.0, size.clip(0.05, 20.0))
        result[:, 0] = (rows.value(x) - units.x) / units.spacing
        result[:, 1] = (rows.value(y) - units.y) / units.spacing
        result[:, 2] = rows.rate(x, VELOCITY_LAG) / (units.stride * size)
        result[:, 3] = rows.rate(y, VELOCITY_LAG) / (units.stride * size)
        result[:, 4] = size
        result[:, 5] = np.isfinite(result[:, 0] + result[:, 1])
    return np.where(np.isnan(result), 0.0, result.clip(-1e6, 1e6)).astype(np.float32)


def box_size(schema: Schema, rows: Rows) -> Values:
    if not schema.box:
        return np.ones(len(rows.at))
    size = np.hypot(*(rows.value(schema.numeric.index(name)) for name in schema.box))
    return np.where(size > 0, size, np.nan)


def _number(rows: Rows, index: int, column: Column, *, is_position: bool) -> Described:
    value = rows.value(index)
    yield column.name, POSITION if is_position else LEVEL, value
    for code in column.codes:
        yield f"{column.name} = {code:g}", STATE, (value == code).astype(np.float64)
    for lag in LAGS:
        yield f"{column.name} change over {lag}", CHANGE, rows.rate(index, lag)
    lag = VELOCITY_LAG if is_position else 1
    yield f"{column.name} unsigned change over {lag}", AMOUNT, np.abs(rows.rate(index, lag))


def _angle(rows: Rows, index: int, column: Column) -> Described:
    radians = 2 * np.pi / column.period
    angle = rows.value(index) * radians
    for name, turns in (column.name, angle), (f"twice {column.name}", 2 * angle):
        yield f"cosine of {name}", STATE, np.cos(turns)
        yield f"sine of {name}", STATE, np.sin(turns)
    for lag in LAGS[:2]:
        turn = angle - rows.value(index, lag) * radians
        yield f"{column.name} turn over {lag}", AMOUNT, np.abs(np.sin(turn / 2))


def _movement(schema: Schema, rows: Rows) -> Described:
    x, y = map(schema.numeric.index, schema.position)
    size = box_size(schema, rows)
    for lag in MOVEMENT_LAGS:
        speed = np.hypot(rows.rate(x, lag), rows.rate(y, lag))
        yield f"speed over {lag}", AMOUNT, speed / size
    strides = np.zeros(rows.history.shape[1])
    strides[1:] = np.hypot(*(path[1:] - path[:-1] for path in (rows.history[x], rows.history[y])))
    back = np.arange(REACH)[:, None]
    recent = np.where(back < rows.ages, strides.take(rows.at - back, mode="clip"), 0.0)
    paths = recent.cumsum(axis=0)
    for lag in LAGS[1:]:
        yield f"path over {lag}", AMOUNT, paths[lag - 1] / rows.span(lag) / size
    if schema.box:
        width, height = (np.abs(rows.value(schema.numeric.index(name))) for name in schema.box)
        yield "box shape", LEVEL, np.arctan2(width, height)

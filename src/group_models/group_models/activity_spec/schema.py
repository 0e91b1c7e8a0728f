"""How a model turns events into steps and features. All of it is learnt from training data."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_HOLD = 64
PLACE_CHANNELS = 6
"""What the group level knows of an agent: x, y, their rates, size, and 1 if there is a position."""

# The kinds of feature.
LEVEL, POSITION = "level", "position"
CHANGE, AMOUNT = "change", "amount"
"""Rates, with a sign and without."""
STATE, FLAG = "state", "flag"
"""A category or a direction, and a fact about the events themselves."""


class Column(NamedTuple):
    """A numeric column."""

    name: str
    period: float = 0.0
    """A full turn, if the column is an angle."""
    codes: tuple[float, ...] = ()
    """Its values, if they are so few that they may stand for categories."""
    sparse: bool = False
    """Whether only some events give it."""


class Feature(NamedTuple):
    """The network reads asinh((value - centre) / scale), which tames outliers."""

    name: str
    kind: str
    centre: float = 0.0
    scale: float = 1.0


class Units(NamedTuple):
    """Typical values, in the data's own units, by which places are made free of them."""

    x: float = 0.0
    y: float = 0.0
    spacing: float = 1.0
    """From an agent to the nearest other."""
    stride: float = 1.0
    """Covered in a step."""
    size: float = 1.0


@dataclass(frozen=True)
class Schema:
    step: int
    """Nanoseconds. The grid starts at a match's first event."""
    slack: int
    """A step takes events this much past its time, so that jitter does not move them on."""
    hold: int
    """Steps for which an agent stays after its last event."""
    irregular: bool
    """Whether the timing of events says anything. At a fixed rate it only tells of faults."""
    numbers: tuple[Column, ...]
    categories: Mapping[str, tuple[str, ...]]
    """Each categorical column's vocabulary."""
    position: tuple[str, ...] = ()
    """The x and y columns, if there are any."""
    box: tuple[str, ...] = ()
    """The width and height columns, if there are any. They tell how far a camera is."""
    units: Units = Units()  # noqa: RUF009 (a tuple)
    features: tuple[Feature, ...] = ()

    @cached_property
    def numeric(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.numbers)

    @property
    def categorical(self) -> tuple[str, ...]:
        return tuple(self.categories)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @cached_property
    def scaling(self) -> NDArray[np.float64]:
        """(2, features, 1): the centres and the scales."""
        return np.array([feature[2:] for feature in self.features]).T[..., None]

    def to_mapping(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)} | {
            "numbers": [column._asdict() for column in self.numbers],
            "units": self.units._asdict(),
            "features": [feature._asdict() for feature in self.features],
        }

    @classmethod
    def from_mapping(cls, data: Mapping[str, Any]) -> "Schema":
        """Raises KeyError, TypeError or ValueError if `data` is malformed."""
        schema = cls(
            int(data["step"]),
            int(data["slack"]),
            int(data["hold"]),
            bool(data["irregular"]),
            tuple(Column(**item | {"codes": tuple(item["codes"])}) for item in data["numbers"]),
            {name: tuple(words) for name, words in data["categories"].items()},
            tuple(data["position"]),
            tuple(data["box"]),
            Units(**data["units"]),
            tuple(Feature(**item) for item in data["features"]),
        )
        known = {*schema.position, *schema.box} <= set(schema.numeric)
        if not (known and 0 <= schema.slack < schema.step and 0 <= schema.hold <= MAX_HOLD):
            raise ValueError("the schema contradicts itself")
        return schema

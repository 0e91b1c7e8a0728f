"""Motion on the floor, and the signals it is made of.

Places are complex numbers, x + iy, in metres. Times are seconds and angles are radians. No signal
draws more random numbers for more times, so a scene is the same at any rate and for any length.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from group_models.errors import GroupBehaviorError

Array = NDArray[Any]
T = TypeVar("T")

NECK_LIMIT = np.radians(85)


class SimulationError(GroupBehaviorError):
    """The options describe no scene that can be simulated."""


class Stream(IntEnum):
    """Each part of a scene has its own random numbers, so that none can give the label away."""

    FORMATION = 0
    IDLE = 1
    NEWCOMER = 2
    SCENE = 3
    BODIES = 4
    SENSOR = 5
    FAULTS = 6
    LABEL = 7
    REACTION = 8
    SITUATION = 9
    CURRICULUM = 10
    RECORDING = 11
    MISTRACKING = 12
    OTHER = 13

    def of(self, seed: int, attempt: int = 0) -> Generator:
        if seed < 0:
            raise SimulationError(f"The seed must be 0 or more, not {seed}.")
        return np.random.default_rng([self.value, attempt, seed])


class Motion(NamedTuple):
    """Every array is (times, people)."""

    position: Array
    torso: Array
    neck: Array
    """The head's yaw from the torso's."""
    gesture: Array
    """How far the arms are in `gesture_form`: 1 fully, more for big gestures.

    The left arm leads if it is positive, and the right if negative.
    """
    gesture_form: Array
    """A number from `bodies.gestures.NUMBERS`."""
    sign: Array
    """As `gesture`, for a deliberate one, which overrides it."""
    sign_form: Array
    aim: Array
    """The sign's yaw from the torso's."""


def pick(rng: Generator, weights: dict[T, float]) -> T:
    bounds = np.cumsum(list(weights.values()))
    return list(weights)[int(np.searchsorted(bounds, rng.random() * bounds[-1]))]


def one_of(rng: Generator, choices: Sequence[T]) -> T:
    return choices[int(rng.integers(len(choices)))]


def skewed(rng: Generator, low: float, high: float) -> float:
    """A value in the range, more often low than high."""
    return low + (high - low) * rng.random() ** 1.7


def unit(angle: Any) -> Any:
    return np.exp(1j * angle)


def wrap(angle: Any) -> Any:
    return (angle + np.pi) % (2 * np.pi) - np.pi


def ease(progress: Array) -> Array:
    """0 before 0, 1 after 1, and smooth between."""
    progress = np.minimum(np.maximum(progress, 0.0), 1.0)
    return progress * progress * (3 - 2 * progress)


def pulse(times: Array, start: float, length: float, ramp: float) -> Array:
    """Rises at `start`, and is back at 0 after `length`."""
    ramp = min(ramp, length / 2)
    return ease(np.minimum(times - start, start + length - times) / ramp)


def wander(rng: Generator, times: Array, count: int, period: float) -> Array:
    """(times, count) smooth signals of deviation 1, which swing about once a `period`."""
    rates = 2 * np.pi / period * rng.uniform(0.4, 1.7, (3, 1, count))
    phases = rng.uniform(0, 2 * np.pi, (3, 1, count))
    angles = (rates * times[:, None] + phases).astype(np.float32)  # Much faster sines.
    return np.sin(angles).sum(axis=0, dtype=np.float64) * np.sqrt(2 / 3)


def hold_each(times: Array, values: Array, lengths: Array, ramp: float) -> Array:
    """(times, people): each row of `values` held for its length, in an endless cycle.

    `lengths` has a column for each person, or one for all.
    """
    ends = np.cumsum(lengths, axis=0)
    columns = np.arange(lengths.shape[1])
    # Far from the cycle's start, so that people do not all change at the same time.
    clock = (times[:, None] + 0.382 * ends[-1]) % ends[-1]
    row = np.stack([np.searchsorted(ends[:-1, i], clock[:, i], "right") for i in columns], axis=1)
    blend = ease((clock - (ends - lengths)[row, columns]) / ramp)
    people = np.arange(values.shape[1])
    return values[row - 1, people] * (1 - blend) + values[row, people] * blend

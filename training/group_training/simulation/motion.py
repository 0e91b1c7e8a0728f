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
    """How much the arms talk: 0 at rest, 1 in lively speech, more for big gestures."""
    wave: Array
    """From 0 to 1, how far an arm is raised to wave or beckon."""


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
    return ease((times - start) / ramp) - ease((times - start - length + ramp) / ramp)


def wander(rng: Generator, times: Array, count: int, period: float) -> Array:
    """(times, count) smooth signals of deviation 1, which swing about once a `period`."""
    rates = 2 * np.pi / period * rng.uniform(0.4, 1.7, (3, 1, count))
    phases = rng.uniform(0, 2 * np.pi, (3, 1, count))
    angles = (rates * times[:, None] + phases).astype(np.float32)  # Much faster sines.
    return np.sin(angles).sum(axis=0, dtype=np.float64) * np.sqrt(2 / 3)


def hold_each(times: Array, values: Array, lengths: Array, ramp: float) -> Array:
    """(times, people): each row of `values` held for its length, in an endless cycle."""
    starts = np.cumsum(lengths) - lengths
    clock = (times + lengths[0] / 2) % lengths.sum()
    row = np.searchsorted(starts, clock, side="right") - 1
    blend = ease((clock - starts[row]) / ramp)[:, None]
    return values[row - 1] * (1 - blend) + values[row] * blend

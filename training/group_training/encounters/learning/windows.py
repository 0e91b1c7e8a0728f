"""Which moments of an example go through the network together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_models.inference import IGNORE
from group_models.relations import RATE
from group_perception.resampling import TICK
from group_training.encounters.examples.store import Example
from group_training.encounters.model_spec import ModelSpec

LIVE_MOMENTS, LIVE_TICKS = 4, RATE
"""They lie close together, and so share most of an encoder's pass."""
COURSE_MOMENTS = 16
"""Enough to find the worst moment of a label."""
CLIP_MOMENTS, CLIP_TICKS = 8, 4 * RATE
"""A longer label is taken as several clips."""
MAX_CROP = 0.15
"""Share of a clip that training may cut from each end."""
WINDOW_TICKS, HOP_TICKS = 60, 15
"""The paper's windows: 1.5 s, one each 0.375 s."""


class Draw(NamedTuple):
    example: Example
    moments: NDArray[np.int64]
    """Rising indices into the example's ticks."""
    first: int = 0
    """The index at which the clip begins."""
    baseline: int = -1
    with_bodies: bool = True
    """If false, the encoder is left out, as for people known by position and heading only."""
    mirrored: bool = False
    swapped: bool = False
    """If true, the newcomer and the only member exchange roles."""
    bearing: float = 0.0
    """Radians by which the newcomer is carried round the group, so that it ignores them."""

    @property
    def label(self) -> str:
        return IGNORE if self.bearing else self.example.label.label


def live_draw(
    example: Example, random: np.random.Generator, *, with_bodies: bool, size: int = LIVE_MOMENTS
) -> Draw:
    count = len(example.ticks)
    span = _within(example, LIVE_TICKS) if with_bodies else count
    first = int(random.integers(count - span + 1))
    moments = np.sort(first + random.integers(span, size=size))
    return Draw(example, moments, first, int(random.integers(len(example.baselines))), with_bodies)


def course_draw(example: Example, random: np.random.Generator, *, with_bodies: bool) -> Draw:
    """One moment from each equal part of the label, or of a stretch that an encoder passes over."""
    span = _within(example, CLIP_TICKS) if with_bodies else len(example.ticks)
    first = int(random.integers(len(example.ticks) - span + 1))
    parts = (np.arange(COURSE_MOMENTS) + random.random(COURSE_MOMENTS)) / COURSE_MOMENTS
    moments = first + (parts * span).astype(np.int64)
    return Draw(example, moments, first, int(random.integers(len(example.baselines))), with_bodies)


def clip_draw(
    example: Example, random: np.random.Generator, *, with_bodies: bool, size: int = CLIP_MOMENTS
) -> Draw:
    """One moment from each equal part of a clip."""
    span = _within(example, CLIP_TICKS)
    head, tail = (span * MAX_CROP * random.random(2)).round().astype(int)
    first = int(random.integers(len(example.ticks) - span + 1) + head)
    parts = (np.arange(size) + random.random(size)) / size
    moments = first + (parts * (span - head - tail)).astype(np.int64)
    return Draw(example, moments, first, with_bodies=with_bodies)


def cover(example: Example) -> list[Draw]:
    """Clips that together hold the whole example."""
    count = len(example.ticks)
    clips = np.array_split(np.arange(count), -(-count // _within(example, CLIP_TICKS)))
    return [_evenly(example, clip[0], clip[-1]) for clip in clips]


def windows(example: Example, model_spec: ModelSpec) -> list[Draw]:
    """The paper's windows, or one if the example is shorter. A live model answers as each ends."""
    ticks, label = example.ticks, example.label
    stop = min(label.end // TICK + 1, ticks[-1] + model_spec.architecture.period)
    ends = np.arange(label.start // TICK + WINDOW_TICKS, stop, HOP_TICKS)
    ends = ends[ends >= ticks[0]] if (ends >= ticks[0]).any() else ticks[-1:]
    lasts = np.searchsorted(ticks, ends, side="right") - 1
    if model_spec.live:
        return [Draw(example, np.array([last]), last) for last in lasts]
    firsts = np.minimum(np.searchsorted(ticks, ends - WINDOW_TICKS + 1), lasts)
    return [_evenly(example, first, last) for first, last in zip(firsts, lasts, strict=True)]


def _evenly(example: Example, first: int, last: int) -> Draw:
    moments = np.linspace(first, last, 2 * CLIP_MOMENTS).round().astype(np.int64)
    return Draw(example, moments, int(first))


def _within(example: Example, ticks: int) -> int:
    return int(np.searchsorted(example.ticks, example.ticks[0] + ticks))

"""What a group does whoever comes: from standing frozen to a restless party."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from group_training.simulation.formation import Formation
from group_training.simulation.motion import (
    Array,
    Motion,
    ease,
    hold_each,
    one_of,
    pick,
    unit,
    wander,
    wrap,
)

_TURNS = 24


class Habits(NamedTuple):
    liveliness: float
    """0 is perfectly still, 1 a lively talk, 2 a restless party and 3 a jostling one."""
    arrival: float
    """When the latest member reaches their place; 0 if all are there from the start."""
    departure: float
    """When the member farthest from the newcomer's side walks off; infinite if nobody does."""


def draw_habits(rng: Generator, size: int) -> Habits:
    low, high = pick(rng, {(0, 0): 0.12, (0.1, 0.5): 0.28, (0.5, 1.2): 0.38, (1.2, 2.0): 0.22})
    changing = 0.07 if high and size >= 3 else 0.0
    arrival = rng.uniform(0.8, 2.0) if rng.random() < changing else 0.0
    departure = rng.uniform(3, 9) if rng.random() < changing and size >= 4 else math.inf
    return Habits(rng.uniform(low, high), arrival, departure)


def idle_motion(rng: Generator, formation: Formation, habits: Habits, times: Array) -> Motion:
    places, headings = formation.places, formation.headings
    size, lively = len(places), habits.liveliness

    def restless(scale: float, period: float, count: int = size) -> Array:
        amount = scale * lively * rng.uniform(0.3, 1.3)
        return amount * wander(rng, times, count, period * rng.uniform(0.6, 1.5))

    position = places + restless(0.012, 4) + 1j * restless(0.012, 4)
    position += restless(0.03, 30, 1) + 1j * restless(0.03, 30, 1)
    position += _shuffles(rng, times, size) * lively * one_of(rng, (0.0, 0.025, 0.04))
    gaze, speaking = _conversation(rng, formation, times)
    gaze *= min(1.0, 2 * lively) * one_of(rng, (0.0, 0.6, 1.0, 1.0))
    follow = rng.uniform(0, 0.18, size) * lively
    torso = headings + gaze * follow + restless(0.05, 7)
    neck = gaze * (1 - follow) + restless(0.11, 3.5)
    gesture = speaking * min(lively, 1.2) * rng.uniform(0, 1.3, size)

    if (jostle := lively - 2) > 0:
        position += jostle * (restless(0.02, 20) + 1j * restless(0.02, 20))
        position += jostle * _shuffles(rng, times, size) * rng.uniform(0, 0.15)
        torso += jostle * restless(0.12, 14)
        neck += jostle * restless(0.12, 7)
        roamed = position + _roaming(rng, times, size)
        torso += np.angle(roamed / position) * rng.uniform(0.3, 1.0)
        position = roamed

    if habits.arrival:
        late = rng.integers(size)
        to_go = 1 - ease((times - habits.arrival + 2.5) / 2.5)
        position[:, late] -= to_go * rng.uniform(0.8, 1.8) * unit(headings[late])
    if math.isfinite(habits.departure):
        leaver = int((places * unit(-formation.bearing)).real.argmin())
        away = np.angle(places[leaver]) + rng.uniform(-0.5, 0.5)
        since = times - habits.departure
        torso[:, leaver] += wrap(away - headings[leaver]) * ease(since / 1.0)
        walked = np.hypot(np.maximum(since - 0.5, 0), 0.5) - 0.5
        position[:, leaver] += unit(away) * walked * rng.uniform(0.6, 1.1)
    return Motion(position, torso, neck, gesture, np.zeros_like(torso))


def _shuffles(rng: Generator, times: Array, size: int) -> Array:
    """Now and then one member shifts their feet, by up to 1, and stays there a while."""
    spots = rng.random((_TURNS, size)) * unit(rng.uniform(0, 2 * np.pi, (_TURNS, size)))
    moved = np.where(rng.random((_TURNS, size)) < 0.35, np.arange(_TURNS)[:, None], 0)
    held = np.take_along_axis(spots, np.maximum.accumulate(moved), axis=0)
    return hold_each(times, held, rng.uniform(0.8, 2.5, _TURNS), 0.6)


def _roaming(rng: Generator, times: Array, size: int) -> Array:
    """Some members come to their place from a few steps away, or drift off it, for no reason."""
    roams = rng.random(size) < one_of(rng, (0.0, 0.3, 0.6))
    arrives = rng.random(size) < 0.55
    distance = roams * (0.2 + np.where(arrives, 1.5, 0.7) * rng.random(size) ** 1.7)
    done = ease((times[:, None] - rng.uniform(-1, 8, size)) / (1 + 2 * distance))
    return distance * unit(rng.uniform(0, 2 * np.pi, size)) * (done - arrives)


def _conversation(rng: Generator, formation: Formation, times: Array) -> tuple[Array, Array]:
    """Each member's gaze from their heading, and whether they speak."""
    places, size = formation.places, len(formation.places)
    speaker = rng.integers(size, size=(_TURNS, 1))
    speaking = speaker == np.arange(size)
    addressed = (speaker + rng.integers(1, size, size=(_TURNS, 1))) % size
    watched = places[np.where(speaking, addressed, speaker)]
    gaze = wrap(np.angle(watched - places) - formation.headings)
    distracted = rng.random(gaze.shape) < 0.12
    gaze = np.where(distracted, rng.normal(0, 0.6, gaze.shape), gaze)
    lengths = rng.uniform(1.0, 4.5, _TURNS)
    return (
        hold_each(times, np.clip(gaze, -1.1, 1.1), lengths, rng.uniform(0.3, 0.9)),
        hold_each(times, speaking.astype(float), lengths, 0.7),
    )

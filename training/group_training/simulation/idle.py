"""What a group does whoever comes: from standing frozen to a restless party.

Sizes and rates are fitted to recordings; `benchmarks.accuracy.restlessness` compares them.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from group_training.simulation.bodies.gestures import Repertoire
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
_LIVELINESS = {(0, 0): 0.08, (0.1, 0.6): 0.24, (0.6, 1.4): 0.36, (1.4, 2.4): 0.28, (2.4, 3): 0.04}
_SHOULDER_TO_SHOULDER = 0.42


class Habits(NamedTuple):
    liveliness: float
    """0 is perfectly still, 1 a lively talk, 2 a restless party and 3 a jostling one."""
    arrival: float
    """When the latest member reaches their place; 0 if all are there from the start."""
    departure: float
    """When the member farthest from the newcomer's side walks off; infinite if nobody does."""


def draw_habits(rng: Generator, size: int) -> Habits:
    low, high = pick(rng, _LIVELINESS)
    changing = 0.07 if high and size >= 3 else 0.0
    arrival = rng.uniform(0.8, 2.0) if rng.random() < changing else 0.0
    departure = rng.uniform(3, 9) if rng.random() < changing and size >= 4 else math.inf
    return Habits(rng.uniform(low, high), arrival, departure)


def idle_motion(
    rng: Generator, formation: Formation, habits: Habits, times: Array, repertoire: Repertoire
) -> Motion:
    places, headings = formation.places, formation.headings
    size = len(places)
    lively = habits.liveliness * rng.lognormal(-0.05, 0.3, size)

    def sway(scale: float, period: float) -> Array:
        return scale * lively * wander(rng, times, size, period * rng.uniform(0.6, 1.5))

    position = places + sway(0.008, 3) + 1j * sway(0.008, 3) + _steps(rng, times, lively)
    east, north = wander(rng, times, 2, 70).T[..., None]
    drift = (east + 1j * north) * habits.liveliness * one_of(rng, (0.0, 0.02, 0.04, 0.1))
    gaze, speaking = _conversation(rng, formation, times)
    gaze *= min(1.0, habits.liveliness * rng.uniform(0.5, 1.2))
    follow = rng.uniform(0, 0.16, size) * np.minimum(lively, 2)
    torso = headings + gaze * follow + sway(0.025, 5) + _turns(rng, times, lively)
    torso += np.angle(position / places) * rng.uniform(0, 0.6)
    neck = gaze * (1 - follow) + sway(0.07, 2.5)
    gesture, form = _hands(rng, times, speaking, habits.liveliness, repertoire)
    position = _keep_apart(position) + drift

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
    no_sign = np.zeros_like(torso), np.zeros_like(form), np.zeros_like(torso)
    return Motion(position, torso, neck, gesture, form, *no_sign)


def _steps(rng: Generator, times: Array, lively: Array) -> Array:
    """Each member's changes of stance, which last, and their steps out and back."""
    shape = (_TURNS, len(lively))
    size = np.minimum(lively, np.sqrt(lively))
    spots = size * rng.standard_normal((2, *shape)) + 1j * size * rng.standard_normal((2, *shape))
    stays = 1 + rng.exponential(20, shape) / np.maximum(lively, 0.5)
    stance = hold_each(times, 0.048 * spots[0], stays, rng.uniform(0.6, 1.0))
    out = rng.random(shape) < 0.09 * lively
    steps = spots[1] * np.where(out, 0.11, 0.008)
    return stance + hold_each(times, steps, rng.uniform(0.9, 3.5, shape), rng.uniform(0.5, 0.9))


def _turns(rng: Generator, times: Array, lively: Array) -> Array:
    """Each member's turns of a few seconds, and the smaller ones that last."""
    shape = (_TURNS, len(lively))
    turned = rng.random(shape) < 0.2 * np.sqrt(lively)
    angles = rng.normal(0, 1, shape) * np.where(turned, 0.6, 0.03) * np.minimum(lively, 1)
    stance = rng.normal(0, 0.07, shape) * lively
    brief = hold_each(times, angles.clip(-1.1, 1.1), rng.uniform(0.8, 5, shape), 0.7)
    return brief + hold_each(times, stance, 2 + rng.exponential(12, shape), 1.0)


def _keep_apart(position: Array) -> Array:
    apart = position[:, :, None] - position[:, None]
    distance = np.abs(apart)
    overlap = np.maximum(_SHOULDER_TO_SHOULDER - distance, 0)
    return position + (apart * (overlap / 2 / np.maximum(distance, 0.1))).sum(axis=2)


def _conversation(rng: Generator, formation: Formation, times: Array) -> tuple[Array, Array]:
    """Each member's gaze from their heading, and whether they speak."""
    places, size = formation.places, len(formation.places)
    speaker = rng.integers(size, size=(_TURNS, 1))
    speaking = speaker == np.arange(size)
    addressed = (speaker + rng.integers(1, size, size=(_TURNS, 1))) % size
    watched = places[np.where(speaking, addressed, speaker)]
    gaze = wrap(np.angle(watched - places) - formation.headings).clip(-1.1, 1.1)
    lengths = rng.uniform(1.0, 7.0, (_TURNS, 1))
    shape = (2 * _TURNS, size)
    aside = rng.normal(0, 0.9, shape) * (rng.random(shape) < rng.uniform(0.03, 0.3))
    return (
        hold_each(times, gaze * rng.uniform(0.3, 1.0), lengths, rng.uniform(0.3, 0.9))
        + hold_each(times, aside, rng.uniform(0.5, 2.2, shape), 0.45),
        hold_each(times, speaking.astype(float), lengths, 0.7),
    )


def _hands(
    rng: Generator, times: Array, speaking: Array, liveliness: float, repertoire: Repertoire
) -> tuple[Array, Array]:
    """In each spell a member talks with their hands when they speak, or is busy with them."""
    size = speaking.shape[1]
    shape, length = (_TURNS, size), rng.uniform(4, 12, size)
    spell, since = np.divmod(times[:, None] + length * rng.random(size), length)
    at = spell.astype(int) % _TURNS, np.arange(size)
    busy = rng.random(shape) < 0.2 * min(2 * liveliness, 1)
    talk, pastime = (repertoire.draw_many(rng, kind, shape) for kind in ("talk", "busy"))
    vigour = min(2 * liveliness, 1) * rng.uniform(0.2, 1.4, size)
    amount = np.where(busy[at], 1.0, speaking * vigour)
    amount *= ease(np.minimum(since, length - since) / 0.6)
    return amount * np.where(rng.random(size) < 0.2, 1, -1), np.where(busy, pastime, talk)[at]

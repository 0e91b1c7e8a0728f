"""The newcomer's walk. It knows nothing of the label, so it may push into a closed ring."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from group_training.simulation.bodies.gestures import NUMBERS
from group_training.simulation.formation import Formation
from group_training.simulation.motion import (
    NECK_LIMIT,
    Array,
    Motion,
    ease,
    one_of,
    pick,
    skewed,
    unit,
    wander,
    wrap,
)

_CLEARANCE, _SQUEEZE = 0.55, 0.4
_APPROACHES = {"wait": 0.58, "creep": 0.11, "pause": 0.08, "enter": 0.23}
# Denser at the ends, where the speed changes.
_ALONG = (1 - np.cos(np.linspace(0, np.pi, 160))) / 2


class Walk(NamedTuple):
    times: Array
    places: Array
    """Where the newcomer is at each of `times`. They stand still before and after."""
    gone: float
    """When a passer-by has gone past, or someone has settled in the ring; else infinite."""
    averted: float | None = None
    """For a bystander, how far from the group they face when they stand."""

    def at(self, times: Array | float) -> Array:
        return np.asarray(np.interp(times, self.times, self.places))


def draw_walk(rng: Generator, formation: Formation, situation: str = "approach") -> Walk:
    kind = pick(rng, _APPROACHES)
    if situation in ("passer_by", "bystander"):
        kind = situation
    elif situation == "at_hand":
        kind = pick(rng, {"wait": 0.55, "creep": 0.1, "enter": 0.35})
    places = _route(rng, formation, kind)
    steps = np.abs(np.diff(places))
    walked = np.cumsum(steps) - steps / 2
    length = steps.sum()
    delay = rng.uniform(0.3, 3.0) if rng.random() < 0.5 else 0.0
    acceleration = rng.uniform(0.5, 2.5) if rng.random() < 0.8 else 50.0
    speed = np.full(len(steps), rng.triangular(0.3, 0.7, 1.6))
    stops = [length, 0.0] if delay else [length]
    midway = int(np.searchsorted(walked, max(length - rng.uniform(0.4, 1.5), length / 3)))
    if kind == "creep":
        slowing = 2 * acceleration * np.maximum(walked[midway] - walked, 0)
        speed = np.minimum(speed, np.sqrt(rng.uniform(0.06, 0.25) ** 2 + slowing))
    elif kind == "pause":
        stops.append(walked[midway] - steps[midway] / 2)
    for stop in stops:
        speed = np.minimum(speed, np.sqrt(2 * acceleration * np.abs(walked - stop)))
    durations = steps / speed
    if kind == "pause":
        durations[midway] += rng.uniform(0.7, 3.0)
    times = delay + np.concatenate([[0.0], np.cumsum(durations)])
    if kind == "bystander":
        averted = rng.uniform(-1.3, 1.3) + np.pi
        return Walk(times, places, math.inf, averted)
    if kind == "enter":
        return Walk(times, places, times[-1] + 1.0)
    if kind != "passer_by":
        return Walk(times, places, math.inf)
    return Walk(times, places, np.interp(walked[np.abs(places).argmin()] + 1.2, walked, times[1:]))


def walker_motion(rng: Generator, walk: Walk, times: Array, *, is_robot: bool) -> Motion:
    position = walk.at(times)
    course = np.interp(times, walk.times[1:], np.unwrap(np.angle(np.diff(walk.places))))
    to_group = np.angle(-position)
    arrived = ease((times - walk.times[-1] + 0.5) / rng.uniform(0.6, 1.5))
    torso = course + wrap(to_group - course) * arrived * one_of(rng, (0.0, 0.7, 1.0, 1.0))
    if walk.averted is not None:
        standing = arrived + 1 - ease((times - walk.times[0] + 0.3) / 0.6)
        torso = course + wrap(to_group[-1] + walk.averted - course[-1]) * np.minimum(standing, 1)
    restlessness = 0.0 if is_robot or rng.random() < 0.2 else rng.uniform(0.2, 1.3)
    x, y, twist, gaze, talk = wander(rng, times, 5, rng.uniform(2.5, 6)).T * restlessness
    attention = 0.0 if is_robot or walk.averted else one_of(rng, (0.0, 0.6, 1.0))
    neck = attention * np.sin(to_group - torso) + gaze * skewed(rng, 0.03, 0.4)
    wave = np.zeros(len(times))
    if rng.random() < 0.08:
        wave = ease(1.5 - np.abs(times - rng.uniform(1, 8)) / 0.6)
    columns = (
        position + 0.012 * (x + 1j * y),
        torso + 0.05 * twist,
        np.clip(neck, -NECK_LIMIT, NECK_LIMIT),
        -ease(talk - 0.7),
        np.full(len(times), NUMBERS["talk_loose"]),
        -wave,
        np.full(len(times), NUMBERS["greet_wave"]),
        np.zeros(len(times)),
    )
    return Motion(*(column[:, None] for column in columns))


def _route(rng: Generator, formation: Formation, kind: str) -> Array:
    """A straight or bent line clear of every member, and of the ring unless it is to enter."""
    radius, outward = formation.radius, unit(formation.bearing)
    tries = 0
    while True:
        tries += 1
        entering = kind == "enter" and tries < 30  # Some rings have no gap on this side.
        start_gap = rng.uniform(2, 6) if rng.random() < 0.5 else rng.uniform(2, 4)
        stop_gap = skewed(rng, 0.1, min(2.5, start_gap - 0.5))
        stop = (radius + stop_gap) * outward
        if entering:
            stop = (radius + skewed(rng, -0.15, 0.6)) * outward * unit(rng.normal(0, 0.02 * tries))
        if kind == "bystander":
            start = (radius + rng.uniform(0.4, 2.0)) * outward
            stroll = one_of(rng, (0.02, rng.uniform(0.3, 2.5))) * unit(rng.uniform(-1.9, 1.9))
            places = start + stroll * outward * _ALONG
        elif kind == "passer_by":
            run = np.sqrt((radius + start_gap) ** 2 - abs(stop) ** 2)
            along = 1j * outward * one_of(rng, (-1, 1))
            places = stop + along * (_ALONG * (run + 8) - run)
        else:
            swing = one_of(rng, (0.0, 0.15, 0.45))
            start = (radius + start_gap) * outward * unit(rng.normal(0, swing))
            bend = 1j * (stop - start) * rng.normal(0, one_of(rng, (0.0, 0.4)))
            places = start + (stop - start) * _ALONG + bend * _ALONG * (1 - _ALONG)
        room = np.abs(places[:, None] - formation.places).min()
        outside = np.abs(places).min() >= radius + 0.099
        if room >= _SQUEEZE if entering else room >= _CLEARANCE and outside:
            return places

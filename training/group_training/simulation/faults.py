"""Mistakes of a tracker that look like motion. They come under either label."""

import math

import numpy as np
from numpy.random import Generator

from group_training.simulation.motion import Array, Motion, one_of, pulse, skewed, unit
from group_training.simulation.sensors import Sensor


def mistrack(rng: Generator, sensor: Sensor, clock: Array, motion: Motion) -> Motion:
    """`motion`, which has the newcomer first, as the sensor's flips, jumps and shifts leave it.

    They come around the time of the reaction, at which `clock` is 0.
    """
    position, torso = motion.position.copy(), motion.torso.copy()
    # The members who matter most to a verdict are also the ones who hide each other.
    by_nearness = 1 + np.abs(position[0, 1:] - position[0, 0]).argsort()

    def member() -> int:
        return int(by_nearness[int(skewed(rng, 0, len(by_nearness)))])

    def spell(length: float, ramp: float) -> Array:
        return pulse(
            clock, rng.uniform(max(clock[0] + 0.5, -4), min(clock[-1] - 1, 5)), length, ramp
        )

    for _ in range(sensor.flips):
        length = one_of(rng, (rng.uniform(0.05, 0.5), rng.uniform(0.5, 3), math.inf))
        torso[:, member()] += np.pi * spell(length, 1e-6)
    for _ in range(sensor.depth_jumps):
        who, jump = member(), skewed(rng, 0.12, 0.55) * one_of(rng, (-1, 1, 1))
        from_newcomer = np.angle(position[:, who] - position[:, 0])
        ray = one_of(rng, (from_newcomer, from_newcomer, rng.uniform(-np.pi, np.pi)))
        position[:, who] += jump * unit(ray) * spell(rng.uniform(0.4, 4), skewed(rng, 1e-6, 0.3))
    for _ in range(sensor.scene_shifts):
        amount = spell(math.inf, one_of(rng, (1e-6, 1e-6, rng.uniform(0.1, 1))))[:, None]
        turn = one_of(rng, (0.0, rng.normal(0, 0.08))) * amount
        offset = skewed(rng, 0.1, 1.0) * unit(rng.uniform(-np.pi, np.pi))
        position = position[:, :1] + (position - position[:, :1]) * unit(turn) + offset * amount
        torso += turn
    return motion._replace(position=position, torso=torso)

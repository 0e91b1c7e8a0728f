"""Where a group stands, around the origin, and the side from which a newcomer comes."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from group_training.simulation.motion import Array, SimulationError, one_of, pick, unit, wrap

SIZES = {2: 0.24, 3: 0.3, 4: 0.2, 5: 0.13, 6: 0.06, 7: 0.04, 8: 0.03}
ELBOW_ROOM = 0.5
"""The least distance between two members' centres."""

_PAIRS = {"face_to_face": 0.45, "l_shape": 0.25, "side_by_side": 0.12, "uneven": 0.18}
_RINGS = {"circle": 0.42, "ellipse": 0.14, "horseshoe": 0.15, "uneven": 0.26, "side_by_side": 0.03}


class Formation(NamedTuple):
    places: Array
    headings: Array
    radius: float
    bearing: float
    """From the centre toward the newcomer."""


def draw_formation(rng: Generator, size: int | None) -> Formation:
    drawn_size = pick(rng, SIZES)
    size = drawn_size if size is None else size
    if size not in SIZES:
        raise SimulationError(f"A group has {min(SIZES)} to {max(SIZES)} members, not {size}.")
    while True:
        shape = pick(rng, _PAIRS if size == 2 else _RINGS)
        places, headings = _arrange(rng, shape, size)
        if closest_pair(places) >= ELBOW_ROOM:
            break
    bearing = _approach_bearing(rng, places, headings)
    return Formation(places, headings, float(np.abs(places).mean()), bearing)


def closest_pair(places: Array) -> float:
    distances = np.abs(places[:, None] - places)
    np.fill_diagonal(distances, np.inf)
    return float(distances.min())


def _arrange(rng: Generator, shape: str, size: int) -> tuple[Array, Array]:
    radius = rng.triangular(0.4, 0.45 + 0.08 * size, min(1.5, 0.85 + 0.16 * size))
    untidiness = 0.0 if rng.random() < 0.15 else rng.uniform(0.2, 1.0)
    gaps = np.full(size, 2 * np.pi / size)
    if shape == "uneven":
        gaps = 2 * np.pi * rng.dirichlet(np.full(size, 7.0))
    elif shape == "horseshoe":
        gaps[:] = (2 * np.pi - min(gaps[0] * rng.uniform(1.4, 2.4), 3.5)) / (size - 1)
    elif shape == "l_shape":
        gaps[:] = rng.uniform(1.4, 2.1)
    elif shape == "side_by_side":
        gaps[:] = min(rng.uniform(0.55, 0.9) / radius, 2.2 / (size - 1))
    angles = np.cumsum(gaps) + rng.normal(0, 0.4 / size, size) * untidiness
    places = radius * (1 + rng.normal(0, 0.08, size) * untidiness) * unit(angles)
    if shape == "ellipse":
        places *= unit(rng.uniform(0, np.pi))
        stretch = rng.uniform(1.1, 1.3)
        places = places.real * stretch + 1j * places.imag / stretch
    headings = np.angle(-places)
    if shape == "side_by_side":
        headings += wrap(np.angle(-places.mean()) - headings) * rng.uniform(0.3, 1.0)
    headings += rng.normal(0, 0.22, size) * untidiness
    if rng.random() < 0.1:  # Someone stands half turned away from the others.
        headings[rng.integers(size)] += rng.uniform(-0.9, 0.9)
    return places, headings


def _approach_bearing(rng: Generator, places: Array, headings: Array) -> float:
    angles = np.sort(np.angle(places))
    gaps = np.diff(angles, append=angles[0] + 2 * np.pi)
    middles = angles + gaps / 2
    member = rng.integers(len(places))
    bearings = {
        "gap": middles[member],
        "widest_gap": middles[gaps.argmax()],
        "back": angles[member],
        "in_view": np.angle(places[member] + 4 * unit(headings[member])),
        "anywhere": rng.uniform(-np.pi, np.pi),
    }
    aim = pick(rng, {"gap": 4, "widest_gap": 1.5, "back": 1.5, "in_view": 1, "anywhere": 2})
    return float(bearings[aim] + rng.normal(0, one_of(rng, (0.0, 0.1))))

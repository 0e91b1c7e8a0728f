"""Simulated welcomes. Each is a step and a turn added to what a member really did."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from group_perception.bodies import sight
from group_perception.frames import Person
from group_training.encounters.phantom.newcomer import Walk
from group_training.encounters.phantom.windows import Window


class Style(NamedTuple):
    members: int
    """How many of those nearest to the newcomer react."""
    step: float
    """Metres."""
    turn: tuple[float, float]
    """The range of the share of the way to facing the newcomer."""


PLAIN = "plain"
STYLES = {
    PLAIN: Style(2, 0.4, (0.5, 1.0)),
    "small": Style(2, 0.2, (0.3, 0.6)),
    "single": Style(1, 0.4, (0.5, 1.0)),
    "step": Style(2, 0.4, (0.0, 0.0)),
    "turn": Style(2, 0.0, (0.8, 1.0)),
}
ONSETS = (-1.5, 0.5)
"""Seconds from the newcomer's arrival."""
MOVE_TIMES = (0.7, 1.3)
MAX_DELAY = 0.3
VISIBLE_TURN = math.radians(45)
"""Members who face the newcomer more nearly than this cannot welcome by turning alone."""
ELBOW_ROOM = 0.5
_STEP_CHOICES = 8


class Move(NamedTuple):
    start: float
    duration: float
    step: complex
    turn: float

    def apply(self, person: Person, time: float) -> Person:
        """The whole body, moved and turned about its own torso."""
        if time <= self.start or not (sightings := sight([person])):
            return person
        share = min((time - self.start) / self.duration, 1.0)
        share *= share * (3 - 2 * share)
        pivot, points = sightings[0].position, person.points.copy()
        shown = points.any(axis=1) | (points[:, 0] + 1j * points[:, 1] == pivot)  # 0 is hidden.
        floor = points[shown, 0] + 1j * points[shown, 1]
        floor = pivot + share * self.step + (floor - pivot) * cmath.rect(1, share * self.turn)
        points[shown, 0], points[shown, 1] = floor.real, floor.imag
        return person._replace(points=points)


class Welcomes(NamedTuple):
    """Every style that can show in one scene. Times are seconds since the newcomer appeared."""

    onset: float
    shown: float
    """When most of the first move has been made."""
    moves: dict[str, dict[str, Move]]
    """By style, then by member."""


def draw_welcomes(
    window: Window, members: Sequence[str], walk: Walk, random: Generator
) -> Welcomes:
    onset = max(walk.arrival + random.uniform(*ONSETS), walk.arrival * 0.7)
    duration = random.uniform(*MOVE_TIMES)
    places, own = window.places_at(onset), window.columns(members)
    center = places[own].mean()
    facing = window.facing[window.during(onset - 1.0, onset + duration)].sum(axis=0)
    nearest = sorted(own, key=lambda column: abs(places[column] - walk.stop))[:2]

    moves: dict[str, dict[str, Move]] = {name: {} for name in STYLES}
    for rank, column in enumerate(nearest):
        place = complex(places[column])
        others = np.append(np.delete(places, column), walk.stop)
        way = _way_out(place - center, walk.heading, others - place, random)
        start, effort = onset + rank * random.uniform(0, MAX_DELAY), random.random()
        for name, (count, size, (least, most)) in STYLES.items():
            sight_line = walk.stop - place - way * size
            needed = cmath.phase(sight_line * (facing[column] or center - place).conjugate())
            if rank < count and (size or abs(needed) >= VISIBLE_TURN):
                turn = needed * (least + (most - least) * effort)
                begins = start if moves[name] else onset
                moves[name][window.ids[column]] = Move(begins, duration, way * size, turn)
    return Welcomes(onset, onset + 0.75 * duration, {s: m for s, m in moves.items() if m})


def _way_out(offset: complex, heading: complex, others: np.ndarray, random: Generator) -> complex:
    """Aside from the newcomer's line and partly outward, into nobody if that can be helped."""
    aside = 1j * heading * math.copysign(1.0, (offset / heading).imag)
    ways = aside + random.random(_STEP_CHOICES) * offset / (abs(offset) or 1.0)
    ways /= np.abs(ways)
    room = np.nanmin(np.abs(ways[:, None] * STYLES[PLAIN].step - others), axis=1)
    return complex(ways[np.argmax(np.minimum(room, ELBOW_ROOM))])

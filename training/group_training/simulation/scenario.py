"""Everything about a scene that is drawn before its label: who stands where, and what is when."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from group_training.simulation.group import StandingGroup
from group_training.simulation.motion import SimulationError, Stream, one_of, pick
from group_training.simulation.newcomer import Walk, draw_walk
from group_training.simulation.reactions.moves import WelcomeRule, turns_to_face
from group_training.simulation.reactions.welcomes import VISIBLE_TURN
from group_training.simulation.sensors import Sensor, draw_sensor

SITUATIONS = {
    "approach": WelcomeRule.USUAL,
    "under_way": WelcomeRule.UNDER_WAY,
    "at_hand": WelcomeRule.AT_HAND,
    "passer_by": WelcomeRule.UNASKED,
    "bystander": WelcomeRule.UNASKED,
}
_LABEL_DELAY = 0.2
_SHORTEST_LABEL, _LONGEST_LABEL = 1.5, 8.0
_SHORTEST_SCENE, _LONGEST_SCENE = 7.0, 14.0
_LONG_WAITS = 0.1
"""The share of scenes that run on, if nobody enters or leaves."""
_AT_HAND = 1.5
"""Metres from the ring."""


class Timing(NamedTuple):
    """Seconds on the scene's clock."""

    first_frame: float
    reaction: float
    label_start: float
    label_end: float
    last_frame: float


class Scenario(NamedTuple):
    group: StandingGroup
    walk: Walk
    sensor: Sensor
    timing: Timing
    toward: complex
    rule: WelcomeRule
    turn_shows: bool


def draw_scenario(
    seed: int,
    situation: str,
    size: int | None,
    liveliness: float | None,
    given: Sensor | None,
    *,
    must_turn: bool,
) -> Scenario:
    if situation not in SITUATIONS:
        raise SimulationError(
            f"The situation must be one of {', '.join(SITUATIONS)}, not {situation!r}."
        )
    must_turn |= situation == "under_way"
    if must_turn and given and given.head_share is None:
        raise SimulationError("A welcome by turning needs a sensor that gives headings.")
    extras = Stream.SITUATION.of(seed)
    unseen = extras.uniform(1.0, 2.5) if situation == "under_way" else 0.0
    long_wait = extras.uniform(20, 35) if extras.random() < _LONG_WAITS else 0.0
    attempts = itertools.count()
    while True:
        attempt = next(attempts)
        group = StandingGroup(seed, size=size, liveliness=liveliness, attempt=attempt)
        rng = Stream.NEWCOMER.of(seed, attempt)
        walk = draw_walk(rng, group.formation, situation)
        if situation == "at_hand":
            drawn = _time_at_hand(rng, group, walk)
        else:
            drawn = _time_approach(rng, group, walk, unseen, long_wait)
        if drawn is None:
            continue
        timing, toward = drawn
        sensor = given or draw_sensor(Stream.SENSOR.of(seed, attempt))
        largest_turn = np.abs(turns_to_face(group.formation, toward)).max()
        turn_shows = sensor.head_share is not None and largest_turn >= VISIBLE_TURN
        rule = SITUATIONS[situation]
        if rule is WelcomeRule.UNASKED and (walk.heads_in(timing.reaction) or not turn_shows):
            rule = WelcomeRule.USUAL
        if turn_shows or not must_turn:
            return Scenario(group, walk, sensor, timing, toward, rule, turn_shows)


def _time_approach(
    rng: Generator, group: StandingGroup, walk: Walk, unseen: float, long_wait: float
) -> tuple[Timing, complex] | None:
    """A reaction from 4 m out until 3 s after the newcomer stops, and where it expects them.

    The sensor misses its first `unseen` seconds. None if the scene leaves no time for it.
    """
    over = min(walk.gone, group.habits.departure + 2.0)
    earliest = max(1.0, walk.times[0] + 0.3, group.habits.arrival)
    latest = min(over, _LONGEST_SCENE) - unseen - _LABEL_DELAY - _SHORTEST_LABEL
    patience = one_of(rng, (0.0, 0.5, 3.0)) if walk.averted is None else 3.0
    times = np.arange(earliest, min(latest, walk.times[-1] + patience, 10.5), 0.01)
    reach = group.formation.radius + one_of(rng, (2.5, 4.0))
    if not len(times := times[np.abs(walk.at(times)) <= reach]):
        return None
    reaction = float(rng.choice(times))
    toward = complex(walk.at(reaction + rng.uniform(0.5, 3.0)))
    last = min(max(reaction + unseen + rng.uniform(2.5, 8.5), _SHORTEST_SCENE), _LONGEST_SCENE)
    end = min(last, over, reaction + _LABEL_DELAY + _LONGEST_LABEL)
    if long_wait and over == math.inf:
        last = end = reaction + long_wait
    if unseen:
        return Timing(reaction + unseen, reaction, reaction + unseen + 0.5, end, last), toward
    return Timing(0.0, reaction, reaction + _LABEL_DELAY, end, last), toward


def _time_at_hand(
    rng: Generator, group: StandingGroup, walk: Walk
) -> tuple[Timing, complex] | None:
    """The label covers the last steps. The group may have settled long before, or not till then."""
    outside = np.abs(walk.places) - group.formation.radius
    if outside[-1] > _AT_HAND:
        return None
    start = max(walk.times[(outside <= _AT_HAND).argmax()], 0.5)
    arrival = max(walk.times[-1], start)
    end = max(min(arrival + 2.5, start + _LONGEST_LABEL), start + 3)
    chances = {
        -3.0: 0.5,
        start - rng.uniform(_LABEL_DELAY, 2.5): 0.2,
        # Only for someone who comes right up can a group leave it to the last moment.
        arrival + rng.uniform(0, 3): float(np.interp(outside[-1], (0.5, 1.2), (0.8, 0.0))),
    }
    return Timing(0.0, pick(rng, chances), start, end, end), complex(walk.places[-1])

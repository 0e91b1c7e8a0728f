"""Everything about a scene that is drawn before its label: who stands where, and what is when."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from group_training.simulation.group import StandingGroup
from group_training.simulation.motion import SimulationError, Stream, one_of
from group_training.simulation.newcomer import Walk, draw_walk
from group_training.simulation.reactions.lookalikes import OTHER_SIDE
from group_training.simulation.reactions.moves import VISIBLE_TURN, turns_to_face
from group_training.simulation.reactions.reaction import Cues, Reaction
from group_training.simulation.reactions.styles import WEIGHTS, shows, style_names
from group_training.simulation.sensors import Sensor, draw_sensor

SITUATIONS = ("approach", "under_way", "at_hand", "passer_by", "bystander", "two_newcomers")
_LABEL_DELAY = 0.2
_SHORTEST_LABEL, _LONGEST_LABEL = 1.5, 8.0
_SHORTEST_SCENE, _LONGEST_SCENE = 7.0, 14.0
_LONG_WAITS = 0.1
"""The share of scenes that run on, if nobody enters or leaves."""
_AT_HAND = 1.5
"""Metres from the ring."""
_TWO_NEWCOMERS_WEIGHTS = {"open_for_other": 25.0}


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
    cues: Cues
    turn_shows: bool
    other: Walk | None
    """A second newcomer, whom no label is about."""

    def weights(self, styles: Sequence[str]) -> dict[str, float]:
        """Of those styles that the sensor can show."""
        weights = WEIGHTS | (_TWO_NEWCOMERS_WEIGHTS if self.other else {})
        return {s: weights[s] for s in styles if shows(s, self.cues, turn_shows=self.turn_shows)}

    def reaction(self, style: str) -> Reaction:
        time = self.timing.reaction
        other = complex(self.other.at(time + 1.5)) if self.other else None
        under_way = self.timing.first_frame > time
        return Reaction(style, time, self.toward, 0.0, under_way, self.cues, other)


def draw_scenarios(
    seed: int,
    situation: str,
    size: int | None,
    liveliness: float | None,
    given: Sensor | None,
    *,
    styles: Sequence[str] | None,
    has_joints: bool,
    without_forms: Sequence[str],
) -> Iterator[Scenario]:
    """Endless scenarios, in which some of `styles` can be shown under each of their labels."""
    if situation not in SITUATIONS:
        raise SimulationError(
            f"The situation must be one of {', '.join(SITUATIONS)}, not {situation!r}."
        )
    needed = [names for label in ("accommodate", "ignore") if (names := style_names(label, styles))]
    if situation == "under_way":
        needed.append(["turn"])

    def unshown(cues: Cues, *, turn_shows: bool) -> list[list[str]]:
        return [n for n in needed if not any(shows(s, cues, turn_shows=turn_shows) for s in n)]

    best = (given or Sensor()).cues(has_joints=has_joints)
    if never := unshown(best, turn_shows=best.headings):
        raise SimulationError(
            "A welcome by turning needs a sensor that gives headings."
            if "turn" in never[0]
            else f"The style {never[0][0]} needs a sensor and a layout that give everyone's arms."
        )
    extras = Stream.SITUATION.of(seed)
    unseen = extras.uniform(1.0, 2.5) if situation == "under_way" else 0.0
    long_wait = extras.uniform(20, 35) if extras.random() < _LONG_WAITS else 0.0
    for attempt in itertools.count():
        sensor = given or draw_sensor(Stream.SENSOR.of(seed, attempt))
        cues = sensor.cues(has_joints=has_joints)
        if unshown(cues, turn_shows=cues.headings):
            continue
        group = StandingGroup(
            seed, size=size, liveliness=liveliness, without_forms=without_forms, attempt=attempt
        )
        rng = Stream.NEWCOMER.of(seed, attempt)
        walk = draw_walk(rng, group.formation, situation)
        reach = _AT_HAND if situation == "at_hand" else one_of(rng, (2.5, 4.0))
        if (drawn := _time_approach(rng, group, walk, reach, unseen, long_wait)) is None:
            continue
        timing, toward = drawn
        largest_turn = np.abs(turns_to_face(group.formation, toward)).max()
        turn_shows = cues.headings and largest_turn >= VISIBLE_TURN
        other = _other_walk(rng, group) if situation == "two_newcomers" else None
        if unshown(cues, turn_shows=turn_shows) or (other and not _apart(walk, other, timing)):
            continue
        yield Scenario(group, walk, sensor, timing, toward, cues, turn_shows, other)


def _other_walk(rng: Generator, group: StandingGroup) -> Walk:
    bearing = group.formation.bearing + rng.uniform(OTHER_SIDE, 2 * np.pi - OTHER_SIDE)
    return draw_walk(rng, group.formation._replace(bearing=bearing))


def _apart(walk: Walk, other: Walk, timing: Timing) -> bool:
    """Whether they come from different sides, from the reaction on."""
    times = np.linspace(timing.reaction, timing.last_frame, 20)
    return bool(np.abs(np.angle(other.at(times)[:, None] / walk.at(times))).min() >= OTHER_SIDE)


def _time_approach(
    rng: Generator, group: StandingGroup, walk: Walk, reach: float, unseen: float, long_wait: float
) -> tuple[Timing, complex] | None:
    """A reaction from `reach` out until 3 s after the newcomer stops, and where it expects them.

    The sensor misses its first `unseen` seconds. None if the scene leaves no time for it.
    """
    over = min(walk.gone, group.habits.departure + 2.0)
    earliest = max(1.0, walk.times[0] + 0.3, group.habits.arrival)
    latest = min(over, _LONGEST_SCENE) - unseen - _LABEL_DELAY - _SHORTEST_LABEL
    patience = one_of(rng, (0.0, 0.5, 3.0)) if walk.averted is None else 3.0
    times = np.arange(earliest, min(latest, walk.times[-1] + patience, 10.5), 0.01)
    if not len(times := times[np.abs(walk.at(times)) <= group.formation.radius + reach]):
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

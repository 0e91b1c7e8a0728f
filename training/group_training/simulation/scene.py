"""One labelled scene: a group, a newcomer, a reaction and a sensor."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from group_models.layouts import POSE, builtin_layout
from group_perception.frames import SECOND, Frame, Person, nanoseconds
from group_training.labels import Label
from group_training.simulation.bodies import skeletons
from group_training.simulation.group import Reaction, StandingGroup
from group_training.simulation.motion import (
    Array,
    Motion,
    SimulationError,
    Stream,
    one_of,
    pick,
    unit,
)
from group_training.simulation.newcomer import Walk, draw_walk, walker_motion
from group_training.simulation.recorded import MotionLibrary
from group_training.simulation.sensors import Sensor, draw_sensor
from group_training.simulation.stage import turns_to_face
from group_training.simulation.styles import WEIGHTS, style_names
from group_training.simulation.welcomes import VISIBLE_TURN

LAYOUTS = ("coco17", "motive37", "pose")
SITUATIONS = ("approach", "under_way", "passer_by", "bystander")
_LABEL_DELAY = 0.2
_LONG_WAITS = 0.1
_SHORTEST_LABEL, _LONGEST_LABEL = 1.5, 8.0


class Trial(NamedTuple):
    name: str
    frames: list[Frame]
    labels: list[Label]
    style: str
    reaction: int
    """The stamp at which the group's first reaction begins, or would."""


class _Setting(NamedTuple):
    """Everything that is drawn before the label."""

    group: StandingGroup
    walk: Walk
    sensor: Sensor
    reaction: float
    toward: complex
    first_frame: float
    label_end: float
    duration: float
    turn_shows: bool


def simulate(
    seed: int,
    *,
    label: str | None = None,
    styles: Iterable[str] | None = None,
    situation: str = "approach",
    group_size: int | None = None,
    liveliness: float | None = None,
    sensor: Sensor | None = None,
    layout: str = "coco17",
    robot: bool | None = None,
    motion: MotionLibrary | None = None,
    reactions: bool = True,
) -> Trial:
    """The scene of this seed. Options left at None are drawn from it.

    `Sensor()` is ideal. `robot` says whether the newcomer is one. Without `reactions` the scene
    and its labels are the same, but the members carry on as if nobody had come.
    """
    if layout not in LAYOUTS:
        raise SimulationError(f"The layout must be one of {', '.join(LAYOUTS)}, not {layout!r}.")
    if situation not in SITUATIONS:
        raise SimulationError(
            f"The situation must be one of {', '.join(SITUATIONS)}, not {situation!r}."
        )
    allowed = None if styles is None else list(styles)
    labels = ("accommodate", "ignore") if label is None else (label,)
    if not (possible := [name for name in labels if style_names(name, allowed)]):
        raise SimulationError(f"None of the styles {allowed} is for {' or '.join(labels)}.")
    must_turn = style_names("accommodate", allowed) == ["turn"]
    setting = _draw_setting(seed, situation, group_size, liveliness, sensor, must_turn=must_turn)

    choice = Stream.LABEL.of(seed)
    label = possible[int(choice.random() * len(possible))]
    unasked = situation in ("passer_by", "bystander") and setting.turn_shows
    unasked = unasked and not setting.walk.heads_in(setting.reaction)
    weights = WEIGHTS | ({"far_step": 4.0, "leave": 2.0} if unasked else {})
    usable = [name for name in style_names(label, allowed) if name != "turn" or setting.turn_shows]
    style = pick(choice, {name: weights[name] for name in usable})
    attentive = situation == "under_way"
    reaction = Reaction(style, setting.reaction, setting.toward, 0.0, attentive, unasked)

    rng, faults = Stream.SCENE.of(seed), Stream.FAULTS.of(seed)
    drawn_robot = rng.random() < 0.15
    is_robot = drawn_robot if robot is None else robot
    origin = nanoseconds(rng.uniform(1, 1000))
    times, stamped = setting.sensor.sample(faults, setting.duration)
    newcomer = walker_motion(rng, setting.walk, times, is_robot=is_robot)
    members = setting.group.motion(times, newcomer.position[:, 0], reaction if reactions else None)
    everyone = _place_in_room(rng, newcomer, members)
    ids = [f"p{number}" for number in rng.permutation(100)[: everyone.torso.shape[1]]]
    tracks = _tracks(
        seed, faults, everyone, times, setting.sensor, layout, ids, motion, is_robot=is_robot
    )

    order = np.argsort(ids)
    visible = setting.sensor.visibility(faults, times, len(ids)).tolist()
    stamps = origin + np.round(stamped * SECOND).astype(np.int64)
    rows = zip(stamps.tolist(), zip(*(tracks[i] for i in order), strict=True), visible, strict=True)
    frames = [Frame(stamp, tuple(itertools.compress(row, seen))) for stamp, row, seen in rows]
    frames = frames[np.searchsorted(times, setting.first_frame) :]

    name = f"scene_{seed:07d}"
    began, end = origin + nanoseconds(setting.reaction), origin + nanoseconds(setting.label_end)
    start = max(began + nanoseconds(_LABEL_DELAY), frames[0].stamp + SECOND // 2)
    interval = Label(name, start, end, ids[0], tuple(sorted(ids[1:])), label, name)
    return Trial(name, frames, [interval], style, began)


def _draw_setting(
    seed: int,
    situation: str,
    size: int | None,
    liveliness: float | None,
    given: Sensor | None,
    *,
    must_turn: bool,
) -> _Setting:
    if must_turn and given and given.head_share is None:
        raise SimulationError("The style 'turn' needs a sensor that gives headings.")
    extras = Stream.SITUATION.of(seed)
    unseen = extras.uniform(1.0, 2.5) if situation == "under_way" else 0.0
    long_wait = extras.uniform(20, 35) if extras.random() < _LONG_WAITS else 0.0
    needs_turn = must_turn or (unseen and not (given and given.head_share is None))
    attempt = -1
    while True:
        attempt += 1
        group = StandingGroup(seed, size=size, liveliness=liveliness, attempt=attempt)
        rng = Stream.NEWCOMER.of(seed, attempt)
        walk = draw_walk(rng, group.formation, situation)
        over = min(walk.gone, group.habits.departure + 2.0)
        latest = min(over, 14.0) - unseen - _LABEL_DELAY - _SHORTEST_LABEL
        reaction = _draw_reaction_time(rng, group, walk, latest)
        if reaction is None:
            continue
        toward = complex(walk.at(reaction + rng.uniform(0.5, 3.0)))
        duration = float(np.clip(reaction + unseen + rng.uniform(2.5, 8.5), 7, 14))
        end = min(duration, over, reaction + _LABEL_DELAY + _LONGEST_LABEL)
        if long_wait and over == math.inf:
            duration = end = reaction + long_wait
        sensor = given or draw_sensor(Stream.SENSOR.of(seed, attempt))
        largest_turn = np.abs(turns_to_face(group.formation, toward)).max()
        turn_shows = sensor.head_share is not None and largest_turn >= VISIBLE_TURN
        if turn_shows or not needs_turn:
            first = reaction + unseen if unseen else 0.0
            return _Setting(group, walk, sensor, reaction, toward, first, end, duration, turn_shows)


def _draw_reaction_time(
    rng: Generator, group: StandingGroup, walk: Walk, latest: float
) -> float | None:
    """From 4 m out until 3 s after the newcomer stops; None if the scene leaves no such time."""
    earliest = max(1.0, walk.times[0] + 0.3, group.habits.arrival)
    patience = one_of(rng, (0.0, 0.5, 3.0)) if walk.averted is None else 3.0
    times = np.arange(earliest, min(latest, walk.times[-1] + patience, 10.5), 0.01)
    reach = group.formation.radius + one_of(rng, (2.5, 4.0))
    times = times[np.abs(walk.at(times)) <= reach]
    return float(rng.choice(times)) if len(times) else None


def _place_in_room(rng: Generator, newcomer: Motion, members: Motion) -> Motion:
    """Everyone, the newcomer first, moved and turned at random."""
    motion = Motion(*(np.hstack(pair) for pair in zip(newcomer, members, strict=True)))
    angle, offset = rng.uniform(-np.pi, np.pi), complex(*rng.uniform(-10, 10, 2))
    position = motion.position * unit(angle) + offset
    return motion._replace(position=position, torso=motion.torso + angle)


def _tracks(
    seed: int,
    faults: Generator,
    motion: Motion,
    times: Array,
    sensor: Sensor,
    layout_name: str,
    ids: list[str],
    library: MotionLibrary | None,
    *,
    is_robot: bool,
) -> list[list[Person]]:
    """Each person as sensed at each time."""
    pose_only = (faults.random(len(ids)) < sensor.pose_only) | (layout_name == POSE.name)
    sensed = [(POSE, points) for points in sensor.poses(faults, times, motion).swapaxes(0, 1)]
    if not pose_only.all():
        layout = builtin_layout(layout_name)
        rng = Stream.RECORDING.of(seed)
        recorded = library.play(rng, motion, times) if library and rng.random() < 0.5 else None
        bodies = skeletons(Stream.BODIES.of(seed), motion, times, layout, recorded)
        bodies = sensor.joints(faults, times, bodies, layout)
        for person in np.flatnonzero(~pose_only):
            sensed[person] = (layout, bodies[:, person])
    if is_robot:  # It knows its own pose well, whatever tracks the people.
        own = replace(sensor, head_share=0.0, heading_noise=0.0, position_noise=0.0)
        sensed[0] = (POSE, own.poses(faults, times, motion)[:, 0])
    return [
        [Person(name, kind, points, is_robot and name == ids[0]) for points in track]
        for name, (kind, track) in zip(ids, sensed, strict=True)
    ]

"""One labelled scene: a group, a newcomer, a reaction and a sensor."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from group_models.layouts import POSE, builtin_layout
from group_perception.frames import SECOND, Frame, Person, nanoseconds
from group_training.datasets.labels import Label
from group_training.simulation.bodies.figure import skeletons
from group_training.simulation.bodies.recorded import MotionLibrary
from group_training.simulation.group import Reaction
from group_training.simulation.motion import Array, Motion, SimulationError, Stream, pick, unit
from group_training.simulation.newcomer import walker_motion
from group_training.simulation.reactions.moves import WelcomeRule
from group_training.simulation.reactions.styles import WEIGHTS, style_names
from group_training.simulation.scenario import draw_scenario
from group_training.simulation.sensors import Sensor

LAYOUTS = ("coco17", "motive37", "pose")
_UNASKED_WEIGHTS = {"far_step": 4.0, "leave": 5.0, "move_on": 3.0}


class Trial(NamedTuple):
    name: str
    frames: list[Frame]
    labels: list[Label]
    style: str
    reaction: int
    """The stamp at which the group's first reaction begins, or would."""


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
    allowed = None if styles is None else list(styles)
    labels = ("accommodate", "ignore") if label is None else (label,)
    if not (possible := [name for name in labels if style_names(name, allowed)]):
        raise SimulationError(f"None of the styles {allowed} is for {' or '.join(labels)}.")
    must_turn = style_names("accommodate", allowed) == ["turn"]
    scenario = draw_scenario(seed, situation, group_size, liveliness, sensor, must_turn=must_turn)

    choice = Stream.LABEL.of(seed)
    label = possible[int(choice.random() * len(possible))]
    weights = WEIGHTS | (_UNASKED_WEIGHTS if scenario.rule is WelcomeRule.UNASKED else {})
    usable = [name for name in style_names(label, allowed) if name != "turn" or scenario.turn_shows]
    style = pick(choice, {name: weights[name] for name in usable})
    reaction = Reaction(style, scenario.timing.reaction, scenario.toward, rule=scenario.rule)

    rng, faults = Stream.SCENE.of(seed), Stream.FAULTS.of(seed)
    drawn_robot = rng.random() < 0.15
    is_robot = drawn_robot if robot is None else robot
    origin = nanoseconds(rng.uniform(1, 1000))
    times, stamped = scenario.sensor.sample(faults, scenario.timing.last_frame)
    newcomer = walker_motion(rng, scenario.walk, times, is_robot=is_robot)
    members = scenario.group.motion(times, newcomer.position[:, 0], reaction if reactions else None)
    everyone = _place_in_room(rng, newcomer, members)
    ids = [f"p{number}" for number in rng.permutation(100)[: everyone.torso.shape[1]]]
    tracks = _tracks(
        seed, faults, everyone, times, scenario.sensor, layout, ids, motion, is_robot=is_robot
    )

    order = np.argsort(ids)
    visible = scenario.sensor.visibility(faults, times, len(ids)).tolist()
    stamps = origin + np.round(stamped * SECOND).astype(np.int64)
    rows = zip(stamps.tolist(), zip(*(tracks[i] for i in order), strict=True), visible, strict=True)
    frames = [Frame(stamp, tuple(itertools.compress(row, seen))) for stamp, row, seen in rows]
    frames = frames[np.searchsorted(times, scenario.timing.first_frame) :]

    name = f"scene_{seed:07d}"
    _, began, start, end, _ = (origin + nanoseconds(time) for time in scenario.timing)
    interval = Label(name, start, end, ids[0], tuple(sorted(ids[1:])), label, name)
    return Trial(name, frames, [interval], style, began)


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

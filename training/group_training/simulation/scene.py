"""One labelled scene: a group, a newcomer, a reaction and a sensor."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from group_models.layouts import POSE, Layout, builtin_layout
from group_perception.frames import SECOND, Frame, Person, nanoseconds
from group_training.datasets.labels import Label
from group_training.simulation.bodies.figure import skeletons
from group_training.simulation.bodies.recorded import MotionLibrary
from group_training.simulation.camera.feed import COCO, CameraFeed
from group_training.simulation.camera.head_camera import HeadCamera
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
    camera: HeadCamera | None = None,
    layout: str = "coco17",
    robot: bool | None = None,
    motion: MotionLibrary | None = None,
    reactions: bool = True,
) -> Trial:
    """The scene of this seed. Options left at None are drawn from it.

    `Sensor()` is ideal. `robot` says whether the newcomer is one. Without `reactions` the scene
    and its labels are the same, but the members carry on as if nobody had come.

    With a `camera` the newcomer is a robot that carries it. The label then names the members who
    are ever detected, each by their first id; there is no label if nobody is.
    """
    if layout not in LAYOUTS:
        raise SimulationError(f"The layout must be one of {', '.join(LAYOUTS)}, not {layout!r}.")
    if camera:
        if sensor or layout != COCO.name or robot is False:
            raise SimulationError("A camera is a robot's only sensor, and gives coco17 skeletons.")
        sensor, robot = camera.sensor, True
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
    stamps = (origin + np.round(stamped * SECOND).astype(np.int64)).tolist()
    first = int(np.searchsorted(times, scenario.timing.first_frame))
    if camera:
        bodies = _bodies(seed, everyone, times, COCO, motion)
        frames = _film(camera, faults, everyone, bodies, times, stamps, ids, first)
        seen = {person.id for frame in frames for person in frame.people}.intersection(ids[1:])
    else:
        tracks = _tracks(
            seed, faults, everyone, times, scenario.sensor, layout, ids, motion, is_robot=is_robot
        )
        people = zip(*(tracks[i] for i in np.argsort(ids)), strict=True)
        visible = scenario.sensor.visibility(faults, times, len(ids)).tolist()
        rows = list(zip(stamps, people, visible, strict=True))[first:]
        frames = [Frame(stamp, tuple(itertools.compress(row, shown))) for stamp, row, shown in rows]
        seen = set(ids[1:])

    name = f"scene_{seed:07d}"
    _, began, start, end, _ = (origin + nanoseconds(time) for time in scenario.timing)
    interval = Label(name, start, end, ids[0], tuple(sorted(seen)), label, name)
    return Trial(name, frames, [interval] if seen else [], style, began)


def _place_in_room(rng: Generator, newcomer: Motion, members: Motion) -> Motion:
    """Everyone, the newcomer first, moved and turned at random."""
    motion = Motion(*(np.hstack(pair) for pair in zip(newcomer, members, strict=True)))
    angle, offset = rng.uniform(-np.pi, np.pi), complex(*rng.uniform(-10, 10, 2))
    position = motion.position * unit(angle) + offset
    return motion._replace(position=position, torso=motion.torso + angle)


def _bodies(
    seed: int, motion: Motion, times: Array, layout: Layout, library: MotionLibrary | None
) -> Array:
    rng = Stream.RECORDING.of(seed)
    recorded = library.play(rng, motion, times) if library and rng.random() < 0.5 else None
    return skeletons(Stream.BODIES.of(seed), motion, times, layout, recorded)


def _film(
    camera: HeadCamera,
    faults: Generator,
    motion: Motion,
    bodies: Array,
    times: Array,
    stamps: list[int],
    ids: list[str],
    first: int,
) -> list[Frame]:
    """The frames from number `first` on, of a camera that the newcomer carries."""
    feed = CameraFeed(camera, faults, times, ids[1:], bodies[0, 1:])
    base, yaw = motion.position[first:, 0], motion.torso[first:, 0]
    points, detected = feed.sense(first, bodies[first:, 1:], base, yaw)
    own = Sensor().poses(faults, times, motion)[:, 0]
    frames = []
    rows = zip(points, detected.tolist(), base.tolist(), yaw.tolist(), strict=True)
    for index, (joints, found, place, heading) in enumerate(rows, start=first):
        people = [Person(ids[0], POSE, own[index], True), *feed.people(index, joints, found)]
        people.sort(key=lambda person: person.id)
        frames.append(Frame(stamps[index], tuple(people), view=feed.view(place, heading)))
    return frames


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
        bodies = sensor.joints(faults, times, _bodies(seed, motion, times, layout, library), layout)
        for person in np.flatnonzero(~pose_only):
            sensed[person] = (layout, bodies[:, person])
    if is_robot:  # It knows its own pose well, whatever tracks the people.
        own = replace(sensor, head_share=0.0, heading_noise=0.0, position_noise=0.0)
        sensed[0] = (POSE, own.poses(faults, times, motion)[:, 0])
    return [
        [Person(name, kind, points, is_robot and name == ids[0]) for points in track]
        for name, (kind, track) in zip(ids, sensed, strict=True)
    ]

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
from group_training.simulation.bodies.gestures import FORMS
from group_training.simulation.bodies.recorded import MotionLibrary
from group_training.simulation.camera.feed import COCO, CameraFeed
from group_training.simulation.camera.head_camera import HeadCamera
from group_training.simulation.faults import mistrack
from group_training.simulation.motion import Array, Motion, SimulationError, Stream, pick, unit
from group_training.simulation.newcomer import walker_motion
from group_training.simulation.reactions.reaction import Reaction
from group_training.simulation.reactions.styles import NEED_ARMS, style_names
from group_training.simulation.scenario import Scenario, draw_scenarios
from group_training.simulation.sensors import Sensor

LAYOUTS = ("coco17", "motive37", "pose")
MAX_LEAD_IN = 600.0
_MEANINGS = {"beckon": "invite", "invite": "invite", "palm": "refuse"}
_LEFT_WRIST, _RIGHT_WRIST = COCO.joints.index("left_wrist"), COCO.joints.index("right_wrist")
_SCENARIOS = 100
"""How many are tried for one in which a camera sees the arm that a style needs."""


class Gesture(NamedTuple):
    """A member's arm is raised to the newcomer from one stamp to another."""

    person: str
    kind: str
    """`invite` or `refuse`."""
    start: int
    end: int


class Trial(NamedTuple):
    name: str
    frames: list[Frame]
    labels: list[Label]
    style: str
    reaction: int
    """The stamp at which the group's first reaction begins, or would."""
    gestures: tuple[Gesture, ...] = ()


class _Options(NamedTuple):
    camera: HeadCamera | None
    layout: str
    robot: bool | None
    library: MotionLibrary | None
    reactions: bool
    lead_in: float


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
    without_forms: Iterable[str] = (),
    lead_in: float = 0.0,
) -> Trial:
    """The scene of this seed. Options left at None are drawn from it.

    `Sensor()` is ideal. `robot` says whether the newcomer is one. Without `reactions` the scene
    and its labels are the same, but the members carry on as if nobody had come. `lead_in` adds
    seconds at the start, in which the newcomer stands where they set out from.

    With a `camera` the newcomer is a robot that carries it. The label then names the members who
    are ever detected, each by their first id; there is no label if nobody is.
    """
    if layout not in LAYOUTS:
        raise SimulationError(f"The layout must be one of {', '.join(LAYOUTS)}, not {layout!r}.")
    if not 0 <= lead_in <= MAX_LEAD_IN:
        raise SimulationError(f"lead_in must lie between 0 and {MAX_LEAD_IN:g} s, not {lead_in}.")
    if camera:
        if sensor or layout != COCO.name or robot is False:
            raise SimulationError("A camera is a robot's only sensor, and gives coco17 skeletons.")
        sensor, robot = camera.sensor, True
    allowed = None if styles is None else list(styles)
    labels = ("accommodate", "ignore") if label is None else (label,)
    if not (possible := [name for name in labels if style_names(name, allowed)]):
        raise SimulationError(f"None of the styles {allowed} is for {' or '.join(labels)}.")
    options = _Options(camera, layout, robot, motion, reactions, lead_in)
    scenarios = draw_scenarios(
        seed,
        situation,
        group_size,
        liveliness,
        sensor,
        styles=allowed,
        has_joints=layout != POSE.name,
        without_forms=list(without_forms),
    )
    choice = Stream.LABEL.of(seed)
    label = possible[int(choice.random() * len(possible))]
    for scenario in itertools.islice(scenarios, _SCENARIOS):
        weights = scenario.weights(style_names(label, allowed))
        while weights:
            style = pick(choice, weights)
            if trial := _render(seed, scenario, scenario.reaction(style), label, options):
                return trial
            weights = {name: weight for name, weight in weights.items() if name not in NEED_ARMS}
    raise SimulationError(f"This camera never sees the arms that the styles {allowed} need.")


def _render(
    seed: int, scenario: Scenario, reaction: Reaction, label: str, options: _Options
) -> Trial | None:
    """None if the style rests on an arm that the camera does not see."""
    rng, faults = Stream.SCENE.of(seed), Stream.FAULTS.of(seed)
    sensor, timing, lead_in = scenario.sensor, scenario.timing, options.lead_in
    drawn_robot = rng.random() < 0.15
    is_robot = drawn_robot if options.robot is None else options.robot
    origin = nanoseconds(rng.uniform(1, 1000))
    times, stamped = sensor.sample(faults, lead_in + timing.last_frame)
    clock = times - lead_in
    parts = [walker_motion(rng, scenario.walk, clock, is_robot=is_robot)]
    played = reaction if options.reactions else None
    parts.append(scenario.group.motion(clock, parts[0].position[:, 0], played))
    if scenario.other:
        parts.append(walker_motion(Stream.OTHER.of(seed), scenario.other, clock, is_robot=False))
    everyone = _place_in_room(rng, parts)
    everyone = mistrack(Stream.MISTRACKING.of(seed), sensor, clock - timing.reaction, everyone)

    ids = [f"p{number}" for number in rng.permutation(100)[: everyone.torso.shape[1]]]
    members = set(ids[1 : 1 + len(scenario.group.formation.places)])
    stamps = (origin + np.round(stamped * SECOND).astype(np.int64)).tolist()
    first = int(np.searchsorted(clock, timing.first_frame)) if reaction.under_way else 0
    if options.camera:
        bodies = _bodies(seed, everyone, times, COCO, options.library)
        frames, sign_shows = _film(
            options.camera, faults, everyone, bodies, times, stamps, ids, first
        )
        if reaction.style in NEED_ARMS and not sign_shows:
            return None
        members &= {person.id for frame in frames for person in frame.people}
    else:
        tracks = _tracks(seed, faults, everyone, times, sensor, ids, options, is_robot=is_robot)
        people = zip(*(tracks[i] for i in np.argsort(ids)), strict=True)
        visible = sensor.visibility(faults, times, len(ids)).tolist()
        rows = list(zip(stamps, people, visible, strict=True))[first:]
        frames = [Frame(stamp, tuple(itertools.compress(row, shown))) for stamp, row, shown in rows]

    name = f"scene_{seed:07d}"
    _, began, start, end, _ = (origin + nanoseconds(lead_in + time) for time in timing)
    labels = [Label(name, start, end, ids[0], tuple(sorted(members)), label, name)]
    gestures = _gestures(everyone, stamps, ids)
    return Trial(name, frames, labels if members else [], reaction.style, began, gestures)


def _place_in_room(rng: Generator, parts: list[Motion]) -> Motion:
    """Everyone, moved and turned at random."""
    motion = Motion(*(np.hstack(arrays) for arrays in zip(*parts, strict=True)))
    angle, offset = rng.uniform(-np.pi, np.pi), complex(*rng.uniform(-10, 10, 2))
    position = motion.position * unit(angle) + offset
    return motion._replace(position=position, torso=motion.torso + angle)


def _gestures(motion: Motion, stamps: list[int], ids: list[str]) -> tuple[Gesture, ...]:
    raised = np.pad(motion.sign.T != 0, ((0, 0), (1, 1)))
    people, edges = np.nonzero(np.diff(raised))
    found = []
    for person, start, end in zip(people[::2], edges[::2], edges[1::2], strict=True):
        form = list(FORMS)[motion.sign_form[start, person]]
        if kind := _MEANINGS.get(form.partition("_")[0]):
            found.append(Gesture(ids[person], kind, stamps[start], stamps[end - 1]))
    return tuple(found)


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
) -> tuple[list[Frame], bool]:
    """The frames from number `first` on, of a camera that the newcomer carries.

    Also whether it sees the hand of a member's sign for most of the time that it is up.
    """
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
    sign = motion.sign[first:, 1:]
    up = np.nonzero(sign)
    hand = *up, np.where(sign[up] > 0, _LEFT_WRIST, _RIGHT_WRIST)
    error = np.linalg.norm(points[hand] - bodies[first:, 1:][hand], axis=-1)
    return frames, bool(2 * np.count_nonzero(detected[up] & (error < 0.25)) >= len(error))


def _tracks(
    seed: int,
    faults: Generator,
    motion: Motion,
    times: Array,
    sensor: Sensor,
    ids: list[str],
    options: _Options,
    *,
    is_robot: bool,
) -> list[list[Person]]:
    """Each person as sensed at each time."""
    pose_only = (faults.random(len(ids)) < sensor.pose_only) | (options.layout == POSE.name)
    sensed = [(POSE, points) for points in sensor.poses(faults, times, motion).swapaxes(0, 1)]
    if not pose_only.all():
        layout = builtin_layout(options.layout)
        bodies = _bodies(seed, motion, times, layout, options.library)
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

"""What the benchmarks of a robot among simulated people share: options, scenes and the loop."""

import argparse
import cmath
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

from group_bringup.planners.velocity_controller import MAX_SPEED, MAX_TURN, Velocity
from group_models.inference import DEFAULT_MODEL, load_model
from group_perception.frames import Frame
from group_perception.results import Pose
from group_training.simulation import HeadCamera, Sensor, draw_camera
from group_training.simulation.camera.head_camera import NARROW, WIDE
from group_training.simulation.closed_loop.base import Base
from group_training.simulation.closed_loop.world import World
from group_training.simulation.motion import Stream

T = TypeVar("T")

LABELS = ("accommodate", "ignore")
FIELDS = {"87x58": WIDE, "69x42": NARROW}
ALL_SEEING = "all-seeing"
CAMERAS = (*FIELDS, ALL_SEEING)
OTHER_CAMERAS = ("any-camera", "any-sensor")
"""Drawn as for training: a head camera on any mount, and an all-seeing tracker of any quality."""
AIMED = 0.03
"""Radians."""
model_named = cache(load_model)


class Setup(NamedTuple):
    camera: str
    camera_info: bool
    model: str

    def world(self, seed: int, label: str | None = None, **options: Any) -> World:
        """Unless `label` is given, groups of even seeds welcome the robot."""
        label, size = label or LABELS[seed % 2], 2 + seed // 2 % 5
        if self.camera in (ALL_SEEING, "any-sensor"):
            sensor = Sensor(rate=15.0, joint_noise=0.01) if self.camera == ALL_SEEING else None
            return World(seed, label, sensor, size=size, **options)
        return World(seed, label, camera=self.head_camera(seed), size=size, **options)

    def head_camera(self, seed: int) -> HeadCamera:
        """A named camera is level, 1.2 m up and at 15 Hz. The seed draws its tracker's faults."""
        camera = draw_camera(Stream.SENSOR.of(seed))
        if self.camera not in FIELDS:
            return camera
        return replace(camera, field_of_view=FIELDS[self.camera], height=1.2, tilt=0.0, rate=15.0)

    def given(self, frame: Frame, world: Base) -> Frame:
        """The frame as the pipeline gets it."""
        people = (*frame.people, world.robot_person())
        return Frame(frame.stamp, people, frame.frame_id, frame.view if self.camera_info else None)


class Run:
    """A benchmark's command line."""

    def __init__(self, parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
        parser.add_argument("--scenes", type=int, default=200)
        parser.add_argument("--first-seed", type=int, default=7_000_000)
        parser.add_argument("--seeds", type=int, nargs="+", help="These scenes alone.")
        parser.add_argument("--camera", nargs="+", choices=CAMERAS + OTHER_CAMERAS, default=CAMERAS)
        parser.add_argument("--camera-info", action="store_true", help="Give the field of view.")
        parser.add_argument("--model", default=DEFAULT_MODEL)
        parser.add_argument("--jobs", type=int, default=1, help="Processes.")
        args = self.args = parser.parse_args(argv)
        self.seeds = args.seeds or range(args.first_seed, args.first_seed + args.scenes)
        if not self.seeds or min(self.seeds) < 0 or args.jobs < 1:
            parser.error("--scenes and --jobs must be 1 or more, and seeds 0 or more")
        self.setups = [Setup(camera, args.camera_info, args.model) for camera in args.camera]

    @property
    def heading(self) -> str:
        return (
            f"Simulated scenes: {len(self.seeds)}, seeds {min(self.seeds)} to {max(self.seeds)};"
            f" model {self.args.model}; {'with' if self.args.camera_info else 'no'} camera_info."
        )

    def each(self, scene: Callable[..., T], *options: Any) -> list[T]:
        """`scene(*options, seed)` for every seed."""
        play = partial(_play, scene, options)
        if self.args.jobs == 1:
            return list(map(play, self.seeds))
        with ProcessPoolExecutor(self.args.jobs) as pool:
            return list(pool.map(play, self.seeds, chunksize=4))


def _play(scene: Callable[..., T], options: tuple[Any, ...], seed: int) -> T:
    try:
        return scene(*options, seed)
    except Exception as error:
        raise RuntimeError(f"The scene of seed {seed} failed, with {options}.") from error


def drive_straight(robot: Pose, goal: Pose, tolerance: float) -> Velocity:
    """Turn to the goal, drive until within `tolerance` metres of it, and turn to its heading."""
    way = goal.position - robot.position
    arrived = abs(way) < tolerance
    error = math.remainder((goal.yaw if arrived else cmath.phase(way)) - robot.yaw, math.tau)
    if arrived and abs(error) < AIMED:
        return Velocity()
    speed = 0.0 if arrived else min(MAX_SPEED, 1.2 * abs(way)) * max(0.0, 1 - abs(error) / 0.8)
    return Velocity(speed, max(-MAX_TURN, min(2.5 * error, MAX_TURN)))


def print_table(title: str, columns: dict[str, dict[str, str]]) -> None:
    """A row for each name that any column has."""
    rows = dict.fromkeys(name for column in columns.values() for name in column)
    print(f"\n{title:<46}" + "".join(f"{name:>15}" for name in columns))
    for row in rows:
        cells = "".join(f"{column.get(row, '-'):>15}" for column in columns.values())
        print(f"  {row:<44}{cells}", flush=True)

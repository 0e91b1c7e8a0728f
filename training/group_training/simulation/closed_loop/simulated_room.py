"""A room of several groups that react to a robot, seen by its head camera."""

import cmath
import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from group_bringup.planners.floor_map import FloorMap
from group_bringup.planners.velocity_controller import Velocity
from group_perception.frames import SECOND, Frame
from group_perception.results import Pose
from group_training.simulation.camera.feed import CameraFeed
from group_training.simulation.camera.head_camera import HeadCamera
from group_training.simulation.closed_loop.base import Base
from group_training.simulation.closed_loop.reacting_group import ReactingGroup
from group_training.simulation.motion import Array, Stream

RESOLUTION = 0.05
WELCOMING = 1 / 3
"""The chance that a group welcomes the robot."""
_BETWEEN_RINGS, _FROM_WALLS, _START_FROM_RINGS = 1.5, 1.0, 2.0
_ADDRESSED = math.radians(45)
"""How nearly the robot must face a group to be taken for a newcomer, and not a passer-by."""
_SPAN = 4.0
"""Seconds of motion that are planned at once."""
_ARMS_REACH = 1.0


class PlacedGroup:
    def __init__(self, reacting: ReactingGroup, place: complex, turn: complex) -> None:
        self.reacting, self._place, self._turn = reacting, place, turn
        self._bodies = self._posed()

    @property
    def people(self) -> Array:
        return self._place + self._turn * self.reacting.people

    @property
    def members(self) -> Array:
        return self._place + self._turn * self.reacting.members

    def advance(self, index: int, robot: Pose) -> None:
        place = (robot.position - self._place) / self._turn
        aside = cmath.phase((self.reacting.center - place) * self._turn / cmath.rect(1, robot.yaw))
        self.reacting.advance(index, place, is_addressed=abs(aside) < _ADDRESSED)

    def bodies(self, robot: Pose, half_field: float) -> Array:
        """Those far out of view are not posed, which would take most of the time."""
        seen = (self.people - robot.position) / cmath.rect(1, robot.yaw)
        is_in_view = np.abs(np.angle(seen)) < half_field + _ARMS_REACH / np.abs(seen)
        if is_in_view.any():
            self._bodies = self._posed()
            return self._bodies
        return self._bodies + np.array([0.0, 0.0, 1000.0])

    def _posed(self) -> Array:
        bodies = self.reacting.bodies()[0].copy()
        floor = self._place + self._turn * (bodies[..., 0] + 1j * bodies[..., 1])
        bodies[..., 0], bodies[..., 1] = floor.real, floor.imag
        return bodies


class SimulatedRoom(Base):
    """A square room with 3 to 6 groups of 2 to 6. The robot starts anywhere, facing any way."""

    def __init__(self, seed: int, camera: HeadCamera, duration: float) -> None:
        rng, faults, sensor = Stream.SCENE.of(seed), Stream.FAULTS.of(seed), camera.sensor
        self._times, self._stamped = sensor.sample(faults, duration)
        groups = []
        for _ in range(rng.integers(3, 7)):
            label = "accommodate" if rng.random() < WELCOMING else "ignore"
            own_seed, size = int(rng.integers(2**32, 2**48)), int(rng.integers(2, 7))
            span = round(_SPAN * camera.rate)
            groups.append(
                ReactingGroup(
                    own_seed, label, sensor, self._times, size=size, span=span, has_one_side=False
                )
            )
            groups[-1].draw_attention(rng)
        self.side, (start, *places) = _lay_out(rng, [group.radius for group in groups])
        turns = np.exp(1j * rng.uniform(0, math.tau, len(groups))).tolist()
        self.groups = [
            PlacedGroup(group, place - turn * group.center, turn)
            for group, place, turn in zip(groups, places, turns, strict=True)
        ]
        super().__init__(Pose(start, rng.uniform(0, math.tau)))

        self._half_field, self._next = math.radians(camera.field_of_view[0]) / 2, 0
        names = [f"p{number}" for number in range(len(self.people))]
        first = np.concatenate([group.bodies(self.robot, math.pi) for group in self.groups])
        self._feed = CameraFeed(camera, faults, self._times, names, first)

    @property
    def people(self) -> Array:
        return np.concatenate([group.people for group in self.groups])

    @property
    def floor(self) -> FloorMap:
        """The walls, as a robot's map has them."""
        cells = np.zeros((round(self.side / RESOLUTION),) * 2, np.int8)
        cells[[0, -1]] = cells[:, [0, -1]] = 100
        return FloorMap(cells, RESOLUTION, Pose(0j, 0.0))

    def advance(self, until: float, command: Velocity) -> Iterator[Frame]:
        """Drive on, and yield what the camera sees. At each frame, `robot` is as of that frame."""
        while self._next < len(self._times) and self._times[self._next] <= until:
            self.drive(float(self._times[self._next]), command)
            self._next += 1
            yield self._film(self._next - 1)
        self.drive(until, command)

    def _film(self, index: int) -> Frame:
        robot, feed = self.robot, self._feed
        for group in self.groups:
            group.advance(index, robot)
        bodies = np.concatenate([group.bodies(robot, self._half_field) for group in self.groups])
        points, detected = feed.sense(index, bodies[None], *(np.array([value]) for value in robot))
        people = tuple(feed.people(index, points[0], detected[0].tolist()))
        return Frame(round(self._stamped[index] * SECOND), people, "odom", feed.view(*robot))


def _lay_out(rng: Generator, radii: list[float]) -> tuple[float, list[complex]]:
    """The side of about the smallest room that fits, the robot's place, and the groups' places."""
    reach = np.array([0.0, *radii])
    least = reach[:, None] + reach + _BETWEEN_RINGS
    least[0] = least[:, 0] = reach + _START_FROM_RINGS
    np.fill_diagonal(least, 0.0)
    side, margin = 7.0, reach + _FROM_WALLS
    while True:
        x, y = rng.uniform(margin, side - margin, (2, 200, len(reach)))
        places = x + 1j * y
        fits = (np.abs(places[:, None] - places[..., None]) >= least).all(axis=(1, 2))
        if fits.any():
            return side, places[fits.argmax()].tolist()
        side += 0.5

"""A robot that is driven from outside, and a group that reacts to where it goes."""

import cmath
from collections.abc import Iterator

import numpy as np

from group_bringup.planners.velocity_controller import Velocity
from group_models.layouts import POSE
from group_perception.frames import SECOND, Frame, Person
from group_perception.results import Pose
from group_training.simulation.camera.feed import COCO, CameraFeed
from group_training.simulation.camera.head_camera import HeadCamera
from group_training.simulation.closed_loop.base import Base
from group_training.simulation.closed_loop.reacting_group import GAP, ReactingGroup
from group_training.simulation.motion import Array, SimulationError, Stream
from group_training.simulation.reactions.reaction import Reaction
from group_training.simulation.sensors import Sensor, draw_sensor

DURATION = 40.0


class World(Base):
    """The group stands around the origin. The robot starts 2 to 3.7 m outside it, facing it.

    The group reacts a moment after the robot comes within its own distance, or not at all.
    Options left at None are drawn from the seed. With a `gap` of 0, a welcome is only as wide as
    its style makes it.
    """

    def __init__(
        self,
        seed: int,
        label: str,
        sensor: Sensor | None = None,
        *,
        camera: HeadCamera | None = None,
        size: int | None = None,
        style: str | None = None,
        gap: float = GAP,
    ) -> None:
        if camera and sensor:
            raise SimulationError("A camera is a robot's only sensor.")
        sensor = camera.sensor if camera else sensor
        self.label, self.sensor = label, sensor or draw_sensor(Stream.SENSOR.of(seed))
        faults = Stream.FAULTS.of(seed)
        self._times, self._stamped = self.sensor.sample(faults, DURATION)
        group = ReactingGroup(seed, label, self.sensor, self._times, size=size, gap=gap)
        self._group, self.formation = group, group.formation

        rng = Stream.NEWCOMER.of(seed)
        way = cmath.rect(group.radius + rng.uniform(2.0, 3.7), self.formation.bearing)
        super().__init__(Pose(group.center + way, cmath.phase(-way) + rng.uniform(-0.15, 0.15)))
        group.draw_attention(rng)
        self.style = group.style = style or group.draw_style(self.robot.position)

        size = len(self.formation.places)
        self._visible = self.sensor.visibility(faults, self._times, size)
        self._pose_only = faults.random(size) < self.sensor.pose_only
        self._pose_seed = int(faults.integers(2**32))
        if not (camera or self._pose_only.all()):
            nothing = np.zeros((len(self._times), size, len(COCO.joints), 3))
            self._joint_errors = self.sensor.joints(faults, self._times, nothing, COCO)
        self._next = 0
        self._sense_anew()
        names = [f"p{member}" for member in range(size)]
        self._feed = camera and CameraFeed(camera, faults, self._times, names, group.bodies()[0])

    @property
    def reaction(self) -> Reaction | None:
        return self._group.reaction

    @property
    def members(self) -> Array:
        """Where those who belong to the group truly are, x + iy."""
        return self._group.members

    @property
    def people(self) -> Array:
        """As `members`, with anyone who is walking off."""
        return self._group.people

    def advance(self, until: float, command: Velocity) -> Iterator[Frame]:
        """Drive on, and yield what the sensor sees. At each frame, `robot` is as of that frame."""
        while self._next < len(self._times) and self._times[self._next] <= until:
            self.drive(float(self._times[self._next]), command)
            if self._group.advance(self._next, self.robot.position):
                self._sense_anew()
            self._next += 1
            yield self._frame(self._next - 1)
        self.drive(until, command)

    def _sense_anew(self) -> None:
        if self._pose_only.any():
            same_errors = np.random.default_rng(self._pose_seed)
            self._poses = self.sensor.poses(same_errors, self._times, self._group.motion)
        self._sensed: dict[tuple[int, Pose], tuple[Array, list[bool]]] = {}

    def _film(self, feed: CameraFeed, index: int) -> Frame:
        if (index, self.robot) not in self._sensed:
            # For a robot that stands, many frames cost little more than one.
            bodies = self._group.bodies()[: 1 if any(self.velocity) else None]
            base, yaw = (np.full(len(bodies), value) for value in self.robot)
            points, detected = feed.sense(index, bodies, base, yaw)
            frames = enumerate(zip(points, detected.tolist(), strict=True), start=index)
            self._sensed = {(number, self.robot): sensed for number, sensed in frames}
        people = tuple(feed.people(index, *self._sensed[index, self.robot]))
        return Frame(round(self._stamped[index] * SECOND), people, "odom", feed.view(*self.robot))

    def _frame(self, index: int) -> Frame:
        if self._feed:
            return self._film(self._feed, index)
        if not self._pose_only.all():
            joints = self._group.bodies()[0] + self._joint_errors[index]
        people = tuple(
            Person(f"p{member}", POSE, self._poses[index, member])
            if self._pose_only[member]
            else Person(f"p{member}", COCO, joints[member])
            for member in np.flatnonzero(self._visible[index])
        )
        return Frame(round(self._stamped[index] * SECOND), people, "odom")

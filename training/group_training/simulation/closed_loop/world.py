"""A robot that is driven from outside, and a group that reacts to where it goes."""

import cmath
from collections.abc import Iterator

import numpy as np

from group_bringup.planners.velocity_controller import Velocity
from group_models.layouts import POSE
from group_perception.frames import SECOND, Frame, Person, pose_person
from group_perception.grouping import ring
from group_perception.results import Pose
from group_training.simulation.bodies.figure import skeletons
from group_training.simulation.camera.feed import COCO, CameraFeed
from group_training.simulation.camera.head_camera import HeadCamera
from group_training.simulation.group import StandingGroup
from group_training.simulation.motion import Array, Motion, SimulationError, Stream, pick, unit
from group_training.simulation.reactions.moves import VISIBLE_TURN, turns_to_face
from group_training.simulation.reactions.reaction import Reaction
from group_training.simulation.reactions.styles import WEIGHTS, shows, style_names
from group_training.simulation.sensors import Sensor, draw_sensor

DURATION = 40.0
GAP = 1.3
"""Metres between members' centres that a welcoming group clears for the robot."""
ACCELERATION, TURN_ACCELERATION = 1.0, 4.0
BRAKING_TIME = 0.6
"""Seconds within which the robot comes to rest."""
_COMES_WITHIN, _CLEARS_AFTER = 1.5, 3.0
"""Metres from the ring, and seconds after a welcome without a step, at which the way is cleared."""
_WALKS_OFF, _HAS_LEFT = 1.2, 0.3
"""Whoever ends up that many metres from their place is no member once they are this far from it."""
_GAZE_STEP = 0.25
"""Metres that the robot moves before the members aim at its new place."""
_LOOKAHEAD = 4.0
"""Seconds of skeletons that are posed at once."""


class World:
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
        self.label, self.time = label, 0.0
        self.sensor = sensor or draw_sensor(Stream.SENSOR.of(seed))
        self.reaction: Reaction | None = None
        self._seed, self._group, self._gap = seed, StandingGroup(seed, size=size), gap

        rng, formation = Stream.NEWCOMER.of(seed), self._group.formation
        self.formation = formation
        self._center, radius = ring(formation.places.tolist())
        start = self._center + cmath.rect(radius + rng.uniform(2.0, 3.7), formation.bearing)
        self.robot = Pose(start, cmath.phase(self._center - start) + rng.uniform(-0.15, 0.15))
        self.velocity = Velocity()
        self._notice_within = radius + rng.uniform(1.5, 4.0)
        self._delay = rng.uniform(0.5, 3.0)
        self._noticed: float | None = None
        self._near_within = radius + _COMES_WITHIN
        self._clearing: Array | None = None

        largest_turn = np.abs(turns_to_face(formation, start)).max()
        turn_shows = self.sensor.head_share is not None and largest_turn >= VISIBLE_TURN
        cues = self.sensor.cues()
        styles = [name for name in style_names(label) if shows(name, cues, turn_shows=turn_shows)]
        self.style = style or pick(Stream.LABEL.of(seed), {name: WEIGHTS[name] for name in styles})

        faults, size = Stream.FAULTS.of(seed), len(formation.places)
        self._times, self._stamped = self.sensor.sample(faults, DURATION)
        self._visible = self.sensor.visibility(faults, self._times, size)
        self._pose_only = faults.random(size) < self.sensor.pose_only
        self._pose_seed = int(faults.integers(2**32))
        if not (camera or self._pose_only.all()):
            nothing = np.zeros((len(self._times), size, len(COCO.joints), 3))
            self._joint_errors = self.sensor.joints(faults, self._times, nothing, COCO)
        self._next = 0
        self._robot_as_seen = np.full(len(self._times), start)
        self._plan_motion()
        names = [f"p{member}" for member in range(size)]
        self._feed = camera and CameraFeed(camera, faults, self._times, names, self._bodies(0)[0])

    @property
    def members(self) -> Array:
        """Where those who belong to the group truly are, x + iy."""
        return self.people[self._belongs[max(self._next - 1, 0)]]

    @property
    def people(self) -> Array:
        """As `members`, with anyone who is walking off."""
        return self._motion.position[max(self._next - 1, 0)]

    def advance(self, until: float, command: Velocity) -> Iterator[Frame]:
        """Drive on, and yield what the sensor sees. At each frame, `robot` is as of that frame."""
        while self._next < len(self._times) and self._times[self._next] <= until:
            self._drive(float(self._times[self._next]), command)
            self._react()
            self._next += 1
            yield self._frame(self._next - 1)
        self._drive(until, command)

    def robot_person(self) -> Person:
        place, yaw = self.robot
        return pose_person("robot", place.real, place.imag, yaw)._replace(is_robot=True)

    def _drive(self, until: float, command: Velocity) -> None:
        seconds, self.time = until - self.time, until
        forward, turn = self.velocity = Velocity(
            _ramp(self.velocity.forward, command.forward, ACCELERATION * seconds),
            _ramp(self.velocity.turn, command.turn, TURN_ACCELERATION * seconds),
        )
        step = cmath.rect(forward * seconds, self.robot.yaw + turn * seconds / 2)
        self.robot = Pose(self.robot.position + step, self.robot.yaw + turn * seconds)

    def _react(self) -> None:
        robot = self.robot.position
        if self.reaction:
            if self._must_clear_the_way(self.reaction):
                step = self.reaction._replace(style="silent_step", time=self.time)
                stepping = self._group.motion(self._times, step.toward, step)
                idle = self._group.motion(self._times, step.toward)
                self._clearing = stepping.position - idle.position
            elif abs(robot - self._robot_as_seen[self._next]) < _GAZE_STEP:
                return
        else:
            if self._noticed is None and abs(robot - self._center) < self._notice_within:
                self._noticed = max(self.time, 1.0, self._group.habits.arrival)
            if self._noticed is None or self.time < self._noticed + self._delay:
                return
            self.reaction = Reaction(
                self.style, self.time, robot, self._gap, cues=self.sensor.cues()
            )
        self._robot_as_seen[self._next :] = robot
        self._plan_motion()

    def _must_clear_the_way(self, reaction: Reaction) -> bool:
        """Whether a welcomed robot has come up to the group, and someone is still in its way."""
        if self.label != "accommodate" or not self._gap or self._clearing is not None:
            return False
        is_near = abs(self.robot.position - self._center) < self._near_within
        if not is_near or self.time < reaction.time + _CLEARS_AFTER:
            return False
        places = self._motion.position[-1, self._belongs[-1]] / unit(cmath.phase(reaction.toward))
        return bool(((places.real > 0) & (np.abs(places.imag) < 0.4 * self._gap)).any())

    def _plan_motion(self) -> None:
        """The whole scene at once, as if the robot stayed; frame by frame is 100 times slower."""
        self._motion = self._group.motion(self._times, self._robot_as_seen, self.reaction)
        if self._clearing is not None:
            self._motion = self._motion._replace(position=self._motion.position + self._clearing)
        self._belongs = _belonging(self._motion.position - self.formation.places)
        if self._pose_only.any():
            same_errors = np.random.default_rng(self._pose_seed)
            self._poses = self.sensor.poses(same_errors, self._times, self._motion)
        self._joints = np.empty(0)
        self._sensed: dict[tuple[int, Pose], tuple[Array, list[bool]]] = {}

    def _bodies(self, index: int) -> Array:
        """True skeletons, for this frame and some after it."""
        if index >= len(self._joints):
            end = index + round(_LOOKAHEAD * self.sensor.rate)
            motion = Motion(*(array[:end] for array in self._motion))
            self._joints = skeletons(Stream.BODIES.of(self._seed), motion, self._times[:end], COCO)
        return self._joints[index:]

    def _film(self, feed: CameraFeed, index: int) -> Frame:
        if (index, self.robot) not in self._sensed:
            # For a robot that stands, many frames cost little more than one.
            bodies = self._bodies(index)[: 1 if any(self.velocity) else None]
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
            joints = self._bodies(index)[0] + self._joint_errors[index]
        people = tuple(
            Person(f"p{member}", POSE, self._poses[index, member])
            if self._pose_only[member]
            else Person(f"p{member}", COCO, joints[member])
            for member in np.flatnonzero(self._visible[index])
        )
        return Frame(round(self._stamped[index] * SECOND), people, "odom")


def _belonging(moved: Array) -> Array:
    """(times, people): who is a member, from how far each has moved. A pair stays a pair."""
    middle = np.median(moved.real, axis=1) + 1j * np.median(moved.imag, axis=1)
    apart = np.abs(moved - middle[:, None])
    belongs = (apart < _HAS_LEFT) | (apart[-1] < _WALKS_OFF)
    return belongs | (belongs.sum(axis=1, keepdims=True) < 2)


def _ramp(value: float, target: float, most: float) -> float:
    return value + max(-most, min(target - value, most))

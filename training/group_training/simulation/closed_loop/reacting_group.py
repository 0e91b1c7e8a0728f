"""A group around the origin that reacts, once, to where a robot goes."""

import cmath
import math

import numpy as np
from numpy.random import Generator

from group_perception.grouping import ring
from group_training.simulation.bodies.figure import skeletons
from group_training.simulation.camera.feed import COCO
from group_training.simulation.group import StandingGroup
from group_training.simulation.motion import Array, Motion, Stream, pick, unit
from group_training.simulation.reactions.moves import VISIBLE_TURN, turns_to_face
from group_training.simulation.reactions.reaction import Reaction
from group_training.simulation.reactions.styles import WEIGHTS, shows, style_names
from group_training.simulation.sensors import Sensor

GAP = 1.3
"""Metres between members' centres that a welcoming group clears for the robot."""
_COMES_WITHIN, _CLEARS_AFTER = 1.5, 3.0
"""Metres from the ring, and seconds after a welcome without a step, at which the way is cleared."""
_WALKS_OFF, _HAS_LEFT = 1.2, 0.3
"""Whoever ends up that many metres from their place is no member once they are this far from it."""
_GAZE_STEP = 0.25
"""Metres that the robot moves before the members aim at its new place."""
_LOOKAHEAD = 4.0
"""Seconds of skeletons that are posed at once."""


class ReactingGroup:
    """It reacts a moment after the robot comes within its own distance, or not at all."""

    def __init__(
        self,
        seed: int,
        label: str,
        sensor: Sensor,
        times: Array,
        *,
        size: int | None = None,
        gap: float = GAP,
        span: int | None = None,
        has_one_side: bool = True,
    ) -> None:
        """Motion is planned for `span` of the `times` at once, or for them all.

        Without `has_one_side`, the robot need not come from the formation's bearing.
        """
        self.label, self.style = label, ""
        self.reaction: Reaction | None = None
        self._seed, self._sensor, self._times, self._gap = seed, sensor, times, gap
        self._group = StandingGroup(seed, size=size)
        if not has_one_side:  # Reactions take whoever departs to stand on the far side.
            self._group.habits = self._group.habits._replace(departure=math.inf)
        self.formation = self._group.formation
        self.center, self.radius = ring(self.formation.places.tolist())
        self._notice_within = self._delay = 0.0
        self._noticed: float | None = None
        self._clearing: Reaction | None = None
        self._robot_as_seen = np.full(len(times), self.center)
        self._span, self._first, self._index = span or len(times), 0, 0
        self._joints: Array = np.empty(0)
        self._plan_motion()

    def draw_attention(self, rng: Generator) -> None:
        """From how far it notices the robot, and how soon it then reacts."""
        self._notice_within = self.radius + rng.uniform(1.5, 4.0)
        self._delay = rng.uniform(0.5, 3.0)

    def draw_style(self, robot: complex) -> str:
        """One that the sensor could tell, with the robot there."""
        largest_turn = np.abs(turns_to_face(self.formation, robot)).max()
        turn_shows = self._sensor.head_share is not None and largest_turn >= VISIBLE_TURN
        cues = self._sensor.cues()
        styles = [s for s in style_names(self.label) if shows(s, cues, turn_shows=turn_shows)]
        return pick(Stream.LABEL.of(self._seed), {name: WEIGHTS[name] for name in styles})

    @property
    def people(self) -> Array:
        """Where everyone truly is, x + iy."""
        return self.motion.position[self._index - self._first]

    @property
    def members(self) -> Array:
        """As `people`, without anyone who is walking off."""
        return self.people[self._belongs[self._index - self._first]]

    def advance(self, index: int, robot: complex, *, is_addressed: bool = True) -> bool:
        """Go on to the frame of this number, and say whether `motion` was planned anew.

        The group notices only a robot that `is_addressed` to it.
        """
        self._index = index
        has_changed = self._react(float(self._times[index]), robot, is_addressed)
        if index >= self._first + self._span:
            # From the frame before, which a body's speed is measured against.
            self._first, has_changed = index - 1, True
        if has_changed:
            self._plan_motion()
        return has_changed

    def bodies(self) -> Array:
        """True skeletons, for this frame and some after it."""
        index = self._index - self._first
        if index >= len(self._joints):
            end = min(index + round(_LOOKAHEAD * self._sensor.rate), len(self.motion.position))
            motion = Motion(*(array[:end] for array in self.motion))
            times = self._times[self._first : self._first + end]
            self._joints = skeletons(Stream.BODIES.of(self._seed), motion, times, COCO)
        return self._joints[index:]

    def _react(self, now: float, robot: complex, is_addressed: bool) -> bool:
        if self.reaction:
            # A far robot's step turns nobody's head by much.
            step = _GAZE_STEP * max(1.0, abs(robot - self.center) - self.radius - 3.0)
            if self._must_clear_the_way(now, robot, self.reaction):
                self._clearing = self.reaction._replace(style="silent_step", time=now)
            elif abs(robot - self._robot_as_seen[self._index]) < step:
                return False
        else:
            is_near = abs(robot - self.center) < self._notice_within
            if self._noticed is None and is_near and is_addressed:
                self._noticed = max(now, 1.0, self._group.habits.arrival)
            if self._noticed is None or now < self._noticed + self._delay:
                return False
            self.style = self.style or self.draw_style(robot)
            self.reaction = Reaction(self.style, now, robot, self._gap, cues=self._sensor.cues())
            self._robot_as_seen[:] = robot
        self._robot_as_seen[self._index :] = robot
        return True

    def _must_clear_the_way(self, now: float, robot: complex, reaction: Reaction) -> bool:
        """Whether a welcomed robot has come up to the group, and someone is still in its way."""
        if self.label != "accommodate" or not self._gap or self._clearing:
            return False
        is_near = abs(robot - self.center) < self.radius + _COMES_WITHIN
        if not is_near or now < reaction.time + _CLEARS_AFTER:
            return False
        places = self._final_places / unit(cmath.phase(reaction.toward))
        return bool(((places.real > 0) & (np.abs(places.imag) < 0.4 * self._gap)).any())

    def _plan_motion(self) -> None:
        """Many frames at once, as if the robot stayed; frame by frame is 100 times slower."""
        end = min(self._first + self._span, len(self._times))
        frames = np.append(np.arange(self._first, end), -1)  # The last shows who walks off.
        times = self._times[frames]
        motion = self._group.motion(times, self._robot_as_seen[frames], self.reaction)
        if step := self._clearing:
            stepping = self._group.motion(times, step.toward, step)
            idle = self._group.motion(times, step.toward)
            motion = motion._replace(position=motion.position + (stepping.position - idle.position))
        self._belongs = _belonging(motion.position - self.formation.places)
        self._final_places = motion.position[-1, self._belongs[-1]]
        self.motion = Motion(*(array[:-1] for array in motion))
        self._joints = np.empty(0)


def _belonging(moved: Array) -> Array:
    """(times, people): who is a member, from how far each has moved. A pair stays a pair."""
    middle = np.median(moved.real, axis=1) + 1j * np.median(moved.imag, axis=1)
    apart = np.abs(moved - middle[:, None])
    belongs = (apart < _HAS_LEFT) | (apart[-1] < _WALKS_OFF)
    return belongs | (belongs.sum(axis=1, keepdims=True) < 2)

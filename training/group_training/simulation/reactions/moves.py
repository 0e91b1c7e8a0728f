"""The moves that reactions are made of, each laid over the group's idle motion."""

from enum import Enum, auto

import numpy as np
from numpy.random import Generator

from group_training.simulation.formation import ELBOW_ROOM, Formation
from group_training.simulation.motion import (
    NECK_LIMIT,
    Array,
    Motion,
    ease,
    one_of,
    pulse,
    skewed,
    unit,
    wander,
    wrap,
)

TOP_SPEED = 1.1
_TOUCHING = 0.45


class WelcomeRule(Enum):
    """What it takes to count as a welcome. It is settled before the label."""

    USUAL = auto()
    UNASKED = auto()
    """The newcomer is not heading for the group, so a step alone is no welcome."""
    UNDER_WAY = auto()
    """Nobody saw the reaction begin, so a welcome must show at any one moment."""
    AT_HAND = auto()
    """At a party, room and a few looks take in someone at the ring; ignoring them takes effort."""


class Moves:
    """A group about to react. Its `places` and `angles` put the newcomer on the positive x axis."""

    def __init__(
        self,
        rng: Generator,
        formation: Formation,
        idle: Motion,
        *,
        clock: Array,
        newcomer: Array,
        toward: complex,
        liveliness: float,
        gap: float,
        rule: WelcomeRule,
    ) -> None:
        self.rng, self.rule = rng, rule
        self.clock = clock
        """Seconds since the reaction began."""
        self._idle, self._newcomer, self._gap = idle, newcomer, gap
        self._motion = Motion(*(array.copy() for array in idle))
        self._axis = toward / abs(toward)
        self._radius = formation.radius
        self.places = formation.places / self._axis
        self.angles = np.angle(self.places)
        self.sides = np.where(self.angles < 0, -1, 1)
        self.by_nearness: list[int] = np.argsort(np.abs(self.angles)).tolist()
        around = np.argsort(self.angles % (2 * np.pi))
        self.flanks = sorted({int(around[0]), int(around[-1])}, key=self.by_nearness.index)
        """The members on either side of the way in, the nearer first."""
        self.headings = formation.headings - np.angle(self._axis)
        self.newcomer = abs(toward)
        self.remoteness = min(max(self.newcomer - self._radius, 0.0) / 1.3, 1.0)
        """From 0 for a newcomer on the ring to 1 for one who keeps their distance."""
        self.turns_to_face = turns_to_face(formation, toward)

        # In a restless group a move must be larger to be a reaction at all.
        self.least_turn = np.radians(25 + 8 * min(liveliness, 2))
        self.least_step = 0.15 + 0.05 * min(liveliness, 2)
        self.step_size = rng.triangular(self.least_step, 0.3, 0.9)
        if rng.random() < 0.12:
            self.step_size = self.least_step + rng.uniform(0, 0.05)
        if rule is WelcomeRule.AT_HAND:  # Where there is room already, nobody need move.
            self.least_step = 0.01 + 0.2 * self.remoteness
            self.step_size = self.least_step + skewed(rng, 0, 0.25)
            self._gap = rng.uniform(0.6, 1.2)
        self._duration = skewed(rng, 0.4, min(2.5, 0.9 + 3 * self.step_size))
        self._evenness = one_of(rng, (0.0, 0.0, 0.5, 1.0))
        self.delays = rng.uniform(0, one_of(rng, (0.0, 0.3, 0.6, 1.2)), len(self.places))
        self._looks = np.zeros_like(idle.neck)

    def lead(self, member: int) -> None:
        """Make this member's move the group's first."""
        self.delays[member] = 0.0

    def progress(self, member: int, at_least: float = 0.0) -> Array:
        """A member's move, from 0 to 1, at a pace between eased and constant."""
        share = (self.clock - self.delays[member]) / max(self._duration, at_least)
        return ease(share) * (1 - self._evenness) + np.clip(share, 0, 1) * self._evenness

    def shift(self, member: int, offset: complex, amount: Array) -> None:
        self._motion.position[:, member] += offset * self._axis * amount

    def rotate(self, member: int, angle: Array) -> None:
        self._motion.torso[:, member] += angle

    def walk_to(self, targets: Array) -> None:
        """Go to new places, and mostly keep facing the centre."""
        refacing = one_of(self.rng, (0.0, 0.7, 1.0, 1.0))
        for member in np.flatnonzero(targets != self.places).tolist():
            offset = targets[member] - self.places[member]
            amount = self.progress(member, at_least=abs(offset) / TOP_SPEED)
            self.shift(member, offset, amount)
            self.rotate(member, refacing * np.angle(targets[member] / self.places[member]) * amount)

    def walk_off(self, member: int, offset: complex, speed: float) -> None:
        """Turn to where `offset` leads, and walk there."""
        clock = self.clock - self.delays[member]
        turn = wrap(np.angle(offset) - self.headings[member])
        turning = 0.3 + abs(turn) / self.rng.uniform(2, 4)
        self.rotate(member, turn * ease(clock / turning))
        walked = speed * (np.hypot(np.maximum(clock - turning / 2, 0), 0.5) - 0.5)
        self.shift(member, offset, np.minimum(walked / abs(offset), 1.0))

    def make_room(self, offsets: dict[int, complex]) -> None:
        """Step by `offsets`, the first leading. Whoever is then in the way moves too."""
        self.lead(next(iter(offsets)))
        targets = self.places.copy()
        settled: list[int] = []
        for member in self.by_nearness:
            target, side = targets[member] + offsets.get(member, 0), self.sides[member]
            if self._gap and target.real > -0.3 * self._radius:
                target = complex(target.real, side * max(side * target.imag, self._gap / 2))
            escape = 0.04 * unit(np.angle(target) + 0.7 * side)
            while settled and np.abs(targets[settled] - target).min() < ELBOW_ROOM:
                target += escape
            targets[member] = target
            settled.append(member)
        self.walk_to(targets)

    def face(self, member: int, share: float, *, relax: float = 0.0) -> None:
        """Turn the body a share of the way to the newcomer, and later `relax` of that back."""
        needed = max(abs(self.turns_to_face[member]), 1e-6)
        least = min(1.0, self.least_turn / needed)
        share = max(share, least)
        turned = self.progress(member, at_least=share * needed / 3.0)
        later = ease(self.clock - self.delays[member] - self.rng.uniform(2.5, 5))
        amount = turned * (share - later * min(relax * share, share - least))
        self.rotate(member, self._to_newcomer(member) * amount)

    def look(self, member: int, start: float, length: float) -> Array:
        """Turn the head to the newcomer for a time. Returns how much, from 0 to 1."""
        amount = pulse(self.clock, start, length, self.rng.uniform(0.2, 0.6))
        self._looks[:, member] = np.maximum(self._looks[:, member], amount)
        return amount

    def look_on_and_off(self, member: int, share: float) -> None:
        """Look at the newcomer for about this share of the time, while they are near."""
        whim = wander(self.rng, self.clock, 1, self.rng.uniform(4, 9))[:, 0]
        amount = ease(0.5 + 2 * (whim + 3.2 * (share - 0.5))) * self.progress(member)
        amount *= ease(3.5 + self._radius - np.abs(self._newcomer))
        self._looks[:, member] = np.maximum(self._looks[:, member], amount)

    def turn_head(self, member: int, angle: Array) -> None:
        self._motion.neck[:, member] += angle

    def gesture(self, member: int, amount: Array) -> None:
        self._motion.gesture[:, member] = np.maximum(self._motion.gesture[:, member], amount)

    def wave(self, member: int) -> None:
        start = self.delays[member] + self.rng.uniform(0, 0.4)
        self._motion.wave[:, member] = pulse(self.clock, start, self.rng.uniform(1, 3), 0.45)

    def finish(self) -> Motion:
        motion = self._motion
        for member in np.flatnonzero(self._looks.any(axis=0)).tolist():
            wanted = np.clip(self._to_newcomer(member), -NECK_LIMIT, NECK_LIMIT)
            motion.neck[:, member] += (wanted - motion.neck[:, member]) * self._looks[:, member]
        # Nobody steps into the newcomer.
        newcomer = self._newcomer[:, None]
        apart = motion.position - newcomer
        allowed = np.minimum(np.abs(self._idle.position - newcomer), _TOUCHING)
        overlap = np.maximum(allowed - np.abs(apart), 0)
        return motion._replace(position=motion.position + overlap * unit(np.angle(apart)))

    def _to_newcomer(self, member: int) -> Array:
        """The turn still needed, always the same way round for someone right behind."""
        sight = np.angle(self._newcomer - self._motion.position[:, member])
        turned = self._motion.torso[:, member] - self._idle.torso[:, member]
        expected = self.turns_to_face[member] - turned
        return expected + wrap(sight - self._motion.torso[:, member] - expected)


def turns_to_face(formation: Formation, place: complex) -> Array:
    return wrap(np.angle(place - formation.places) - formation.headings)

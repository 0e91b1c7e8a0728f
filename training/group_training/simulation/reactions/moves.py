"""The moves that reactions are made of, each laid over the group's idle motion."""

import math

import numpy as np
from numpy.random import Generator

from group_training.simulation.bodies.gestures import Repertoire
from group_training.simulation.formation import ELBOW_ROOM, Formation, closest_pair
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
from group_training.simulation.reactions.reaction import Reaction
from group_training.simulation.reactions.way_in import SMALL_ROOM, WayIn, least_room, most_room

TOP_SPEED = 1.1
VISIBLE_TURN = np.radians(55)
"""A member who faces the newcomer more nearly than this cannot welcome them by turning."""
BESIDE = np.radians(30)
"""Whoever turns to something else ends facing at least this far from the newcomer."""
_TOUCHING = 0.45
_ARM_SWING = np.radians(75)


class Moves:
    """A group about to react. Its `places` and `angles` put the newcomer on the positive x axis."""

    def __init__(
        self,
        rng: Generator,
        formation: Formation,
        idle: Motion,
        reaction: Reaction,
        *,
        times: Array,
        newcomer: Array,
        liveliness: float,
        repertoire: Repertoire,
    ) -> None:
        self.rng, self.under_way, self.cues = rng, reaction.under_way, reaction.cues
        self.clock = times - reaction.time
        """Seconds since the reaction began."""
        self._idle, self._newcomer, self._gap = idle, newcomer, reaction.gap
        self._motion = Motion(*(array.copy() for array in idle))
        self._repertoire = repertoire
        self.newcomer, self.radius = abs(reaction.toward), formation.radius
        self._axis = reaction.toward / self.newcomer
        self.other = None if reaction.other is None else reaction.other / self._axis
        self.places = formation.places / self._axis
        self.angles = np.angle(self.places)
        self.headings = formation.headings - np.angle(self._axis)
        self.by_nearness: list[int] = np.argsort(np.abs(self.angles)).tolist()
        self.way_in = WayIn(self.places, self.newcomer, self.radius)
        self.flanks, self.sides = self.way_in.flanks, self.way_in.sides
        self.turns_to_face = turns_to_face(formation, reaction.toward)

        # In a restless group a move must be larger to be a reaction at all.
        self.least_turn = np.radians(25 + 8 * min(liveliness, 2))
        self.least_step = 0.15 + 0.05 * min(liveliness, 2)
        turn_shows = self.cues.headings and abs(self.turns_to_face[self.flanks[0]]) >= VISIBLE_TURN
        self.attentive = rng.random() < 0.3 and turn_shows
        """Whether a welcome's nearest member also turns for good, so that less room will do."""
        self._liveliness = liveliness
        self.made_room = False
        self.leaves_a_gap = False
        """Set by a style in which someone is seen to go, which may widen the way in any amount."""
        self.step_size = rng.triangular(self.least_step, 0.3, 0.9)
        if rng.random() < 0.12:
            self.step_size = self.least_step + rng.uniform(0, 0.05)
        self._duration = skewed(rng, 0.4, min(2.5, 0.9 + 3 * self.step_size))
        self._evenness = one_of(rng, (0.0, 0.0, 0.5, 1.0))
        self.delays = rng.uniform(0, one_of(rng, (0.0, 0.3, 0.6, 1.2)), len(self.places))
        self._looks = np.zeros_like(idle.neck)
        self._aiming: list[int] = []

    @property
    def _least_room(self) -> float:
        return SMALL_ROOM if self.attentive else least_room(self._liveliness)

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

    def walk_to(self, targets: Array, refacing: float | None = None) -> None:
        """Go to new places, and mostly keep facing the centre."""
        if refacing is None:
            refacing = one_of(self.rng, (0.0, 0.7, 1.0, 1.0))
        for member in np.flatnonzero(targets != self.places).tolist():
            offset = targets[member] - self.places[member]
            amount = self.progress(member, at_least=abs(offset) / TOP_SPEED)
            self.shift(member, offset, amount)
            self.rotate(member, refacing * np.angle(targets[member] / self.places[member]) * amount)

    def walk_clear(self, offsets: Array, refacing: float | None = None) -> None:
        """Step by `offsets`, or by as much of them as bumps into nobody."""
        room = min(0.42, 0.95 * closest_pair(self.places))
        while closest_pair(self.places + offsets) < room:
            offsets = 0.8 * offsets
        self.walk_to(self.places + offsets, refacing)

    def walk_off(self, member: int, offset: complex, speed: float) -> None:
        """Turn to where `offset` leads, and walk there."""
        clock = self.clock - self.delays[member]
        turn = wrap(np.angle(offset) - self.headings[member])
        turning = 0.3 + abs(turn) / self.rng.uniform(2, 4)
        self.rotate(member, turn * ease(clock / turning))
        walked = speed * (np.hypot(np.maximum(clock - turning / 2, 0), 0.5) - 0.5)
        self.shift(member, offset, np.minimum(walked / abs(offset), 1.0))
        self.leaves_a_gap = self.cues.headings or abs(offset) > 1.5

    def make_room(self, offsets: dict[int, complex]) -> None:
        """Step by `offsets`, the first leading, and farther if that clears too little.

        Whoever is then in the way moves too.
        """
        self.lead(next(iter(offsets)))
        self.made_room = True
        steps = np.array([offsets.get(member, 0j) for member in range(len(self.places))])
        movers = [member for member in self.way_in.beside if member in offsets]
        wanted = self._least_room * self.rng.uniform(1.05, 1.25)
        targets = self.places + steps
        for _ in range(3):  # Giving way to a neighbour can take some of the room back.
            lacking = max(wanted - float(self.way_in.widening(targets - self.places)), 0)
            targets = self._give_way(targets + lacking * self.way_in.widen(movers))
        self.walk_to(targets)

    def face(
        self, member: int, share: float, *, relax: float = 0.0, length: float = math.inf
    ) -> None:
        """Turn the body a share of the way to the newcomer, and later `relax` of that back."""
        needed = max(abs(self.turns_to_face[member]), 1e-6)
        least = min(1.0, self.least_turn / needed)
        share = max(share, least)
        turned = self.progress(member, at_least=share * needed / 3.0)
        later = ease(self.clock - self.delays[member] - self.rng.uniform(2.5, 5))
        amount = turned * (share - later * min(relax * share, share - least))
        amount *= ease(self.delays[member] + length + 0.6 - self.clock)
        self.rotate(member, self._to_newcomer(member) * amount)

    def attend(self, member: int, length: float = math.inf) -> None:
        """Turn to the newcomer. The head does part of it only if the sensor shows heads."""
        left_over = np.radians(self.rng.uniform(0, 65 if self.cues.heads else 20))
        needed = max(abs(self.turns_to_face[member]), 1e-6)
        self.face(member, 1 - left_over / needed, length=length)
        self.look(member, self.delays[member], length)

    def turn_to(self, member: int, heading: float, length: float) -> None:
        """Face this way for a time, with body and head."""
        turn = wrap(heading - self.headings[member])
        amount = self.progress(member, at_least=abs(turn) / 3.0)
        amount *= ease(self.delays[member] + length - self.clock)
        self.rotate(member, (turn - 0.7 * self._turned()[:, member]) * amount)
        self._motion.neck[:, member] *= 1 - 0.7 * amount

    def look(self, member: int, start: float, length: float) -> Array:
        """Turn the head to the newcomer for a time. Returns how much, from 0 to 1."""
        amount = pulse(self.clock, start, length, self.rng.uniform(0.2, 0.6))
        self._looks[:, member] = np.maximum(self._looks[:, member], amount)
        return amount

    def look_on_and_off(self, member: int, share: float) -> None:
        """Look at the newcomer for about this share of the time, while they are near."""
        whim = wander(self.rng, self.clock, 1, self.rng.uniform(4, 9))[:, 0]
        amount = ease(0.5 + 2 * (whim + 3.2 * (share - 0.5))) * self.progress(member)
        amount *= ease(3.5 + self.radius - np.abs(self._newcomer))
        self._looks[:, member] = np.maximum(self._looks[:, member], amount)

    def turn_head(self, member: int, angle: Array) -> None:
        self._motion.neck[:, member] += angle

    def sign(self, member: int, kind: str, amount: Array, *, aimed: bool = True) -> None:
        """Make a gesture of this kind. An aimed one is made at the newcomer."""
        turn = self.turns_to_face[member]
        left = turn > 0 if aimed and abs(turn) > 0.6 else self.rng.random() < 0.25
        self._motion.sign[:, member] = amount if left else -amount
        self._motion.sign_form[self.clock > 0, member] = self._repertoire.draw(self.rng, kind)
        self._motion.gesture[:, member] *= 1 - np.minimum(amount, 1)
        if aimed:
            self._aiming.append(member)

    def keep_room(self) -> None:
        """Idle motion must not take back the room that a welcome made."""
        made = self.way_in.widening((self._motion.position - self._idle.position) / self._axis)
        kept = np.minimum(made, np.maximum(self._least_room, 0.8 * made))
        self._widen(np.maximum(kept - self._widening(), 0), self.way_in.beside)

    def deny_room(self) -> None:
        """Neither an ignoring style nor idle motion may make as much room as a welcome does."""
        self._widen(np.minimum(most_room(self._liveliness) - self._widening(), 0), self.flanks)

    def deny_turn(self) -> None:
        """Idle motion must not bring anyone round to face the newcomer, as a welcome does."""
        needed, way = np.abs(self.turns_to_face), np.sign(self.turns_to_face)
        excess = np.maximum(way * self._turned() - needed + BESIDE, 0) * (needed >= VISIBLE_TURN)
        self._motion.torso[:] -= way * excess * (self.clock > 0)[:, None]

    def finish(self) -> Motion:
        motion = self._motion
        for member in np.flatnonzero(self._looks.any(axis=0)).tolist():
            wanted = np.clip(self._to_newcomer(member), -NECK_LIMIT, NECK_LIMIT)
            motion.neck[:, member] += (
                0.9 * (wanted - motion.neck[:, member]) * self._looks[:, member]
            )
        for member in self._aiming:
            wanted = np.clip(self._to_newcomer(member), -_ARM_SWING, _ARM_SWING)
            motion.aim[:, member] = wanted * (self.clock > 0)
        # Nobody steps into the newcomer.
        newcomer = self._newcomer[:, None]
        apart = motion.position - newcomer
        allowed = np.minimum(np.abs(self._idle.position - newcomer), _TOUCHING)
        overlap = np.maximum(allowed - np.abs(apart), 0)
        return motion._replace(position=motion.position + overlap * unit(np.angle(apart)))

    def _give_way(self, targets: Array) -> Array:
        settled: list[int] = []
        for member in self.by_nearness:
            target, side = targets[member], self.sides[member]
            if self._gap and target.real > -0.3 * self.radius:
                target = complex(target.real, side * max(side * target.imag, self._gap / 2))
            escape = 0.04 * unit(np.angle(target) + 0.7 * side)
            room = np.minimum(np.abs(self.places[settled] - self.places[member]) - 1e-9, ELBOW_ROOM)
            while (np.abs(targets[settled] - target) < room).any():
                target += escape
            targets[member] = target
            settled.append(member)
        return targets

    def _turned(self) -> Array:
        return np.asarray(self._motion.torso - self.headings - np.angle(self._axis))

    def _widening(self) -> Array:
        return self.way_in.widening(self._motion.position / self._axis - self.places)

    def _widen(self, metres: Array, members: list[int]) -> None:
        offsets = self.way_in.widen(members) * self._axis
        self._motion.position[:] += (metres * (self.clock > 0))[:, None] * offsets

    def _to_newcomer(self, member: int) -> Array:
        """The turn still needed, always the same way round for someone right behind."""
        sight = np.angle(self._newcomer - self._motion.position[:, member])
        turned = self._motion.torso[:, member] - self._idle.torso[:, member]
        expected = self.turns_to_face[member] - turned
        return expected + wrap(sight - self._motion.torso[:, member] - expected)


def turns_to_face(formation: Formation, place: complex) -> Array:
    return wrap(np.angle(place - formation.places) - formation.headings)

"""Ways of ignoring a newcomer that share a step or a turn with a welcome."""

import math

import numpy as np

from group_training.simulation.formation import ELBOW_ROOM, closest_pair
from group_training.simulation.motion import ease, one_of, skewed, unit, wrap
from group_training.simulation.reactions.moves import BESIDE, TOP_SPEED, Moves
from group_training.simulation.reactions.refusals import glance
from group_training.simulation.reactions.way_in import WayIn

OTHER_SIDE = np.radians(65)
"""How far round the ring someone else comes, at least."""


def shift(moves: Moves) -> None:
    """A small step that stays, with no look; often in the direction that a welcome would take."""
    rng, offsets = moves.rng, np.zeros_like(moves.places)
    members = moves.by_nearness[: one_of(rng, (1, 1, 1, 2))]
    moves.lead(members[0])
    for member in members:
        course = one_of(rng, (rng.uniform(0.3, 2.4), rng.uniform(-np.pi, np.pi)))
        offsets[member] = rng.uniform(0.1, 0.3) * unit(moves.sides[member] * course)
        moves.rotate(member, rng.normal(0, 0.12) * moves.progress(member))
    moves.walk_clear(offsets)


def recoil(moves: Moves) -> None:
    """The nearest back straight away from the newcomer."""
    rng, offsets = moves.rng, np.zeros_like(moves.places)
    members = moves.by_nearness[: one_of(rng, (1, 1, 2))]
    moves.lead(members[0])
    for member in members:
        offsets[member] = rng.uniform(0.2, 0.75) * moves.way_in.away[member]
    moves.walk_clear(offsets * unit(rng.normal(0, 0.12, len(offsets))))
    if rng.random() < 0.4:
        moves.look(members[0], 0.0, rng.uniform(0.4, 2.0))


def back_away(moves: Moves) -> None:
    """Everyone backs away, as one or each along their own line from the newcomer."""
    rng, size = moves.rng, len(moves.places)
    fanning = one_of(rng, (0.0, rng.random()))
    courses = moves.way_in.away * fanning - (1 - fanning) * unit(rng.normal(0, 0.25))
    moves.delays *= 0.5
    moves.lead(moves.by_nearness[0])
    moves.walk_clear(courses * rng.uniform(0.25, 1.1) * rng.uniform(0.85, 1.15, size))
    if rng.random() < 0.35:
        glance(moves)


def step_out(moves: Moves) -> None:
    """Someone steps out of the ring and faces away from it and the newcomer, as for a call."""
    rng = moves.rng
    member = one_of(rng, (moves.flanks[0], *moves.way_in.beside))
    place, side = moves.places[member], moves.sides[member]
    course = side * max(abs(moves.angles[member]) + rng.uniform(-0.5, 1.2), 0.5)
    offset = rng.uniform(0.35, 1.2) * unit(course)
    facings = side * rng.permutation(np.linspace(0.8, 3.1, 24))
    to_newcomer, to_group = np.angle(np.array([moves.newcomer, 0]) - place - offset)
    averted = np.minimum(np.abs(wrap(facings - to_newcomer)), np.abs(wrap(facings - to_group)))
    turn = wrap(facings[np.minimum(averted, 1.4).argmax()] - moves.headings[member])
    moves.lead(member)
    stepped = moves.progress(member, at_least=abs(offset) / TOP_SPEED)
    turned = np.maximum(stepped, ease(moves.clock / rng.uniform(0.6, 2.0)))
    moves.shift(member, offset, stepped)
    moves.rotate(member, turn * turned)
    if rng.random() < 0.4:
        moves.sign(member, "busy", turned, aimed=False)
    moves.leaves_a_gap = moves.cues.headings


def turn_beside(moves: Moves) -> None:
    """Members turn to something to one side of the newcomer, for a while or for good."""
    rng, size = moves.rng, len(moves.places)
    side = one_of(rng, (-1, 1))
    target = rng.uniform(3, 12) * unit(side * (BESIDE + skewed(rng, 0.05, 1.3)))
    members = moves.by_nearness[: one_of(rng, (1, 2, size, size, size))]
    moves.lead(members[0])
    length = one_of(rng, (math.inf, math.inf, rng.uniform(2.5, 7)))
    for member in members:
        _turn_past(moves, member, target, side, length)


def open_for_other(moves: Moves) -> None:
    """The group makes room for someone on another side, and turns to them."""
    rng = moves.rng
    drawn = unit(one_of(rng, (-1, 1)) * (OTHER_SIDE + skewed(rng, 0, np.pi - OTHER_SIDE)))
    other = drawn * (moves.radius + rng.uniform(0.8, 3)) if moves.other is None else moves.other
    axis = other / abs(other)
    theirs = WayIn(moves.places / axis, abs(other), moves.radius)
    offsets = np.zeros_like(moves.places)
    for member in theirs.beside[: one_of(rng, (1, 2, 2))]:
        course = theirs.sides[member] * rng.uniform(0.7, 2.0)
        offsets[member] = rng.uniform(0.25, 0.75) * unit(course) * axis
    if closest_pair(moves.places + offsets) < ELBOW_ROOM:
        offsets += 0.15 * unit(moves.angles)
    moves.lead(theirs.flanks[0])
    moves.walk_clear(offsets, refacing=0.0)
    for member in one_of(rng, ([], theirs.beside, theirs.beside, moves.by_nearness)):
        _turn_past(moves, member, other - offsets[member], np.sign(other.imag) or 1, math.inf)


def _turn_past(moves: Moves, member: int, target: complex, side: int, length: float) -> None:
    """Turn to `target`, but keep `BESIDE` clear of anywhere on the newcomer's way to the ring."""
    place = moves.places[member]
    way = np.array([moves.newcomer, min(moves.newcomer, moves.radius + 1.0)])
    clear = (side * np.angle(way - place)).max() + BESIDE
    beyond = max(wrap(side * np.angle(target - place) - clear), 0.0)
    moves.turn_to(member, side * (clear + beyond), length)

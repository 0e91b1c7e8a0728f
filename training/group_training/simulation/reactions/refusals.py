"""The ways in which a group ignores a newcomer."""

import numpy as np

from group_training.simulation.motion import ease, one_of, pulse, unit, wrap
from group_training.simulation.reactions.moves import Moves
from group_training.simulation.reactions.welcomes import nearest_flanks


def carry_on(moves: Moves) -> None:
    """The group goes on as it was."""


def glance(moves: Moves) -> None:
    rng, size = moves.rng, len(moves.places)
    members = moves.by_nearness if rng.random() < 0.6 else rng.permutation(size).tolist()
    moves.lead(members[0])
    for member in members[: one_of(rng, (1, 1, 2, size))]:
        start = moves.delays[member]
        twist = np.clip(moves.turns_to_face[member], -1, 1) * one_of(rng, (0.0, 0.1, 0.2))
        for _ in range(one_of(rng, (1, 1, 1, 2, 3))):
            length = rng.uniform(0.3, 2.0)
            moves.rotate(member, twist * moves.look(member, start, length))
            start += length + rng.uniform(1.2, 3.5)


def gestures(moves: Moves) -> None:
    rng = moves.rng
    members = rng.permutation(len(moves.places))[: rng.integers(1, 4)].tolist()
    moves.lead(members[0])
    for member in members:
        amount = pulse(moves.clock, moves.delays[member], rng.uniform(1.5, 9), 0.5)
        moves.sign(member, "talk", amount * rng.uniform(0.9, 1.8), aimed=False)
        rocking = amount * np.sin(moves.clock * rng.uniform(2, 5))
        moves.rotate(member, rocking * rng.uniform(-0.2, 0.2))
        moves.shift(member, rng.uniform(0, 0.05) * unit(rng.uniform(0, 2 * np.pi)), rocking)
    _maybe_glance(moves)


def shuffle(moves: Moves) -> None:
    """Steps that return."""
    rng, start = moves.rng, 0.0
    for _ in range(rng.integers(1, 5)):
        member = int(rng.integers(len(moves.places)))
        offset = rng.uniform(0.05, 0.35) * unit(rng.uniform(0, 2 * np.pi))
        length = rng.uniform(1.0, 2.5)
        amount = pulse(moves.clock, start, length, 0.7)
        moves.shift(member, offset, amount)
        moves.rotate(member, rng.uniform(-0.2, 0.2) * amount)
        start += length + rng.uniform(0, 1)
    _maybe_glance(moves)


def far_step(moves: Moves) -> None:
    """Someone across the ring steps and stays; in a group without a far side, a shuffle."""
    far = [m for m in moves.by_nearness if m not in moves.flanks and abs(moves.angles[m]) > 2.1]
    if not far:
        shuffle(moves)
        return
    member = one_of(moves.rng, far)
    moves.lead(member)
    targets = moves.places.copy()
    direction = unit(moves.angles[member] + moves.rng.uniform(-1.0, 1.0))
    targets[member] += direction * moves.rng.uniform(0.15, 0.5)
    moves.walk_to(targets)
    _maybe_glance(moves)


def turn_away(moves: Moves) -> None:
    members = nearest_flanks(moves)
    moves.lead(members[0])
    for member in members:
        facing = moves.turns_to_face[member]
        away = min(np.pi - abs(facing), moves.rng.uniform(0.35, 1.4))
        moves.rotate(member, -np.sign(facing) * away * moves.progress(member))


def close_ranks(moves: Moves) -> None:
    offsets = -moves.places * one_of(moves.rng, (0.0, 0.1, 0.2))
    for member in moves.flanks:
        across = moves.places[member].imag
        offsets[member] -= 1j * np.sign(across) * min(0.6 * moves.step_size, 0.7 * abs(across))
    moves.lead(moves.flanks[0])
    moves.walk_clear(offsets)
    _maybe_glance(moves)


def drift(moves: Moves) -> None:
    rng = moves.rng
    distance = rng.uniform(0.15, 0.7)
    offset = distance * unit(np.pi + rng.uniform(-2.0, 2.0))
    amount = ease(moves.clock / (1 + distance * rng.uniform(3, 9)))
    for member in moves.by_nearness:
        moves.shift(member, offset, amount)


def leave(moves: Moves) -> None:
    """Someone turns and walks off, which leaves a gap but is no welcome."""
    rng = moves.rng
    member = one_of(rng, moves.flanks)
    course = moves.sides[member] * max(abs(moves.angles[member]) + rng.uniform(-0.6, 1.2), 0.4)
    distance = rng.uniform(0.8, 4.0) if len(moves.places) > 2 else rng.uniform(0.5, 1.0)
    if not moves.cues.headings:  # Only the distance tells it from stepping aside.
        distance += 1.1
    moves.lead(member)
    moves.walk_off(member, distance * unit(course), rng.uniform(0.4, 1.1))


def move_on(moves: Moves) -> None:
    """Everyone turns and strolls to another spot."""
    rng = moves.rng
    moves.lead(moves.by_nearness[-1])
    offset = rng.uniform(0.4, 1.5) * unit(np.pi + rng.uniform(-1.9, 1.9))
    speed = rng.uniform(0.25, 0.7)
    for member in moves.by_nearness:
        moves.walk_off(member, offset + complex(*rng.normal(0, 0.08, 2)), speed)


def huddle(moves: Moves) -> None:
    """The others draw closer to one member."""
    speaker = moves.places[moves.rng.integers(len(moves.places))]
    offsets = (speaker - moves.places) * moves.rng.uniform(0.1, 0.3)
    moves.delays[:] = 0.0
    moves.walk_clear(offsets)


def look_elsewhere(moves: Moves) -> None:
    """Something away from the newcomer draws everyone's eyes for a while."""
    rng = moves.rng
    direction = np.pi + rng.uniform(-1.5, 1.5)
    moves.lead(moves.by_nearness[0])
    for member in moves.by_nearness:
        turn = np.clip(wrap(direction - moves.headings[member]), -1.6, 1.6)
        turn *= pulse(moves.clock, moves.delays[member], rng.uniform(1.5, 5), 0.5)
        twist = rng.uniform(0, 0.3)
        moves.rotate(member, turn * twist)
        moves.turn_head(member, turn * (1 - twist))


def _maybe_glance(moves: Moves) -> None:
    if moves.rng.random() < 0.25:
        glance(moves)

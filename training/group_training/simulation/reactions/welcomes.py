"""The ways in which a group accommodates a newcomer."""

import math
from collections.abc import Callable

import numpy as np

from group_training.simulation.motion import ease, one_of, pulse, skewed, unit
from group_training.simulation.reactions.moves import VISIBLE_TURN, Moves


def step_back(moves: Moves) -> None:
    _open(moves, nearest_flanks(moves), _back)


def step_aside(moves: Moves) -> None:
    _open(moves, nearest_flanks(moves), _aside)


def one_member(moves: Moves) -> None:
    member = one_of(moves.rng, (moves.flanks[0], *moves.way_in.beside))
    moves.make_room({member: _any_way(moves, member, moves.step_size)})
    _acknowledge(moves, [member], others=False)


def door(moves: Moves) -> None:
    members = nearest_flanks(moves)
    moves.make_room({member: _any_way(moves, member, moves.step_size) for member in members})
    for member in members:
        moves.face(member, moves.rng.uniform(0.35, 0.8), relax=one_of(moves.rng, (0.0, 0.5)))
    _attend(moves, members)


def widen(moves: Moves) -> None:
    size = max(moves.least_step, 0.65 * moves.step_size)
    moves.make_room({member: _back(moves, member, size) for member in moves.by_nearness})
    _acknowledge(moves, moves.flanks)


def redistribute(moves: Moves) -> None:
    """Everyone moves round the ring, the nearest most, as if to stand evenly with one more."""
    nearest = abs(moves.angles[moves.by_nearness[0]])
    growth = moves.rng.uniform(0, 0.15)
    offsets = {}
    for member in moves.by_nearness:
        share = (np.pi - abs(moves.angles[member])) / (np.pi - nearest)
        aside = _aside(moves, member, moves.step_size * share)
        offsets[member] = aside + growth * unit(moves.angles[member])
    moves.make_room(offsets)
    _acknowledge(moves, moves.flanks)


def turn(moves: Moves) -> None:
    able = [m for m in moves.by_nearness if abs(moves.turns_to_face[m]) >= VISIBLE_TURN]
    members = able[: one_of(moves.rng, (1, 2, 2, len(able)))] or moves.flanks
    moves.lead(members[0])
    for member in members:
        moves.attend(member)
    _others_look(moves)


def silent_step(moves: Moves) -> None:
    members = nearest_flanks(moves)
    moves.attentive = False
    moves.make_room({member: _any_way(moves, member, moves.step_size) for member in members})


def beckon(moves: Moves) -> None:
    members = nearest_flanks(moves)
    size = max(moves.least_step, moves.step_size * moves.rng.uniform(0.4, 1.0))
    moves.make_room({member: _any_way(moves, member, size) for member in members})
    moves.face(members[0], moves.rng.uniform(0.4, 1.0), relax=one_of(moves.rng, (0.0, 0.5)))
    signer = one_of(moves.rng, (members[0], members[0], moves.by_nearness[-1]))
    raised = pulse(moves.clock, moves.delays[signer], moves.rng.uniform(1.2, 3.5), 0.45)
    moves.sign(signer, one_of(moves.rng, ("beckon", "beckon", "invite")), raised)
    _attend(moves, members)


def back_off(moves: Moves) -> None:
    _open(moves, nearest_flanks(moves), _away)


def unfold(moves: Moves) -> None:
    """The ring opens into an arc, and everyone on it turns toward the newcomer."""
    reach = np.maximum(np.cos(moves.angles / 2), 0.3)
    reach /= reach.max()
    sizes = moves.step_size * reach
    moves.make_room({m: sizes[m] * 1j * moves.sides[m] for m in moves.by_nearness})
    share = moves.rng.uniform(0.3, 0.8)
    for member in moves.by_nearness:
        moves.face(member, share)
    _attend(moves, moves.flanks)


def two_steps(moves: Moves) -> None:
    """The nearest member steps, hesitates and steps again."""
    member = moves.flanks[0]
    moves.make_room({member: _any_way(moves, member, max(moves.least_step, moves.step_size / 2))})
    again = ease((moves.clock - moves.rng.uniform(1.2, 2.5)) / moves.rng.uniform(0.5, 1.0))
    moves.shift(member, _back(moves, member, moves.rng.uniform(0.15, 0.3)), again)
    _acknowledge(moves, [member])


def keep_attending(moves: Moves) -> None:
    """The lasting turn that a small step, or a reaction whose start nobody saw, needs."""
    if not moves.under_way:
        if moves.attentive and moves.made_room:
            moves.attend(moves.flanks[0])
        return
    for member in moves.flanks:
        moves.attend(member)
    share = moves.rng.uniform(0.5, 0.95)
    for member in moves.by_nearness:
        moves.look_on_and_off(member, share if member in moves.flanks else 0.7 * share)


def nearest_flanks(moves: Moves) -> list[int]:
    return moves.way_in.beside[: one_of(moves.rng, (1, 2, 2, 2))]


def _back(moves: Moves, member: int, size: float) -> complex:
    """Outward, and to the side for someone who would otherwise back into the newcomer."""
    angle = abs(moves.angles[member])
    veer = moves.rng.uniform(0.3, 1.1) - 1.2 * angle
    return size * unit(moves.sides[member] * max(angle, veer))


def _aside(moves: Moves, member: int, size: float) -> complex:
    """Along the ring while that widens the way in, and outward for the rest."""
    place, side = moves.places[member], moves.sides[member]
    arc = np.clip(2.2 - abs(moves.angles[member]), 0, size / abs(place))
    along = place * (unit(side * arc) - 1)
    offset = along + (size - arc * abs(place)) * 1j * side
    return size * unit(np.angle(offset))


def _away(moves: Moves, member: int, size: float) -> complex:
    """Away from the newcomer, and enough to the side to widen the way in."""
    away = abs(np.angle(moves.places[member] - moves.newcomer))
    return size * unit(moves.sides[member] * min(away, moves.rng.uniform(1.7, 2.1)))


def _any_way(moves: Moves, member: int, size: float) -> complex:
    share = moves.rng.random()
    mixed = share * _back(moves, member, size) + (1 - share) * _aside(moves, member, size)
    return size * unit(np.angle(mixed))


def _open(moves: Moves, members: list[int], way: Callable[[Moves, int, float], complex]) -> None:
    sizes = (moves.step_size, moves.step_size * moves.rng.uniform(0.6, 1.0))
    moves.make_room({m: way(moves, m, size) for m, size in zip(members, sizes, strict=False)})
    _acknowledge(moves, members)


def _acknowledge(moves: Moves, members: list[int], *, others: bool = True) -> None:
    """Those who step may also turn, or look, or do neither."""
    manner = moves.rng.random()
    if manner < 0.5:
        relax = one_of(moves.rng, (0.0, 0.0, 0.5, 1.0))
        for member in members:
            moves.face(member, min(1.0, moves.rng.uniform(0.15, 1.15)), relax=relax)
    if 0.05 < manner < 0.85:
        _attend(moves, members, others=others)


def _attend(moves: Moves, members: list[int], *, others: bool = True) -> None:
    for member in members:
        length = one_of(moves.rng, (skewed(moves.rng, 1.0, 5.0), math.inf))
        moves.look(member, moves.delays[member], length)
    if others:
        _others_look(moves)


def _others_look(moves: Moves) -> None:
    chance = one_of(moves.rng, (0.0, 0.5, 1.0))
    for member in moves.by_nearness:
        if moves.rng.random() < chance:
            length = one_of(moves.rng, (moves.rng.uniform(0.8, 4.0), math.inf))
            moves.look(member, moves.delays[member], length)

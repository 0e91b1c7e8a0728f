"""The ways in which a group accommodates a newcomer."""

import math
from collections.abc import Callable

import numpy as np

from group_training.simulation.motion import ease, one_of, skewed, unit
from group_training.simulation.stage import TOP_SPEED, Footing, Stage

VISIBLE_TURN = np.radians(45)
"""A member who faces the newcomer more nearly than this cannot welcome them by turning."""


def step_back(stage: Stage) -> None:
    _open(stage, nearest_flanks(stage), _back)


def step_aside(stage: Stage) -> None:
    _open(stage, nearest_flanks(stage), _aside)


def one_member(stage: Stage) -> None:
    nearer, farther = stage.flanks
    either = abs(stage.angles[farther]) < np.pi / 2
    member = farther if either and stage.rng.random() < 0.3 else nearer
    stage.make_room({member: _any_way(stage, member, stage.step_size)})
    _acknowledge(stage, [member], others=False)


def door(stage: Stage) -> None:
    members = nearest_flanks(stage)
    stage.make_room({member: _any_way(stage, member, stage.step_size) for member in members})
    for member in members:
        stage.face(member, stage.rng.uniform(0.35, 0.8), relax=one_of(stage.rng, (0.0, 0.5)))
    _attend(stage, members)


def widen(stage: Stage) -> None:
    size = max(stage.least_step, 0.65 * stage.step_size)
    stage.make_room({member: _back(stage, member, size) for member in stage.by_nearness})
    _acknowledge(stage, stage.flanks)


def redistribute(stage: Stage) -> None:
    """Everyone moves round the ring, the nearest most, as if to stand evenly with one more."""
    nearest = abs(stage.angles[stage.by_nearness[0]])
    growth = stage.rng.uniform(0, 0.15)
    offsets = {}
    for member in stage.by_nearness:
        share = (np.pi - abs(stage.angles[member])) / (np.pi - nearest)
        aside = _aside(stage, member, stage.step_size * share)
        offsets[member] = aside + growth * unit(stage.angles[member])
    stage.make_room(offsets)
    _acknowledge(stage, stage.flanks)


def turn(stage: Stage) -> None:
    able = [m for m in stage.by_nearness if abs(stage.turns_to_face[m]) >= VISIBLE_TURN]
    members = able[: one_of(stage.rng, (1, 2, 2, len(able)))] or stage.flanks
    stage.lead(members[0])
    share = min(1.0, stage.rng.uniform(0.2, 1.25))
    for member in members:
        stage.face(member, share)
        stage.look(member, stage.delays[member], math.inf)
    if stage.rng.random() < 0.15:
        stage.wave(members[0])
    _others_look(stage)


def silent_step(stage: Stage) -> None:
    members = nearest_flanks(stage)
    stage.make_room({member: _any_way(stage, member, stage.step_size) for member in members})


def beckon(stage: Stage) -> None:
    members = nearest_flanks(stage)
    size = max(stage.least_step, stage.step_size * stage.rng.uniform(0.4, 1.0))
    stage.make_room({member: _any_way(stage, member, size) for member in members})
    stage.face(members[0], stage.rng.uniform(0.4, 1.0), relax=one_of(stage.rng, (0.0, 0.5)))
    stage.wave(one_of(stage.rng, (members[0], members[0], stage.by_nearness[-1])))
    _attend(stage, members)


def back_off(stage: Stage) -> None:
    _open(stage, nearest_flanks(stage), _away)


def unfold(stage: Stage) -> None:
    """The ring opens into an arc, and everyone on it turns toward the newcomer."""
    reach = np.maximum(np.cos(stage.angles / 2), 0.3)
    reach /= reach.max()
    sizes = stage.step_size * reach
    stage.make_room({m: sizes[m] * 1j * stage.sides[m] for m in stage.by_nearness})
    share = stage.rng.uniform(0.3, 0.8)
    for member in stage.by_nearness:
        stage.face(member, share)
    _attend(stage, stage.flanks)


def two_steps(stage: Stage) -> None:
    """The nearest member steps, hesitates and steps again."""
    member = stage.flanks[0]
    first = max(stage.least_step, stage.step_size / 2)
    second = stage.rng.uniform(0.15, 0.3)
    offset = _any_way(stage, member, first + second)
    stage.make_room({member: offset})
    begun = stage.progress(member, at_least=abs(offset) / TOP_SPEED)
    again = ease((stage.clock - stage.rng.uniform(1.2, 2.5)) / stage.rng.uniform(0.5, 1.0))
    stage.shift(member, -offset * second / (first + second), begun * (1 - again))
    _acknowledge(stage, [member])


def keep_attending(stage: Stage) -> None:
    """What any welcome adds on an unusual footing."""
    if stage.footing is Footing.USUAL:
        return
    rng = stage.rng
    effort = stage.remoteness if stage.footing is Footing.AT_HAND else 1.0
    for member in stage.flanks if rng.random() < effort**2 else ():
        stage.face(member, rng.uniform(0.6, 1.0))
        stage.look(member, stage.delays[member], math.inf)
    share = rng.uniform(0.0, 0.45) + 0.5 * effort
    for member in stage.by_nearness:
        stage.look_on_and_off(member, share if member in stage.flanks else 0.7 * share)


def nearest_flanks(stage: Stage) -> list[int]:
    return stage.flanks[: one_of(stage.rng, (1, 2, 2, 2))]


def _back(stage: Stage, member: int, size: float) -> complex:
    """Outward, and to the side for someone who would otherwise back into the newcomer."""
    angle = abs(stage.angles[member])
    veer = stage.rng.uniform(0.3, 1.1) - 1.2 * angle
    return size * unit(stage.sides[member] * max(angle, veer))


def _aside(stage: Stage, member: int, size: float) -> complex:
    """Along the ring while that widens the way in, and outward for the rest."""
    place, side = stage.places[member], stage.sides[member]
    arc = np.clip(2.2 - abs(stage.angles[member]), 0, size / abs(place))
    along = place * (unit(side * arc) - 1)
    offset = along + (size - arc * abs(place)) * 1j * side
    return size * unit(np.angle(offset))


def _away(stage: Stage, member: int, size: float) -> complex:
    """Away from the newcomer, and enough to the side to widen the way in."""
    away = abs(np.angle(stage.places[member] - stage.newcomer))
    return size * unit(stage.sides[member] * min(away, stage.rng.uniform(1.7, 2.3)))


def _any_way(stage: Stage, member: int, size: float) -> complex:
    share = stage.rng.random()
    mixed = share * _back(stage, member, size) + (1 - share) * _aside(stage, member, size)
    return size * unit(np.angle(mixed))


def _open(stage: Stage, members: list[int], way: Callable[[Stage, int, float], complex]) -> None:
    sizes = (stage.step_size, stage.step_size * stage.rng.uniform(0.6, 1.0))
    stage.make_room({m: way(stage, m, size) for m, size in zip(members, sizes, strict=False)})
    _acknowledge(stage, members)


def _acknowledge(stage: Stage, members: list[int], *, others: bool = True) -> None:
    """Those who step may also turn, or look, or do neither."""
    manner = stage.rng.random()
    if stage.footing is Footing.AT_HAND and stage.rng.random() < 0.6:
        return
    if manner < 0.5:
        relax = one_of(stage.rng, (0.0, 0.0, 0.5, 1.0))
        for member in members:
            stage.face(member, min(1.0, stage.rng.uniform(0.15, 1.15)), relax=relax)
    if 0.05 < manner < 0.85:
        _attend(stage, members, others=others)


def _attend(stage: Stage, members: list[int], *, others: bool = True) -> None:
    for member in members:
        length = one_of(stage.rng, (skewed(stage.rng, 1.0, 5.0), math.inf))
        stage.look(member, stage.delays[member], length)
    if others:
        _others_look(stage)


def _others_look(stage: Stage) -> None:
    chance = one_of(stage.rng, (0.0, 0.5, 1.0))
    for member in stage.by_nearness:
        if stage.rng.random() < chance:
            length = one_of(stage.rng, (stage.rng.uniform(0.8, 4.0), math.inf))
            stage.look(member, stage.delays[member], length)

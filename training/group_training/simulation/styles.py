"""The named ways in which a group accommodates or ignores a newcomer."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from group_training.simulation.formation import closest_pair
from group_training.simulation.motion import SimulationError, ease, one_of, pulse, skewed, unit
from group_training.simulation.stage import Stage

VISIBLE_TURN = np.radians(45)
"""A member who faces the newcomer more nearly than this cannot welcome them by turning."""


def step_back(stage: Stage) -> None:
    _open(stage, _one_or_both_flanks(stage), _back)


def step_aside(stage: Stage) -> None:
    _open(stage, _one_or_both_flanks(stage), _aside)


def one_member(stage: Stage) -> None:
    nearer, farther = stage.flanks
    either = abs(stage.angles[farther]) < np.pi / 2
    member = farther if either and stage.rng.random() < 0.3 else nearer
    stage.make_room({member: _any_way(stage, member, stage.step_size)})
    _acknowledge(stage, [member], others=False)


def door(stage: Stage) -> None:
    members = _one_or_both_flanks(stage)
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
    members = _one_or_both_flanks(stage)
    stage.make_room({member: _any_way(stage, member, stage.step_size) for member in members})


def beckon(stage: Stage) -> None:
    members = _one_or_both_flanks(stage)
    size = max(stage.least_step, stage.step_size * stage.rng.uniform(0.4, 1.0))
    stage.make_room({member: _any_way(stage, member, size) for member in members})
    stage.face(members[0], stage.rng.uniform(0.4, 1.0), relax=one_of(stage.rng, (0.0, 0.5)))
    stage.wave(one_of(stage.rng, (members[0], members[0], stage.by_nearness[-1])))
    _attend(stage, members)


def carry_on(stage: Stage) -> None:
    """The group goes on as it was."""


def glance(stage: Stage) -> None:
    rng, size = stage.rng, len(stage.places)
    members = stage.by_nearness if rng.random() < 0.6 else rng.permutation(size).tolist()
    stage.lead(members[0])
    for member in members[: one_of(rng, (1, 1, 2, size))]:
        start = stage.delays[member]
        twist = np.clip(stage.turns_to_face[member], -1, 1) * one_of(rng, (0.0, 0.1, 0.2))
        for _ in range(one_of(rng, (1, 1, 1, 2, 3))):
            length = rng.uniform(0.3, 2.0)
            stage.rotate(member, twist * stage.look(member, start, length))
            start += length + rng.uniform(1.2, 3.5)


def gestures(stage: Stage) -> None:
    rng = stage.rng
    members = rng.permutation(len(stage.places))[: rng.integers(1, 4)].tolist()
    stage.lead(members[0])
    for member in members:
        amount = pulse(stage.clock, stage.delays[member], rng.uniform(1.5, 7), 0.5)
        stage.gesture(member, amount * rng.uniform(1.2, 2.2))
        rocking = amount * np.sin(stage.clock * rng.uniform(2, 5))
        stage.rotate(member, rocking * rng.uniform(-0.2, 0.2))
        stage.shift(member, rng.uniform(0, 0.05) * unit(rng.uniform(0, 2 * np.pi)), rocking)


def shuffle(stage: Stage) -> None:
    """Steps that return, and are small for those beside the way in."""
    rng, start = stage.rng, 0.0
    for _ in range(rng.integers(1, 5)):
        member = int(rng.integers(len(stage.places)))
        near = member in stage.flanks or abs(stage.angles[member]) < np.pi / 2
        offset = rng.uniform(0.05, 0.12 if near else 0.35) * unit(rng.uniform(0, 2 * np.pi))
        length = rng.uniform(1.0, 2.5)
        amount = pulse(stage.clock, start, length, 0.7)
        stage.shift(member, offset, amount)
        stage.rotate(member, rng.uniform(-0.2, 0.2) * amount)
        start += length + rng.uniform(0, 1)
    _maybe_glance(stage)


def far_step(stage: Stage) -> None:
    """Someone across the ring steps and stays; in a group without a far side, a shuffle."""
    far = [m for m in stage.by_nearness if m not in stage.flanks and abs(stage.angles[m]) > 2.1]
    if not far:
        shuffle(stage)
        return
    member = one_of(stage.rng, far)
    stage.lead(member)
    targets = stage.places.copy()
    direction = unit(stage.angles[member] + stage.rng.uniform(-1.0, 1.0))
    targets[member] += direction * stage.rng.uniform(0.15, 0.5)
    stage.walk_to(targets)
    _maybe_glance(stage)


def turn_away(stage: Stage) -> None:
    members = _one_or_both_flanks(stage)
    stage.lead(members[0])
    for member in members:
        facing = stage.turns_to_face[member]
        away = min(np.pi - abs(facing), stage.rng.uniform(0.35, 1.4))
        stage.rotate(member, -np.sign(facing) * away * stage.progress(member))


def close_ranks(stage: Stage) -> None:
    stage.lead(stage.flanks[0])
    offsets = -stage.places * one_of(stage.rng, (0.0, 0.1, 0.2))
    for member in stage.flanks:
        across = stage.places[member].imag
        offsets[member] -= 1j * np.sign(across) * min(0.6 * stage.step_size, 0.7 * abs(across))
    while closest_pair(stage.places + offsets) < 0.42:
        offsets *= 0.8
    stage.walk_to(stage.places + offsets)
    _maybe_glance(stage)


def drift(stage: Stage) -> None:
    rng = stage.rng
    distance = rng.uniform(0.15, 0.7)
    offset = distance * unit(np.pi + rng.uniform(-2.0, 2.0))
    amount = ease(stage.clock / (1 + distance * rng.uniform(3, 9)))
    for member in stage.by_nearness:
        stage.shift(member, offset, amount)


Style = Callable[[Stage], None]

ACCOMMODATING: dict[str, Style] = {
    style.__name__: style
    for style in (
        *(step_back, step_aside, door, one_member, widen, redistribute),
        *(turn, silent_step, beckon),
    )
}
IGNORING: dict[str, Style] = {
    style.__name__: style
    for style in (carry_on, glance, gestures, shuffle, far_step, turn_away, close_ranks, drift)
}
STYLES = ACCOMMODATING | IGNORING
WEIGHTS = dict.fromkeys(STYLES, 1.0) | {"turn": 2.0, "carry_on": 2.5, "glance": 3.0}


def style_names(
    label: str, among: Iterable[str] | None = None, *, stepping: bool = False
) -> list[str]:
    """The styles of one label. `stepping` leaves out the welcome in which nobody steps."""
    by_label = {"accommodate": ACCOMMODATING, "ignore": IGNORING}
    if label not in by_label:
        raise SimulationError(f"The label must be accommodate or ignore, not {label!r}.")
    allowed = set(STYLES if among is None else among)
    if unknown := sorted(allowed - STYLES.keys()):
        raise SimulationError(f"There is no style {unknown[0]!r}; use {', '.join(STYLES)}.")
    return [n for n in by_label[label] if n in allowed and not (stepping and n == "turn")]


def _one_or_both_flanks(stage: Stage) -> list[int]:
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


def _maybe_glance(stage: Stage) -> None:
    if stage.rng.random() < 0.25:
        glance(stage)

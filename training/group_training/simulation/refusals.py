"""The ways in which a group ignores a newcomer, many of them much like a welcome."""

import numpy as np

from group_training.simulation.formation import closest_pair
from group_training.simulation.motion import Array, ease, one_of, pulse, unit, wrap
from group_training.simulation.stage import Footing, Stage
from group_training.simulation.welcomes import nearest_flanks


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
    if stage.footing is Footing.UNASKED:
        far = stage.flanks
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
    members = nearest_flanks(stage)
    stage.lead(members[0])
    for member in members:
        facing = stage.turns_to_face[member]
        away = min(np.pi - abs(facing), stage.rng.uniform(0.35, 1.4))
        stage.rotate(member, -np.sign(facing) * away * stage.progress(member))


def close_ranks(stage: Stage) -> None:
    offsets = -stage.places * one_of(stage.rng, (0.0, 0.1, 0.2))
    for member in stage.flanks:
        across = stage.places[member].imag
        offsets[member] -= 1j * np.sign(across) * min(0.6 * stage.step_size, 0.7 * abs(across))
    stage.lead(stage.flanks[0])
    _close_in(stage, offsets)
    _maybe_glance(stage)


def drift(stage: Stage) -> None:
    rng = stage.rng
    distance = rng.uniform(0.15, 0.7)
    offset = distance * unit(np.pi + rng.uniform(-2.0, 2.0))
    amount = ease(stage.clock / (1 + distance * rng.uniform(3, 9)))
    for member in stage.by_nearness:
        stage.shift(member, offset, amount)


def leave(stage: Stage) -> None:
    """Someone turns and walks off, which leaves a gap but is no welcome."""
    rng = stage.rng
    member = one_of(rng, stage.flanks)
    course = stage.sides[member] * max(abs(stage.angles[member]) + rng.uniform(-0.6, 1.2), 0.4)
    distance = rng.uniform(0.8, 4.0) if len(stage.places) > 2 else rng.uniform(0.5, 1.0)
    if stage.footing is Footing.UNASKED:
        member, distance = one_of(rng, stage.by_nearness), rng.uniform(0.5, 3.0)
        course = stage.angles[member] + rng.uniform(-1.7, 1.7)
    stage.lead(member)
    stage.walk_off(member, distance * unit(course), rng.uniform(0.4, 1.1))


def move_on(stage: Stage) -> None:
    """Everyone turns and strolls to another spot."""
    rng = stage.rng
    stage.lead(stage.by_nearness[-1])
    offset = rng.uniform(0.4, 1.5) * unit(np.pi + rng.uniform(-1.9, 1.9))
    speed = rng.uniform(0.25, 0.7)
    for member in stage.by_nearness:
        stage.walk_off(member, offset + complex(*rng.normal(0, 0.08, 2)), speed)


def huddle(stage: Stage) -> None:
    """The others draw closer to one member."""
    speaker = stage.places[stage.rng.integers(len(stage.places))]
    offsets = (speaker - stage.places) * stage.rng.uniform(0.1, 0.3)
    stage.delays[:] = 0.0
    _close_in(stage, offsets)


def look_elsewhere(stage: Stage) -> None:
    """Something away from the newcomer draws everyone's eyes for a while."""
    rng = stage.rng
    direction = np.pi + rng.uniform(-1.5, 1.5)
    stage.lead(stage.by_nearness[0])
    for member in stage.by_nearness:
        turn = np.clip(wrap(direction - stage.headings[member]), -1.6, 1.6)
        turn *= pulse(stage.clock, stage.delays[member], rng.uniform(1.5, 5), 0.5)
        twist = rng.uniform(0, 0.3)
        stage.rotate(member, turn * twist)
        stage.turn_head(member, turn * (1 - twist))


def shut_out(stage: Stage) -> None:
    """What most ignoring groups add for someone at hand: a narrower way in, and cold shoulders."""
    if stage.footing is not Footing.AT_HAND or stage.rng.random() > 0.75 * (1 - stage.remoteness):
        return
    for member in stage.flanks:
        place, side = stage.places[member], stage.sides[member]
        closed = abs(place) * unit(
            side * min(abs(stage.angles[member]), stage.rng.uniform(0.5, 1.0))
        )
        amount = stage.progress(member, at_least=abs(closed - place))
        stage.shift(member, closed - place, amount)
        stage.rotate(member, (np.angle(closed / place) - side * stage.rng.uniform(0, 0.5)) * amount)


def _close_in(stage: Stage, offsets: Array) -> None:
    while closest_pair(stage.places + offsets) < 0.42:
        offsets *= 0.8
    stage.walk_to(stage.places + offsets)


def _maybe_glance(stage: Stage) -> None:
    if stage.rng.random() < 0.25:
        glance(stage)

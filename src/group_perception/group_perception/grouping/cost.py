"""How badly a set of people fits one standing group. Standing alone costs 0."""

import math
from collections.abc import Sequence

from group_perception.grouping.history import PersonHistory
from group_perception.grouping.weights import Weights

RING_WIDTH = 0.22
"""Metres of scatter about the ring that a tidy group has."""
SHOULDER = 0.35
"""Metres to each side in which a person blocks the view."""
UNKNOWN_HEADING = 0.25
"""Stands in for 1 - cos(angle to the centre) as far as a heading is unknown."""
ARRIVING = 4.0
"""How much more walking counts against joining than against staying."""
DOORSTEP = 0.5
"""Metres outside a settled group's ring from which joining it gets dearer."""
ENTRY = 4.0
"""Cost per metre beyond the doorstep."""


def group_cost(members: Sequence[PersonHistory], weights: Weights) -> float:
    """Negative if two or more people are better explained together than each alone."""
    size = len(members)
    center = sum([m.position + weights.stride * m.heading.value for m in members]) / size
    inward = [center - member.position for member in members]
    distances = [abs(offset) + 1e-9 for offset in inward]
    radius = sum(distances) / size

    averted = outside = blocked = walking = 0.0
    for member, offset, distance in zip(members, inward, distances, strict=True):
        heading, turn = member.heading.value, offset.conjugate() / distance
        known = abs(heading)
        averted += known - (heading * turn).real + UNKNOWN_HEADING * (1 - known)
        walking += member.speed * member.speed * (1.0 if member.group else ARRIVING)
        if distance > radius:
            outside += (distance - radius) ** 2
            blocked += _blocked(distance, turn, inward)

    # The logarithm makes a tidy ring strict with a straggler, and a loose one lenient.
    raggedness = (size - 1) * math.log1p(outside / (size - 1) / RING_WIDTH**2)
    return (
        weights.facing * averted
        + weights.roundness * raggedness
        + weights.blocked * blocked
        + walking / weights.walking_speed**2
        + (radius / weights.radius) ** 2
        + _change_cost(members, weights)
        - size * math.log(size)
        - weights.company * (size - 1)
    )


def _blocked(distance: float, turn: complex, inward: Sequence[complex]) -> float:
    """From 0 to 1, how fully another member hides the centre from one at `distance`."""
    worst = 0.0
    for offset in inward:
        other = offset * turn
        if -SHOULDER < other.imag < SHOULDER and 0 < other.real < distance:
            ahead = min(1.0, (distance - other.real) / DOORSTEP)
            worst = max(worst, ahead * (1 - abs(other.imag) / SHOULDER))
    return worst


def _change_cost(members: Sequence[PersonHistory], weights: Weights) -> float:
    """Rewards keeping settled company; charges for merging groups and for joining from afar."""
    anchors: dict[str, PersonHistory] = {}
    kept = 0.0
    for member in members:
        if member.group:
            kept += member.settled
            if member.settled >= anchors.setdefault(member.group.id, member).settled:
                anchors[member.group.id] = member
    if not anchors:
        return 0.0
    settled = [anchor.settled for anchor in anchors.values()]
    merged = sum(settled) - max(settled)
    kept -= sum(settled)
    beyond = 0.0
    for member in members:
        if not member.group:
            beyond += max([_beyond_doorstep(member.position, a) for a in anchors.values()])
    return weights.inertia * (merged - kept) + ENTRY * beyond


def _beyond_doorstep(position: complex, member: PersonHistory) -> float:
    assert member.group
    outside = abs(position - member.group.center) - member.group.radius
    return member.settled * max(0.0, outside - DOORSTEP)

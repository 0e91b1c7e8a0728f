"""Where to stand: to see a group and be seen by it, or to look for more groups."""

import cmath
import math
from collections.abc import Sequence

from group_bringup.planners.room import Room, is_same, outside
from group_perception.results import Group, Pose

BEARINGS = 24
NEW_VIEW = 0.75
"""Radians round a group that give another view of it."""
ELBOW_ROOM = 0.5
"""Metres between the robot's body and the ring of a group that it is not visiting."""
ENTRY_WORTH = 1.0
"""Metres of driving that are worth a radian nearer to the group's open side."""


def facing(place: complex, center: complex) -> Pose:
    return Pose(place, cmath.phase(center - place))


def angle_between(one: float, other: float) -> float:
    return abs(math.remainder(one - other, math.tau))


def can_stand(room: Room, now: float, place: complex, visiting: Group | None = None) -> bool:
    least = room.settings.robot_radius + ELBOW_ROOM
    near = (known.group for known in room.groups(now) if outside(known.group, place) < least)
    return all(visiting and is_same(group, visiting) for group in near) and room.is_free(place)


def choose_bearing(
    room: Room, now: float, robot: complex, group: Group, reach: float, tried: Sequence[float]
) -> float | None:
    """From the group's centre to the best new viewpoint `reach` metres away, if there is one."""
    known, own = room.find(group), cmath.phase(robot - group.center)
    entry = known.opening.entry if known else None
    # A group that has the robot before it may be making room on that side.
    if known and known.current(now) and not tried:
        entry = None

    def cost(bearing: float) -> float:
        aside = angle_between(bearing, cmath.phase(entry.position - group.center)) if entry else 0.0
        return abs(group.center + cmath.rect(reach, bearing) - robot) + ENTRY_WORTH * aside

    for bearing in sorted((own + math.tau * i / BEARINGS for i in range(BEARINGS)), key=cost):
        is_new = all(angle_between(bearing, other) > NEW_VIEW for other in tried)
        if is_new and can_stand(room, now, group.center + cmath.rect(reach, bearing), group):
            return bearing
    return None


def choose_lookout(
    room: Room, now: float, robot: complex, lookouts: Sequence[complex]
) -> complex | None:
    """A place far from those where the robot has looked round, yet near the people it knows of.

    From there it sees behind other groups, and sees a pair that stood in line as two.
    """
    radius = room.settings.search_radius
    people = [known.group.center for known in room.groups(now)] or lookouts[:1]
    middle = sum(people) / len(people)
    merits = {}
    for index in range(BEARINGS):
        place = robot + cmath.rect(radius, math.tau * index / BEARINGS)
        novelty = min(abs(place - lookout) for lookout in lookouts)
        if novelty > radius / 2 and can_stand(room, now, place):
            merits[place] = novelty - abs(place - middle)
    return max(merits, key=merits.__getitem__, default=None)

"""Where to stand, to see a group and be seen by it."""

import cmath
import math
from collections.abc import Sequence

from group_bringup.planners.room import Room, is_same, outside
from group_perception.results import Group, Pose

BEARINGS = 24
NEW_VIEW = 0.75
"""Radians round a group that give another view of it."""
ASLANT = 0.5
"""Radians off the way in at which to line up, if straight out is taken."""
ELBOW_ROOM = 0.5
"""Metres between the robot's body and the ring of a group that it is not visiting."""
ENTRY_WORTH, VIEW_WORTH = 1.0, 2.0
"""Metres of driving that are worth a radian nearer to the group's open side, and a radian less by
which the robot looks away on arriving. A group reacts to the approach, which must be seen."""
LOOKS_AT = 0.4
"""Radians to each side within which a narrow camera has a group in view."""


def facing(place: complex, center: complex) -> Pose:
    return Pose(place, cmath.phase(center - place))


def angle_between(one: float, other: float) -> float:
    return abs(math.remainder(one - other, math.tau))


def is_viewpoint(room: Room, now: float, place: complex, group: Group) -> bool:
    """Whether the robot can stand there, clear of other groups, with no wall before this one."""
    least = room.settings.robot_radius + ELBOW_ROOM
    if any(outside(g, place) < least and not is_same(g, group) for g in room.rings(now)):
        return False
    # Not up to the ring, since a map that is still being made has the people in it.
    inward = cmath.rect(outside(group, place) - least, cmath.phase(group.center - place))
    return room.is_free(place) and room.is_way_free(place, place + inward)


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
        way = group.center + cmath.rect(reach, bearing) - robot
        averted = angle_between(cmath.phase(-way), bearing) if abs(way) > ELBOW_ROOM else 0.0
        return abs(way) + ENTRY_WORTH * aside + VIEW_WORTH * max(0.0, averted - LOOKS_AT)

    for bearing in sorted((own + math.tau * i / BEARINGS for i in range(BEARINGS)), key=cost):
        is_new = all(angle_between(bearing, other) > NEW_VIEW for other in tried)
        if is_new and is_viewpoint(room, now, group.center + cmath.rect(reach, bearing), group):
            return bearing
    return None


def choose_line_up(
    room: Room, now: float, robot: complex, group: Group, gap: Pose
) -> complex | None:
    """A viewpoint before the gap: straight out at the waiting distance, or as nearly as may be."""
    distance = room.settings.waiting_distance
    outward = cmath.rect(1, cmath.phase(gap.position - group.center))
    aside = math.copysign(ASLANT, ((robot - group.center) / outward).imag)
    for reach in (distance, 0.6 * distance):
        for angle in (0.0, aside, -aside):
            place = gap.position + outward * cmath.rect(reach, angle)
            if is_viewpoint(room, now, place, group):
                return place
    return None

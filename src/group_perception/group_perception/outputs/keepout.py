"""A mask for Nav2's keepout filter: people and their groups, open where the robot is welcome.

Nav2 tests either the robot's outline against lethal cells, or its centre against their inflation.
So only what the robot must not touch is lethal, and Nav2 adds the robot's size.
"""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_perception.errors import InputError
from group_perception.outputs.snapshot import Snapshot
from group_perception.results import Behavior

BACKGROUND = -1
"""A background of 0 would turn the costmap's unknown cells into free ones."""
LETHAL, MARGIN = 100, 99
"""The margin is one robot radius wide, and keeps paths away where Nav2 does not inflate a mask."""
SLACK = 0.1
"""Metres by which a group may move before the mask follows. It is drawn with that much to spare."""
TORSO_RADIUS, BODY_SLACK = 0.2, 0.05
"""Together they are the distance that the approach pose keeps from a person's centre."""
HALF_LANE = 0.3
"""Metres that the robot's centre may go to either side in a lane."""
MAX_SIDE = 4096
MAX_CELLS = MAX_SIDE**2


class Grid(NamedTuple):
    frame_id: str
    origin: complex
    resolution: float
    width: int
    height: int

    def check(self) -> None:
        if not (0.001 <= self.resolution <= 1 and cmath.isfinite(self.origin) and self.frame_id):
            raise InputError("it needs a frame, a finite origin and cells of 1 mm to 1 m")
        if not 0 < self.width * self.height <= MAX_CELLS:
            raise InputError(
                f"it has {self.width} x {self.height} cells, and 1 to {MAX_CELLS:,} are allowed"
            )

    def cell_at(self, place: complex) -> tuple[int, int]:
        """Row and column, which may lie outside."""
        offset = (place - self.origin) / self.resolution
        return math.floor(offset.imag), math.floor(offset.real)

    def center_of(self, row: int, column: int) -> complex:
        return self.origin + complex(column + 0.5, row + 0.5) * self.resolution


NO_MAP = Grid("", 0j, 0.05, 800, 800)


class Zone(NamedTuple):
    """A disc that no part of the robot may touch: a group's inner space, or a person's body."""

    center: complex
    radius: float
    goal: complex | None = None
    """The approach pose, while the group accommodates the robot."""

    def is_near(self, other: "Zone", slack: float) -> bool:
        if self.goal is None or other.goal is None:
            same_goal = self.goal is other.goal
        else:
            same_goal = abs(self.goal - other.goal) < slack
        moved = abs(self.center - other.center) + abs(self.radius - other.radius)
        return same_goal and moved < slack


class Layout(NamedTuple):
    """What a mask shows, whatever its grid."""

    robot_radius: float
    groups: Sequence[Zone] = ()
    bodies: Sequence[Zone] = ()
    exit_from: complex | None = None
    """Where the lane starts that lets the robot out of any group that covers that place."""

    @property
    def zones(self) -> list[Zone]:
        return [*self.groups, *self.bodies]

    def follow(self, seen: "Layout", robot: complex | None) -> "Layout":
        """The layout to show next, with whatever has barely moved left as it is.

        The exit does not follow a robot that is free, or the robot could dig its way in.
        """
        is_inside = robot is not None and any(seen._covers(zone, robot) for zone in seen.groups)
        shown = seen._replace(exit_from=robot if is_inside else None)
        if self.robot_radius != seen.robot_radius:
            return shown
        if _are_near(self.bodies, seen.bodies, BODY_SLACK):
            shown = shown._replace(bodies=self.bodies)
        if _are_near(self.groups, seen.groups, SLACK) and not self._traps(robot):
            exit_from = self.exit_from if is_inside else None
            shown = shown._replace(groups=self.groups, exit_from=exit_from)
        return shown

    def room(self, zone: Zone, places: NDArray[np.complexfloating]) -> NDArray[np.float64]:
        """Metres from each place to a group's zone, out of which its lanes are cut."""
        room = np.abs(places - zone.center) - zone.radius
        is_inside = self.exit_from is not None and self._covers(zone, self.exit_from)
        # A lane reaches past its end, and a goal may move before the mask follows.
        for end, depth in ((zone.goal, 2 * SLACK), (self.exit_from if is_inside else None, SLACK)):
            if end is not None:
                lane = (places - end) / cmath.rect(1, cmath.phase(end - zone.center))
                beyond = np.maximum(-lane.real - depth, 0)
                beside = np.maximum(np.abs(lane.imag) - HALF_LANE, 0)
                room = np.maximum(room, self.robot_radius - np.hypot(beyond, beside))
        return room

    def _covers(self, zone: Zone, robot: complex) -> bool:
        return abs(robot - zone.center) < zone.radius + self.robot_radius + SLACK

    def _traps(self, robot: complex | None) -> bool:
        """Whether the robot is deeper in a group's zone than Nav2's rounding lets it drive."""
        return robot is not None and any(
            self.room(zone, np.array(robot)) < self.robot_radius - SLACK / 2 for zone in self.groups
        )


def _are_near(shown: Sequence[Zone], seen: Sequence[Zone], slack: float) -> bool:
    return len(shown) == len(seen) and all(
        one.is_near(other, slack) for one, other in zip(shown, seen, strict=True)
    )


def find_layout(snapshot: Snapshot, robot_id: str, robot_radius: float) -> Layout:
    goals = {
        member: decision.approach.position
        for decision in snapshot.decisions
        if decision.newcomer_id == robot_id
        and decision.behavior is Behavior.ACCOMMODATE
        and decision.approach
        for member in decision.group.member_ids
    }
    groups = [
        Zone(
            group.center,
            group.radius + SLACK,
            next((goals[member] for member in group.member_ids if member in goals), None),
        )
        for group in snapshot.groups
    ]
    people = (track for name, track in snapshot.people.items() if name != robot_id)
    return Layout(robot_radius, groups, [Zone(track.position, TORSO_RADIUS) for track in people])


def choose_grid(zones: Sequence[Zone], frame_id: str, map_grid: Grid | None) -> Grid:
    """The map's, or one around the zones if they are in another frame.

    Nav2 moves a mask between frames itself, but repaints only as many cells as the mask has,
    counted from the costmap's corner. So the mask is never smaller than the map.
    """
    if map_grid and (map_grid.frame_id == frame_id or not zones):
        return map_grid
    _, _, resolution, width, height = map_grid or NO_MAP
    centers = [zone.center for zone in zones] or [0j]
    mean = sum(centers) / len(centers)
    middle = min(centers, key=lambda center: abs(center - mean))
    farthest = max((abs(zone.center - middle) + zone.radius for zone in zones), default=0.0)
    side = min(2 * math.ceil(farthest / resolution) + 2, MAX_SIDE)
    width, height = max(width, side), max(height, side)
    corner = middle / resolution - complex(width, height) / 2
    origin = complex(round(corner.real), round(corner.imag)) * resolution
    return Grid(frame_id, origin, resolution, width, height)


def draw(grid: Grid, layout: Layout) -> NDArray[np.int8]:
    """The cells, as (rows, columns) from the grid's origin."""
    cells = np.full((grid.height, grid.width), BACKGROUND, np.int8)
    without_lanes = layout._replace(exit_from=None)
    for zones, drawn in ((layout.groups, layout), (layout.bodies, without_lanes)):
        for zone in zones:
            corner = (zone.radius + layout.robot_radius) * (1 + 1j)
            bottom, left = grid.cell_at(zone.center - corner)
            top, right = grid.cell_at(zone.center + corner)
            rows = np.arange(max(bottom, 0), min(top + 1, grid.height))[:, None]
            columns = np.arange(max(left, 0), min(right + 1, grid.width))
            room = drawn.room(zone, grid.center_of(0, 0) + (columns + 1j * rows) * grid.resolution)
            values = np.select([room < 0, room < layout.robot_radius], [LETHAL, MARGIN], BACKGROUND)
            cells[rows, columns] = np.maximum(cells[rows, columns], values)
    return cells

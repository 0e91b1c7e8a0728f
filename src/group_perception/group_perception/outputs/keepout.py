"""A mask for Nav2's keepout filter: every group's inner space, open where the robot is welcome."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_perception.errors import InputError
from group_perception.outputs.snapshot import Snapshot
from group_perception.results import Behavior

BACKGROUND, LETHAL = -1, 100
"""A background of 0 would turn the costmap's unknown cells into free ones."""
SLACK = 0.1
"""Metres by which things may move before the mask follows. It is drawn with that much to spare."""
HALF_LANE = 0.25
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
    center: complex
    radius: float
    goal: complex | None = None
    """The approach pose, while the group accommodates the robot."""

    def is_near(self, other: "Zone") -> bool:
        if self.goal is None or other.goal is None:
            same_goal = self.goal is other.goal
        else:
            same_goal = abs(self.goal - other.goal) < SLACK
        moved = abs(self.center - other.center) + abs(self.radius - other.radius)
        return same_goal and moved < SLACK


def find_zones(snapshot: Snapshot, robot_id: str, robot_radius: float) -> list[Zone]:
    """Nav2 does not inflate a filter's cells, so each zone includes the robot's radius."""
    goals = {
        member: decision.approach.position
        for decision in snapshot.decisions
        if decision.newcomer_id == robot_id
        and decision.behavior is Behavior.ACCOMMODATE
        and decision.approach
        for member in decision.group.member_ids
    }
    return [
        Zone(
            group.center,
            group.radius + robot_radius + SLACK,
            next((goals[member] for member in group.member_ids if member in goals), None),
        )
        for group in snapshot.groups
    ]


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


class Mask:
    """`cells` is (rows, columns), from the grid's origin."""

    def __init__(self, grid: Grid, zones: Sequence[Zone], robot: complex | None) -> None:
        self.grid, self.zones = grid, zones
        self.cells: NDArray[np.int8] = np.full((grid.height, grid.width), BACKGROUND, np.int8)
        self._has_exit = self._is_in_a_zone(robot)
        for zone in zones:
            self._draw(zone, robot)

    def still_shows(self, zones: Sequence[Zone], robot: complex | None) -> bool:
        """An exit does not follow a robot that is free, or the robot could dig its way in."""
        if len(zones) != len(self.zones) or not all(map(Zone.is_near, zones, self.zones)):
            return False
        return not self.is_lethal(robot) and self._has_exit <= self._is_in_a_zone(robot)

    def is_lethal(self, place: complex | None) -> bool:
        if place is None:
            return False
        row, column = self.grid.cell_at(place)
        is_inside = 0 <= row < self.grid.height and 0 <= column < self.grid.width
        return is_inside and bool(self.cells[row, column] == LETHAL)

    def _is_in_a_zone(self, place: complex | None) -> bool:
        return any(self._covers(zone, place) for zone in self.zones)

    def _covers(self, zone: Zone, place: complex | None) -> bool:
        if place is None:
            return False
        return abs(self.grid.center_of(*self.grid.cell_at(place)) - zone.center) <= zone.radius

    def _draw(self, zone: Zone, robot: complex | None) -> None:
        grid, corner = self.grid, zone.radius * (1 + 1j)
        bottom, left = grid.cell_at(zone.center - corner)
        top, right = grid.cell_at(zone.center + corner)
        rows = np.arange(max(bottom, 0), min(top + 1, grid.height))[:, None]
        columns = np.arange(max(left, 0), min(right + 1, grid.width))
        places = grid.center_of(0, 0) + (columns + 1j * rows) * grid.resolution
        lethal = np.abs(places - zone.center) <= zone.radius
        for end in (zone.goal, robot if self._covers(zone, robot) else None):
            if end is not None:
                lane = (places - end) / cmath.rect(1, cmath.phase(end - zone.center))
                lethal &= (lane.real < -SLACK - grid.resolution) | (
                    np.abs(lane.imag) > HALF_LANE + grid.resolution
                )
        self.cells[rows, columns] = np.where(lethal, LETHAL, self.cells[rows, columns])

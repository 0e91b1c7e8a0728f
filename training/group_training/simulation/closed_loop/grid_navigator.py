"""Drives a simulated robot to a pose, knowing what Nav2 would: map, keepout mask and a laser."""

import cmath
import math

import numpy as np
from scipy import ndimage, sparse

from group_bringup.planners.floor_map import FloorMap
from group_bringup.planners.states import Navigation
from group_bringup.planners.velocity_controller import MAX_SPEED, Velocity
from group_perception.outputs.keepout import MARGIN, Grid, Layout, Zone, draw
from group_perception.results import Pose
from group_training.simulation.closed_loop.referee import PERSON_RADIUS, ROBOT_RADIUS
from group_training.simulation.motion import Array

LASER_RANGE, PLANNER_TOLERANCE, GOAL_TOLERANCE, YAW_TOLERANCE = 2.5, 0.5, 0.15, 0.25
"""Metres and radians, as in Nav2's parameters with `config/nav2.yaml`."""
PLANNING_PERIOD = 1.0
MAX_TURN, LOOKAHEAD, TURNS_FIRST = 1.0, 0.4, 0.8
_STRIDE = 2
"""Cells of the mask in one of the plan's."""
_CLEARANCE = 0.4
"""Metres beyond the robot's radius within which a path costs more."""
_BLOCKED = 1000.0


class GridNavigator:
    """It never reverses, and has no recovery behaviour."""

    def __init__(self, floor: FloorMap) -> None:
        self.progress = Navigation.UNDER_WAY
        height, width = floor.cells.shape
        self._grid = Grid("odom", floor.origin.position, floor.resolution, width, height)
        self._cell = floor.resolution * _STRIDE
        walls = ndimage.distance_transform_edt(floor.cells == 0) * floor.resolution < ROBOT_RADIUS
        self._walls = walls[::_STRIDE, ::_STRIDE]
        rows, columns = np.indices(self._walls.shape)
        self._places = (self._grid.center_of(0, 0) + (columns + 1j * rows) * self._cell).ravel()
        self._steps = _neighbours(*self._walls.shape)
        self._goal: Pose | None = None
        self._path, self._planned, self._is_turning = np.empty(0, complex), -math.inf, False

    def steer(
        self, now: float, robot: Pose, goal: Pose | None, mask: Layout, people: Array
    ) -> Velocity:
        """`people` is the truth, of which the laser shows what is near."""
        if goal != self._goal:
            self._goal, self.progress = goal, Navigation.UNDER_WAY
            self._planned, self._is_turning = -math.inf, False
        if goal is None or self.progress is not Navigation.UNDER_WAY:
            return Velocity()
        sensed = people[np.abs(people - robot.position) < LASER_RANGE]
        self._is_turning |= abs(goal.position - robot.position) < GOAL_TOLERANCE
        if not self._is_turning and now - self._planned >= PLANNING_PERIOD:
            self._planned = now
            legs = [Zone(place, PERSON_RADIUS) for place in sensed.tolist()]
            if not self._plan(
                robot.position, goal.position, mask._replace(bodies=[*mask.bodies, *legs])
            ):
                self.progress = Navigation.FAILED
                return Velocity()
        if self._is_turning or abs(self._path[-1] - robot.position) < GOAL_TOLERANCE:
            self._is_turning, error = True, math.remainder(goal.yaw - robot.yaw, math.tau)
            if abs(error) < YAW_TOLERANCE:
                self.progress = Navigation.ARRIVED
                return Velocity()
            return Velocity(0.0, math.copysign(MAX_TURN, error))
        return self._follow(robot, sensed)

    def _follow(self, robot: Pose, sensed: Array) -> Velocity:
        self._path = self._path[np.abs(self._path - robot.position).argmin() :]
        ahead = self._path[min(round(LOOKAHEAD / self._cell), len(self._path) - 1)]
        heading = cmath.rect(1, robot.yaw)
        error = cmath.phase((ahead - robot.position) / heading)
        speed = min(MAX_SPEED, 0.05 + abs(self._path[-1] - robot.position))
        now, soon = (np.abs(sensed - robot.position - step * heading) for step in (0, speed / 3))
        if ((soon < ROBOT_RADIUS + PERSON_RADIUS) & (soon < now)).any():
            speed = 0.0
        turn = max(-MAX_TURN, min(2.5 * error, MAX_TURN))
        return Velocity(speed * max(0.0, 1 - abs(error) / TURNS_FIRST), turn)

    def _plan(self, start: complex, goal: complex, mask: Layout) -> bool:
        """To the free cell nearest the goal. A robot that stands in a blocked one may leave it."""
        blocked = self._walls | (draw(self._grid, mask)[::_STRIDE, ::_STRIDE] >= MARGIN)
        room = (ndimage.distance_transform_edt(~blocked) * self._cell).ravel()
        blocked = blocked.ravel()
        cost = np.where(blocked, _BLOCKED, 1 + 3 * np.maximum(1 - room / _CLEARANCE, 0))
        graph = self._steps.copy()
        graph.data *= cost[graph.indices]
        first = int(np.abs(self._places - start).argmin())
        last = int((np.abs(self._places - goal) + _BLOCKED * blocked).argmin())
        _, before = sparse.csgraph.dijkstra(graph, indices=first, return_predecessors=True)
        cells = [last]
        while cells[-1] != first:
            cells.append(before[cells[-1]])
        cells.reverse()
        self._path = self._places[cells]
        miss = abs(self._path[-1] - goal)
        if miss < self._cell:
            self._path[-1] = goal
        return miss < PLANNER_TOLERANCE and not np.any(np.diff(blocked[cells].astype(int)) > 0)


def _neighbours(height: int, width: int) -> sparse.csr_matrix:
    """The length of the step from each cell to each of the eight round it."""
    rows, columns = (sparse.diags([1.0, 1.0], [-1, 1], (side, side)) for side in (height, width))
    straight = sparse.kronsum(columns, rows)
    return sparse.csr_matrix(straight + math.sqrt(2) * sparse.kron(rows, columns))

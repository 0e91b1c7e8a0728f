"""Checks poses against an occupancy grid."""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_perception.errors import InputError
from group_perception.outputs.messages import read_pose
from group_perception.results import Pose

OCCUPIED = 65
"""The threshold of Nav2's map server."""
SAME_FRAME = Pose(0j, 0.0)


def transformed(pose: Pose, frame: Pose) -> Pose:
    """`pose` is given in a frame that itself lies at `frame`."""
    return Pose(frame.position + pose.position * cmath.rect(1, frame.yaw), frame.yaw + pose.yaw)


class FloorMap(NamedTuple):
    cells: NDArray[np.int8]
    """(rows, columns): 0 to 100, or -1 for unknown."""
    resolution: float
    origin: Pose
    frame: Pose = SAME_FRAME
    """Where the frame of the places asked about lies in the map's."""

    def is_free(self, place: complex, radius: float) -> bool:
        """Whether a disc has its centre on known floor, and touches no obstacle."""
        cell, reach = self._cell(place), radius / self.resolution
        height, width = self.cells.shape
        if not (0 <= cell.real < width and 0 <= cell.imag < height):
            return False
        if not 0 <= self.cells[int(cell.imag), int(cell.real)] < OCCUPIED:
            return False
        left, bottom = (max(math.floor(along - reach), 0) for along in (cell.real, cell.imag))
        window = self.cells[bottom : int(cell.imag + reach) + 1, left : int(cell.real + reach) + 1]
        rows, columns = np.nonzero(window >= OCCUPIED)
        return bool(np.all(abs(columns + left + 0.5 + 1j * (rows + bottom + 0.5) - cell) > reach))

    def _cell(self, place: complex) -> complex:
        offset = transformed(Pose(place, 0.0), self.frame).position - self.origin.position
        return offset / cmath.rect(self.resolution, self.origin.yaw)


def read_map(message: Any) -> FloorMap:
    """A `nav_msgs/OccupancyGrid`."""
    info, origin = message.info, read_pose(message.info.origin)
    if not 0 < len(message.data) == info.width * info.height:
        raise InputError(f"it has {len(message.data)} cells, not {info.width} x {info.height}")
    if not (0.001 <= info.resolution <= 1 and cmath.isfinite(origin.position + origin.yaw)):
        raise InputError("it needs a finite origin, and cells of 1 mm to 1 m")
    cells = np.asarray(message.data, np.int8).reshape(info.height, info.width)
    return FloorMap(cells, info.resolution, origin)

"""Finds who stands together (F-formations), from positions and headings over time."""

from group_perception.grouping.detector import GroupDetector
from group_perception.grouping.geometry import ring
from group_perception.grouping.weights import Weights

__all__ = ["GroupDetector", "Weights", "ring"]

"""Finds who stands together (F-formations), from positions and headings over time."""

from group_perception.grouping.detector import GroupDetector
from group_perception.grouping.geometry import ring

__all__ = ["GroupDetector", "ring"]

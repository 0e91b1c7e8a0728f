"""Follows people over time: who they are, where they stand, and whether to believe the input."""

from group_perception.tracking.track import Track
from group_perception.tracking.tracker import Tracker

__all__ = ["Track", "Tracker"]

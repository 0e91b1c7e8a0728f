"""Follows people over time: their identities, and whether stamps and bodies can be believed."""

from group_perception.tracking.tracker import Track, Tracker

__all__ = ["Track", "Tracker"]

"""Follows each newcomer and group from the approach to its end, and decides on it."""

"""Transforms over time."""

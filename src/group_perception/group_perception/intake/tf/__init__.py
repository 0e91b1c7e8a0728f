"""Transforms over time, and moving samples into one fixed frame."""

"""Joints for people whose motion on the floor is known."""

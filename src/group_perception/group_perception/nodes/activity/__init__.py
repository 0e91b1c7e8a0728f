"""The activity node."""

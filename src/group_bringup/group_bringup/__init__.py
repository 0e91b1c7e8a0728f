"""The demo, an example planner, and helpers that run the installed node."""

"""The demo, the join server, an example planner, and helpers that run the installed node."""

"""Serves the action `join_group` on top of Nav2."""

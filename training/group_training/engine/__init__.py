"""Trains and exports any network. Needs the `train` extra."""

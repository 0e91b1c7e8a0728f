"""Scores on public data and on simulated scenes."""

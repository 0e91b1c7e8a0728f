"""Scores of the activity models on public data."""

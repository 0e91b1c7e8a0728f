"""Readers of other tools' match files."""

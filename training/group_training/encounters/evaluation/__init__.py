"""Scores decisions against labels, and lists encounters to label. See docs/evaluation.md."""

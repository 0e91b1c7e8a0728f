"""Training and evaluation of the skeleton models."""

"""Faults that stop a training run."""

from group_models.errors import GroupBehaviorError


class TrainingError(GroupBehaviorError):
    """The examples, the settings or the run's folder cannot give a model."""

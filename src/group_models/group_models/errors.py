"""Faults in what a user supplied. Each message is one sentence that names the cause."""


class GroupBehaviorError(Exception):
    """Base of every error that a user can mend."""


class LayoutError(GroupBehaviorError):
    """A skeleton layout is unknown or malformed."""


class ModelError(GroupBehaviorError):
    """A model cannot be found, read or run."""

"""Faults in input and settings. Each message is one sentence that names the cause."""

from group_models.errors import GroupBehaviorError


class InputError(GroupBehaviorError):
    """One message or frame is unusable. Callers drop it, count it and carry on."""


class RecordingError(GroupBehaviorError):
    """A file or bag cannot be read or written."""


class SettingsError(GroupBehaviorError):
    """A setting is unknown or out of range."""

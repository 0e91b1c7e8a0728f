"""Faults in what a user supplied. Each message is one sentence that names the cause."""

from collections.abc import Sequence


class GroupBehaviorError(Exception):
    """Base of every error that a user can mend."""


class LayoutError(GroupBehaviorError):
    """A skeleton layout is unknown or malformed."""


class ModelError(GroupBehaviorError):
    """A model cannot be found, read or run."""


def some_of(names: Sequence[str], most: int = 12) -> str:
    """A list that is short enough for a message."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    lines = (" ".join(name.splitlines()) for name in names[:most])
    return ", ".join(line if len(line) <= 100 else f"{line[:97]}..." for line in lines) + rest


def clause(cause: object) -> str:
    """Another error's text on one line and without its full stop, to go inside a sentence."""
    return " ".join(str(cause).split()).rstrip(".") or type(cause).__name__

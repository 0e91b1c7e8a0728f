"""Imports ROS packages that only some set-ups need, naming those that are missing."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

from group_perception.errors import SettingsError
from group_perception.intake.sources.adapter import Adapter


@contextmanager
def optional_imports() -> Iterator[None]:
    """The error is a clause, for the caller to complete."""
    try:
        yield
    except ImportError as error:
        package = str(error.name).partition(".")[0]
        debian = (
            "python3-transforms3d"
            if package == "transforms3d"
            else f"ros-$ROS_DISTRO-{package.replace('_', '-')}"
        )
        raise SettingsError(f"the package {package} is missing; install {debian}") from error


def message_classes(source: type[Adapter]) -> list[Any]:
    """Those that are installed."""
    found = []
    for kind in source.types:
        package, _, name = kind.split("/")
        with suppress(ImportError, AttributeError):
            found.append(getattr(import_module(f"{package}.msg"), name))
    if not found:
        raise SettingsError(f"The message {source.types[0]} is not installed; {source.install}.")
    return found

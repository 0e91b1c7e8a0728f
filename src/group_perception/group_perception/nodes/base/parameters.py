"""ROS parameters, declared from `Settings` classes and read back into them."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import Field, fields
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from group_perception.errors import SettingsError
from group_perception.settings import Settings

S = TypeVar("S", bound=Settings)


class SettingsNode(Node):
    """A node that knows the names of the parameters that it was started with.

    rclpy tells them only by offering to declare them, and would then fail on an empty list.
    """

    def __init__(self, name: str, **options: Any) -> None:
        self.given: list[str] = []
        super().__init__(name, automatically_declare_parameters_from_overrides=True, **options)

    def declare_parameters(
        self, namespace: str, parameters: list[Any], ignore_override: bool = False
    ) -> Any:
        if ignore_override and not self.get_parameters_by_prefix(""):
            self.given = [name for name, *_ in parameters]
            return []
        return super().declare_parameters(namespace, parameters, ignore_override)


def declare(node: SettingsNode, classes: Iterable[type[Settings]]) -> dict[str, Any]:
    """Declare a parameter for each field, and return their values."""
    values = {}
    for cls in classes:
        for spec in fields(cls):
            # Dynamic, since YAML reads `3` as an integer whether an id or metres were meant.
            descriptor = ParameterDescriptor(
                description=spec.metadata["description"],
                additional_constraints=_constraints(spec),
                dynamic_typing=True,
            )
            # ROS cannot tell the type of an empty list, so it is spelt [""].
            default = (
                list(spec.default) or [""] if isinstance(spec.default, tuple) else spec.default
            )
            values[spec.name] = node.declare_parameter(spec.name, default, descriptor).value
    # A shared parameter file may hold other nodes' keys; one that nearly matches is a typo.
    for name in node.given:
        if not node.has_parameter(name) and (
            meant := difflib.get_close_matches(name, values, 1, 0.85)
        ):
            raise SettingsError(f"There is no parameter {name}; did you mean {meant[0]}?")
    return values


def read(cls: type[S], values: Mapping[str, Any]) -> S:
    return cls(**{spec.name: _convert(spec, values[spec.name]) for spec in fields(cls)})


def _constraints(spec: Field[Any]) -> str:
    if spec.metadata["between"]:
        return "From {} to {}.".format(*spec.metadata["between"])
    return f"One of {', '.join(spec.metadata['choices'])}." if spec.metadata["choices"] else ""


def _convert(spec: Field[Any], value: Any) -> Any:
    kind = type(spec.default)
    if value is None:
        return spec.default
    if kind is tuple:
        items = str(value).split(",") if isinstance(value, (str, int, float)) else list(value)
        if not isinstance(value, bool) and all(type(item) in (str, int) for item in items):
            return tuple(text for item in items if (text := str(item).strip()))
    elif type(value) is kind or (type(value) is int and kind in (float, str)):
        return kind(value)
    expected = {tuple: "a list of text", str: "text", bool: "true or false"}.get(kind, "a number")
    raise SettingsError(f"{spec.name} must be {expected}, not {value!r}.")

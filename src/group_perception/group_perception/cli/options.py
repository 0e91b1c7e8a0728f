"""Options that several commands share."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from group_models.activity_spec.architecture import ACTIVITY_PRESETS
from group_models.geometric import GeometricRule
from group_models.inference import DEFAULT_MODEL, DEVICES
from group_models.model_file import ActivityInfo, read_model_info
from group_perception.recordings.tables.cells import split_ids
from group_perception.settings import Settings

S = TypeVar("S", bound=Settings)


def add_settings(
    parser: argparse.ArgumentParser, cls: type[Settings], only: tuple[str, ...] = ()
) -> None:
    """Add an option for each field of `cls`, or for those in `only`: up_axis is --up-axis."""
    group = parser.add_argument_group(f"{cls.__name__.removesuffix('Settings').lower()} settings")
    for spec in fields(cls):
        if only and spec.name not in only:
            continue
        text = spec.metadata["description"]
        options: dict[str, Any]
        if isinstance(spec.default, bool):
            options = {"action": argparse.BooleanOptionalAction}
        elif isinstance(spec.default, tuple):
            options = {"action": "extend", "type": _items, "metavar": "A,B"}
        else:
            options = {"type": type(spec.default), "choices": spec.metadata["choices"] or None}
        if spec.default not in ("", ()):
            shown = ",".join(spec.default) if isinstance(spec.default, tuple) else spec.default
            text += f" Default: {shown}."
        flag = f"--{spec.name.replace('_', '-')}"
        group.add_argument(flag, help=text.replace("%", "%%"), **options)


def settings_from(args: argparse.Namespace, cls: type[S]) -> S:
    given = {spec.name: getattr(args, spec.name, None) for spec in fields(cls)}
    return cls(
        **{
            name: tuple(value) if isinstance(value, list) else value
            for name, value in given.items()
            if value is not None
        }
    )


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        default="auto",
        choices=DEVICES,
        help="Where a network runs. Default: %(default)s.",
    )


def is_activity_model(request: str) -> bool:
    path = Path(request).expanduser()
    if path.is_file() and request not in (DEFAULT_MODEL, GeometricRule.name):
        return isinstance(read_model_info(path), ActivityInfo)
    return request in ACTIVITY_PRESETS


def _items(text: str) -> tuple[str, ...]:
    """A list typed with commas, or copied from a CSV cell with its bars."""
    return split_ids(text.replace(",", "|"))

"""Settings saved as JSON, and those with which a dataset remembers how to read its recordings."""

import argparse
import json
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from group_models.errors import clause
from group_perception.cli.options import settings_from
from group_perception.errors import SettingsError
from group_perception.intake import InputSettings
from group_perception.recordings.output import text_writer
from group_perception.settings import PipelineSettings, Settings

S = TypeVar("S", bound=Settings)

OPTIONS_FILE = "options.json"
_SECTIONS = InputSettings, PipelineSettings
_ROBOT_OPTIONS = "robot_frame", "robot_odometry"


def read_settings(path: Path, sections: Sequence[type[Settings]]) -> dict[str, Any]:
    """A JSON object of some fields of `sections`, each of its right type."""
    try:
        values = dict(json.loads(path.read_bytes()))
    except (RecursionError, TypeError, ValueError) as error:
        raise SettingsError(f"{path} is not a JSON object of settings: {clause(error)}.") from error
    defaults = {spec.name: spec.default for section in sections for spec in fields(section)}
    for name, value in values.items():
        if name not in defaults:
            raise SettingsError(f"{path} has the unknown setting {name!r:.80}; see --help.")
        expected = list if isinstance(defaults[name], tuple) else type(defaults[name])
        if expected is float and type(value) is int:
            values[name] = value = float(value)
        elif expected is int and type(value) is float and value.is_integer():
            values[name] = value = int(value)
        texts = value if type(value) is list else []
        if type(value) is not expected or not all(isinstance(text, str) for text in texts):
            example, given = json.dumps(defaults[name]), json.dumps(value)
            raise SettingsError(f"{path}: {name} must be like {example}, not {given:.80}.")
    return values


def remember(folder: Path, given: Mapping[str, Any], home: Path | None = None) -> None:
    """Save the input and pipeline options in `given`. `home` is where `folder` will move to."""
    names = (spec.name for section in _SECTIONS for spec in fields(section))
    values = {name: given[name] for name in names if given.get(name) is not None}
    if "layouts" in values:
        start = (home or folder).resolve()
        values["layouts"] = [os.path.relpath(Path(f).resolve(), start) for f in values["layouts"]]
    if values:
        with text_writer(folder / OPTIONS_FILE) as file:
            file.write(json.dumps(values, indent=2) + "\n")


def recall(folder: Path, args: argparse.Namespace | None = None) -> dict[str, Any]:
    """The options that the dataset in `folder` remembers, but for those that `args` gives anew."""
    path = folder / OPTIONS_FILE
    if not path.is_file():
        return {}
    values = read_settings(path, _SECTIONS)
    if "layouts" in values:
        values["layouts"] = [os.path.normpath(folder.resolve() / f) for f in values["layouts"]]
    given = {name for name in (*values, *_ROBOT_OPTIONS) if getattr(args, name, None) is not None}
    if given.intersection(_ROBOT_OPTIONS):  # Either takes the place of the other.
        given.update(_ROBOT_OPTIONS)
    return {name: value for name, value in values.items() if name not in given}


def dataset_settings(folder: Path, cls: type[S], args: argparse.Namespace | None = None) -> S:
    """`InputSettings` or `PipelineSettings` for a dataset's recordings. Options in `args` win."""
    settings_from(args or argparse.Namespace(), cls)  # A fault in these is not the file's.
    values = (vars(args) if args else {}) | recall(folder, args)
    try:
        return settings_from(argparse.Namespace(**values), cls)
    except SettingsError as error:
        raise SettingsError(f"With {folder / OPTIONS_FILE}: {error}") from error


def as_typed(values: Mapping[str, Any]) -> str:
    """Options as they would stand on a command line."""
    words = []
    for name, value in values.items():
        text = ",".join(value) if isinstance(value, list) else str(value)
        words += [f"--{name.replace('_', '-')}", text]
    return shlex.join(words)

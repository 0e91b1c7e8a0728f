"""Tells activity models and matches from skeleton models and recordings."""

import argparse
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

from group_models.activity.architecture import ACTIVITY_PRESETS
from group_models.geometric import GeometricRule
from group_models.inference import DEFAULT_MODEL
from group_models.model_file import ActivityInfo, read_model_info
from group_perception.errors import RecordingError, SettingsError
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording
from group_perception.recordings.tables.table import open_table
from group_perception.settings import PipelineSettings

SKELETON_SETTINGS = [spec.name for cls in (InputSettings, PipelineSettings) for spec in fields(cls)]


def is_activity_model(request: str) -> bool:
    path = Path(request).expanduser()
    if path.is_file() and request not in (DEFAULT_MODEL, GeometricRule.name):
        return isinstance(read_model_info(path), ActivityInfo)
    return request in ACTIVITY_PRESETS


def refuse_options(args: argparse.Namespace, names: Iterable[str], model_kind: str) -> None:
    if given := [f"--{n.replace('_', '-')}" for n in names if getattr(args, n) is not None]:
        raise SettingsError(f"Leave out {', '.join(given)}, which {model_kind} model does not use.")


@contextmanager
def expecting_recording(path: Path) -> Iterator[None]:
    """Around reading `path`: if that fails because it is a match, say so."""
    try:
        yield
    except (RecordingError, SettingsError) as error:
        if not _is_match(path):
            raise
        raise RecordingError(
            f"{path} holds the events of a match, which needs an activity model: make one with"
            " `group-behavior train` and `export`, and give its file to --model."
        ) from error


@contextmanager
def expecting_match(path: Path) -> Iterator[None]:
    """Around reading `path`: if that fails because it holds people, say so."""
    try:
        yield
    except (RecordingError, OSError) as error:
        if not _is_recording(path):
            raise
        raise RecordingError(
            f"{path} holds recorded people, but an activity model reads a match's events (match,"
            " time, agent and features); leave out --model, or give a skeleton model."
        ) from error


def _is_match(path: Path) -> bool:
    # Slow to import.
    from group_perception.recordings.events import KEYS
    from group_training.activity.dataset import is_activity_dataset
    from group_training.activity.importers import FORMATS, dota_positions, suffix_of

    if not path.is_file():
        return is_activity_dataset(path)
    if suffix_of(path) != ".csv":
        return any(suffix_of(path) in each.suffixes for each in FORMATS.values())
    try:
        with open_table(path, KEYS, dota_positions.COLUMNS):
            return True
    except (RecordingError, OSError):
        return False


def _is_recording(path: Path) -> bool:
    from group_training.encounters.evaluation.dataset import find_dataset  # Slow to import.

    if not (path.is_file() or path.is_dir()):  # A pipe cannot be read twice.
        return False
    for read in (
        lambda: find_dataset([path], None),
        lambda: next(read_recording(path, InputSettings())),
    ):
        try:
            read()
        except (RecordingError, OSError, StopIteration):
            continue
        return True
    return False

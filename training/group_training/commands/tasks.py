"""The choice of task: skeleton models read recorded people, and activity models read matches."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

from group_perception.cli.options import is_activity_model
from group_perception.errors import RecordingError, SettingsError
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording
from group_perception.recordings.tables.table import open_table
from group_perception.settings import PipelineSettings

_SETTINGS = [spec.name for cls in (InputSettings, PipelineSettings) for spec in fields(cls)]
_SKELETON_OPTIONS, _ACTIVITY_OPTIONS = ["bag", "labels", "recorded", *_SETTINGS], ["report"]


@contextmanager
def chosen_task(args: argparse.Namespace, models: Sequence[str], data: Path) -> Iterator[bool]:
    """Yield whether `models` are activity models. Refuse the other task's options and data."""
    skeleton_models = [model for model in models if not is_activity_model(model)]
    is_activity = len(skeleton_models) < len(models)
    unused = _SKELETON_OPTIONS if is_activity else _ACTIVITY_OPTIONS
    if given := [f"--{n.replace('_', '-')}" for n in unused if getattr(args, n, None) is not None]:
        kind = "an activity" if is_activity else "a skeleton"
        raise SettingsError(f"Leave out {', '.join(given)}, which {kind} model does not use.")
    if is_activity and skeleton_models:
        raise SettingsError(
            f"{skeleton_models[0]} is no activity model's file; compare one kind at a time."
        )
    try:
        yield is_activity
    except (RecordingError, SettingsError, OSError) as error:
        if is_activity and _is_recording(data):
            raise RecordingError(
                f"{data} holds recorded people, but an activity model reads a match's events"
                " (match, time, agent and features); leave out --model, or give a skeleton model."
            ) from error
        if not is_activity and _is_match(data):
            raise RecordingError(
                f"{data} holds the events of a match, which needs an activity model: make one with"
                " `group-behavior train` and `export`, and give its file to --model."
            ) from error
        raise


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
        except (RecordingError, SettingsError, OSError, StopIteration):
            continue
        return True
    return False

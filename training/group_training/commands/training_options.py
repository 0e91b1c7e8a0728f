"""What `train` and `crossval` share: their settings, the file of them, and the run's folder."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path

from group_models.activity_spec.architecture import DEFAULT_ACTIVITY_MODEL
from group_perception.errors import SettingsError
from group_perception.recordings.output import text_writer
from group_perception.settings import Settings
from group_training.activity.dataset import is_activity_dataset
from group_training.engine.errors import TrainingError
from group_training.engine.run_folder import SETTINGS
from group_training.engine.settings import CrossvalSettings


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, help="The run's folder.")
    parser.add_argument(
        "--config", type=Path, help=f"An earlier run's {SETTINGS}, or part of one. Options win."
    )
    earlier = parser.add_mutually_exclusive_group()
    earlier.add_argument("--resume", action="store_true", help="Carry on the run in --out.")
    earlier.add_argument("--overwrite", action="store_true", help="Replace the run in --out.")


def is_activity_run(args: argparse.Namespace) -> bool:
    """Also puts the activity models' default in place of the skeleton models'."""
    if not (args.dataset and is_activity_dataset(args.dataset)):
        return False
    args.model = getattr(args, "model", None) or DEFAULT_ACTIVITY_MODEL
    return True


def apply_config(args: argparse.Namespace, sections: Sequence[type[Settings]]) -> None:
    """Fill in the options that were not given, from --config or from the run to resume."""
    saved = args.out / SETTINGS
    if not (path := args.config or (args.resume and saved.exists() and saved)):
        return
    try:
        values = dict(json.loads(path.read_bytes()))
    except (RecursionError, TypeError, ValueError) as error:
        raise SettingsError(f"{path} is not a JSON object of settings: {error}.") from error
    sections = CrossvalSettings, *sections  # `train` can take the settings of a `crossval`.
    defaults = {spec.name: spec.default for section in sections for spec in fields(section)}
    for name, value in values.items():
        if name not in defaults:
            raise SettingsError(f"{path} has the unknown setting {name!r:.80}; see --help.")
        expected = list if isinstance(defaults[name], tuple) else type(defaults[name])
        if expected is float and type(value) is int:
            value = float(value)
        elif expected is int and type(value) is float and value.is_integer():
            value = int(value)
        texts = value if type(value) is list else []
        if type(value) is not expected or not all(isinstance(text, str) for text in texts):
            example, given = json.dumps(defaults[name]), json.dumps(value)
            raise SettingsError(f"{path}: {name} must be like {example}, not {given:.80}.")
        if getattr(args, name, None) is None:
            setattr(args, name, value)


def earlier_outputs(args: argparse.Namespace, patterns: Sequence[str]) -> list[Path]:
    """The files that a fresh start must remove. Raises if there are some and no leave to.

    The settings go last, so that a kill never leaves an old state to be resumed with new ones.
    """
    found = [path for pattern in (*patterns, SETTINGS) for path in args.out.glob(pattern)]
    if found and not (args.resume or args.overwrite):
        raise TrainingError(f"{args.out} holds an earlier run; add --resume or --overwrite.")
    return found if args.overwrite else []


def begin_run(folder: Path, replaced: Sequence[Path], sections: Sequence[Settings]) -> None:
    """Call once the data has been read, so that bad data costs no earlier run."""
    for path in replaced:
        path.unlink(missing_ok=True)
    if not (folder / SETTINGS).exists():
        values = {name: value for section in sections for name, value in asdict(section).items()}
        with text_writer(folder / SETTINGS) as file:
            file.write(json.dumps(values, indent=2) + "\n")

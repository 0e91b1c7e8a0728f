"""`group-behavior congreg8`: the paper's Table 1, for someone who has its dataset."""

import argparse
import os
import sys
from pathlib import Path

from group_models.architecture import TABLE_1
from group_perception.cli.progress import progress_bar
from group_perception.errors import RecordingError, SettingsError
from group_training.commands.learning import crossval, runs
from group_training.congreg8 import labelled_trials, majority, read_congreg8
from group_training.datasets.files import LABELS_FILE
from group_training.datasets.labels import read_labels, write_labels
from group_training.engine.settings import AugmentationSettings, CrossvalSettings, TrainingSettings

_FIXED = ("model", "models", "protocol", "initial")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="Holds Group1 to Group10 and the .xlsx file.")
    parser.add_argument(
        "--accommodate",
        type=int,
        choices=(0, 1),
        help="The label that means Accommodate. Leave it out to be told which is the majority.",
    )
    parser.add_argument(
        "--model",
        dest="models",
        action="append",
        choices=tuple(TABLE_1),
        help="Only this row of the table; may be repeated. Default: all seven.",
    )
    sections = CrossvalSettings, TrainingSettings, AugmentationSettings
    runs.add_run_options(parser, sections, but=_FIXED)


def run(args: argparse.Namespace) -> None:
    folder, out = args.folder.resolve(), args.out.resolve()
    if out.is_relative_to(folder):
        raise RecordingError(f"--out {args.out} lies in the dataset; choose a folder outside it.")
    hint = majority(labelled_trials(args.folder))
    if args.accommodate is None:
        raise SettingsError(f"Say which label means Accommodate with --accommodate 0 or 1. {hint}")
    runs.apply_config(args)
    runs.earlier_outputs(args, crossval.OUTPUTS)
    print(f"Taking {args.accommodate} for Accommodate. {hint}", file=sys.stderr)

    with progress_bar("reading trials") as progress:
        labels = [
            label._replace(recording=os.path.relpath(folder / label.recording, out))
            for label in read_congreg8(args.folder, args.accommodate, progress)
        ]
    path = args.out / LABELS_FILE
    if path.exists() and not args.overwrite and read_labels(path) != labels:
        raise RecordingError(f"{path} holds other labels; choose another --out, or --overwrite.")
    write_labels(path, labels)

    args.dataset, args.protocol, args.models = args.out, "window", args.models or list(TABLE_1)
    crossval.run(args)

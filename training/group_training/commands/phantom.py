"""`group-behavior phantom`: unlabelled recordings in, a dataset of phantom scenes out."""

import argparse
from pathlib import Path

from group_models.atomic import atomic_path
from group_perception.cli.options import add_settings, settings_from
from group_perception.cli.replay import report
from group_perception.errors import RecordingError
from group_perception.intake import InputSettings
from group_perception.recordings import bag_path
from group_training.datasets.files import source_note
from group_training.datasets.options import remember
from group_training.encounters.evaluation.dataset import identity
from group_training.encounters.phantom import PhantomSettings
from group_training.encounters.phantom.dataset import DatasetWriter
from group_training.parallel import add_jobs, using_workers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "recordings", nargs="+", type=Path, help="Recordings or ROS 2 bags of standing groups."
    )
    parser.add_argument("--out", type=Path, required=True, help="A new or empty folder.")
    parser.add_argument(
        "--format",
        choices=("csv", "bag"),
        default="csv",
        help="Of each scene. Default: %(default)s.",
    )
    add_jobs(parser)
    add_settings(parser, PhantomSettings)
    add_settings(parser, InputSettings)


def run(args: argparse.Namespace) -> None:
    settings, inputs = settings_from(args, PhantomSettings), settings_from(args, InputSettings)
    if args.out.exists() and (not args.out.is_dir() or any(args.out.iterdir())):
        raise RecordingError(f"{args.out} already exists; give --out a new or empty folder.")
    if args.out.resolve() == Path.cwd():  # Replacing it would strand the user's shell.
        raise RecordingError(f"{args.out} is the current folder; give --out a new folder.")
    paths = list({identity(path): bag_path(path) or path for path in args.recordings}.values())
    for path in paths:
        if not path.exists():
            raise RecordingError(f"{path} does not exist.")

    with using_workers(args.jobs), atomic_path(args.out) as folder:
        folder.mkdir()
        dataset = DatasetWriter(folder, settings)
        dataset.search(paths, inputs)
        if not dataset.scenes:
            raise RecordingError(f"No phantom scene. {' '.join(dataset.warnings[:3])}")
        note = dataset.note(source_note(paths[0].parent, paths))
        labels = dataset.write(note, bags=args.format == "bag")
        # The scenes are in metres with z up, whatever the recordings were.
        remember(folder, {"layouts": args.layouts, "robot_id": args.robot_id}, args.out)
    if (groups := len({label.split_group for label in labels})) == 1:
        dataset.warnings.append("There is one split group, and crossval needs more; record longer.")
    report(
        f"{note}\nScenes written to {args.out}, each with a twin: {len(dataset.scenes)}, of"
        f" {dataset.scenes.offered} found. Split groups: {groups}.",
        dataset.warnings,
    )

"""`group-behavior train`: a dataset or simulated scenes in, a run folder out."""

import argparse
import sys
from pathlib import Path

from group_models.model_file import ActivityInfo
from group_training.commands.learning import runs
from group_training.commands.simulate import add_motion
from group_training.datasets.files import dataset_folder
from group_training.engine.errors import TrainingError
from group_training.engine.run_folder import RUN_FILES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("dataset", nargs="?", type=dataset_folder, help="A folder with labels.csv.")
    data.add_argument("--simulated", type=int, metavar="N", help="Train on N simulated scenes.")
    add_motion(parser)
    parser.add_argument(
        "--cache",
        type=Path,
        metavar="FILE",
        help="Keep the simulated scenes' examples in this file, or read them if it exists.",
    )
    runs.add_run_options(parser, runs.SECTIONS[1:])


def run(args: argparse.Namespace) -> None:
    if args.dataset and args.motion:
        raise TrainingError("--motion moves simulated bodies; use it only with --simulated.")
    if args.dataset and args.cache:
        raise TrainingError("--cache keeps simulated scenes; use it only with --simulated.")
    runs.apply_config(args)
    replaced = runs.earlier_outputs(args, RUN_FILES)
    with runs.open_task(args) as task:
        settings, leads = task.run.settings, task.run.processes.leads
        (candidate,) = task.prepare([settings.model])
        trainer = task.trainer(candidate, candidate.examples)
        if leads:
            runs.begin_run(task, replaced, [settings.model])
        info = trainer.run(args.out, task.description, candidate.digest)
    if leads:
        scores = info.scores["validation"]
        following = f" Next: group-behavior export {args.out} --out model.npz"
        if scores["at_chance"]:
            level = [*info.classes][-1] if isinstance(info, ActivityInfo) else ""
            following = f"\nWarning: {runs.chance_warning(info.name, level)}"
        print(
            f"Trained {info.name} on {info.trained_on.rstrip('.')}.\n"
            f"Validation accuracy {scores['accuracy']:.3f}, on held-out {scores['held_out']}."
            f"{following}",
            file=sys.stderr,
        )

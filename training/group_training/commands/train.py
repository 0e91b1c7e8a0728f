"""`group-behavior train`: a dataset or simulated scenes in, a run folder out."""

import argparse
import sys
from pathlib import Path

from group_perception.intake import InputSettings
from group_training.commands import training_options
from group_training.commands.options import add_motion, add_settings, settings_from
from group_training.learning.errors import TrainingError
from group_training.learning.run_folder import RUN_FILES
from group_training.learning.settings import AugmentationSettings, TrainingSettings

SECTIONS = TrainingSettings, AugmentationSettings, InputSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("dataset", nargs="?", type=Path, help="A folder with labels.csv.")
    data.add_argument("--simulated", type=int, metavar="N", help="Train on N simulated scenes.")
    add_motion(parser)
    training_options.add_run_options(parser)
    for section in SECTIONS:
        add_settings(parser, section)


def run(args: argparse.Namespace) -> None:
    if args.dataset and args.motion:
        raise TrainingError("--motion moves simulated bodies; use it only with --simulated.")
    training_options.apply_config(args, SECTIONS)
    settings = settings_from(args, TrainingSettings)
    augmentation = settings_from(args, AugmentationSettings)
    inputs = settings_from(args, InputSettings)
    replaced = training_options.earlier_outputs(args, RUN_FILES)

    # Imported here, so that --help needs no torch.
    from group_training.learning.blueprint import plan
    from group_training.learning.datasets import DatasetFolder, SimulatedScenes
    from group_training.learning.examples import spool
    from group_training.learning.processes import processes
    from group_training.learning.trainer import Trainer

    with processes(settings) as team:
        data = (
            DatasetFolder(args.dataset, inputs)
            if args.dataset
            else SimulatedScenes(args.simulated, args.motion)
        )
        blueprint = plan(settings, data.classes, data.layout_for)
        examples, digest = spool(data.examples(blueprint), args.out)
        trainer = Trainer(examples, blueprint, settings, augmentation, team)
        if team.leads:
            training_options.begin_run(args.out, replaced, (settings, augmentation, inputs))
        info = trainer.run(args.out, data.description, digest)
    if team.leads:
        scores = info.scores["validation"]
        print(
            f"Trained {info.name} on {info.trained_on}.\n"
            f"Validation accuracy {scores['accuracy']:.3f}, on held-out {scores['held_out']}."
            f" Next: group-behavior export {args.out} --out model.npz",
            file=sys.stderr,
        )

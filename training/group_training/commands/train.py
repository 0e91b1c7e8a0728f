"""`group-behavior train`: a dataset or simulated scenes in, a run folder out."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from group_perception.cli.options import add_settings, settings_from
from group_perception.intake import InputSettings
from group_perception.settings import Settings
from group_training.activity.dataset import read_activity_dataset
from group_training.commands import training_options
from group_training.commands.simulate import add_motion
from group_training.engine.errors import TrainingError
from group_training.engine.run_folder import RUN_FILES
from group_training.engine.settings import (
    ActivitySettings,
    AugmentationSettings,
    TrainingSettings,
)

if TYPE_CHECKING:
    from group_training.engine.distributed import Processes
    from group_training.engine.loop import TrainingLoop

SECTIONS = TrainingSettings, AugmentationSettings, InputSettings, ActivitySettings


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
    prepare = _on_matches if training_options.is_activity_run(args) else _on_skeletons
    settings = settings_from(args, TrainingSettings)
    replaced = training_options.earlier_outputs(args, RUN_FILES)

    # Imported here and below, so that --help needs no torch.
    from group_training.engine.distributed import processes

    with processes(settings) as team:
        trainer, sections, description, digest = prepare(args, settings, team)
        if team.leads:
            training_options.begin_run(args.out, replaced, (settings, *sections))
        info = trainer.run(args.out, description, digest)
    if team.leads:
        scores = info.scores["validation"]
        print(
            f"Trained {info.name} on {info.trained_on.rstrip('.')}.\n"
            f"Validation accuracy {scores['accuracy']:.3f}, on held-out {scores['held_out']}."
            f" Next: group-behavior export {args.out} --out model.npz",
            file=sys.stderr,
        )


class _Run(NamedTuple):
    trainer: "TrainingLoop[Any]"
    sections: tuple[Settings, ...]
    description: str
    digest: str


def _on_skeletons(args: argparse.Namespace, settings: TrainingSettings, team: "Processes") -> _Run:
    from group_training.encounters.examples.sources import DatasetFolder, SimulatedScenes
    from group_training.encounters.examples.store import spool
    from group_training.encounters.learning.model_spec import plan
    from group_training.encounters.learning.trainer import Trainer

    augmentation = settings_from(args, AugmentationSettings)
    inputs = settings_from(args, InputSettings)
    data = (
        DatasetFolder(args.dataset, inputs)
        if args.dataset
        else SimulatedScenes(args.simulated, args.motion)
    )
    model_spec = plan(settings, data.classes, data.layout_for)
    examples, digest = spool(data.examples(model_spec), args.out)
    trainer = Trainer(examples, model_spec, settings, augmentation, team)
    return _Run(trainer, (augmentation, inputs), data.description, digest)


def _on_matches(args: argparse.Namespace, settings: TrainingSettings, team: "Processes") -> _Run:
    from group_training.activity.learning.matches import digest, hold_out_matches, labelled_matches
    from group_training.activity.learning.trainer import ActivityTrainer

    activity, dataset = settings_from(args, ActivitySettings), read_activity_dataset(args.dataset)
    matches, classes = labelled_matches(dataset)
    split = hold_out_matches(matches, classes, settings.validation_share, settings.seed)
    trainer = ActivityTrainer(split, classes, settings, activity, team)
    return _Run(trainer, (activity,), dataset.description, digest(matches, classes))

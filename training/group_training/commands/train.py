"""`group-behavior train`: a dataset or simulated scenes in, a run folder out."""

import argparse
import sys
from pathlib import Path

from group_models.architecture import PRESETS
from group_models.errors import GroupBehaviorError
from group_perception.intake import InputSettings
from group_training.commands.options import add_settings, settings_from
from group_training.learning.settings import TrainingSettings

MAX_SCENES = 100_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("dataset", nargs="?", type=Path, help="A folder with labels.csv.")
    data.add_argument("--simulated", type=int, metavar="N", help="Train on N simulated scenes.")
    parser.add_argument("--out", type=Path, required=True, help="The run's folder.")
    parser.add_argument("--overwrite", action="store_true", help="Replace an earlier run in it.")
    add_settings(parser, TrainingSettings)
    add_settings(parser, InputSettings)


def run(args: argparse.Namespace) -> None:
    # Imported here, so that --help needs no torch.
    from group_training.learning.datasets import dataset_examples, simulated_examples
    from group_training.learning.trainer import CHECKPOINT, Trainer

    settings = settings_from(args, TrainingSettings)
    architecture = PRESETS[settings.model]
    if (args.out / CHECKPOINT).exists() and not args.overwrite:
        raise GroupBehaviorError(f"{args.out} holds an earlier run; move it, or add --overwrite.")
    if args.dataset:
        examples = dataset_examples(args.dataset, architecture, settings_from(args, InputSettings))
        trained_on = f"the dataset {args.dataset.resolve().name}"
        if (source := args.dataset / "SOURCE.txt").is_file():
            trained_on += f": {source.read_text(encoding='utf-8-sig').strip().rstrip('.')}"
    elif 2 <= args.simulated <= MAX_SCENES:
        examples = simulated_examples(args.simulated, architecture)
        trained_on = f"{args.simulated} simulated approaches, with no real people or real labels"
    else:
        raise GroupBehaviorError(f"--simulated must lie between 2 and {MAX_SCENES}.")

    info = Trainer(examples, settings).run(args.out, trained_on)
    print(
        f"Trained {info.name} on {trained_on}.\n"
        f"Validation accuracy {info.scores['validation']['accuracy']:.3f}."
        f" Next: group-behavior export {args.out} --out model.npz",
        file=sys.stderr,
    )

"""What `train` and `crossval` share: their settings, their task and the run's folder."""

import argparse
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from group_models.activity_spec.architecture import DEFAULT_ACTIVITY_MODEL
from group_perception.cli.options import add_settings, settings_from
from group_perception.intake import InputSettings
from group_perception.recordings.output import text_writer
from group_perception.settings import Settings
from group_training.activity.dataset import is_activity_dataset, read_activity_dataset
from group_training.datasets.options import dataset_settings, read_settings, recall
from group_training.engine.errors import TrainingError
from group_training.engine.run_folder import SETTINGS
from group_training.engine.settings import (
    BASELINES,
    ActivitySettings,
    AugmentationSettings,
    CrossvalSettings,
    TrainingSettings,
)
from group_training.parallel import add_jobs, using_workers

if TYPE_CHECKING:
    from group_training.engine.crossval import Task

SECTIONS = CrossvalSettings, TrainingSettings, AugmentationSettings, InputSettings, ActivitySettings


def add_run_options(
    parser: argparse.ArgumentParser, sections: Sequence[type[Settings]], but: Sequence[str] = ()
) -> None:
    parser.add_argument("--out", type=Path, required=True, help="The run's folder.")
    parser.add_argument(
        "--config", type=Path, help=f"An earlier run's {SETTINGS}, or part of one. Options win."
    )
    earlier = parser.add_mutually_exclusive_group()
    earlier.add_argument("--resume", action="store_true", help="Carry on the run in --out.")
    earlier.add_argument("--overwrite", action="store_true", help="Replace the run in --out.")
    add_jobs(parser)
    for section in sections:
        add_settings(parser, section, tuple(f.name for f in fields(section) if f.name not in but))


@contextmanager
def open_task(args: argparse.Namespace, *, scores: bool = False) -> Iterator["Task[Any]"]:
    """The dataset's task, with the processes that train started. Only `crossval` `scores`."""
    # Imported here, so that --help needs no torch.
    from group_training.activity.learning.task import ActivityTask
    from group_training.encounters.examples.sources import DatasetFolder, SimulatedScenes
    from group_training.encounters.learning.task import SkeletonTask
    from group_training.encounters.model_spec import LIVE_CLASSES
    from group_training.engine.crossval import Run
    from group_training.engine.distributed import start_processes
    from group_training.live_crossval import LiveTask

    if is_activity := args.dataset and is_activity_dataset(args.dataset):
        args.model = getattr(args, "model", None) or DEFAULT_ACTIVITY_MODEL
    settings = settings_from(args, TrainingSettings)
    with using_workers(args.jobs), start_processes(settings) as processes:
        given = frozenset(name for name, value in vars(args).items() if value is not None)
        run = Run(args.out, settings, processes, settings_from(args, CrossvalSettings), given)
        if is_activity:
            activity = settings_from(args, ActivitySettings)
            yield ActivityTask(run, read_activity_dataset(args.dataset), activity)
            return
        augmentation = settings_from(args, AugmentationSettings)
        inputs = (
            dataset_settings(args.dataset, InputSettings, args)
            if args.dataset
            else settings_from(args, InputSettings)
        )
        data = (
            DatasetFolder(args.dataset, inputs)
            if args.dataset
            else SimulatedScenes(args.simulated, args.motion, args.cache)
        )
        if scores and data.classes == LIVE_CLASSES and run.protocol.protocol == "interval":
            assert isinstance(data, DatasetFolder)
            yield LiveTask(run, args.dataset, data, augmentation, inputs)
        else:
            yield SkeletonTask(run, data, augmentation, inputs)


def chance_warning(model: str, level: str = "") -> str:
    """`level` is that of an activity model's labels."""
    labels = f"{level} labels".lstrip()
    remedy = "" if model in BASELINES else " and curve.png, or give it more data or --epochs"
    return (
        f"{model} ended at chance: its answers on held-out data say little or nothing of the"
        f" {labels}. Check the labels{remedy}."
    )


def apply_config(args: argparse.Namespace) -> None:
    """Fill in the options that were not given, from --config or from the run to resume."""
    saved = args.out / SETTINGS
    if not (path := args.config or (args.resume and saved.exists() and saved)):
        return
    values = read_settings(path, SECTIONS)
    folder = getattr(args, "dataset", None)
    if args.config and folder and recall(folder):  # The dataset knows best how it is read.
        values |= asdict(dataset_settings(folder, InputSettings, args))
    for name, value in values.items():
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


def begin_run(
    task: "Task[Any]", replaced: Sequence[Path], models: Sequence[str], *further: Settings
) -> None:
    """Call once the data has been read, so that bad data costs no earlier run.

    A setting in which the models' recipes differ is not saved.
    """
    folder, shared = task.run.folder, (*further, task.run.settings, *task.sections)
    sections = [task.with_recipe(model, section) for model in models for section in shared]
    for path in replaced:
        path.unlink(missing_ok=True)
    if not (folder / SETTINGS).exists():
        pairs = [pair for section in sections for pair in asdict(section).items()]
        values = dict(pairs)
        for name in {name for name, value in pairs if value != values[name]}:
            del values[name]
        with text_writer(folder / SETTINGS) as file:
            file.write(json.dumps(values, indent=2) + "\n")

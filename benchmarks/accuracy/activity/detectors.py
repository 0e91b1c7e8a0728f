"""Trains an activity model to tell one group label from "Nothing", for the real-data benchmarks."""

import argparse
import multiprocessing
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from group_models.activity.model import ActivityModel
from group_perception.activity.events import Events
from group_perception.activity.recognizer import ActivityRecognizer
from group_perception.activity.stepping import rows_of_events
from group_training.activity.labels import GROUP
from group_training.activity.learning.matches import Classes
from group_training.activity.learning.trainer import ActivityTrainer
from group_training.activity.learning.trees import BoostedTrees
from group_training.engine.distributed import start_processes
from group_training.engine.settings import BOOSTED_TREES, ActivitySettings, TrainingSettings
from group_training.engine.splits import Split
from group_training.metrics import confusion_matrix, f1_scores


def add_options(parser: argparse.ArgumentParser, data: Path, width: float, epochs: int) -> None:
    parser.add_argument("--data", type=Path, default=data)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--jobs", type=int, default=1, help="Models to train at once.")
    parser.add_argument("--width", type=float, default=width)
    parser.add_argument("--epochs", type=int, default=epochs)
    parser.add_argument("--learning-rate", type=float, default=0.01)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--validation-only", action="store_true", help="Print no test figure; for trying designs."
    )


def settings_from(args: argparse.Namespace) -> TrainingSettings:
    """Validation matches are never trained on, as they also choose the threshold."""
    chosen = {
        name: getattr(args, name) for name in ("device", "width", "epochs", "learning_rate", "seed")
    }
    return TrainingSettings(refit=False, **chosen)


def in_parallel(job: Callable, cases: Sequence[tuple], jobs: int) -> list:
    if jobs == 1:
        return [job(*case) for case in cases]
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(job, *zip(*cases, strict=True)))


def train(
    split: Split,
    classes: Classes,
    model: str,
    settings: TrainingSettings,
    activity: ActivitySettings,
) -> Callable[[Events], np.ndarray]:
    """Returns what gives the probability of the one label at each event."""
    if model == BOOSTED_TREES:
        trees = BoostedTrees(split.training, classes, settings, activity)
        return lambda events: trees.probabilities(events)[0][:, 1]
    settings = replace(settings, model=model)
    with start_processes(settings) as processes, tempfile.TemporaryDirectory() as scratch:
        trainer = ActivityTrainer(split, classes, settings, activity, processes)
        return partial(_chances, trainer.model(trainer.run(Path(scratch), "a benchmark", "")))


def _chances(model: ActivityModel, events: Events) -> np.ndarray:
    activities = ActivityRecognizer(model).run(events)
    rows = rows_of_events(model.info.schema, events, activities.steps, activities.agents)
    return activities.probabilities[GROUP][rows, 1]


def f1(truth: np.ndarray, answers: np.ndarray) -> float:
    return float(f1_scores(confusion_matrix(truth.astype(int), answers.astype(int), 2))[1])


def best_threshold(truth: np.ndarray, scores: np.ndarray, thresholds: Sequence[float]) -> float:
    return max(thresholds, key=lambda threshold: f1(truth, scores >= threshold))


def describe(truth: np.ndarray, answers: np.ndarray) -> str:
    """Precision, recall and F1, each ten wide."""
    hits = (truth & answers).sum()
    figures = hits / max(answers.sum(), 1), hits / max(truth.sum(), 1), f1(truth, answers)
    return "".join(f"{figure:>10.3f}" for figure in figures)

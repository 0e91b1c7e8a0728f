"""What the benchmarks of simulated scenes share: a scene's sensor, its replay and its score."""

import argparse
import math
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from benchmarks.support.simulated_robot import ALL_SEEING, Setup, print_table
from group_models.inference import Model
from group_perception.frames import SECOND, Frame
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior, Decision
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings
from group_training.simulation import Sensor, Trial
from group_training.simulation.motion import Stream
from group_training.simulation.sensors import draw_sensor

DEFAULTS = ("--scenes", "100", "--camera", "any-sensor", "any-camera")
"""Arguments that those on the command line override."""
ROW_STRIDE = 10_000
"""Added to the seeds for each row, so that no two rows share a group."""


class Outcome(NamedTuple):
    ever_welcomed: bool
    """At any time in the scene."""
    ignored: bool
    delay: float
    """Seconds from the reaction until a welcome begins; infinite if none does within the label."""


def add_beside(parser: argparse.ArgumentParser, *default: str) -> None:
    parser.add_argument(
        "--beside",
        nargs="*",
        default=default,
        metavar="MODEL",
        help="More models to score.",
    )


def sensing(setup: Setup, seed: int) -> dict[str, Any]:
    """Options for `simulate`."""
    if setup.camera == ALL_SEEING:
        return {"sensor": Sensor(rate=15.0, joint_noise=0.01)}
    if setup.camera == "any-sensor":
        return {"sensor": draw_sensor(Stream.SENSOR.of(seed))}
    return {"camera": setup.head_camera(seed)}


def decisions_of(models: Sequence[Model], frames: Iterable[Frame]) -> list[list[Decision]]:
    """Through the whole pipeline, with default settings. People are tracked once for all."""
    settings = PipelineSettings()
    shared = Scene(settings)
    pipelines = [Pipeline(model, settings, scene=shared, batched=True) for model in models]
    heard: list[list[Decision]] = [[] for _ in models]
    for frame in frames:
        for decisions, pipeline in zip(heard, pipelines, strict=True):
            decisions += pipeline.step(frame)
    return [each + pipeline.flush() for each, pipeline in zip(heard, pipelines, strict=True)]


def replay(trial: Trial, models: Sequence[Model], *, camera_info: bool) -> list[Outcome]:
    frames = trial.frames if camera_info else [f._replace(view=None) for f in trial.frames]
    return [judge(trial, decisions) for decisions in decisions_of(models, frames)]


def judge(trial: Trial, decisions: Iterable[Decision]) -> Outcome:
    """A welcome that was being said before the reaction began is no welcome found."""
    welcomed: set[str] = set()
    starts, ignored = [], False
    for decision in decisions:
        if not trial.labels or decision.newcomer_id != trial.labels[0].newcomer:
            continue
        ignored |= decision.behavior is Behavior.IGNORE
        if decision.behavior is not Behavior.ACCOMMODATE:
            welcomed.discard(decision.group.id)
        elif decision.group.id not in welcomed:
            welcomed.add(decision.group.id)
            starts.append(decision.stamp)
    in_time = [stamp for stamp in starts if trial.reaction <= stamp <= trial.labels[0].end]
    return Outcome(
        bool(starts), ignored, (min(in_time, default=math.inf) - trial.reaction) / SECOND
    )


def found(outcomes: Sequence[Outcome]) -> str:
    """The share of welcomes found, and their median delay."""
    delays = [outcome.delay for outcome in outcomes if math.isfinite(outcome.delay)]
    median = f"{statistics.median(delays):.2f}" if delays else "   -"
    return f"{100 * len(delays) / len(outcomes):.1f} {median}"


def welcomed(outcomes: Sequence[Outcome]) -> str:
    """The share of groups ever welcomed, and of those for which IGNORE was reached."""
    ever = statistics.mean(outcome.ever_welcomed for outcome in outcomes)
    return f"{100 * ever:.1f} {100 * statistics.mean(o.ignored for o in outcomes):4.0f}"


def print_by_model(
    title: str,
    models: Sequence[str],
    rows: Mapping[str, Sequence[Sequence[Outcome]]],
    cell: Callable[[Sequence[Outcome]], str],
) -> None:
    """Each of a row's scenes has an outcome for each model."""
    columns = {
        model: {row: cell([each[index] for each in rows[row]]) for row in rows}
        for index, model in enumerate(models)
    }
    print_table(title, columns)

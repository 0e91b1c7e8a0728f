"""`recognize` and `evaluate` with activity models."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from group_models.activity.model import ActivityModel, load_activity_model
from group_perception.activity.answers import LEVELS, reported_rows
from group_perception.activity.events import Events
from group_perception.activity.recognizer import Activities
from group_perception.cli.progress import progress_bar
from group_perception.cli.replay import report
from group_perception.errors import RecordingError, SettingsError
from group_perception.recordings.output import csv_row, refuse_overwriting, text_writer
from group_perception.recordings.tables.cells import format_time
from group_training.activity.dataset import (
    EVENTS,
    FILES,
    LABELS,
    ActivityDataset,
    read_activity_dataset,
)
from group_training.activity.importers import read_matches
from group_training.activity.labelling import check_columns, label_match
from group_training.engine.settings import CONSTANT
from group_training.parallel import run_jobs

COLUMNS = ("match", "time", "agent", "individual", "p_individual", "group", "p_group")
_ROWS_AT_ONCE = 50_000


def recognize(args: argparse.Namespace) -> None:
    path: Path = args.recording
    if args.parts:
        raise RecordingError(
            f"An activity model reads one file or folder; leave out {args.parts[0]}."
        )
    folder = path if path.is_dir() else path.parent if path.name == EVENTS else None
    inputs = [folder / name for name in FILES] if folder else [path]
    for output in args.out, args.report:
        refuse_overwriting(output, Path(args.model), *inputs)
    if args.out and args.report and args.out.resolve() == args.report.resolve():
        raise RecordingError(f"--out and --report are both {args.out}; choose separate paths.")
    model = load_activity_model(args.model, args.device)
    kinds = model.info.schema.categorical, model.info.schema.numeric
    if args.report and folder and (folder / LABELS).is_file():
        dataset = read_activity_dataset(folder, *kinds)
    else:
        dataset = ActivityDataset(read_matches(path, *kinds), [], {}, path.name)
    matches = dataset.events
    warnings = check_columns(model, matches, path)
    if args.report:
        from group_training.activity.evaluation import ActivityEvaluation  # Slow to import.

        with text_writer(args.report) as page:
            evaluation = ActivityEvaluation({model.name: model.info}, dataset)
            rows = _write_table(args.out, model, matches, partial(evaluation.add, model.name))
            summary = evaluation.summarize(warnings)
            page.write(evaluation.as_html(summary))
        warnings = summary["warnings"]
    else:
        rows = _write_table(args.out, model, matches, lambda *_: None)
    report(
        f"Matches: {len(matches)}. Rows: {rows:,}.\n"
        f"Model {model.name} on {model.device}; trained on: {model.info.trained_on}",
        warnings,
    )


def evaluate(args: argparse.Namespace) -> tuple[dict[str, Any], str, str]:
    """The summary, the report, and the text to print."""
    from group_training.activity.evaluation import ActivityEvaluation, as_text  # Slow to import.

    models: dict[str, ActivityModel] = {}
    for request in dict.fromkeys(args.model):
        model = load_activity_model(request, args.device)
        taken = model.name in (*models, CONSTANT)
        models[f"{model.name} ({request})" if taken else model.name] = model
    folder, *others = args.data
    if others or folder.is_file():
        raise RecordingError(
            "Activity models are scored on one folder with events.csv and labels.csv;"
            " `group-behavior import` makes one."
        )
    schemas = [model.info.schema for model in models.values()]
    dataset = read_activity_dataset(
        folder,
        {name for schema in schemas for name in schema.categorical},
        {name for schema in schemas for name in schema.numeric},
    )
    warnings = []
    for name, model in models.items():
        if not any(label.level in model.info.classes for label in dataset.labels):
            levels = " or ".join(model.info.classes)
            raise SettingsError(f"{folder} has no {levels} labels, so {name} cannot be scored.")
        warnings += check_columns(model, dataset.events, folder)

    evaluation = ActivityEvaluation({name: model.info for name, model in models.items()}, dataset)
    jobs = list(product(dataset.events, models))
    answers = run_jobs(
        lambda job: label_match(models[job[1]], job[0], dataset.events[job[0]]),
        jobs,
        "Matches",
        forks=all(model.device == "cpu" for model in models.values()),
    )
    with closing(answers):
        for (match, name), activities in zip(jobs, answers, strict=True):
            evaluation.add(name, match, activities)
    summary = evaluation.summarize(warnings)
    return summary, evaluation.as_html(summary), as_text(summary)


def _write_table(
    path: Path | None,
    model: ActivityModel,
    matches: dict[str, Events],
    on_match: Callable[[str, Activities], object],
) -> int:
    count = 0
    with text_writer(path) as table, progress_bar("Matches", hidden=path is None) as progress:
        table.write(f"{csv_row(COLUMNS)}\n")
        for number, (match, events) in enumerate(matches.items()):
            progress(number, len(matches))
            activities = label_match(model, match, events)
            rows = reported_rows(model.info.schema, activities)
            for first in range(0, len(rows), _ROWS_AT_ONCE):
                table.writelines(_lines(match, activities, rows[first : first + _ROWS_AT_ONCE]))
            count += len(rows)
            on_match(match, activities)
    return count


def _lines(match: str, activities: Activities, rows: np.ndarray) -> Iterator[str]:
    """Each distinct text is made a cell only once."""

    def cells(texts: tuple[str, ...] | list[str], codes: np.ndarray) -> list[str]:
        return np.array([csv_row([text]) for text in texts], object)[codes].tolist()

    stamps, at = np.unique(activities.stamps[rows], return_inverse=True)
    columns = [
        [csv_row([match])] * len(rows),
        cells([*map(format_time, stamps.tolist())], at),
        cells(activities.agents.names, activities.agents.codes[rows]),
    ]
    for level in LEVELS:
        if level in activities.classes:
            chances = activities.probabilities[level][rows]
            columns.append(cells(activities.classes[level], chances.argmax(axis=1)))
            columns.append([f"{chance:.6f}" for chance in chances.max(axis=1).tolist()])
        else:
            columns += [[""] * len(rows)] * 2
    return (f"{','.join(row)}\n" for row in zip(*columns, strict=True))

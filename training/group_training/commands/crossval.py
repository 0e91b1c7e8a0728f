"""`group-behavior crossval`: how well models do on split groups that they have not seen."""

import argparse
import math
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from group_models.activity_spec.architecture import ACTIVITY_PRESETS, DEFAULT_ACTIVITY_MODEL
from group_models.architecture import PRESETS
from group_models.geometric import GeometricRule
from group_perception.cli.options import add_settings, settings_from
from group_perception.intake import InputSettings
from group_perception.recordings.output import table_writer, text_writer
from group_perception.recordings.tables.cells import format_time, join_ids
from group_training.activity.dataset import read_activity_dataset
from group_training.commands import training_options
from group_training.engine.run_folder import RUN_FILES
from group_training.engine.settings import (
    BASELINES,
    CONSTANT,
    ActivitySettings,
    AugmentationSettings,
    CrossvalSettings,
    TrainingSettings,
)

if TYPE_CHECKING:
    from group_training.activity.learning.crossval import MatchAnswers
    from group_training.activity.learning.matches import Classes
    from group_training.encounters.learning.crossval import Prediction
    from group_training.engine.distributed import Processes

SECTIONS = CrossvalSettings, TrainingSettings, AugmentationSettings, InputSettings, ActivitySettings
NETWORKS = tuple(PRESETS | ACTIVITY_PRESETS)
METRICS, PREDICTIONS, REPORT = "metrics.json", "predictions.csv", "report.html"
OUTPUTS = METRICS, PREDICTIONS, REPORT, *(f"*/fold*/{name}" for name in RUN_FILES)
Summary = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, help="A folder with labels.csv.")
    parser.add_argument(
        "--model",
        dest="models",
        action="append",
        choices=(*NETWORKS, GeometricRule.name, *BASELINES),
        help=f"Repeat it to compare several. Default: {TrainingSettings.model},"
        f" or {DEFAULT_ACTIVITY_MODEL} for an activity dataset.",
    )
    training_options.add_run_options(parser)
    for section in SECTIONS:
        names = tuple(spec.name for spec in fields(section) if spec.name not in ("model", "models"))
        add_settings(parser, section, names)


def run(args: argparse.Namespace) -> None:
    training_options.apply_config(args, SECTIONS)
    is_activity = training_options.is_activity_run(args)
    protocol = settings_from(args, CrossvalSettings)
    settings = settings_from(args, TrainingSettings)
    # So that `train --config`, given this run's settings, trains the first network of it.
    preset = next((name for name in protocol.models if name in NETWORKS), settings.model)
    settings = replace(settings, model=preset)
    replaced = training_options.earlier_outputs(args, OUTPUTS)

    # Imported here and below, so that --help needs no torch.
    from group_training.activity.evaluation import level_rows
    from group_training.encounters.evaluation.summary import as_json
    from group_training.engine.distributed import processes

    study = _on_matches if is_activity else _on_skeletons
    with processes(settings) as team:
        summary = study(args, protocol, settings, team, replaced)
    if summary:
        with text_writer(args.out / METRICS) as file:
            file.write(as_json(summary))
        print(_as_text(summary, level_rows(summary) if is_activity else _label_rows(summary)))


def _on_skeletons(
    args: argparse.Namespace,
    protocol: CrossvalSettings,
    settings: TrainingSettings,
    team: "Processes",
    replaced: list[Path],
) -> Summary | None:
    """Writes the predictions. Only the first process has a summary."""
    from group_training.encounters.examples.sources import DatasetFolder
    from group_training.encounters.examples.store import spool
    from group_training.encounters.learning.crossval import CrossValidation, score

    augmentation = settings_from(args, AugmentationSettings)
    inputs = settings_from(args, InputSettings)
    results: dict[str, list[Prediction]] = {}
    data = DatasetFolder(args.dataset, inputs)
    study = CrossValidation(data, protocol, augmentation, team, args.out, settings.seed)
    names = dict.fromkeys(protocol.models or [settings.model])
    for model_spec in [study.plan(name, settings) for name in names]:
        examples, digest = spool(data.examples(model_spec), args.out)
        if team.leads and not results:
            sections = protocol, settings, augmentation, inputs
            training_options.begin_run(args.out, replaced, sections)
        results[model_spec.name] = study.run(model_spec, examples, digest, settings)
    if not team.leads:
        return None

    _write_predictions(args.out / PREDICTIONS, results, data.classes)
    models = {name: score(predictions, data.classes) for name, predictions in results.items()}
    first = next(iter(models))
    truth = [prediction.label.label for prediction in results[first]]
    return {
        "model": first,
        **models[first],
        "dataset": data.description,
        "protocol": protocol.protocol,
        "predictions": len(truth),
        "classes": data.classes,
        "commonest_class_share": max(map(truth.count, data.classes)) / len(truth),
        "folds": study.folds,
        "models": models,
    }


def _on_matches(
    args: argparse.Namespace,
    protocol: CrossvalSettings,
    settings: TrainingSettings,
    team: "Processes",
    replaced: list[Path],
) -> Summary | None:
    """The same for an activity dataset. The constant answer is always scored too."""
    from group_training.activity.learning.crossval import ActivityCrossValidation
    from group_training.reports.activity_crossval import crossval_report

    activity, dataset = settings_from(args, ActivitySettings), read_activity_dataset(args.dataset)
    study = ActivityCrossValidation(dataset, protocol.folds, settings, activity, team, args.out)
    names = list(dict.fromkeys(protocol.models or [settings.model]))
    study.check(names)
    if team.leads:
        training_options.begin_run(args.out, replaced, (protocol, settings, activity))
    results = {name: study.run(name) for name in names}
    if not team.leads:
        return None

    _write_answers(args.out / PREDICTIONS, results, study.classes)
    models = {name: study.score(answers) for name, answers in results.items()}
    constant = study.score(study.run(CONSTANT))
    level, counts = [*study.classes][-1], [*map(sum, constant["confusion"])]
    summary = {
        "model": names[0],
        "level": level,
        **models[names[0]],
        CONSTANT: constant,
        "dataset": dataset.description,
        "protocol": "sample",
        "predictions": sum(counts),
        "classes": study.classes[level],
        "commonest_class_share": max(counts) / sum(counts),
        "folds": study.folds,
        "models": models,
    }
    with text_writer(args.out / REPORT) as page:
        page.write(crossval_report(dataset, study.classes, activity, results, summary))
    return summary


def _write_answers(
    path: Path, results: "dict[str, list[MatchAnswers]]", classes: "Classes"
) -> None:
    columns = "model,fold,match,time,agent,level,label,predicted,probability"
    with table_writer(path, columns.split(",")) as write_row:
        for name, matches in results.items():
            for match, fold, answers, confidence in matches:
                events, samples = match.events, match.samples
                times = [*map(format_time, events.stamps[samples].tolist())]
                agents = [events.agents.names[code] for code in events.agents.codes[samples]]
                for index, (level, labels) in enumerate(classes.items()):
                    parts = match.truth[samples], answers, confidence.astype(float).round(4)
                    rows = zip(times, agents, *(p[:, index].tolist() for p in parts), strict=True)
                    for time, agent, truth, answer, chance in rows:
                        cells = labels[truth], labels[answer], "" if math.isnan(chance) else chance
                        write_row([name, fold, match.name, time, agent, level, *cells])


def _write_predictions(
    path: Path, results: "dict[str, list[Prediction]]", classes: tuple[str, ...]
) -> None:
    columns = "model,fold,recording,start,end,newcomer,members,label,time,predicted,probability"
    with table_writer(path, columns.split(",")) as write_row:
        for name, predictions in results.items():
            for label, fold, stamp, chances in predictions:
                times = map(format_time, (label.start, label.end))
                row = label.recording, *times, label.newcomer, join_ids(label.members), label.label
                answer = classes[chances.argmax()], round(float(chances.max()), 4)
                write_row([name, fold, *row, format_time(stamp), *answer])


def _label_rows(summary: Summary) -> list[list[str]]:
    binary = "accommodate_f1" in summary
    rows = [["Model", "Accuracy", "Macro-F1", "ECE"]]
    if binary:
        rows[0] += ["Accommodate F1", "TP", "FN", "FP", "TN"]
    for name, scores in summary["models"].items():
        figures = "accuracy", "macro_f1", "calibration_error", *["accommodate_f1"] * binary
        counts = [str(count) for row in scores["confusion"] for count in row] if binary else []
        rows.append([name, *(f"{scores[figure]:.3f}" for figure in figures), *counts])
    return rows


def _as_text(summary: Summary, rows: list[list[str]]) -> str:
    from group_training.encounters.evaluation.summary import aligned

    return "\n".join(
        [
            f"Cross-validation on {summary['dataset'].rstrip('.')}.",
            f"{len(summary['folds'])} folds, {summary['predictions']} {summary['protocol']}s."
            f" Always answering the commonest class scores {summary['commonest_class_share']:.3f}.",
            "",
            *aligned(rows),
        ]
    )

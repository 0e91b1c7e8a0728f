"""`group-behavior crossval`: how well models do on split groups that they have not seen."""

import argparse
import json
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from group_models.architecture import PRESETS
from group_models.atomic import atomic_path
from group_models.geometric import GeometricRule
from group_perception.intake import InputSettings
from group_perception.recordings.cells import format_time, join_ids
from group_perception.recordings.output import table_writer
from group_training.commands import training_options
from group_training.commands.options import add_settings, settings_from
from group_training.learning.run_folder import RUN_FILES
from group_training.learning.settings import (
    AugmentationSettings,
    CrossvalSettings,
    TrainingSettings,
)

if TYPE_CHECKING:
    from group_training.learning.crossval import Prediction

SECTIONS = CrossvalSettings, TrainingSettings, AugmentationSettings, InputSettings
METRICS, PREDICTIONS = "metrics.json", "predictions.csv"
OUTPUTS = METRICS, PREDICTIONS, *(f"*/fold*/{name}" for name in RUN_FILES)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, help="A folder with labels.csv.")
    parser.add_argument(
        "--model",
        dest="models",
        action="append",
        choices=(*PRESETS, GeometricRule.name),
        help=f"Repeat it to compare several. Default: {TrainingSettings.model}.",
    )
    training_options.add_run_options(parser)
    for section in SECTIONS:
        names = tuple(spec.name for spec in fields(section) if spec.name not in ("model", "models"))
        add_settings(parser, section, names)


def run(args: argparse.Namespace) -> None:
    training_options.apply_config(args, SECTIONS)
    protocol = settings_from(args, CrossvalSettings)
    settings = settings_from(args, TrainingSettings)
    # So that `train --config`, given this run's settings, trains the first network of it.
    preset = next((name for name in protocol.models if name in PRESETS), settings.model)
    settings = replace(settings, model=preset)
    augmentation = settings_from(args, AugmentationSettings)
    inputs = settings_from(args, InputSettings)
    replaced = training_options.earlier_outputs(args, OUTPUTS)

    # Imported here, so that --help needs no torch.
    from group_training.evaluation.summary import plain
    from group_training.learning.crossval import CrossValidation, score
    from group_training.learning.datasets import DatasetFolder
    from group_training.learning.examples import spool
    from group_training.learning.processes import processes

    results: dict[str, list[Prediction]] = {}
    with processes(settings) as team:
        data = DatasetFolder(args.dataset, inputs)
        study = CrossValidation(data, protocol, augmentation, team, args.out, settings.seed)
        names = dict.fromkeys(protocol.models or [settings.model])
        for blueprint in [study.plan(name, settings) for name in names]:
            examples, digest = spool(data.examples(blueprint), args.out)
            if team.leads and not results:
                sections = protocol, settings, augmentation, inputs
                training_options.begin_run(args.out, replaced, sections)
            results[blueprint.name] = study.run(blueprint, examples, digest, settings)
    if not team.leads:
        return

    models = {name: score(predictions, data.classes) for name, predictions in results.items()}
    first = next(iter(models))
    truth = [prediction.label.label for prediction in results[first]]
    summary = {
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
    _write_predictions(args.out / PREDICTIONS, results, data.classes)
    with atomic_path(args.out / METRICS) as path:
        path.write_text(json.dumps(plain(summary), indent=1) + "\n", encoding="utf-8")
    print(_as_text(summary))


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


def _as_text(summary: dict[str, Any]) -> str:
    binary = "accommodate_f1" in summary
    rows = [["Model", "Accuracy", "Macro-F1", "ECE"]]
    if binary:
        rows[0] += ["Accommodate F1", "TP", "FN", "FP", "TN"]
    for name, scores in summary["models"].items():
        figures = "accuracy", "macro_f1", "calibration_error", *["accommodate_f1"] * binary
        counts = [str(count) for row in scores["confusion"] for count in row] if binary else []
        rows.append([name, *(f"{scores[figure]:.3f}" for figure in figures), *counts])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        [
            f"Cross-validation on {summary['dataset']}.",
            f"{len(summary['folds'])} folds, {summary['predictions']} {summary['protocol']}s."
            f" Always answering the commonest class scores {summary['commonest_class_share']:.3f}.",
            "",
            *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows),
        ]
    )

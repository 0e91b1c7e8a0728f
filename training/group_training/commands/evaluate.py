"""`group-behavior evaluate`: labelled recordings in, metrics.json and report.html out."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from group_models.geometric import GeometricRule
from group_models.inference import DEFAULT_MODEL
from group_perception.cli.options import add_device, add_settings
from group_perception.cli.replay import fail_on_problems, report
from group_perception.errors import RecordingError
from group_perception.intake import InputSettings
from group_perception.recordings.output import text_writer
from group_perception.settings import PipelineSettings
from group_training.commands.tasks import chosen_task
from group_training.datasets.files import dataset_folder
from group_training.datasets.fingerprints import mark_lines
from group_training.datasets.options import OPTIONS_FILE, as_typed, dataset_settings, recall
from group_training.encounters.evaluation.checks import check_labels
from group_training.encounters.evaluation.dataset import find_dataset
from group_training.encounters.evaluation.replay import RECORDED, Evaluation, Scored, load
from group_training.encounters.evaluation.scores import CONSTANTS
from group_training.encounters.evaluation.summary import (
    Summary,
    as_json,
    as_text,
    first_warnings,
    summarize,
)
from group_training.engine.run_folder import METRICS, REPORT
from group_training.parallel import add_jobs, using_workers
from group_training.reports.encounters import as_html


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="+",
        type=dataset_folder,
        help="A folder with labels.csv, or recordings and --labels.",
    )
    parser.add_argument("--labels", type=Path, help="The labels of the recordings.")
    parser.add_argument(
        "--out", type=Path, required=True, help="The folder for metrics.json and report.html."
    )
    parser.add_argument(
        "--model",
        action="append",
        help=f"A model's name or file; repeat it to compare. Default: {DEFAULT_MODEL}, or none"
        " with --recorded. The geometric and constant baselines are always shown. An activity"
        " dataset needs activity models.",
    )
    parser.add_argument(
        "--recorded",
        nargs="?",
        const="group_behavior",
        metavar="TOPIC",
        help="Score the decisions that a live node left in each bag. Default topic: %(const)s.",
    )
    add_device(parser)
    add_jobs(parser)
    add_settings(parser, InputSettings)
    add_settings(parser, PipelineSettings)


def run(args: argparse.Namespace) -> None:
    if args.out.exists() and not args.out.is_dir():
        raise RecordingError(f"{args.out} is a file; give --out a folder.")
    with using_workers(args.jobs), chosen_task(args, args.model or (), args.data[0]) as is_activity:
        if is_activity:
            from group_training.commands import activity  # Slow to import.

            summary, page, text = activity.evaluate(args)
        else:
            summary, page, text = _evaluate_encounters(args)
    outputs = {METRICS: as_json(summary), REPORT: page}
    for name, content in outputs.items():
        with text_writer(args.out / name) as file:
            file.write(content)
    print(*mark_lines(summary), text, sep="\n", flush=True)
    report(f"Wrote {' and '.join(outputs)} to {args.out}.", first_warnings(summary))


def _evaluate_encounters(args: argparse.Namespace) -> tuple[Summary, str, str]:
    dataset = find_dataset(args.data, args.labels)
    folder = dataset.labels_file.parent
    inputs = dataset_settings(folder, InputSettings, args)
    settings = dataset_settings(folder, PipelineSettings, args)
    requests = args.model or ([] if args.recorded else [DEFAULT_MODEL])
    models = _load(requests, args.device, dataset.description)
    evaluation = Evaluation(models, inputs, settings, args.recorded)
    check_labels(dataset.recordings, inputs, settings)
    evaluation.add(dataset.recordings)

    summary = summarize(dataset, evaluation)
    if not any(summary["models"][n]["per_moment"]["coverage"].value for n in evaluation.names):
        fail_on_problems("No verdict in any label", evaluation.problems[:1])
    text = as_text(summary)
    if remembered := recall(folder, args):
        text += f"\nOptions from {folder / OPTIONS_FILE}: {as_typed(remembered)}"
    return summary, as_html(summary, evaluation.cases), text


def _load(requests: Sequence[str], device: str, dataset: str) -> dict[str, Scored]:
    """By their own names, and by their files too where names clash."""
    models: dict[str, Scored] = {}
    for request in dict.fromkeys([*requests, GeometricRule.name]):
        loaded = load(request, device, dataset)
        name = loaded.model.name
        taken = name in (*models, *CONSTANTS, RECORDED, GeometricRule.name)
        clashes = taken and request != GeometricRule.name
        models[f"{name} ({request})" if clashes else name] = Scored.of(loaded)
    return models

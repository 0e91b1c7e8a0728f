"""`group-behavior crossval`: how well models do on split groups that they have not seen."""

import argparse
from pathlib import Path

from group_models.activity_spec.architecture import ACTIVITY_PRESETS, DEFAULT_ACTIVITY_MODEL
from group_models.architecture import PRESETS
from group_models.geometric import GeometricRule
from group_perception.recordings.output import text_writer
from group_training.commands.learning import runs
from group_training.encounters.evaluation.summary import aligned, as_json
from group_training.engine.run_folder import METRICS, PREDICTIONS, REPORT, RUN_FILES
from group_training.engine.settings import BASELINES, TrainingSettings

NETWORKS = tuple(PRESETS | ACTIVITY_PRESETS)
OUTPUTS = METRICS, PREDICTIONS, REPORT, *(f"*/fold*/{name}" for name in RUN_FILES)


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
    runs.add_run_options(parser, runs.SECTIONS, but=("model", "models"))


def run(args: argparse.Namespace) -> None:
    runs.apply_config(args)
    # So that `train --config`, given this run's settings, trains the first network of it.
    if networks := [name for name in args.models or () if name in NETWORKS]:
        args.model = networks[0]
    replaced = runs.earlier_outputs(args, OUTPUTS)
    results: dict[str, list[object]] = {}
    with runs.open_task(args) as task:
        protocol, settings, folds = task.run.protocol, task.run.settings, task.folds
        for candidate in task.prepare([*dict.fromkeys(protocol.models or [settings.model])]):
            if task.run.processes.leads and not results:
                runs.begin_run(args.out, replaced, (protocol, settings, *task.sections))
            results[candidate.name] = task.cross_validate(candidate)
    if task.run.processes.leads:
        summary, table = task.report(results)
        with text_writer(args.out / METRICS) as file:
            file.write(as_json(summary))
        print(
            f"Cross-validation on {task.description.rstrip('.')}.\n"
            f"{len(folds)} folds, {summary['predictions']} {summary['protocol']}s. Always"
            f" answering the commonest class scores {summary['commonest_class_share']:.3f}.\n"
        )
        print(*aligned(table), sep="\n")

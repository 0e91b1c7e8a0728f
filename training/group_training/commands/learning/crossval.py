"""`group-behavior crossval`: how well models do on split groups that they have not seen."""

import argparse

from group_models.activity_spec.architecture import ACTIVITY_PRESETS, DEFAULT_ACTIVITY_MODEL
from group_models.architecture import PRESETS
from group_models.geometric import GeometricRule
from group_perception.cli.replay import report
from group_perception.recordings.output import text_writer
from group_training.commands.learning import runs
from group_training.datasets.files import dataset_folder
from group_training.datasets.fingerprints import mark_lines
from group_training.encounters.evaluation.summary import as_json, first_warnings
from group_training.engine.run_folder import METRICS, MODEL, PREDICTIONS, REPORT, RUN_FILES
from group_training.engine.settings import BASELINES, CONSTANT, TrainingSettings
from group_training.metrics import is_at_chance
from group_training.parallel import using_workers

NETWORKS = tuple(PRESETS | ACTIVITY_PRESETS)
OUTPUTS = METRICS, PREDICTIONS, REPORT, *(f"*/fold*/{name}" for name in (*RUN_FILES, MODEL))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=dataset_folder, help="A folder with labels.csv.")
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
    with runs.open_task(args, scores=True) as task:
        protocol, settings = task.run.protocol, task.run.settings
        assert task.folds  # Too few split groups are refused here, before any reading.
        models = [*dict.fromkeys(protocol.models or [settings.model])]
        for candidate in task.prepare(models):
            if task.run.processes.leads and not results:
                runs.begin_run(task, replaced, models, protocol)
            results[candidate.name] = task.cross_validate(candidate)
    if task.run.processes.leads:
        with using_workers(args.jobs):
            summary, text = task.report(results)
        warnings = [
            runs.chance_warning(name, level)
            for name, model in summary["models"].items()
            for level, scores in model.get("levels", {"": model}).items()
            if name not in (GeometricRule.name, CONSTANT) and is_at_chance(scores["confusion"])
        ]
        summary["warnings"] = warnings + summary.get("warnings", [])
        with text_writer(args.out / METRICS) as file:
            file.write(as_json(summary))
        heading = f"Cross-validation on {task.description.rstrip('.')}."
        print(*mark_lines(summary), heading, text, sep="\n", flush=True)
        report(f"Wrote the results to {args.out}.", first_warnings(summary))

"""`group-behavior evaluate` with activity models, on an activity dataset."""

import argparse
from typing import Any

from group_models.activity.model import ActivityModel, load_activity_model
from group_perception.errors import RecordingError, SettingsError
from group_training.activity.dataset import read_activity_dataset
from group_training.activity.evaluation import ActivityEvaluation, as_text
from group_training.activity.labelling import check_columns, label_match
from group_training.commands.kinds import (
    SKELETON_SETTINGS,
    expecting_match,
    is_activity_model,
    refuse_options,
)
from group_training.commands.options import progress_bar
from group_training.engine.settings import CONSTANT


def evaluate(args: argparse.Namespace) -> tuple[dict[str, Any], str, str]:
    """The summary, the report, and the text to print."""
    refuse_options(args, ["labels", "recorded", *SKELETON_SETTINGS], "an activity")
    models: dict[str, ActivityModel] = {}
    for request in dict.fromkeys(args.model):
        if not is_activity_model(request):
            raise SettingsError(
                f"{request} is no activity model's file; compare one kind at a time."
            )
        model = load_activity_model(request, args.device)
        taken = model.name in (*models, CONSTANT)
        models[f"{model.name} ({request})" if taken else model.name] = model
    folder, *others = args.data
    schemas = [model.info.schema for model in models.values()]
    with expecting_match(folder):
        if others or folder.is_file():
            raise RecordingError(
                "Activity models are scored on one folder with events.csv and labels.csv;"
                " `group-behavior import` makes one."
            )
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
    with progress_bar("Matches") as progress:
        for number, (match, events) in enumerate(dataset.events.items()):
            progress(number, len(dataset.events))
            for name, model in models.items():
                evaluation.add(name, match, label_match(model, match, events))
    summary = evaluation.summarize(warnings)
    return summary, evaluation.as_html(summary), as_text(summary)

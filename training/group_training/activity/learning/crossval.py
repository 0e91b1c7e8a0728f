"""Cross-validation on matches: a fresh model for each fold, and an answer for every sample."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from group_models.activity.model import ActivityModel
from group_perception.activity.features import Indices, Values
from group_perception.activity.recognizer import ActivityRecognizer
from group_perception.activity.stepping import rows_of_events
from group_training.activity.dataset import ActivityDataset
from group_training.activity.learning.matches import (
    Match,
    digest,
    hold_out_matches,
    labelled_matches,
    match_folds,
)
from group_training.activity.learning.schema_fitting import position_columns
from group_training.activity.learning.trainer import ActivityTrainer, check_activity_model
from group_training.engine.distributed import Processes
from group_training.engine.settings import (
    BASELINES,
    CONSTANT,
    ActivitySettings,
    TrainingSettings,
)
from group_training.reports.answers import answer_scores, fold_accuracy, with_levels


class MatchAnswers(NamedTuple):
    match: Match
    fold: int
    answers: Indices
    """(samples, levels)."""
    confidence: Values
    """The answers' probabilities; NaN for a baseline."""


class ActivityCrossValidation:
    def __init__(
        self,
        dataset: ActivityDataset,
        folds: int,
        settings: TrainingSettings,
        activity: ActivitySettings,
        team: Processes,
        folder: Path,
    ) -> None:
        self._settings, self._activity, self._team, self._folder = settings, activity, team, folder
        self._description = dataset.description
        self.matches, self.classes = labelled_matches(dataset)
        self.folds = match_folds(self.matches, self.classes, folds, settings.seed)

    def check(self, models: Sequence[str]) -> None:
        """Refuse what cannot be trained, before any time is spent or any earlier run removed."""
        for model in models:
            if model not in BASELINES:
                check_activity_model(model, self._settings)
            elif model != CONSTANT:
                import_module("sklearn")
        position_columns([match.events for match in self.matches], self._activity)

    def run(self, model: str) -> list[MatchAnswers]:
        hidden = not self._team.leads or model == CONSTANT or None
        folds = tqdm(range(1, len(self.folds) + 1), model, unit="fold", disable=hidden)
        return [answers for fold in folds for answers in self.run_fold(model, fold)]

    def run_fold(self, model: str, fold: int) -> list[MatchAnswers]:
        """Folds count from 1."""
        groups = set(self.folds[fold - 1])
        known = [match for match in self.matches if match.split_group not in groups]
        answer = self._fit(model, known, fold)
        return [
            MatchAnswers(match, fold, *answer(match))
            for match in self.matches
            if match.split_group in groups
        ]

    def score(self, results: Sequence[MatchAnswers]) -> dict[str, Any]:
        """The last level's scores, and under `levels` those of each."""
        sizes = [len(result.answers) for result in results]
        truth = np.concatenate([match.truth[match.samples] for match, *_ in results])
        answers = np.concatenate([result.answers for result in results])
        confidence = np.concatenate([result.confidence for result in results])
        folds = np.repeat([result.fold for result in results], sizes)
        _, groups = np.unique([match.split_group for match, *_ in results], return_inverse=True)
        groups = np.repeat(groups, sizes)
        levels = {}
        for at, (level, classes) in enumerate(self.classes.items()):
            scores = answer_scores(truth[:, at], answers[:, at], confidence[:, at], groups, classes)
            levels[level] = scores | fold_accuracy(answers[:, at] == truth[:, at], folds)
        return with_levels(levels)

    def _fit(
        self, model: str, known: list[Match], fold: int
    ) -> Callable[[Match], tuple[Indices, Values]]:
        settings, classes = self._settings, self.classes
        if model == CONSTANT:
            truth = np.concatenate([match.truth[match.samples] for match in known])
            commonest = np.array([np.bincount(level).argmax() for level in truth.T])
            return lambda match: _unsure(np.tile(commonest, (len(match.samples), 1)))
        if model in BASELINES:
            from group_training.activity.learning.baselines import Baseline  # Slow to import.

            baseline = Baseline(model, known, classes, settings, self._activity)
            return lambda match: _unsure(baseline.answers(match)[match.samples])
        split = hold_out_matches(known, classes, settings.validation_share, settings.seed)
        trainer = ActivityTrainer(
            split, classes, replace(settings, model=model), self._activity, self._team
        )
        info = trainer.run(
            self._folder / model / f"fold{fold}",
            f"all but fold {fold} of {self._description}",
            digest(known, classes),
        )
        return partial(network_answers, trainer.learner.model(info))


def network_answers(model: ActivityModel, match: Match) -> tuple[Indices, Values]:
    """The class and its probability, (samples, levels), as `recognize` would give them."""
    activities = ActivityRecognizer(model).run(match.events)
    rows = rows_of_events(model.info.schema, match.events, activities.steps, activities.agents)
    levels = [chances[rows[match.samples]] for chances in activities.probabilities.values()]
    answers = np.column_stack([chances.argmax(axis=1) for chances in levels])
    return answers, np.column_stack([chances.max(axis=1) for chances in levels])


def _unsure(answers: Indices) -> tuple[Indices, Values]:
    return answers, np.full(answers.shape, np.nan)

"""Cross-validation: fresh weights for each fold, and an answer for every label."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from tqdm import tqdm

from group_models.geometric import GeometricRule
from group_models.inference import ACCOMMODATE, DEFAULT_MODEL
from group_perception.resampling import TICK
from group_training.evaluation.answers import answer_scores, fold_accuracy
from group_training.labels import Label
from group_training.learning.batches import histories
from group_training.learning.blueprint import LIVE_CLASSES, Blueprint, plan
from group_training.learning.datasets import DatasetFolder
from group_training.learning.draws import Draw, cover, windows
from group_training.learning.errors import TrainingError
from group_training.learning.examples import Example
from group_training.learning.learner import Learner
from group_training.learning.prediction import logits
from group_training.learning.processes import Processes
from group_training.learning.settings import (
    BASELINES,
    AugmentationSettings,
    CrossvalSettings,
    TrainingSettings,
)
from group_training.learning.splits import assign_folds
from group_training.learning.trainer import Trainer

Values = NDArray[np.float64]
Predictor = Callable[[Sequence[Draw]], Values]
"""Calibrated logits, (draws, classes)."""


class Prediction(NamedTuple):
    label: Label
    fold: int
    stamp: int
    """Of the last tick that the answer rests on."""
    probabilities: Values


class CrossValidation:
    def __init__(
        self,
        data: DatasetFolder,
        settings: CrossvalSettings,
        augmentation: AugmentationSettings,
        team: Processes,
        folder: Path,
        seed: int,
    ) -> None:
        self._data, self._augmentation, self._team, self._folder = data, augmentation, team, folder
        self._per_window = settings.protocol == "window"
        self.folds = assign_folds(data.labels, settings.folds, seed)

    def plan(self, model: str, settings: TrainingSettings) -> Blueprint:
        if model in BASELINES:
            raise TrainingError(f"{model} reads an activity dataset, a folder with events.csv.")
        if model != GeometricRule.name:
            return plan(replace(settings, model=model), self._data.classes, self._data.layout_for)
        if self._data.classes != LIVE_CLASSES:
            raise TrainingError(f"{model} tells only {' and '.join(LIVE_CLASSES)} apart.")
        return replace(self.plan(DEFAULT_MODEL, TrainingSettings()), name=model)

    def run(
        self,
        blueprint: Blueprint,
        examples: Sequence[Example],
        digest: str,
        settings: TrainingSettings,
    ) -> list[Prediction]:
        predictions: list[Prediction] = []
        bar = tqdm(self.folds, blueprint.name, unit="fold", disable=not self._team.leads or None)
        for fold, groups in enumerate(map(set, bar), start=1):
            predictor: Predictor = _predict_by_rule
            if blueprint.name != GeometricRule.name:
                known = [example for example in examples if example.label.split_group not in groups]
                trainer = Trainer(known, blueprint, settings, self._augmentation, self._team)
                info = trainer.run(
                    self._folder / blueprint.name / f"fold{fold}",
                    f"all but fold {fold} of {self._data.description}",
                    f"{digest} {self.folds}",
                )
                predictor = partial(self._predict, trainer.learner, blueprint, info.temperature)
            tested = [example for example in examples if example.label.split_group in groups]
            predictions += self._test(predictor, tested, fold, blueprint)
        return predictions

    def _test(
        self, predictor: Predictor, examples: Sequence[Example], fold: int, blueprint: Blueprint
    ) -> Iterator[Prediction]:
        """An interval's answer is the mean of its logits over time."""
        per_window = self._per_window
        draws = [d for e in examples for d in (windows(e, blueprint) if per_window else cover(e))]
        outputs = predictor(draws)
        items: dict[Label | int, list[int]] = {}
        for row, draw in enumerate(draws):
            items.setdefault(row if per_window else draw.example.label, []).append(row)
        for rows in items.values():
            lengths = [draws[row].moments[-1] + 1 - draws[row].first for row in rows]
            probabilities = softmax(np.average(outputs[rows], axis=0, weights=lengths))
            last = draws[rows[-1]]
            stamp = int(last.example.ticks[last.moments[-1]]) * TICK
            yield Prediction(last.example.label, fold, stamp, probabilities)

    def _predict(
        self, learner: Learner, blueprint: Blueprint, temperature: float, draws: Sequence[Draw]
    ) -> Values:
        """The node looks once. A clip is judged from every view that training took to be alike."""
        mirrors = (False, True) if self._augmentation.mirror and not blueprint.live else (False,)
        swaps = (False, True) if learner.swaps_roles and not blueprint.live else (False,)
        views = (
            [draw._replace(mirrored=mirrored, swapped=swapped) for draw in draws]
            for mirrored, swapped in product(mirrors, swaps)
        )
        outputs = [logits(learner.network, view, blueprint, self._team).numpy() for view in views]
        return np.array(outputs, np.float64).mean(axis=(0, 2)) / temperature


def _predict_by_rule(draws: Sequence[Draw]) -> Values:
    rule, chances = GeometricRule(), []
    for draw in draws:
        history, present = histories([draw])
        present = present.repeat(len(draw.moments), axis=0)
        chances.append(rule.classify(history[0], present, present[:, :0])[0].mean())
    return np.log(np.column_stack([chances, np.subtract(1, chances)]).clip(1e-9))


def score(predictions: Sequence[Prediction], classes: tuple[str, ...]) -> dict[str, Any]:
    """Over all folds' answers together."""
    truth = np.array([classes.index(item.label.label) for item in predictions])
    chances = np.array([item.probabilities for item in predictions])
    folds = np.array([item.fold for item in predictions])
    groups = np.array([item.label.split_group for item in predictions])
    answers = chances.argmax(axis=1)
    scores = answer_scores(truth, answers, chances.max(axis=1), groups, classes)
    if classes == LIVE_CLASSES:
        scores["accommodate_f1"] = scores["f1"][ACCOMMODATE]
    return scores | fold_accuracy(answers == truth, folds)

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
from group_training.datasets.labels import Label
from group_training.datasets.splits import assign_folds
from group_training.encounters.examples.sources import DatasetFolder
from group_training.encounters.examples.store import Example
from group_training.encounters.learning.batches import histories
from group_training.encounters.learning.learner import Learner
from group_training.encounters.learning.model_spec import LIVE_CLASSES, ModelSpec, plan
from group_training.encounters.learning.prediction import logits
from group_training.encounters.learning.trainer import Trainer
from group_training.encounters.learning.windows import Draw, cover, windows
from group_training.engine.distributed import Processes
from group_training.engine.errors import TrainingError
from group_training.engine.settings import (
    BASELINES,
    AugmentationSettings,
    CrossvalSettings,
    TrainingSettings,
)
from group_training.reports.answers import answer_scores, fold_accuracy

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

    def plan(self, model: str, settings: TrainingSettings) -> ModelSpec:
        if model in BASELINES:
            raise TrainingError(f"{model} reads an activity dataset, a folder with events.csv.")
        if model != GeometricRule.name:
            return plan(replace(settings, model=model), self._data.classes, self._data.layout_for)
        if self._data.classes != LIVE_CLASSES:
            raise TrainingError(f"{model} tells only {' and '.join(LIVE_CLASSES)} apart.")
        return replace(self.plan(DEFAULT_MODEL, TrainingSettings()), name=model)

    def run(
        self,
        model_spec: ModelSpec,
        examples: Sequence[Example],
        digest: str,
        settings: TrainingSettings,
    ) -> list[Prediction]:
        predictions: list[Prediction] = []
        bar = tqdm(self.folds, model_spec.name, unit="fold", disable=not self._team.leads or None)
        for fold, groups in enumerate(map(set, bar), start=1):
            predictor: Predictor = _predict_by_rule
            if model_spec.name != GeometricRule.name:
                known = [example for example in examples if example.label.split_group not in groups]
                trainer = Trainer(known, model_spec, settings, self._augmentation, self._team)
                info = trainer.run(
                    self._folder / model_spec.name / f"fold{fold}",
                    f"all but fold {fold} of {self._data.description}",
                    f"{digest} {self.folds}",
                )
                predictor = partial(self._predict, trainer.learner, model_spec, info.temperature)
            tested = [example for example in examples if example.label.split_group in groups]
            predictions += self._test(predictor, tested, fold, model_spec)
        return predictions

    def _test(
        self, predictor: Predictor, examples: Sequence[Example], fold: int, model_spec: ModelSpec
    ) -> Iterator[Prediction]:
        """An interval's answer is the mean of its logits over time."""
        per_window = self._per_window
        draws = [d for e in examples for d in (windows(e, model_spec) if per_window else cover(e))]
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
        self, learner: Learner, model_spec: ModelSpec, temperature: float, draws: Sequence[Draw]
    ) -> Values:
        """The node looks once. A clip is judged from every view that training took to be alike."""
        mirrors = (False, True) if self._augmentation.mirror and not model_spec.live else (False,)
        swaps = (False, True) if learner.swaps_roles and not model_spec.live else (False,)
        views = (
            [draw._replace(mirrored=mirrored, swapped=swapped) for draw in draws]
            for mirrored, swapped in product(mirrors, swaps)
        )
        outputs = [logits(learner.network, view, model_spec, self._team).numpy() for view in views]
        return np.array(outputs, np.float64).mean(axis=(0, 2)) / temperature


def _predict_by_rule(draws: Sequence[Draw]) -> Values:
    rule, chances = GeometricRule(), []
    for draw in draws:
        history, present = histories([draw])
        chances.append(rule.classify(history[0], present[0], present[0, :, :0])[0].mean())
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

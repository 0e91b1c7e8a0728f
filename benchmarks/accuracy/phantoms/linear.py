"""A baseline for phantom scenes: logistic regression on the pair features that a network reads.

Cross-validation chooses its penalty, whether it learns from subtle welcomes, and its threshold.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from group_models.geometric import GeometricRule
from group_models.relations import BASELINE, BRIEF, FEATURE_SETS, POSITION, Floats, History
from group_perception.frames import SECOND
from group_perception.pipeline import Pipeline
from group_perception.settings import PipelineSettings
from group_training.encounters.phantom import PLAIN, PhantomScene

FOLDS = 4
PENALTIES = (0.0001, 0.0003, 0.001, 0.01)
FALSE_WELCOMES = 0.03
"""The share of held-out real scenes that may be above the threshold for a second."""
SAMPLE_RATE = 4
SHARPNESS = 4.0
"""Multiplies the logits, so that the pipeline's hysteresis hardly moves the threshold."""


class Run(NamedTuple):
    """The moments of one scene that have a label."""

    inputs: Floats
    style: str | None
    fold: int


class LinearModel(GeometricRule):
    name = "linear"
    trained_on = "phantom scenes"

    def __init__(self, features: str, weights: Floats | None = None, bias: float = 0.0) -> None:
        """Without weights it always answers 0.5."""
        self._features, self.bias = features, bias
        self.weights = np.zeros(2 * FEATURE_SETS[features].size) if weights is None else weights
        self.inputs = np.zeros((0, len(self.weights)), np.float32)
        """Those of the last call."""

    def classify(
        self, history: History, present: Floats, embeddings: Floats
    ) -> tuple[Floats, Floats]:
        """It reads each feature's least and greatest over the two members who stood nearest."""
        features = FEATURE_SETS[self._features].compute(history, present)
        offsets = history[:, 1:, POSITION, BASELINE] - history[:, :1, POSITION, BRIEF]
        order = np.where(present > 0, np.abs(offsets), np.inf).argsort(axis=1)[:, :2]
        order = np.where(np.take_along_axis(present, order, axis=1) > 0, order, order[:, :1])
        nearest = np.take_along_axis(features, order[..., None], axis=1)
        self.inputs = np.hstack([nearest.min(axis=1), nearest.max(axis=1)])
        return expit(self.logits(self.inputs)).astype(np.float32), present

    def logits(self, inputs: Floats) -> Floats:
        return inputs @ self.weights + self.bias


def sample(features: str, scene: PhantomScene, style: str | None, fold: int) -> Run:
    model = LinearModel(features)
    pipeline = Pipeline(model, PipelineSettings(newcomers=(scene.newcomer,)))
    rows, due = [model.inputs], scene.label("", style).start if style else scene.appears
    for frame in scene.frames(style):
        earlier = model.inputs
        pipeline.step(frame)
        if model.inputs is not earlier and frame.stamp >= due:
            rows.append(model.inputs)
            due = frame.stamp + SECOND // SAMPLE_RATE
    return Run(np.vstack(rows), style, fold)


def fit(features: str, runs: Sequence[Run]) -> tuple[LinearModel, list[LinearModel]]:
    """The model of all runs, and for each fold the model of the others."""
    runs = [run for run in runs if len(run.inputs)]
    plain = [run for run in runs if run.style in (None, PLAIN)]
    real = np.array([run.style is None for run in plain])
    candidates = []
    for used, penalty in product((plain, runs), PENALTIES):
        others = ([run for run in used if run.fold != fold] for fold in range(FOLDS))
        folds = [_regression(features, each, penalty) for each in others]
        logits = (np.sort(folds[run.fold].logits(run.inputs)) for run in plain)
        peaks = np.array([each[-SAMPLE_RATE:][0] for each in logits])
        threshold = np.quantile(peaks[real], 1 - FALSE_WELCOMES)
        candidates.append((np.mean(peaks[~real] > threshold), threshold, used, penalty, folds))
    _, threshold, used, penalty, folds = max(candidates, key=lambda candidate: candidate[0])
    whole = _regression(features, used, penalty)
    for model in (whole, *folds):
        model.weights = SHARPNESS * model.weights
        model.bias = SHARPNESS * (model.bias - threshold) + logit(PipelineSettings.confidence)
    return whole, folds


def _regression(features: str, runs: Sequence[Run], penalty: float) -> LinearModel:
    from sklearn.linear_model import LogisticRegression  # Slow to import.

    inputs = np.vstack([run.inputs for run in runs])
    truth = np.concatenate([np.full(len(run.inputs), run.style is not None) for run in runs])
    mean, scale = inputs.mean(axis=0), inputs.std(axis=0) + 1e-3
    regression = LogisticRegression(C=penalty, max_iter=300).fit((inputs - mean) / scale, truth)
    weights = regression.coef_[0] / scale
    return LinearModel(features, weights, float(regression.intercept_[0] - weights @ mean))

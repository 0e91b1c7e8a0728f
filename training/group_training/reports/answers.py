"""The figures of a classifier's answers, as `crossval` and `evaluate` write them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from group_training.reports import metrics


def answer_scores(
    truth: NDArray[np.integer],
    answers: NDArray[np.integer],
    confidence: NDArray[np.floating],
    groups: NDArray[Any],
    classes: Sequence[str],
) -> dict[str, Any]:
    """Intervals come from resampling the answers' `groups`."""
    right, confusion = answers == truth, metrics.confusion_matrix(truth, answers, len(classes))
    names, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    hits = np.bincount(group_of, right)
    interval = metrics.bootstrap(lambda drawn: {"": drawn @ hits / (drawn @ sizes)}, [*names])[""]
    bins = metrics.reliability(confidence, right)
    return {
        "accuracy": float(metrics.accuracy(confusion)),
        "macro_f1": float(metrics.macro_f1(confusion)),
        "accuracy_interval": [interval.low, interval.high],
        "calibration_error": float(metrics.calibration_error(bins)),
        "f1": dict(zip(classes, metrics.f1_scores(confusion).tolist(), strict=True)),
        "confusion": confusion.tolist(),
    }


def fold_accuracy(right: NDArray[np.bool_], folds: NDArray[np.integer]) -> dict[str, list[float]]:
    return {"fold_accuracy": [float(right[folds == fold].mean()) for fold in np.unique(folds)]}


def with_levels(levels: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The last level's scores are the headline."""
    return next(reversed(levels.values()), {}) | {"levels": levels}

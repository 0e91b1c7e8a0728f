"""Classification metrics for any classes, with confidence intervals over groups of items.

Metrics are functions of counts, which add up over items and may have leading axes (one per
bootstrap resample). A metric that has nothing to go on is NaN.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Values = NDArray[np.float64]

BINS = 10
RESAMPLES = 2000
LEVEL = 0.95
LEAST_KAPPA = 0.2
"""Cohen's. With two equally common classes, it is an accuracy of 0.6."""
PERMUTATIONS, MAX_EXACT_GROUPS = 9999, 14
_RESAMPLES_AT_ONCE = 100
_PERMUTATIONS_AT_ONCE = 1111
_TIE = 1e-12


class Estimate(NamedTuple):
    """A value and its confidence interval, which is NaN if there is only one group."""

    value: float
    low: float
    high: float


def confusion_matrix(
    truth: ArrayLike, predicted: ArrayLike, classes: int, abstentions: int = 0
) -> NDArray[np.int64]:
    """Counts by true class (rows) and answer. Answers from `classes` up are ways to abstain."""
    counts = np.zeros((classes, classes + abstentions), np.int64)
    np.add.at(counts, (np.asarray(truth, np.intp), np.asarray(predicted, np.intp)), 1)
    return counts


def ratio(part: ArrayLike, whole: ArrayLike) -> Values:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.true_divide(part, whole))


def accuracy(confusion: ArrayLike) -> Values:
    return ratio(np.trace(confusion, axis1=-2, axis2=-1), np.sum(confusion, axis=(-2, -1)))


def f1_scores(confusion: ArrayLike) -> Values:
    """One per class. An abstention is a false negative of the true class."""
    counts = np.asarray(confusion)
    right = np.diagonal(counts, axis1=-2, axis2=-1)
    return ratio(2 * right, counts.sum(axis=-1) + counts.sum(axis=-2)[..., : right.shape[-1]])


def macro_f1(confusion: ArrayLike) -> Values:
    """The mean over the classes that occur in the truth or in the answers."""
    scores = f1_scores(confusion)
    return ratio(np.nansum(scores, axis=-1), np.isfinite(scores).sum(axis=-1))


def is_at_chance(confusion: ArrayLike) -> bool:
    """Whether the answers agree with the truth little more than if shuffled. Abstentions aside."""
    counts = np.asarray(confusion)
    counts = counts[:, : len(counts)]
    shuffled = ratio(counts.sum(axis=0) @ counts.sum(axis=1), counts.sum() ** 2)
    return not ratio(accuracy(counts) - shuffled, 1 - shuffled) >= LEAST_KAPPA


def reliability(probability: ArrayLike, happened: ArrayLike) -> Values:
    """(3, BINS): the count, summed probability and summed outcome in equal bins of probability.

    With more than two classes, give the top probability and whether that class was right.
    """
    probability = np.asarray(probability, np.float64)
    bins = np.searchsorted(np.linspace(0.0, 1.0, BINS + 1)[1:-1], probability)
    sums = None, probability, np.asarray(happened, np.float64)
    return np.array([np.bincount(bins, weights, BINS) for weights in sums], np.float64)


def calibration_error(bins: Values) -> Values:
    """The expected calibration error (ECE) of what `reliability` returns."""
    count, predicted, observed = np.moveaxis(bins, -2, 0)
    return ratio(np.abs(predicted - observed).sum(axis=-1), count.sum(axis=-1))


def bootstrap(
    statistic: Callable[[Values], Mapping[str, Values]], groups: Sequence[str], seed: int = 0
) -> dict[str, Estimate]:
    """Percentile intervals from drawing whole groups with replacement.

    `groups` names each item's group. `statistic` gets how often each item was drawn, as
    (resamples, items), and returns each metric's value per resample.
    """
    names, group_of = np.unique(groups, return_inverse=True)
    random, chances = np.random.default_rng(seed), np.full(len(names), 1 / len(names))
    batches = []
    for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE if len(names) > 1 else 0):
        draws = random.multinomial(len(names), chances, _RESAMPLES_AT_ONCE)
        batches.append(statistic(draws[:, group_of].astype(np.float64)))
    return {
        name: Estimate(float(value[0]), *_interval(np.ravel([batch[name] for batch in batches])))
        for name, value in statistic(np.ones((1, len(groups)))).items()
    }


def paired_test(
    statistic: Callable[[Values], Mapping[str, Values]],
    first: Values,
    second: Values,
    groups: Sequence[str],
    seed: int = 0,
) -> dict[str, float]:
    """Two-sided p-values for a difference between two models, which are exchanged in whole groups.

    `first` and `second` hold each item's counts. `statistic` gets their sums, with a leading axis.
    It is exact if few groups differ, and otherwise draws `PERMUTATIONS`.
    """
    names, group_of = np.unique(groups, return_inverse=True)
    gaps = np.zeros((len(names), *first.shape[1:]))
    np.add.at(gaps, group_of, second - first)
    gaps = gaps[gaps.reshape(len(names), -1).any(axis=1)]
    if len(gaps) <= MAX_EXACT_GROUPS:
        swaps = np.arange(2 ** len(gaps))[:, None] >> np.arange(len(gaps)) & 1
        moved = np.tensordot(swaps, gaps, 1)
    else:
        random, shape = np.random.default_rng(seed), (_PERMUTATIONS_AT_ONCE, len(gaps))
        batches = range(PERMUTATIONS // _PERMUTATIONS_AT_ONCE)
        drawn = (np.tensordot(random.integers(2, size=shape, dtype=bool), gaps, 1) for _ in batches)
        moved = np.concatenate([np.zeros_like(gaps[:1]), *drawn])
    # The first arrangement is the one observed.
    ones, others = statistic(first.sum(axis=0) + moved), statistic(second.sum(axis=0) - moved)
    sizes = {name: np.abs(ones[name] - others[name]) for name in ones}
    return {
        name: float(np.mean(size >= size[0] - _TIE)) if np.isfinite(size[0]) else math.nan
        for name, size in sizes.items()
    }


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for the number of tests, by Holm's method."""
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1.0)[np.argsort(order)].tolist()


def answer_scores(
    truth: NDArray[np.integer],
    answers: NDArray[np.integer],
    confidence: NDArray[np.floating],
    groups: NDArray[Any],
    classes: Sequence[str],
) -> dict[str, Any]:
    """As in metrics.json. Intervals come from resampling the answers' `groups`."""
    right, confusion = answers == truth, confusion_matrix(truth, answers, len(classes))
    names, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    hits = np.bincount(group_of, right)
    interval = bootstrap(lambda drawn: {"": drawn @ hits / (drawn @ sizes)}, [*names])[""]
    bins = reliability(confidence, right)
    return {
        "accuracy": float(accuracy(confusion)),
        "macro_f1": float(macro_f1(confusion)),
        "accuracy_interval": [interval.low, interval.high],
        "calibration_error": float(calibration_error(bins)),
        "f1": dict(zip(classes, f1_scores(confusion).tolist(), strict=True)),
        "confusion": confusion.tolist(),
    }


def fold_accuracy(right: NDArray[np.bool_], folds: NDArray[np.integer]) -> dict[str, list[float]]:
    return {"fold_accuracy": [float(right[folds == fold].mean()) for fold in np.unique(folds)]}


def with_levels(levels: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The last level's scores are the headline."""
    return next(reversed(levels.values()), {}) | {"levels": levels}


def _interval(values: Values) -> tuple[float, float]:
    values = values[~np.isnan(values)]
    if not len(values):
        return math.nan, math.nan
    # This method never interpolates, so it copes with infinite values.
    low, high = np.quantile(values, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], method="inverted_cdf")
    return float(low), float(high)

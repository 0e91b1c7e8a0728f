"""From what was held at each moment to the figures, with intervals by trial."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_perception.encounters.smoothing import NO_ESTIMATE
from group_perception.frames import SECOND
from group_perception.resampling import TICK
from group_training import metrics
from group_training.encounters.evaluation.dataset import CLASSES
from group_training.encounters.evaluation.moments import REASONS, Answer
from group_training.encounters.evaluation.replay import Case
from group_training.encounters.evaluation.tables import COMPARED
from group_training.metrics import Values, ratio

CONSTANTS = {"always-accommodate": Answer.ACCOMMODATE, "always-ignore": Answer.IGNORE}
ANSWERS = [answer.name.lower() for answer in Answer]
_ABSTENTIONS = len(ANSWERS) - len(CLASSES)


class Outcome(NamedTuple):
    """How one model did on one encounter."""

    truth: int
    confusion: NDArray[np.int64]
    final: int
    time_to_decision: float
    """Seconds; infinite if no verdict was ever right."""
    flips: int
    reliability: Values

    @property
    def false_welcomes(self) -> int:
        return int(self.confusion[Answer.IGNORE, Answer.ACCOMMODATE])

    @property
    def cost(self) -> float:
        """The share of moments that were not right, with false welcomes counted twice."""
        moments = self.confusion.sum()
        return float((moments - self.confusion.trace() + self.false_welcomes) / moments)


def judge(case: Case, model: str) -> Outcome:
    """`model` names one of the case's traces, or one of CONSTANTS."""
    truth = CLASSES.index(case.label.label)
    if trace := case.traces.get(model):
        answers = np.array(trace.answers[case.scored])
        probabilities = np.array(trace.probabilities[case.scored])
    else:
        answers = np.full(case.scored.stop - case.scored.start, CONSTANTS[model])
        probabilities = (answers == Answer.ACCOMMODATE) * 1.0
    verdicts, right = answers[answers < Answer.UNKNOWN], np.flatnonzero(answers == truth)
    estimates = probabilities[probabilities != NO_ESTIMATE]
    return Outcome(
        truth,
        metrics.confusion_matrix(truth, answers, len(CLASSES), _ABSTENTIONS),
        final=int(verdicts[-1] if len(verdicts) else answers.min()),
        time_to_decision=int(right[0]) * TICK / SECOND if len(right) else math.inf,
        flips=int(np.count_nonzero(np.diff(verdicts))),
        reliability=metrics.reliability(
            estimates, np.full(len(estimates), truth == Answer.ACCOMMODATE)
        ),
    )


def score(outcomes: Sequence[Outcome], trials: Sequence[str]) -> dict[str, Any]:
    """One model's figures. `trials` names each outcome's split group."""
    by_moment = np.array([outcome.confusion for outcome in outcomes], np.float64)
    by_encounter = np.zeros_like(by_moment)
    for counts, outcome in zip(by_encounter, outcomes, strict=True):
        counts[outcome.truth, outcome.final] = 1
    bins = np.array([outcome.reliability for outcome in outcomes])
    times = np.array([outcome.time_to_decision for outcome in outcomes])
    flips = np.array([outcome.flips for outcome in outcomes])
    ignored = np.array([outcome.truth == Answer.IGNORE for outcome in outcomes])
    misled = np.array([outcome.false_welcomes > 0 for outcome in outcomes])

    def per_moment(weights: Values) -> dict[str, Values]:
        return _classification(np.tensordot(weights, by_moment, 1)) | {
            "ece": metrics.calibration_error(np.tensordot(weights, bins, 1))
        }

    def per_encounter(weights: Values) -> dict[str, Values]:
        count = weights.sum(axis=1)
        return _classification(np.tensordot(weights, by_encounter, 1)) | {
            "ever_false_welcome": ratio(weights @ misled, weights @ ignored),
            "time_to_decision": _median(times, weights),
            "never_right": weights @ np.isinf(times) / count,
            "flips": weights @ flips / count,
        }

    return {
        "per_moment": metrics.bootstrap(per_moment, trials)
        | {"confusion": _table(by_moment), "reliability": _diagram(bins.sum(axis=0))},
        "per_encounter": metrics.bootstrap(per_encounter, trials)
        | {"confusion": _table(by_encounter)},
    }


def compare(
    outcomes: Mapping[str, Sequence[Outcome]], trials: Sequence[str]
) -> list[dict[str, Any]]:
    """Every pair of models, per moment."""
    counts = {n: np.array([o.confusion for o in own], np.float64) for n, own in outcomes.items()}
    pairs = [
        {"first": first, "second": second, **_difference(counts[first], counts[second], trials)}
        for first, second in combinations(counts, 2)
    ]
    for figure in COMPARED if pairs else ():
        results: list[Any] = [pair[figure.key] for pair in pairs]
        for result, p in zip(results, metrics.holm([r["p_value"] for r in results]), strict=True):
            result["p_holm"] = p
    return pairs


def without_verdict(cases: Sequence[Case], model: str) -> dict[str, dict[str, float]]:
    """The moments of each reason for UNKNOWN, and those missed, with the commonest first."""
    states: Counter[tuple[int, int]] = Counter()
    for case in cases:
        trace = case.traces[model]
        states.update(zip(trace.answers[case.scored], trace.reasons[case.scored], strict=True))
    reasons: Counter[str] = Counter()
    for (answer, reason), count in states.items():
        if answer == Answer.UNKNOWN:
            reasons[REASONS[reason].value or "not stated"] += count
        elif answer == Answer.MISSED:
            reasons[ANSWERS[answer]] += count
    return {r: {"moments": n, "share": n / states.total()} for r, n in reasons.most_common()}


def _difference(first: Values, second: Values, trials: Sequence[str]) -> dict[str, Any]:
    def differences(weights: Values) -> dict[str, Values]:
        one, other = (_classification(np.tensordot(weights, each, 1)) for each in (first, second))
        return {figure.key: one[figure.key] - other[figure.key] for figure in COMPARED}

    p_values = metrics.paired_test(_classification, first, second, trials)
    return {
        key: {"difference": estimate, "p_value": p_values[key]}
        for key, estimate in metrics.bootstrap(differences, trials).items()
    }


def _classification(confusion: Values) -> dict[str, Values]:
    ignored = confusion[:, Answer.IGNORE]
    verdicts = confusion[..., : Answer.UNKNOWN]
    return {
        "macro_f1": metrics.macro_f1(confusion),
        "accommodate_f1": metrics.f1_scores(confusion)[:, Answer.ACCOMMODATE],
        "accuracy": metrics.accuracy(confusion),
        "false_welcome_rate": ratio(ignored[:, Answer.ACCOMMODATE], ignored.sum(axis=1)),
        "coverage": ratio(verdicts.sum(axis=(1, 2)), confusion.sum(axis=(1, 2))),
    }


def _median(values: Values, weights: Values) -> Values:
    """The least value that more than half of the weight does not exceed."""
    order = np.argsort(values)
    reached = np.cumsum(weights[:, order], axis=1)
    return values[order][np.argmax(2 * reached > reached[:, -1:], axis=1)]


def _table(confusions: Values) -> dict[str, dict[str, int]]:
    rows = confusions.sum(axis=0).astype(int).tolist()
    return {name: dict(zip(ANSWERS, rows[i], strict=True)) for i, name in enumerate(CLASSES)}


def _diagram(bins: Values) -> list[dict[str, float]]:
    return [
        {"moments": int(count), "predicted": predicted / count, "observed": observed / count}
        for count, predicted, observed in bins.T.tolist()
        if count
    ]

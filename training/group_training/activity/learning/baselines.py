"""The paper's baselines. Each judges one step of one agent, from a flat network's features."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from group_perception.activity.features import Indices
from group_training.activity.learning.matches import Classes, Match, label_seconds
from group_training.activity.learning.schema_fitting import fit_schema
from group_training.activity.learning.sequences import UNKNOWN, class_weights, stepped
from group_training.engine.settings import ActivitySettings, TrainingSettings

TRAINING_ROWS, ROWS_AT_ONCE = 20_000, 20_000
KERNEL_SAMPLES = 300


def fit(
    name: str,
    matches: Sequence[Match],
    classes: Classes,
    settings: TrainingSettings,
    activity: ActivitySettings,
) -> Callable[[Match], Indices]:
    """Returns what answers a match, as (samples, levels)."""
    schema = fit_schema([m.events for m in matches], label_seconds(matches, classes), activity)
    grids = [stepped(schema, match) for match in matches]
    truth = np.concatenate([grid.truth for grid in grids])
    known = np.flatnonzero(truth[:, 0] != UNKNOWN)
    rows = np.random.default_rng(settings.seed).permutation(known)[:TRAINING_ROWS]
    features = np.concatenate([grid.inputs.features for grid in grids])[rows]
    with warnings.catch_warnings(), threadpool_limits(settings.threads):  # Folds share the cores.
        warnings.simplefilter("ignore", ConvergenceWarning)  # Iterations are capped for speed.
        fitted = [_estimator(name, level, settings).fit(features, level) for level in truth[rows].T]

    def answer(match: Match) -> Indices:
        inputs, _, event_rows = stepped(schema, match)
        pieces = np.array_split(inputs.features, -(-len(inputs.features) // ROWS_AT_ONCE))
        levels = [np.concatenate([*map(estimator.predict, pieces)]) for estimator in fitted]
        return np.column_stack(levels)[event_rows[match.samples]]

    return answer


def _estimator(name: str, truth: Indices, settings: TrainingSettings) -> Any:
    present, seed = np.unique(truth).tolist(), settings.seed
    if len(present) < 2:
        return DummyClassifier()
    weights = class_weights(truth, present[-1] + 1) ** settings.class_weights
    weighted = {code: weights[code] for code in present}
    stages = {
        "logistic-regression": [LogisticRegression(class_weight=weighted, max_iter=200)],
        # An exact RBF machine would take the square of the rows.
        "svm": [
            Nystroem(n_components=min(KERNEL_SAMPLES, len(truth)), random_state=seed),
            LinearSVC(class_weight=weighted, random_state=seed),
        ],
        "mlp": [MLPClassifier((128,), alpha=0.01, max_iter=40, random_state=seed)],
    }
    return make_pipeline(StandardScaler(), *stages[name])

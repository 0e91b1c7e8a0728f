"""Gradient-boosted trees on a hierarchical network's inputs: the baseline to beat."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from group_models.networks.neighbours import fit_facing
from group_models.relations import Floats
from group_perception.activity.events import Events
from group_perception.activity.features import Indices, Values
from group_training.activity.learning.matches import Classes, Match, label_seconds
from group_training.activity.learning.schema_fitting import fit_schema
from group_training.activity.learning.sequences import (
    UNKNOWN,
    class_weights,
    match_inputs,
    stepped,
)
from group_training.activity.learning.tabular import table_pieces, table_widths
from group_training.engine.settings import ActivitySettings, TrainingSettings
from group_training.metrics import confusion_matrix, macro_f1

MAX_ROWS, MAX_VALUES = 50_000, 25_000_000
"""Of the sample that the trees learn from."""
PARTS, TRIAL_ROUNDS, ROUNDS = 3, 20, 60
BOOSTING = {
    "learning_rate": 0.15,
    "max_leaf_nodes": 8,
    "max_features": 0.2,
    "l2_regularization": 10.0,
    "max_bins": 32,
    "early_stopping": False,  # It would validate on steps next to those that it learns from.
}


class BoostedTrees:
    """For each level, cross-validation chooses whether to read the others, and the past.

    Where a label depends on the agent alone, those columns only help trees to tell the match.
    """

    def __init__(
        self,
        matches: Sequence[Match],
        classes: Classes,
        settings: TrainingSettings,
        activity: ActivitySettings,
    ) -> None:
        self._settings, self._sizes = settings, [*map(len, classes.values())]
        seconds = label_seconds(matches, classes)
        self._schema = schema = fit_schema([match.events for match in matches], seconds, activity)
        grids = [stepped(schema, match) for match in matches]
        truths = np.concatenate([grid.truth for grid in grids])
        count = min(MAX_ROWS, MAX_VALUES // table_widths(schema)[-1])
        known = np.flatnonzero(truths[:, 0] != UNKNOWN)
        rows = np.sort(np.random.default_rng(settings.seed).permutation(known)[:count])

        features = _gather((grid.inputs.features for grid in grids), rows)
        places = _gather((grid.inputs.places for grid in grids), rows)
        self._facing = fit_facing(schema, torch.from_numpy(features), torch.from_numpy(places))
        tables = (table_pieces(schema, self._facing, grid.inputs) for grid in grids)
        table = _gather(chain.from_iterable(tables), rows)
        _, groups = np.unique([match.split_group for match in matches], return_inverse=True)
        parts = _parts(groups.repeat([len(grid.truth) for grid in grids])[rows])
        with threadpool_limits(settings.threads):  # Folds share the cores.
            self._levels = [
                self._fit(table[:, : self._best_width(table, truth, parts)], truth, ROUNDS)
                for truth in truths[rows].T
            ]

    def probabilities(self, events: Events) -> list[Values]:
        """For each level, (events, classes)."""
        inputs, rows = match_inputs(self._schema, events)
        levels = [*zip(self._levels, self._sizes, strict=True)]
        with threadpool_limits(self._settings.threads):
            pieces = [
                [_predict(trees, table, size) for trees, size in levels]
                for table in table_pieces(self._schema, self._facing, inputs)
            ]
        return [np.concatenate(level)[rows] for level in zip(*pieces, strict=True)]

    def _best_width(self, table: Floats, truth: Indices, parts: Indices) -> int:
        def score(width: int) -> float:
            answers = np.zeros_like(truth)
            for held in parts == np.unique(parts)[:, None]:
                trees = self._fit(table[~held, :width], truth[~held], TRIAL_ROUNDS)
                answers[held] = trees.predict(table[held, :width])
            return float(macro_f1(confusion_matrix(truth, answers, truth.max() + 1)))

        widths = table_widths(self._schema)
        return max(widths, key=score) if np.ptp(truth) else widths[0]

    def _fit(self, table: Floats, truth: Indices, rounds: int) -> Any:
        # Rows are repeated by weight, since scikit-learn is very slow to bin weighted ones.
        weights = class_weights(truth, truth.max() + 1)[truth] ** self._settings.class_weights
        ends = np.round(weights.cumsum() / weights.mean()).astype(np.int64)
        rows = np.arange(len(truth)).repeat(np.diff(ends, prepend=0))
        trees = HistGradientBoostingClassifier(
            max_iter=rounds, random_state=self._settings.seed, **BOOSTING
        )
        return (trees if np.ptp(truth[rows]) else DummyClassifier()).fit(table[rows], truth[rows])


def _gather(pieces: Iterable[Floats], rows: Indices) -> Floats:
    """The sorted `rows` of the pieces laid end to end, which may not fit in memory."""
    taken, start = [], 0
    for piece in pieces:
        first, last = np.searchsorted(rows, [start, start + len(piece)])
        taken.append(piece[rows[first:last] - start])
        start += len(piece)
    return np.concatenate(taken)


def _parts(groups: Indices) -> Indices:
    """Each row's fold: whole split groups, or stretches of time if there is only one."""
    if np.ptp(groups):
        return np.unique(groups, return_inverse=True)[1] % PARTS
    return np.arange(len(groups)) * PARTS // len(groups)


def _predict(trees: Any, table: Floats, classes: int) -> Values:
    """A class that training lacked has no probability."""
    chances = np.zeros((len(table), classes))
    chances[:, trees.classes_] = trees.predict_proba(table[:, : trees.n_features_in_])
    return chances

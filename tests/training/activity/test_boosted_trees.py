"""The table that the trees read, and what they can learn from it."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from group_models.networks.neighbours import pair_geometry, with_facing
from group_perception.activity.events import Coded, Events
from group_perception.frames import SECOND
from group_training.activity.learning import tabular
from group_training.activity.learning.matches import Match
from group_training.activity.learning.sequences import match_inputs
from group_training.activity.learning.trees import BoostedTrees
from group_training.engine.settings import ActivitySettings, TrainingSettings
from synthetic.activities import random_checkpoint, random_match

CLASSES = {"individual": ("Nothing", "absent", "x")}


@pytest.mark.parametrize("rows_at_once", [1, 2048])
def test_a_row_holds_the_networks_pair_features_and_means_since_arrival(monkeypatch, rows_at_once):
    monkeypatch.setattr(tabular, "ROWS_AT_ONCE", rows_at_once)
    schema, generator = random_checkpoint().info.schema, torch.Generator().manual_seed(0)
    inputs = match_inputs(schema, random_match(2))[0]
    assert inputs.arrives[inputs.steps > inputs.steps[0]].any()
    facing = torch.randn(len(schema.features), 2, generator=generator)
    table = np.concatenate([*tabular.table_pieces(schema, facing, inputs)])
    _, present, width = tabular.table_widths(schema)
    assert table.shape == (len(inputs.steps), width)
    means = {}
    for step in np.unique(inputs.steps):
        rows = np.flatnonzero(inputs.steps == step)
        features, places = (torch.from_numpy(array[rows]) for array in inputs[-2:])
        located = with_facing(places, features, facing)[None]
        now = np.hstack([features, pair_geometry(located, torch.ones(1, len(rows)))[2][0]])
        np.testing.assert_allclose(table[rows, : now.shape[1]], now, atol=1e-4)
        for row, agent, values in zip(rows, inputs.agents[rows], now, strict=True):
            before = values if inputs.arrives[row] else means[agent]
            means[agent] = before + (values - before) / tabular.MEMORIES[:, None]
            np.testing.assert_allclose(table[row, present:], means[agent].ravel(), atol=1e-4)


def alarms(seed, steps=300):
    """Two agents without positions, who now and then shout."""
    shouts = np.random.default_rng(seed).random((steps, 2)) < 0.04
    agents = Coded(np.tile(np.arange(2, dtype=np.int32), steps), ("a", "b"))
    words = Coded(shouts.ravel().astype(np.int32), ("wait", "shout"))
    return Events(np.arange(steps).repeat(2) * SECOND, agents, {}, {"action": words}), shouts


def the_other_shouts(shouts):
    return shouts[:, ::-1]


def shouted_lately(shouts):
    return np.column_stack([np.convolve(own, np.ones(6))[: len(own)] > 0 for own in shouts.T])


@pytest.mark.parametrize("rule", [the_other_shouts, shouted_lately])
def test_trees_learn_from_the_others_and_from_the_past_in_a_single_match(rule):
    (events, shouts), (tested, later) = alarms(0, 900), alarms(1)
    match = Match("m", "m", events, 2 * rule(shouts).reshape(-1, 1))
    trees = BoostedTrees([match], CLASSES, TrainingSettings(), ActivitySettings(step=1.0))
    (chances,) = trees.probabilities(tested)
    assert np.mean(chances.argmax(axis=1) == 2 * rule(later).ravel()) > 0.98
    assert not chances[:, 1].any()


def test_a_level_with_one_class_is_answered_with_it():
    events = alarms(0)[0]
    match = Match("m", "m", events, np.full((len(events.stamps), 1), 2))
    matches = [match, replace(match, split_group="n")]
    trees = BoostedTrees(matches, CLASSES, TrainingSettings(), ActivitySettings(step=1.0))
    assert (trees.probabilities(events)[0] == [0, 0, 1]).all()

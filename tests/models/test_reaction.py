"""What the shipped models' features and group levels guarantee, whatever the weights."""

import numpy as np
import pytest
import torch
from support.networks import random_network

from group_models.architecture import SHIPPED_PRESETS
from group_models.relations import (
    BASELINE,
    COLUMNS,
    FEATURE_SETS,
    POSITION,
    RESTLESS,
    SCALES,
)

REACTION = FEATURE_SETS["reaction"]
every_seed = pytest.mark.parametrize("seed", range(5))
every_preset = pytest.mark.parametrize("preset", SHIPPED_PRESETS)


def encounters(seed, members=4):
    random = np.random.default_rng(seed)
    history = random.normal(size=(6, 1 + members, 3, COLUMNS, 2)).view(complex)[..., 0]
    history[..., RESTLESS:] = np.abs(history[..., RESTLESS:]) * (0.05 + 0.02j)
    history[:, :, 1:, :RESTLESS] /= np.abs(history[:, :, 1:, :RESTLESS])
    return history, np.ones((6, members), np.float32)


def run(preset, history, present):
    level = random_network(preset).group_level
    level.feature_mean.fill_(0.3)
    relations = torch.from_numpy(REACTION.compute(history, present))
    embeddings = torch.zeros(*history.shape[:2], level.gestures.in_features)
    with torch.no_grad():
        return *level(embeddings, relations, torch.from_numpy(present)), level.prior.detach()


def hold_still(history, people):
    history[:, people, :, :RESTLESS] = history[:, people, :, BASELINE, None]


@every_seed
@every_preset
def test_old_room_and_the_newcomers_path_are_no_evidence(preset, seed):
    history, present = encounters(seed)
    hold_still(history, slice(1, None))
    logits, pull, prior = run(preset, history, present)
    assert torch.allclose(logits, prior.expand_as(logits), atol=1e-6)
    assert torch.allclose(pull, pull[0, 0])


@every_seed
@every_preset
def test_only_a_member_who_moved_gains_influence(preset, seed):
    history, present = encounters(seed)
    hold_still(history, slice(2, None))
    _, pull, _ = run(preset, history, present)
    assert torch.allclose(pull[:, 1:], pull[0, 1])
    assert (pull[:, 0] > pull[:, 1]).all()


@every_seed
@pytest.mark.parametrize("members", [1, 2, 5])
def test_features_are_the_same_in_a_moved_turned_and_mirrored_room(seed, members):
    history, present = encounters(seed, members)
    other = history.copy()
    other[..., :RESTLESS] = other[..., :RESTLESS].conj() * np.exp(1j * seed)
    other[:, :, POSITION, :RESTLESS] += 30 - 7j
    expected = REACTION.compute(history, present)
    assert expected.shape == (6, members, REACTION.size)
    assert REACTION.compute(other, present) == pytest.approx(expected, abs=1e-4)


@every_seed
def test_padding_changes_no_members_features(seed):
    history, present = encounters(seed)
    present[:, -1] = 0.0
    alone = REACTION.compute(history[:, :-1], present[:, :-1])
    assert REACTION.compute(history, present)[:, :-1] == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize("name", sorted(FEATURE_SETS.keys() - {"reaction"}))
def test_earlier_sets_read_only_the_columns_that_they_were_released_with(name):
    history, present = encounters(0)
    compute = FEATURE_SETS[name].compute
    assert np.array_equal(compute(history, present), compute(history[..., :SCALES].copy(), present))

"""The paper's equations, each against a case worked out with plain loops or by hand."""

import math

import numpy as np
import pytest
import torch
from networks import random_network

from group_models.architecture import PRESETS
from group_models.graph import spatial_partition
from group_models.layouts import Layout, builtin_layout
from group_models.networks.encoder import Layer
from group_models.relations import FEATURE_SETS, SCALES

# A chest with two arms; the left has a hand.
FORK = Layout(
    "fork",
    ("chest", "left", "right", "hand"),
    edges=(("chest", "left"), ("chest", "right"), ("left", "hand")),
    center=("chest",),
)


def test_partition_averages_each_subset_by_its_own_size():
    partition = spatial_partition(FORK)
    assert partition[0].tolist() == [[1, 0, 0, 0], [0, 0, 0, 0], [0, 0.5, 0.5, 0]]
    assert partition[1].tolist() == [[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1]]
    # Two hops out, the neighbour is still the nearer one.
    assert partition[3].tolist() == [[0, 0, 0, 1], [0, 1, 0, 0], [0, 0, 0, 0]]


def test_the_papers_figure_6_neighbourhood():
    marker_19 = spatial_partition(builtin_layout("motive37"))[18]
    assert [(np.flatnonzero(subset) + 1).tolist() for subset in marker_19] == [[19], [8], [22]]


@torch.no_grad()
def test_a_layer_is_equation_8_then_equation_9_plus_its_input():
    torch.manual_seed(1)
    ticks, channels, kernel, dilation = 7, 2, 3, 2
    layer = Layer(torch.from_numpy(spatial_partition(FORK)), channels, channels, kernel, dilation)
    x = torch.randn(ticks, 4, channels)
    subsets = [[[0], [], [1, 2]], [[1], [0], [3]], [[2], [0], []], [[3], [1], []]]
    w = layer.spatial.weight.view(channels, 3, channels)
    f = layer.temporal.weight.view(channels, kernel, channels).flip(1)

    def spatial(t, i):
        terms = [w[:, s] @ x[t, j] / len(js) for s, js in enumerate(subsets[i]) for j in js]
        return (sum(terms) + layer.spatial.bias).relu()

    actual = layer(x.view(-1, channels), ticks).view(ticks, 4, channels)
    for t in range(ticks):
        for i in range(4):
            taps = [
                f[:, k] @ spatial(t - dilation * k, i) for k in range(kernel) if t >= dilation * k
            ]
            expected = (sum(taps) + layer.temporal.bias + x[t, i]).relu()
            assert actual[t, i].tolist() == pytest.approx(expected.tolist(), abs=1e-6)


@torch.no_grad()
def test_an_embedding_depends_on_no_later_tick_and_none_beyond_its_history():
    network = random_network()
    encoder, reach = network.encoders[0], network.architecture.history_ticks
    bodies = torch.randn(1, 128, 17, 4)
    changed = bodies.clone()
    changed[:, 30] += 5
    moved = (encoder(bodies) - encoder(changed)).abs().amax(dim=(0, 2)) > 0
    assert not moved[:30].any()
    assert moved[30:60].all()
    assert not moved[30 + reach :].any()


@torch.no_grad()
def test_the_group_level_is_the_distance_partition_on_a_star():
    level = random_network("ag-gcn-paper", channels=(2, 2, 2)).group_level
    embeddings, relations = torch.randn(1, 4, 6), torch.randn(1, 3, 2)
    members = [torch.cat([embeddings[0, 1 + m], relations[0, m]]) for m in range(3)]
    newcomer = torch.cat([embeddings[0, 0], relations[0].mean(dim=0)])
    linear = level.layers[0].linear
    own, other = linear.weight.chunk(2, dim=1)
    nodes = [own @ newcomer + other @ sum(members) / 3]
    nodes += [own @ member + other @ newcomer for member in members]
    expected = level.classifier(sum((node + linear.bias).relu() for node in nodes) / 4)
    logits, _ = level(embeddings, relations, torch.ones(1, 3))
    assert logits[0].tolist() == pytest.approx(expected.tolist(), abs=1e-6)


@torch.no_grad()
def test_member_order_and_padding_do_not_matter():
    network = random_network()
    embeddings = torch.randn(1, 5, network.architecture.embedding_size)
    relations = torch.randn(1, 4, FEATURE_SETS["motion"].size)
    logits, pull = network.group_level(embeddings[:, :4], relations[:, :3], torch.ones(1, 3))
    shuffled, shuffled_pull = network.group_level(
        embeddings[:, [0, 3, 4, 1, 2]], relations[:, [2, 3, 0, 1]], torch.tensor([[1.0, 0, 1, 1]])
    )
    assert torch.allclose(logits, shuffled, atol=1e-6)
    assert torch.allclose(pull, shuffled_pull[:, [2, 3, 0]], atol=1e-6)
    assert shuffled_pull[0, 1] == 0


def test_the_papers_pair_features_are_distance_and_head_angle():
    people = np.array([[0, 1, 1], [3 + 4j, 1, 1j], [-2, 1, -1]], complex)
    history = np.repeat(people[None, ..., None], SCALES, axis=3)
    features = FEATURE_SETS["distance-angle"].compute(history, np.ones((1, 2), np.float32))
    assert features.ravel() == pytest.approx([5, math.pi / 2, 2, math.pi], abs=2e-3)


def test_the_paper_preset_has_the_papers_sizes():
    network = random_network("ag-gcn-paper")
    assert (len(network.encoders), network.joints) == (2, 37)
    layers = [layer for stage in range(3) for layer in network.encoders[0].layers(stage)]
    assert [(layer.temporal.out_features, layer.kernel, layer.dilation) for layer in layers] == [
        (channels, 9, dilation) for channels in (64, 128, 256) for dilation in (1, 2, 4)
    ]
    assert PRESETS["ag-gcn-paper"].group_channels == (64,)

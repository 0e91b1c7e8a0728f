"""The paper's equations, each against a case worked out with plain loops or by hand."""

import math
from itertools import product

import numpy as np
import pytest
import torch
from support.networks import random_network

from group_models.architecture import GraphSizes, LstmSizes, TransformerSizes
from group_models.graph import spatial_partition
from group_models.layouts import Layout, builtin_layout
from group_models.networks.graph_encoder import Layer
from group_models.networks.transformer import SelfAttention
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
def test_equations_1_and_2_weigh_people_by_group_attention():
    level = random_network("agnet-paper", 1 / 16, relations="none", fusion=0).group_level
    for weight in level.parameters():
        weight.fill_(1.0)
    level.scorer[0].bias.zero_()
    level.scorer[2].weight.fill_(math.log(4))
    level.newcomer_classifier.weight.copy_(torch.tensor([[2.0], [0.0]]))
    # tanh gives 1/2, 0 and -1/2, so the weights are as 2 : 1 : 1/2.
    h = math.atanh(0.5)
    inputs = torch.tensor([[[h], [0], [-h]]]), torch.zeros(1, 2, 0), torch.ones(1, 2)
    assert level.ballot(*inputs)[0].ravel().tolist() == pytest.approx([4 / 7, 2 / 7, 1 / 7])
    assert level(*inputs)[0][0].tolist() == pytest.approx([1 + 8 / 7 * h - h / 7, 1 - h / 7])


def array(tensor):
    return tensor.detach().double().numpy()


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum()


def lstm_states(lstm, sequence):
    for w_input, w_state, *biases in ([*map(array, layer)] for layer in lstm.all_weights):
        state = cell = np.zeros(lstm.hidden_size)
        states = []
        for x in sequence:
            gates = (w_input @ x + w_state @ state + sum(biases)).reshape(4, -1)
            admit, keep, _, emit = 1 / (1 + np.exp(-gates))
            cell = keep * cell + admit * np.tanh(gates[2])
            state = emit * np.tanh(cell)
            states.append(state)
        sequence = states
    return np.array(sequence)


@torch.no_grad()
def test_equations_3_to_5_are_temporal_then_body_attention():
    sizes = LstmSizes(embedding_size=3, layers=3, dropout=0.5)
    encoder = random_network(
        "agnet-paper", encoder=sizes, layout="coco17", window=4, normalised=False
    ).encoders[0]
    for weight in encoder.parameters():
        weight.normal_()  # Far from even attention.
    bodies = torch.randn(2, 4, 17, 6)
    embeddings, attention = encoder(bodies, torch.tensor([[3], [3]])), encoder.attention(bodies)
    w_body, bias, v_body = map(array, encoder.body_scorer.parameters())
    for person, inputs in enumerate(array(encoder.embedding(encoder.scaling(bodies)))):
        markers = []
        for marker in range(17):
            states = lstm_states(encoder.lstm, inputs[:, marker])
            a = softmax(states @ array(encoder.temporal_scorer.weight)[0])
            assert array(attention["temporal"][person, marker]) == pytest.approx(a, abs=1e-5)
            markers.append(sum(a[t] * states[t] for t in range(4)))
        b = softmax([v_body[0] @ np.tanh(w_body @ marker + bias) for marker in markers])
        assert array(attention["body"][person]) == pytest.approx(b, abs=1e-5)
        assert array(embeddings[person, 0]) == pytest.approx(b @ markers, abs=1e-5)


@torch.no_grad()
def test_equations_6_and_7_are_multi_head_attention():
    torch.manual_seed(0)
    layer = SelfAttention(TransformerSizes(embedding_size=3, heads=2, head_size=5, dropout=0.0))
    tokens = torch.randn(2, 4, 3)
    heads, received = np.zeros((2, 4, 2, 5)), np.zeros((2, 4))
    for sequence, head, row in product(range(2), range(2), range(4)):
        q, k, v = (array(tokens[sequence] @ w[head]) for w in (layer.query, layer.key, layer.value))
        weights = softmax([q[row] @ key / math.sqrt(5) for key in k])
        heads[sequence, row, head] = weights @ v
        received[sequence] += weights / 8
    expected = heads.reshape(2, 4, 10) @ array(layer.output).reshape(10, 3)
    assert array(layer(tokens)) == pytest.approx(expected, abs=1e-5)
    assert array(layer.received(tokens)) == pytest.approx(received, abs=1e-5)


@pytest.mark.parametrize("multi_stage", [True, False])
@torch.no_grad()
def test_equation_10_feeds_each_stage_the_one_before(multi_stage):
    sizes = GraphSizes((3, 4, 5), layers=2, kernel=2, multi_stage=multi_stage)
    encoder = random_network(encoder=sizes, window=8).encoders[0]
    bodies = torch.randn(1, 16, 17, 6)
    y, pooled = encoder.scaling(bodies)[0], []
    for stage, window in enumerate([8, 4, 2]):
        for layer in encoder.layers(stage):
            y = layer(y.flatten(0, 1), len(y)).view(len(y), 17, -1)
        pooled.append(y[-window:].mean(dim=(0, 1)))
        y = (y[0::2] + y[1::2]) / 2
    expected = torch.cat(pooled) if multi_stage else pooled[-1]
    assert torch.allclose(encoder(bodies, torch.tensor([[15]]))[0, 0], expected, atol=1e-6)


@torch.no_grad()
def test_the_group_level_is_the_distance_partition_on_a_star():
    level = random_network("ag-gcn-paper", 1 / 32, relations="distance-angle", fusion=0).group_level
    embeddings, relations = torch.randn(1, 4, 14), torch.randn(1, 3, 2)
    members = [torch.cat([embeddings[0, 1 + m], relations[0, m]]) for m in range(3)]
    newcomer = torch.cat([embeddings[0, 0], relations[0].mean(dim=0)])
    linear = level.layers[0].linear
    own, other = linear.weight.chunk(2, dim=1)
    nodes = [own @ newcomer + other @ sum(members) / 3]
    nodes += [own @ member + other @ newcomer for member in members]
    expected = level.classifier(sum((node + linear.bias).relu() for node in nodes) / 4)
    logits, _ = level(embeddings, relations, torch.ones(1, 3))
    assert logits[0].tolist() == pytest.approx(expected.tolist(), abs=1e-6)


def test_the_papers_pair_features_are_distance_and_head_angle():
    people = np.array([[0, 1, 1], [3 + 4j, 1, 1j], [-2, 1, -1]], complex)
    history = np.repeat(people[None, ..., None], SCALES, axis=3)
    features = FEATURE_SETS["distance-angle"].compute(history, np.ones((1, 2), np.float32))
    assert features.ravel() == pytest.approx([5, math.pi / 2, 2, math.pi], abs=2e-3)

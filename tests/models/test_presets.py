"""What holds for every architecture, and the sizes that the paper gives."""

import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support.networks import NARROW, random_network

from group_models.architecture import PRESETS, TABLE_1, Architecture
from group_models.relations import COLUMNS, FEATURE_SETS, POSITION

every_preset = pytest.mark.parametrize("preset", PRESETS)


def small(preset):
    return random_network(preset, NARROW, layout="coco17")


def batch(network):
    """Two encounters at two moments. The second has one member, known only by pose."""
    return (
        torch.randn(4, 14, 17, 6),
        torch.tensor([[7, 13]] * 4),
        torch.tensor([[0, 0], [0, 1], [0, 2], [1, 0]]),
        torch.randn(2, 2, 2, len(network.group_level.feature_mean)),
        torch.tensor([[1.0, 1.0], [1.0, 0.0]]),
    )


def test_the_rows_of_table_1_have_two_encoders_37_markers_and_60_ticks():
    rows = TABLE_1.values()
    assert len(set(rows)) == 7
    assert {(row.encoders, row.layout, row.window) for row in rows} == {(2, "motive37", 60)}


@pytest.mark.parametrize(
    ("preset", "dilations"), [("ag-gcn-paper", (1, 2, 4)), ("st-gcn-group-gcn", (1, 1, 1))]
)
def test_graph_encoders_have_the_papers_sizes(preset, dilations):
    network = random_network(preset)
    layers = [layer for stage in range(3) for layer in network.encoders[0].layers(stage)]
    assert [(layer.temporal.out_features, layer.kernel, layer.dilation) for layer in layers] == [
        (channels, 9, dilation) for channels in (64, 128, 256) for dilation in dilations
    ]
    assert [layer.linear.out_features for layer in network.group_level.layers] == [64]


def test_attention_encoders_have_the_papers_sizes():
    lstm = random_network("agnet-paper").encoders[0].lstm
    assert (lstm.input_size, lstm.hidden_size, lstm.num_layers) == (16, 16, 3)
    encoder = random_network("ag-transformer-paper").encoders[0]
    for layer in (encoder.marker_transformer, encoder.body_transformer):
        assert layer.attention.query.shape == (8, 16, 64)


@given(seed=st.integers(0, 2**32), turn=st.floats(-4, 4), mirrored=st.booleans())
def test_whereabouts_follow_the_newcomer_and_not_the_room(seed, turn, mirrored):
    random = np.random.default_rng(seed)
    history = random.normal(size=(1, 4, 3, COLUMNS, 2)).view(complex)[..., 0]
    moved = (history.conj() if mirrored else history) * np.exp(1j * turn)
    moved[:, :, POSITION] += 30 - 7j
    elsewhere = history.copy()
    elsewhere[:, 0, POSITION] += 1
    here, there, other = (
        FEATURE_SETS["whereabouts"].compute(each, np.ones((1, 3), np.float32))
        for each in (history, moved, elsewhere)
    )
    assert there == pytest.approx(here, abs=1e-5)
    assert other != pytest.approx(here, abs=0.01)


def test_only_the_best_row_reads_distance_and_orientation():
    extra = [row.relation_size - FEATURE_SETS["whereabouts"].size for row in TABLE_1.values()]
    assert extra == [0, 0, 0, 0, 0, 0, 2]


def test_a_file_names_no_option_that_is_off():
    assert not {"stride", "fusion", "normalised"} & PRESETS["ag-gcn"].to_mapping().keys()


@every_preset
def test_an_architecture_survives_json(preset):
    text = json.dumps(PRESETS[preset].to_mapping())
    assert Architecture.from_mapping(json.loads(text)) == PRESETS[preset]


@every_preset
@torch.no_grad()
def test_an_embedding_depends_on_no_later_tick_and_none_beyond_its_history(preset):
    network = small(preset)
    reach = network.architecture.history_ticks
    bodies = torch.randn(1, reach + 40, 17, 6)
    changed = bodies.clone()
    changed[:, 31] += 50
    ticks = torch.tensor([[0, 30, 31, 40, 31 + reach, 39 + reach]])
    before, after = (network.encoders[0](clip, ticks)[0] for clip in (bodies, changed))
    assert (before != after).any(dim=1).tolist() == [False, False, True, True, False, False]


@every_preset
@torch.no_grad()
def test_member_order_and_padding_do_not_matter(preset):
    network = small(preset)
    bodies, ticks, places, relations, present = batch(network)
    logits, pull = network(bodies, ticks, places, relations, present)
    places[1:3, 1] = torch.tensor([3, 1])
    shuffled, shuffled_pull = network(
        bodies, ticks, places, relations[:, :, [1, 1, 0]], torch.tensor([[1.0, 0, 1], [0, 0, 1]])
    )
    assert torch.allclose(logits, shuffled, atol=1e-6)
    assert torch.allclose(pull, shuffled_pull[..., [2, 0]], atol=1e-6)
    assert not shuffled_pull[..., 1].any()


@every_preset
def test_every_weight_trains_in_mixed_precision_from_logits(preset):
    network = small(preset).train()
    with torch.autocast("cpu", torch.bfloat16):
        logits, _ = network(*batch(network))
    assert not torch.allclose(logits.sum(dim=2), torch.ones(()), atol=0.01)  # No softmax yet.
    torch.nn.functional.cross_entropy(logits[:, 1], torch.tensor([0, 1])).backward()
    assert all(weight.grad.isfinite().all() for weight in network.parameters())
    assert all(encoder.scaling.gain.grad.any() for encoder in network.encoders)


@every_preset
def test_a_new_network_shares_no_weight_with_an_earlier_one(preset):
    first, second = small(preset), small(preset)
    with torch.no_grad():
        for weight in first.parameters():
            weight.fill_(torch.nan)
    assert second(*batch(second))[0].isfinite().all()


@every_preset
def test_attention_weights_are_shares(preset):
    weights = small(preset).attention(torch.randn(3, 22, 17, 6))
    shapes = {"group": (3,)}
    if preset in ("agnet-paper", "ag-transformer-paper"):
        shapes |= {"body": (3, 17), "temporal": (3, 17, 60)}
    if preset in ("agnet", "ag-transformer"):
        shapes |= {"body": (3, 17), "temporal": (3, 17, 12)}
    if preset == "hierarchical-attention-lstm":
        shapes |= {"body": (3, 17)}
    assert {name: shares.shape for name, shares in weights.items()} == shapes
    assert all(torch.allclose(shares.sum(dim=-1), torch.ones(())) for shares in weights.values())

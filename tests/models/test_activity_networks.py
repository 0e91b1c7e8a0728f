"""The second paper's equations, and its models in the model file."""

import pytest
import torch

from group_models.activity.model import load_activity_model
from group_models.activity_spec.architecture import ACTIVITY_PRESETS
from group_models.errors import ModelError
from group_models.inference import find_model_file, load_model
from group_models.model_file import ActivityInfo, read_model_file, write_model_file
from group_models.networks.activity import ActivityNetwork
from group_models.networks.recurrent import FeatureAttention
from synthetic.activities import STEPS, network_and_inputs, random_checkpoint, write_random_model

CLASSES = 5


@pytest.mark.parametrize(
    ("preset", "layers"),
    [("deep-lstm", [4]), ("dual-attention-lstm", [2, 2]), ("hierarchical-lstm", [4, 2])],
)
def test_presets_have_the_papers_sizes(preset, layers):
    network = ActivityNetwork(ACTIVITY_PRESETS[preset], random_checkpoint().info.schema, [3])
    lstms = [module for module in network.modules() if isinstance(module, torch.nn.LSTM)]
    assert [(lstm.num_layers, lstm.hidden_size) for lstm in lstms] == [(n, 128) for n in layers]
    head = (network.decoder or network.group or network).head
    assert sum(isinstance(layer, torch.nn.Linear) for layer in head) == 3


def test_feature_weights_sum_to_one_and_multiply_the_input():
    features = torch.randn(3, 2, 7)
    weighted, weights = FeatureAttention(7, 4)(features)
    torch.testing.assert_close(weights.sum(dim=-1), torch.ones(3, 2))
    torch.testing.assert_close(weighted, 7 * weights * features)


def test_the_default_model_reads_a_step_past_its_lstms():
    network, features, places, state = network_and_inputs("hierarchical-attention-lstm")
    logits, direct = network(features, places, state)[0], network.shortcut
    network.shortcut = None
    added = logits - network(features, places, state)[0]
    torch.testing.assert_close(added, direct(network.standardiser(features)))


def test_the_decoder_reads_the_hidden_state_its_attended_form_and_the_last_answer():
    network, features, places, state = network_and_inputs("temporal-attention-lstm")
    hidden, _ = network.lstm(network.standardiser(features))
    attended = network.temporal_attention(hidden) * hidden
    memory, answer, expected = None, torch.zeros(4, CLASSES), []
    for step in range(STEPS):
        inputs = torch.cat([hidden[step], attended[step], answer], dim=1)
        output, memory = network.decoder.lstm(inputs[None], memory)
        expected.append(network.decoder.head(output[0]))
        answer = torch.cat([level.softmax(1) for level in expected[-1].split([3, 2], 1)], dim=1)
    torch.testing.assert_close(network(features, places, state)[0], torch.stack(expected))


def test_half_of_the_sequences_are_forced_in_training_and_none_after():
    network, *inputs = network_and_inputs("dual-attention-lstm", agents=400)

    def logits(label, last_label):
        truth = torch.eye(CLASSES)[[label] * (STEPS - 1) + [last_label]]
        torch.manual_seed(0)
        return network(*inputs, truth=truth[:, None].expand(-1, 400, -1))[0]

    assert torch.equal(logits(0, 0), logits(1, 1))
    network.train()
    assert 0.4 < (logits(0, 0) != logits(1, 1)).any(dim=2).any(dim=0).float().mean() < 0.6
    assert torch.equal(logits(0, 0), logits(0, 1)), "a step must not be told its own label"


@pytest.mark.parametrize("preset", ACTIVITY_PRESETS)
def test_order_others_and_the_future_matter_only_where_they_should(preset):
    network, features, places, state = network_and_inputs(preset)
    logits, order = network(features, places, state)[0], [2, 0, 3, 1]
    shuffled = network(features[:, order], places[:, order], state)[0]
    assert torch.allclose(shuffled, logits[:, order], atol=1e-5) != ("concatenation" in preset)
    alone = network(features[:, :1], places[:, :1], state[:1])[0]
    assert torch.allclose(alone, logits[:, :1], atol=1e-5) != preset.startswith("hierarchical")
    torch.testing.assert_close(network(features[:3], places[:3], state)[0], logits[:3])


def test_each_kind_of_model_is_refused_where_the_other_is_wanted(tmp_path):
    path = write_random_model(tmp_path / "game.npz")
    with pytest.raises(ModelError, match="is an activity model, but this needs a skeleton model"):
        load_model(path)
    with pytest.raises(ModelError, match="is a skeleton model, but this needs an activity model"):
        load_activity_model(find_model_file("ag-gcn"))
    with pytest.raises(ModelError, match="No weights ship for deep-lstm"):
        load_activity_model("deep-lstm")


def test_a_checkpoint_keeps_its_schema_and_must_be_exported(tmp_path):
    write_model_file(tmp_path / "best.npz", random_checkpoint())
    assert read_model_file(tmp_path / "best.npz", ActivityInfo).info == random_checkpoint().info
    with pytest.raises(ModelError, match="is a checkpoint"):
        load_activity_model(tmp_path / "best.npz")

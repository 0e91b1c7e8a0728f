"""The direct loop is a fair baseline only if it computes what the network does."""

import torch

from benchmarks.speed.activity_training import direct_logits
from synthetic.activities import network_and_inputs


def test_the_hierarchy_equals_a_loop_over_steps_and_agents():
    network, features, places, state = network_and_inputs("hierarchical-attention-lstm")
    expected = direct_logits(network, features, places)
    torch.testing.assert_close(network(features, places, state)[0], expected)

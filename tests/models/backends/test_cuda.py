"""What only a GPU can show: recorded graphs, their memory, and the choice of device."""

import numpy as np
import pytest
import torch
from support.networks import random_checkpoint, random_network

from group_models import loading
from group_models.architecture import SHIPPED_PRESETS
from group_models.backends import cuda_graphs
from group_models.backends.pytorch import TorchBackend, restore_network
from group_models.backends.streams import open_stream
from group_models.inference import load_model
from group_models.model_file import GROUP_GRAPH

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def test_replayed_calls_of_more_shapes_than_are_remembered_equal_the_module(monkeypatch):
    monkeypatch.setattr(cuda_graphs, "MAX_SHAPES", 3)
    reference, random = random_network(), np.random.default_rng(0)
    backend, architecture = TorchBackend(random_network().graphs(), "cuda"), reference.architecture
    pairs = []
    for members in random.integers(1, 6, 80):
        inputs = [
            random.normal(size=(2, 1 + members, architecture.embedding_size)).astype(np.float32),
            random.normal(size=(2, members, architecture.relation_size)).astype(np.float32),
            np.ones((2, members), np.float32),
        ]
        expected, _ = reference.group_level(*map(torch.from_numpy, inputs))
        pairs.append((backend.run(GROUP_GRAPH, inputs)[0], expected.detach().numpy()))
    assert all(np.allclose(*pair, atol=1e-5) for pair in pairs)


def test_memory_stays_flat_as_streams_and_crowds_come_and_go():
    file = random_checkpoint("ag-gcn-paper")
    backend = TorchBackend(restore_network(file).graphs(), "cuda")
    reserved = []
    for _ in range(12):
        stream = open_stream(backend, file.info.architecture, 37, 0)
        for people in (3, 40, 9):
            stream.set_people([str(person) for person in range(people)])
            for tick in range(12):
                stream.step(tick, np.ones((people, 37, 6), np.float32))
        assert np.isfinite(stream.embeddings).all()
        reserved.append(torch.cuda.memory_reserved())
    assert max(reserved[6:]) <= max(reserved[:6])


@pytest.mark.parametrize("model", SHIPPED_PRESETS)
def test_auto_times_both_devices_and_says_which_it_took(model, monkeypatch):
    monkeypatch.setattr(loading, "QUICK_STEP", 0.0)
    assert load_model(model, device="auto").device in ("cpu", "cuda")
    assert load_model(model, device="cuda").device == "cuda"

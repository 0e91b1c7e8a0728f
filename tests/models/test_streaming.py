import numpy as np
import pytest
import torch
from networks import random_model_file

from group_models.backends.onnx_runtime import OnnxBackend
from group_models.backends.pytorch import TorchBackend, restore_network
from group_models.inference import find_model_file
from group_models.model_file import read_model_file
from group_models.streaming import EncoderStream
from group_training.learning.export import streaming_error

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
BACKENDS = ["onnx", "cpu", pytest.param("cuda", marks=needs_gpu)]


def shipped():
    return read_model_file(find_model_file("ag-gcn"))


def backend_for(file, name):
    return OnnxBackend(file.graphs) if name == "onnx" else TorchBackend(restore_network(file), name)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("model", ["shipped", "ag-gcn-paper"])
def test_streaming_equals_the_whole_pass(model, backend):
    file = shipped() if model == "shipped" else random_model_file(model)
    ticks = file.info.architecture.history_ticks + 16
    ticks -= ticks % file.info.architecture.period
    assert streaming_error(restore_network(file), backend_for(file, backend), ticks) < 1e-4


@pytest.mark.parametrize("backend", BACKENDS)
def test_people_come_and_go_without_disturbing_the_others(backend):
    file = shipped()
    bodies = np.random.default_rng(0).uniform(-1, 1, (3, 48, 17, 4)).astype(np.float32)
    stream = EncoderStream(backend_for(file, backend), file.info.architecture, 17, 0)
    casts = {0: [0, 1], 12: [2, 1, 0], 21: [1, 2]}
    for tick in range(48):
        if tick in casts:
            cast = casts[tick]
            stream.set_people([str(person) for person in cast])
        stream.step(tick, bodies[cast, tick])
    with torch.no_grad():
        encoder = restore_network(file).encoders[0]
        stayed, joined = (
            encoder(torch.tensor(b[None]))[0, -1] for b in (bodies[1], bodies[2, 12:])
        )
    assert np.allclose(stream.embeddings, torch.stack([stayed, joined]), atol=1e-4)

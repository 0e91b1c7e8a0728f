from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from support.networks import NARROW, random_checkpoint, random_model_file

from group_models.architecture import PRESETS, SHIPPED_PRESETS, GraphSizes
from group_models.backends.onnx_runtime import OnnxBackend
from group_models.backends.pytorch import TorchBackend, restore_network
from group_models.backends.streams import open_stream
from group_models.errors import ModelError
from group_models.inference import (
    GESTURE_WEIGHTS,
    SHIPPED,
    NetworkModel,
    find_model_file,
    load_model,
)
from group_models.layouts import builtin_layout
from group_models.model_file import read_model_file, write_model_file
from group_models.networks import build_network
from group_perception.pipeline import Pipeline
from group_training.engine import export as exporting
from group_training.engine.export import streaming_error
from synthetic.activities import random_export
from synthetic.scenes import approach

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
BACKENDS = ["onnx", "cpu", pytest.param("cuda", marks=needs_gpu)]
# Between them, these hold every encoder and every group level. An export takes seconds.
EXPORTED = {
    "agnet-paper": {"layout": "coco17", "encoders": 1},
    "ag-transformer-paper": {"layout": "coco17"},
    "st-gcn-group-gcn": {"layout": "coco17", "encoders": 1},
    "mst-gcn-attention": {
        "layout": "coco17",
        "encoders": 1,
        "stride": 5,
        "velocities": True,
        "encoder": GraphSizes((4, 4, 8), layers=2, kernel=3),
    },
    "hierarchical-attention-lstm": {},
}
MODELS = [*SHIPPED_PRESETS, *EXPORTED]


@cache
def model_file(name):
    if name in SHIPPED_PRESETS:
        return read_model_file(find_model_file(name))
    return random_model_file(name, **EXPORTED[name])


def parts(architecture):
    network = build_network(architecture, builtin_layout(architecture.layout), 2)
    return {(type(network.encoders[0]), architecture.streams), type(network.group_level)}


def test_every_presets_export_passes_the_loaders_check():
    """An export runs each graph through that check. Parts that presets share are exported once."""
    files = [*map(model_file, MODELS), *map(read_model_file, SHIPPED.glob("*.npz"))]
    checked = set().union(*(parts(file.info.architecture) for file in files))
    for preset, architecture in PRESETS.items():
        if new := parts(architecture.scaled(NARROW)) - checked:
            assert random_model_file(preset, encoders=1).graphs
            checked |= new
    # Every other activity preset is one of these with parts left out.
    for preset in ("hierarchical-attention", "hierarchical-concatenation", "dual-attention"):
        assert random_export(f"{preset}-lstm").graphs


def backend_for(file, name):
    if name == "onnx":
        return OnnxBackend(file.graphs)
    return TorchBackend(restore_network(file).graphs(), name)


@pytest.mark.parametrize("model", MODELS)
def test_the_onnx_stream_equals_the_whole_pass(model):
    file = model_file(model)
    ticks = file.info.architecture.history_ticks + 15
    assert streaming_error(restore_network(file), OnnxBackend(file.graphs), ticks) < 1e-4


@pytest.mark.parametrize("device", BACKENDS[1:])
@pytest.mark.parametrize("preset", PRESETS)
def test_the_torch_stream_equals_the_whole_pass(preset, device):
    file = random_checkpoint(preset)
    assert streaming_error(restore_network(file), backend_for(file, device), ticks=70) < 1e-4


def test_an_export_that_differs_is_refused(monkeypatch):
    file = model_file("ag-gcn")
    monkeypatch.setattr(exporting, "onnx_graphs", lambda _: file.graphs)
    other = replace(file, weights={name: 0.9 * weight for name, weight in file.weights.items()})
    with pytest.raises(ModelError, match="differs from the trained one"):
        exporting.export(other)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("model", SHIPPED_PRESETS)
def test_people_come_and_go_without_disturbing_the_others(model, backend):
    file = model_file(model)
    shape = 3, 48, 17, file.info.architecture.body_channels
    bodies = np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)
    stream = open_stream(backend_for(file, backend), file.info.architecture, 17, 0)
    casts = {0: [0, 1], 12: [2, 1, 0], 21: [1, 2]}
    for tick in range(48):
        if tick in casts:
            cast = casts[tick]
            stream.set_people([str(person) for person in cast])
        stream.step(tick, bodies[cast, tick])
    with torch.no_grad():
        encoder = restore_network(file).encoders[0]
        stayed, joined = (
            encoder(torch.tensor(clip[None]), torch.tensor([[len(clip) - 1]]))[0, 0]
            for clip in (bodies[1], bodies[2, 12:])
        )
    assert np.allclose(stream.embeddings, torch.stack([stayed, joined]), atol=1e-4)


@pytest.mark.parametrize("device", BACKENDS[1:])
@pytest.mark.parametrize(
    ("model", "size"), list(zip(MODELS, [3, 3, 3, 2, 5, 4, 3, 6], strict=True))
)
def test_the_pipeline_decides_alike_on_each_back_end(model, size, device, tmp_path):
    file, frames = model_file(model), approach(welcome=True, seconds=4.5, size=size)
    write_model_file(tmp_path / "model.npz", file)
    models = (
        load_model(tmp_path / "model.npz", "cpu"),
        NetworkModel(
            file.info, backend_for(file, device), device, file.weights.get(GESTURE_WEIGHTS)
        ),
    )
    on_onnx, on_torch = (
        np.array([(d.p_accommodate, *d.influence) for d in Pipeline(m).run(frames) if d.influence])
        for m in models
    )
    assert on_onnx.shape[1] == 1 + size
    assert on_onnx[:, 1:].sum(axis=1) == pytest.approx(1.0, abs=1e-5)
    assert on_torch == pytest.approx(on_onnx, abs=1e-3)

"""Adds ONNX graphs to trained weights, and checks that they stream what the network computes."""

import logging
import warnings
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from group_models.backends import Backend
from group_models.backends.onnx_runtime import OnnxBackend
from group_models.backends.pytorch import restore_network
from group_models.errors import ModelError
from group_models.model_file import ModelFile
from group_models.networks.ag_gcn import AgGcn
from group_models.networks.encoder import BODY_CHANNELS
from group_models.relations import FEATURE_SETS
from group_models.streaming import GROUP_GRAPH, EncoderStream, stage_graph

TOLERANCE = 1e-4
_PEOPLE, _MEMBERS = 3, 4
"""Sizes of the example inputs. The graphs take any."""


def export(checkpoint: ModelFile) -> ModelFile:
    network = restore_network(checkpoint)
    graphs = onnx_graphs(network)
    error = streaming_error(network, OnnxBackend(graphs))
    if not error <= TOLERANCE:
        raise ModelError(f"The exported model differs from the trained one by {error:.2g}.")
    return ModelFile(checkpoint.info, checkpoint.weights, graphs)


def onnx_graphs(network: AgGcn) -> dict[str, bytes]:
    inputs = _example_inputs(network)
    return {name: _to_onnx(graph, *inputs[name]) for name, graph in network.graphs().items()}


@torch.inference_mode()
def streaming_error(network: AgGcn, backend: Backend, ticks: int = 128) -> float:
    """The greatest difference between streaming and one whole pass, in embeddings and logits."""
    architecture, random = network.architecture, np.random.default_rng(0)
    people, joints = 5, network.joints
    errors, embeddings = [], []
    for index, encoder in enumerate(network.encoders):
        bodies = random.uniform(-1, 1, (people, ticks, joints, BODY_CHANNELS)).astype(np.float32)
        expected = encoder(torch.from_numpy(bodies)).numpy()
        stream = EncoderStream(backend, architecture, joints, index)
        stream.set_people([str(person) for person in range(people)])
        for tick in range(ticks):
            stream.step(tick, np.ascontiguousarray(bodies[:, tick]))
            errors.append(np.abs(stream.embeddings - expected[:, tick]).max())
        embeddings.append((stream.embeddings[None], expected[None, :, -1]))

    size = FEATURE_SETS[architecture.relations].size
    relations = random.normal(0, 0.3, (1, people - 1, size)).astype(np.float32)
    present = np.array([[1, 1, 1, 0]], np.float32)
    for streamed, whole in embeddings:
        arrays = [backend.upload(array) for array in (streamed, relations, present)]
        logits = backend.download(backend.run(GROUP_GRAPH, arrays)[0])
        expected, _ = network.group_level(*map(torch.from_numpy, (whole, relations, present)))
        errors.append(np.abs(logits - expected.numpy()).max())
    return float(np.max(errors))


def _example_inputs(network: AgGcn) -> Mapping[str, tuple[list[Tensor], int]]:
    """Each graph's inputs, and how many of their leading axes vary."""
    architecture, rows = network.architecture, _PEOPLE * network.joints
    group = [
        torch.zeros(_PEOPLE, 1 + _MEMBERS, architecture.embedding_size),
        torch.zeros(_PEOPLE, _MEMBERS, FEATURE_SETS[architecture.relations].size),
        torch.ones(_PEOPLE, _MEMBERS),
    ]
    inputs = {GROUP_GRAPH: (group, 2)}
    for encoder in range(architecture.encoders):
        shapes: list[tuple[int, ...]] = [(_PEOPLE, network.joints, BODY_CHANNELS)]
        for stage, channels in enumerate(architecture.channels):
            shapes += [(rows, channels)] * (architecture.layers * (architecture.kernel - 1))
            inputs[stage_graph(encoder, stage)] = [torch.zeros(shape) for shape in shapes], 1
            shapes = [(rows, channels)] * 2
    return inputs


def _to_onnx(graph: nn.Module, inputs: list[Tensor], varying_axes: int) -> bytes:
    shapes = torch.export.ShapesCollection()
    for tensor in inputs:
        shapes[tensor] = dict.fromkeys(range(varying_axes), torch.export.Dim.DYNAMIC)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The exporter warns of its own internals.
        program = torch.onnx.export(
            graph.eval(), tuple(inputs), dynamic_shapes=shapes, opset_version=18, verbose=False
        )
    assert program is not None
    model = program.model_proto
    # The exporter's notes hold stack traces, with paths from the exporting machine.
    body = model.graph
    for part in (model, body, *body.node, *body.input, *body.output, *body.value_info):
        part.ClearField("metadata_props")
    model.ir_version = 9  # The oldest ONNX Runtime that we support reads no later one.
    return model.SerializeToString()

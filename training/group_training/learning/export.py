"""Adds ONNX graphs to trained weights, and checks that they stream what the network computes."""

import logging
import warnings
from typing import Any

import numpy as np
import torch

from group_models.backends import Backend
from group_models.backends.onnx_runtime import OnnxBackend
from group_models.backends.pytorch import restore_network
from group_models.errors import ModelError
from group_models.model_file import ModelFile
from group_models.networks import Network
from group_models.networks.encoder import Graph
from group_models.streaming import GROUP_GRAPH, open_stream

TOLERANCE = 1e-4


def export(checkpoint: ModelFile) -> ModelFile:
    network = restore_network(checkpoint)
    graphs = onnx_graphs(network)
    error = streaming_error(network, OnnxBackend(graphs))
    if not error <= TOLERANCE:
        raise ModelError(f"The exported model differs from the trained one by {error:.2g}.")
    return ModelFile(checkpoint.info, checkpoint.weights, graphs)


def onnx_graphs(network: Network) -> dict[str, bytes]:
    return {name: _to_onnx(graph) for name, graph in network.graphs().items()}


@torch.inference_mode()
def streaming_error(network: Network, backend: Backend, ticks: int = 128) -> float:
    """The greatest difference between streaming and one whole pass, in embeddings and logits."""
    architecture, random = network.architecture, np.random.default_rng(0)
    people, joints = 5, network.joints
    errors, embeddings = [], []
    for index, encoder in enumerate(network.encoders):
        shape = people, ticks, joints, architecture.body_channels
        bodies = random.uniform(-1, 1, shape).astype(np.float32)
        expected = encoder(torch.from_numpy(bodies), torch.arange(ticks).expand(people, -1)).numpy()
        stream = open_stream(backend, architecture, joints, index)
        stream.set_people([str(person) for person in range(people)])
        for tick in range(ticks):
            stream.step(tick, np.ascontiguousarray(bodies[:, tick]))
            errors.append(np.abs(stream.embeddings - expected[:, tick]).max())
        embeddings.append((stream.embeddings[None], expected[None, :, -1]))

    size = architecture.relation_size
    relations = random.normal(0, 0.3, (1, people - 1, size)).astype(np.float32)
    present = np.array([[1, 1, 1, 0]], np.float32)
    for streamed, whole in embeddings:
        logits = backend.run(GROUP_GRAPH, [streamed, relations, present])[0]
        expected, _ = network.group_level(*map(torch.from_numpy, (whole, relations, present)))
        errors.append(np.abs(logits - expected.numpy()).max())
    return float(np.max(errors))


def _to_onnx(graph: Graph) -> bytes:
    inputs = tuple(torch.ones(shape) for shape in graph.input_shapes)
    shapes: Any = torch.export.ShapesCollection()
    for tensor in inputs:
        shapes[tensor] = dict.fromkeys(range(graph.varying_axes), torch.export.Dim.DYNAMIC)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The exporter warns of its own internals.
        program = torch.onnx.export(
            graph.module.eval(), inputs, dynamic_shapes=shapes, opset_version=18, verbose=False
        )
    assert program is not None
    model: Any = program.model_proto
    # The exporter's notes hold stack traces, with paths from the exporting machine.
    body = model.graph
    for part in (model, body, *body.node, *body.input, *body.output, *body.value_info):
        part.ClearField("metadata_props")
    model.ir_version = 9  # The oldest ONNX Runtime that we support reads no later one.
    return model.SerializeToString()

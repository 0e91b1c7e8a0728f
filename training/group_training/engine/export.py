"""Adds ONNX graphs to trained weights, and checks that they stream what the network computes."""

import logging
import warnings
from typing import Any

import numpy as np
import torch

from group_models.activity.model import ActivityModel
from group_models.activity_spec.schema import PLACE_CHANNELS
from group_models.backends import Backend
from group_models.backends.onnx_runtime import OnnxBackend
from group_models.backends.pytorch import restore_network
from group_models.backends.streams import open_stream
from group_models.errors import ModelError
from group_models.model_file import GROUP_GRAPH, ActivityInfo, ModelFile
from group_models.networks import Network
from group_models.networks.activity import ActivityNetwork, restore_activity_network
from group_models.networks.encoder import Graph

TOLERANCE = 1e-4
NORMALISED_TOLERANCE = 1e-3
"""Normalising an embedding magnifies its rounding errors too."""


def export(checkpoint: ModelFile[Any]) -> ModelFile[Any]:
    tolerance = TOLERANCE
    if isinstance(checkpoint.info, ActivityInfo):
        activity_network = restore_activity_network(checkpoint)
        graphs = onnx_graphs(activity_network)
        model = ActivityModel(checkpoint.info, OnnxBackend(graphs), "cpu")
        error = activity_error(activity_network, model)
    else:
        network = restore_network(checkpoint)
        graphs = onnx_graphs(network)
        error = streaming_error(network, OnnxBackend(graphs))
        if network.architecture.normalised:
            tolerance = NORMALISED_TOLERANCE
    if not error <= tolerance:
        raise ModelError(f"The exported model differs from the trained one by {error:.2g}.")
    return ModelFile(checkpoint.info, checkpoint.weights, graphs)


def onnx_graphs(network: Network | ActivityNetwork) -> dict[str, bytes]:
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


@torch.inference_mode()
def activity_error(network: ActivityNetwork, model: ActivityModel, steps: int = 32) -> float:
    """The greatest difference in logits between a match in pieces and one whole pass."""
    random, errors = np.random.default_rng(0), []
    for agents in (1, 7):
        features = random.normal(0, 0.5, (steps, agents, len(model.info.schema.features)))
        places = random.uniform(0.5, 2.0, (steps, agents, PLACE_CHANNELS))
        places[..., -1] = 1.0
        arrays = features.astype(np.float32), places.astype(np.float32)
        state = np.zeros((agents, model.state_size), np.float32)
        expected = network(*map(torch.from_numpy, (*arrays, state)))[0].numpy()
        for piece in (slice(1), slice(1, None)):
            (logits, *_), state = model.run(arrays[0][piece], arrays[1][piece], state)
            errors.append(np.abs(logits - expected[piece]).max())
    return float(np.max(errors))


def _to_onnx(graph: Graph) -> bytes:
    inputs = tuple(torch.ones(shape) for shape in graph.input_shapes)
    shapes: Any = torch.export.ShapesCollection()
    for tensor, axes in zip(inputs, np.broadcast_to(graph.varying_axes, len(inputs)), strict=True):
        shapes[tensor] = dict.fromkeys(range(axes), torch.export.Dim.DYNAMIC)
    for logger in ("torch.onnx", "onnxscript"):
        logging.getLogger(logger).setLevel(logging.ERROR)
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

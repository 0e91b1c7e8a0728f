"""AGNet and AGTransformer against the same weights run person by person and marker by marker.

Each time is for one 60-frame window of 4 people, up to the logits.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.support.interleaved import median_seconds
from group_models.architecture import PRESETS
from group_models.backends import Backend
from group_models.backends.onnx_runtime import OnnxBackend
from group_models.backends.pytorch import TorchBackend
from group_models.layouts import builtin_layout
from group_models.model_file import GROUP_GRAPH, stage_graph
from group_models.networks import build_network
from group_models.networks.agnet import LstmEncoder
from group_models.networks.transformer import TransformerEncoder, TransformerLayer
from group_models.relations import Floats
from group_training.engine.export import TOLERANCE, onnx_graphs

PEOPLE = 4


def direct_agnet(encoder: LstmEncoder, window: Tensor) -> Tensor:
    summaries = []
    for marker in encoder.scaling(window).unbind(1):
        states, _ = encoder.lstm(encoder.embedding(marker))
        summaries.append(encoder.temporal_scorer(states)[:, 0].softmax(dim=0) @ states)
    markers = torch.stack(summaries)
    return encoder.body_scorer(markers)[:, 0].softmax(dim=0) @ markers


def direct_layer(layer: TransformerLayer, tokens: Tensor) -> Tensor:
    """All heads at once, each with its own queries, keys and values."""
    weights = layer.attention
    query, key, value = tokens @ weights.query, tokens @ weights.key, tokens @ weights.value
    heads = functional.scaled_dot_product_attention(query[None], key[None], value[None])[0]
    attended = heads.transpose(0, 1).flatten(1) @ weights.output.flatten(0, 1)
    tokens = layer.attention_norm(tokens + functional.leaky_relu(attended))
    return layer.feed_forward_norm(tokens + layer.feed_forward(tokens))


def direct_transformer(encoder: TransformerEncoder, window: Tensor) -> Tensor:
    markers = []
    for marker in encoder.scaling(window).unbind(1):
        ticks = encoder.embedding(marker) + encoder.positions
        markers.append(encoder.marker_mlp(direct_layer(encoder.marker_transformer, ticks).ravel()))
    return encoder.body_mlp(direct_layer(encoder.body_transformer, torch.stack(markers)).ravel())


def measure(name: str, encode_directly: Callable[..., Tensor]) -> tuple[list[float], float]:
    """Seconds (direct, batched in torch, batched in ONNX Runtime), and the greatest difference."""
    architecture = replace(PRESETS[name], relations="none", fusion=0, normalised=False)
    network = build_network(architecture, builtin_layout(architecture.layout), 2).eval()
    windows = torch.rand(PEOPLE, architecture.window, network.joints, architecture.body_channels)
    relations, present = torch.zeros(1, PEOPLE - 1, 0), torch.ones(1, PEOPLE - 1)

    @torch.inference_mode()
    def direct() -> tuple[Floats, Floats]:
        encoders = [network.encoders[-1], *[network.encoders[0]] * (PEOPLE - 1)]
        embeddings = torch.stack(list(map(encode_directly, encoders, windows)))[None]
        return embeddings.numpy(), network.group_level(embeddings, relations, present)[0].numpy()

    def batched(backend: Backend) -> tuple[Floats, Floats]:
        def run(graph: str, *inputs: Floats) -> Floats:
            return backend.run(graph, inputs)[0]

        newcomer = run(stage_graph(1, 0), windows[:1].numpy())
        members = run(stage_graph(0, 0), windows[1:].numpy())
        embeddings = np.concatenate([newcomer, members])[None]
        return embeddings, run(GROUP_GRAPH, embeddings, relations.numpy(), present.numpy())

    backends: list[Backend] = [
        TorchBackend(network.graphs(), "cpu"),
        OnnxBackend(onnx_graphs(network)),
    ]
    difference = max(
        float(np.abs(ours - expected).max())
        for backend in backends
        for ours, expected in zip(batched(backend), direct(), strict=True)
    )
    if not difference <= TOLERANCE:
        raise RuntimeError(f"{name} differs from its direct version by {difference:.2g}.")
    return median_seconds(direct, *(partial(batched, backend) for backend in backends)), difference


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print(
        f"{'preset':<16}{'direct, ms':>12}{'torch, ms':>12}{'ONNX, ms':>12}"
        f"{'direct/ONNX':>13}{'difference':>12}"
    )
    cases: dict[str, Callable[..., Tensor]] = {
        "agnet-paper": direct_agnet,
        "ag-transformer-paper": direct_transformer,
    }
    for name, encode_directly in cases.items():
        seconds, difference = measure(name, encode_directly)
        times = "".join(f"{1e3 * time:>12.1f}" for time in seconds)
        print(f"{name:<16}{times}{seconds[0] / seconds[-1]:>12.1f}x{difference:>12.1e}")


if __name__ == "__main__":
    main()

"""Cost of one streamed frame against one eager pass over a 60-frame window, for 4 people."""

import statistics
import time

import numpy as np
import torch

from group_models.architecture import PRESETS
from group_models.backends.onnx_runtime import OnnxBackend
from group_models.inference import ACCOMMODATE, IGNORE, NetworkModel
from group_models.layouts import builtin_layout
from group_models.model_file import ModelInfo
from group_models.networks.ag_gcn import AgGcn
from group_models.relations import FEATURE_SETS, SCALES
from group_training.learning.export import onnx_graphs

WINDOW, PEOPLE, ROUNDS = 60, 4, 15


@torch.inference_mode()
def measure(network: AgGcn, model: NetworkModel) -> tuple[float, float]:
    """Seconds per window and mean seconds per frame: medians over interleaved rounds."""
    random = np.random.default_rng(0)
    bodies = random.uniform(-1, 1, (WINDOW, PEOPLE, network.joints, 4)).astype(np.float32)
    history = random.normal(size=(1, PEOPLE, 3, SCALES)) + 0j
    present = np.ones((1, PEOPLE - 1), np.float32)
    features = FEATURE_SETS[network.architecture.relations].compute
    casts = [slice(1, None), slice(1)] if len(network.encoders) == 2 else [slice(None)]
    windows = [torch.from_numpy(bodies[:, cast]).transpose(0, 1).contiguous() for cast in casts]
    streams = model.encoders()
    for stream, cast in zip(streams, casts, strict=True):
        stream.set_people("abcd"[cast])

    def whole_window() -> None:
        encoded = [e(window)[:, -1] for e, window in zip(network.encoders, windows, strict=True)]
        relations = torch.from_numpy(features(history, present))
        network.group_level(torch.cat(encoded[::-1])[None], relations, torch.from_numpy(present))

    def frame_by_frame() -> None:
        for tick in range(WINDOW):
            for stream, cast in zip(streams, casts, strict=True):
                stream.step(tick, bodies[tick, cast])
            embeddings = np.concatenate([stream.embeddings for stream in streams[::-1]])
            model.classify(history, present, embeddings[None])

    eager, streamed = [], []
    for _ in range(ROUNDS):
        for work, seconds in ((whole_window, eager), (frame_by_frame, streamed)):
            start = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - start)
    return statistics.median(eager), statistics.median(streamed) / WINDOW


def main() -> None:
    torch.set_num_threads(1)
    print(f"{'preset':<14}{'window, ms':>12}{'frame, ms':>12}{'ratio':>8}")
    for name in ("ag-gcn", "ag-gcn-paper"):
        architecture = PRESETS[name]
        layout = builtin_layout(architecture.layout)
        network = AgGcn(architecture, layout, 2).eval()
        info = ModelInfo(name, architecture, layout, (ACCOMMODATE, IGNORE), 1.0, "nothing", {})
        window, frame = measure(
            network, NetworkModel(info, OnnxBackend(onnx_graphs(network)), "cpu")
        )
        print(f"{name:<14}{1e3 * window:>12.1f}{1e3 * frame:>12.2f}{window / frame:>7.1f}x")


if __name__ == "__main__":
    main()

"""Cost of one streamed frame against one eager pass over a 60-frame window, for 4 people."""

import numpy as np
import torch

from benchmarks.support.interleaved import median_seconds
from group_models.architecture import PRESETS
from group_models.backends.onnx_runtime import OnnxBackend
from group_models.backends.streams.fixed_people import FixedPeople
from group_models.inference import ACCOMMODATE, IGNORE, NetworkModel
from group_models.layouts import builtin_layout
from group_models.model_file import ModelInfo
from group_models.networks import Network, build_network
from group_models.relations import COLUMNS, FEATURE_SETS
from group_training.encounters.int8 import int8_graphs
from group_training.engine.export import onnx_graphs, streaming_error

WINDOW, PEOPLE = 60, 4


@torch.inference_mode()
def measure(network: Network, model: NetworkModel) -> tuple[float, float]:
    """Seconds per window and mean seconds per frame: medians over interleaved rounds."""
    architecture, random = network.architecture, np.random.default_rng(0)
    shape = WINDOW, PEOPLE, network.joints, architecture.body_channels
    bodies = random.uniform(-1, 1, shape).astype(np.float32)
    history = random.random((1, PEOPLE, 3, COLUMNS)).astype(np.complex128)
    present = np.ones((1, PEOPLE - 1), np.float32)
    features = FEATURE_SETS[architecture.relations].compute
    clips = torch.from_numpy(bodies).transpose(0, 1).contiguous()
    last = torch.full((PEOPLE, 1), WINDOW - 1)
    places = torch.tensor([(0, slot) for slot in range(PEOPLE)])
    people = FixedPeople(model.encoders(), PEOPLE)

    def whole_window() -> None:
        relations = torch.from_numpy(features(history, present))[None]
        network(clips, last, places, relations, torch.from_numpy(present))

    def frame_by_frame() -> None:
        for tick in range(WINDOW):
            model.classify(history, present, people.step(tick, bodies[tick])[None])

    window, frames = median_seconds(whole_window, frame_by_frame)
    return window, frames / WINDOW


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print(f"{'preset':<20}{'window, ms':>12}{'frame, ms':>12}{'ratio':>8}{'stream error':>14}")
    for name in ("ag-gcn", "ag-gcn-paper"):
        architecture = PRESETS[name]
        layout = builtin_layout(architecture.layout)
        network = build_network(architecture, layout, 2).eval()
        info = ModelInfo(name, architecture, layout, (ACCOMMODATE, IGNORE), 1.0, "nothing", {})
        exact = onnx_graphs(network)
        for precision, graphs in (("fp32", exact), ("int8", int8_graphs(exact))):
            backend = OnnxBackend(graphs)
            window, frame = measure(network, NetworkModel(info, backend, "cpu"))
            error = streaming_error(network, backend, architecture.history_ticks + WINDOW)
            print(
                f"{f'{name}, {precision}':<20}{1e3 * window:>12.1f}{1e3 * frame:>12.2f}"
                f"{window / frame:>7.1f}x{error:>14.1e}"
            )


if __name__ == "__main__":
    main()

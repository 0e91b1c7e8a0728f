"""One step of each kind of network on the CPU and on CUDA, and whether their decisions agree.

A step is all that a model does for a tick, from NumPy arrays to NumPy arrays: every encoder, the
pair features and the group level. Name model files to measure only those.
"""

import argparse
import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch

from group_models.architecture import PRESETS, SHIPPED_PRESETS
from group_models.backends.onnx_runtime import OnnxBackend
from group_models.backends.pytorch import in_each_precision
from group_models.backends.streams.fixed_people import FixedPeople
from group_models.inference import ACCOMMODATE, IGNORE, NetworkModel, find_model_file
from group_models.layouts import builtin_layout
from group_models.model_file import ModelFile, ModelInfo, read_model_file
from group_models.networks import build_network
from group_models.relations import COLUMNS
from group_training.encounters.agreement import agreement, decide, scenes_with_joints
from group_training.engine.export import export

UNTRAINED = ("ag-gcn-paper", "agnet-paper", "ag-transformer-paper", "hierarchical-attention-lstm")
CROWDS = {4: 1, 100: 20}
"""People, and the encounters that they make up."""
DEVICES = "cpu", "cuda fp32", "cuda fp16", "cuda bf16"
SECONDS = 0.3


def untrained(name: str) -> ModelFile:
    torch.manual_seed(0)
    architecture = PRESETS[name]
    layout = builtin_layout(architecture.layout)
    weights = build_network(architecture, layout, 2).state_dict()
    info = ModelInfo(name, architecture, layout, (ACCOMMODATE, IGNORE), 1.0, "nothing", {})
    return export(ModelFile(info, {key: value.numpy() for key, value in weights.items()}, {}))


def contenders(file: ModelFile) -> dict[str, NetworkModel]:
    on_gpu = in_each_precision(file, "cuda", (torch.float16, torch.bfloat16))
    backends = dict(zip(DEVICES, (OnnxBackend(file.graphs), *on_gpu), strict=True))
    return {name: NetworkModel(file.info, backend, name) for name, backend in backends.items()}


def step_seconds(model: NetworkModel, people: int, encounters: int) -> list[float]:
    """The median step at each place in the period, since slower stages skip ticks."""
    fixed, random = FixedPeople(model.encoders(), people, encounters), np.random.default_rng(0)
    period, size = fixed.architecture.period, people // encounters
    shape = 8, people, len(model.layout.joints), fixed.architecture.body_channels
    bodies = random.uniform(-1, 1, shape).astype(np.float32)
    history = random.random((encounters, size, 3, COLUMNS)).astype(np.complex128)
    present = np.ones((encounters, size - 1), np.float32)
    seconds: list[float] = []
    warm_up = 3 * period
    while len(seconds) % period or len(seconds) < 2 * warm_up or sum(seconds[warm_up:]) < SECONDS:
        tick, start = len(seconds), time.perf_counter()
        embeddings = fixed.step(tick, bodies[tick % len(bodies)])
        model.classify(history, present, embeddings.reshape(size, encounters, -1).swapaxes(0, 1))
        seconds.append(time.perf_counter() - start)
    return [statistics.median(seconds[warm_up + place :: period]) for place in range(period)]


def measure(file: ModelFile, scene_count: int) -> None:
    scenes, on_cpu = scenes_with_joints(file.info.architecture.layout, scene_count), None
    for name, model in contenders(file).items():
        row = f"{file.info.name:<28}{name:<10}"
        for people, encounters in CROWDS.items():
            steps = step_seconds(model, people, encounters)
            row += f"{1e3 * statistics.mean(steps):>9.2f}{1e3 * max(steps):>9.2f}"
        decisions = decide(model, scenes)
        on_cpu = on_cpu or decisions
        verdicts, changed, _, error = agreement(decisions, on_cpu)
        print(f"{row}{verdicts:>9}{changed:>8}{error:>9.1e}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="Exported model files.")
    parser.add_argument("--scenes", type=int, default=4, help="Simulated scenes to decide.")
    args = parser.parse_args()
    if not torch.cuda.is_available():
        raise SystemExit("There is no GPU that torch can use.")
    torch.set_num_threads(1)
    files = [read_model_file(find_model_file(model)) for model in args.models or SHIPPED_PRESETS]
    if not args.models:
        with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
            files += pool.map(untrained, UNTRAINED)
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}. Steps in ms.")
    crowds = "".join(f"{f'{people} mean':>9}{'slowest':>9}" for people in CROWDS)
    print(f"{'model':<28}{'device':<10}{crowds}{'verdicts':>9}{'changed':>8}{'max dp':>9}")
    for file in files:
        measure(file, args.scenes)


if __name__ == "__main__":
    main()

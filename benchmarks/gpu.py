"""One step of each kind of network on the CPU and on CUDA, and whether their decisions agree.

A step is all that a model does for a tick, from NumPy arrays to NumPy arrays: every encoder, the
pair features and the group level. Name model files to measure those and not random weights.
"""

import argparse
import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import count, islice
from pathlib import Path

import numpy as np
import torch

from group_models.architecture import PRESETS
from group_models.backends.onnx_runtime import OnnxBackend
from group_models.backends.pytorch import in_each_precision
from group_models.inference import ACCOMMODATE, DEFAULT_MODEL, IGNORE, NetworkModel, find_model_file
from group_models.layouts import POSE, builtin_layout
from group_models.model_file import ModelFile, ModelInfo, read_model_file
from group_models.networks import build_network
from group_models.relations import SCALES
from group_perception.frames import Frame
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior
from group_training.learning.export import export
from group_training.simulation import training_scene

UNTRAINED = ("ag-gcn-paper", "agnet", "ag-transformer", "hierarchical-attention-lstm")
CROWDS = {4: 1, 100: 20}
"""People, and the encounters that they make up."""
DEVICES = "cpu", "cuda fp32", "cuda fp16", "cuda bf16"
SECONDS, UNSEEN_SEEDS = 0.3, 7_000_000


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
    streams, random = model.encoders(), np.random.default_rng(0)
    period, size = streams[0].period, people // encounters
    shape = 8, people, len(model.layout.joints), streams[0].architecture.body_channels
    bodies = random.uniform(-1, 1, shape).astype(np.float32)
    history = random.normal(size=(encounters, size, 3, SCALES)).astype(np.complex128)
    present = np.ones((encounters, size - 1), np.float32)
    casts = [slice(encounters, None), slice(encounters)] if len(streams) > 1 else [slice(None)]
    for stream, cast in zip(streams, casts, strict=True):
        stream.set_people([str(person) for person in range(people)][cast])
    seconds: list[float] = []
    warm_up = 3 * period
    while len(seconds) % period or len(seconds) < 2 * warm_up or sum(seconds[warm_up:]) < SECONDS:
        tick, start = len(seconds), time.perf_counter()
        for stream, cast in zip(streams, casts, strict=True):
            stream.step(tick, bodies[tick % len(bodies), cast])
        embeddings = np.concatenate([stream.embeddings for stream in streams[::-1]])
        model.classify(history, present, embeddings.reshape(size, encounters, -1).swapaxes(0, 1))
        seconds.append(time.perf_counter() - start)
    return [statistics.median(seconds[warm_up + place :: period]) for place in range(period)]


def decisions(model: NetworkModel, scenes: list[list[Frame]]) -> tuple[np.ndarray, np.ndarray]:
    made = [decision for frames in scenes for decision in Pipeline(model).run(frames)]
    return np.array([d.behavior for d in made]), np.array([d.p_accommodate for d in made])


def _has_joints(frames: list[Frame]) -> bool:
    return any(person.layout is not POSE for person in frames[0].people)


def measure(file: ModelFile, scene_count: int) -> None:
    drawn = (training_scene(seed, layout=file.info.layout.name) for seed in count(UNSEEN_SEEDS))
    with_joints = (scene.frames for scene in drawn if _has_joints(scene.frames))
    scenes = list(islice(with_joints, scene_count))
    expected = None
    for name, model in contenders(file).items():
        row = f"{file.info.name:<28}{name:<10}"
        for people, encounters in CROWDS.items():
            steps = step_seconds(model, people, encounters)
            row += f"{1e3 * statistics.mean(steps):>9.2f}{1e3 * max(steps):>9.2f}"
        behaviors, chances = decisions(model, scenes)
        expected = expected or (behaviors, chances)
        verdicts = (expected[0] != Behavior.UNKNOWN).sum()
        row += f"{len(behaviors):>10}{verdicts:>9}{(behaviors != expected[0]).sum():>7}"
        print(f"{row}{np.abs(chances - expected[1]).max():>9.1e}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="Exported model files.")
    parser.add_argument("--scenes", type=int, default=4, help="Simulated scenes to decide.")
    args = parser.parse_args()
    if not torch.cuda.is_available():
        raise SystemExit("There is no GPU that torch can use.")
    torch.set_num_threads(1)
    files = [read_model_file(find_model_file(model)) for model in args.models or [DEFAULT_MODEL]]
    if not args.models:
        with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
            files += pool.map(untrained, UNTRAINED)
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}. Steps in ms.")
    crowds = "".join(f"{f'{people} mean':>9}{'slowest':>9}" for people in CROWDS)
    agreement = f"{'decisions':>10}{'verdicts':>9}{'differ':>7}{'max dp':>9}"
    print(f"{'model':<28}{'device':<10}{crowds}{agreement}")
    for file in files:
        measure(file, args.scenes)


if __name__ == "__main__":
    main()

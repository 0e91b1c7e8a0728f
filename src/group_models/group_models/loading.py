"""Starts an exported model of any kind on the device and in the precision that suit it."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from group_models.backends import Backend
from group_models.backends.devices import cuda_available, has_driver
from group_models.errors import ModelError, clause
from group_models.model_file import ModelFile
from group_models.relations import Floats

QUICK_STEP = 0.0005
"""Seconds. Against a CPU step this short, a GPU cannot repay the loading of torch."""
TOLERANCE = 2e-3
"""How far a GPU's outputs may be from the CPU's, as a share of their size."""
HALF_GAIN = 1.15
"""How much faster half precision must be to be worth its rounding."""
ROUNDS, ROUND_STEPS = 6, 4
"""Of a trial. Every graph runs in each round, and CUDA records them in the second."""

Loaded = TypeVar("Loaded")
WarmUp = Iterator[Sequence[Floats]]
"""Each step's outputs, without end, on an input that is always the same."""


class _Trial(NamedTuple):
    seconds: float
    """For a step, in the best round."""
    outputs: Sequence[Floats]


def no_weights(preset: object) -> ModelError:
    return ModelError(
        f"No weights ship for {preset}; train them with `group-behavior train --model {preset}`"
        " and give the exported file's path."
    )


def start_model(
    path: Path,
    file: ModelFile[Any],
    device: str,
    build: Callable[[Any, Backend, str], Loaded],
    warm_up: Callable[[Loaded], WarmUp],
) -> Loaded:
    """Every graph runs here, so that a faulty file fails on loading and not on live input."""
    if not file.graphs:
        raise ModelError(
            f"{path} is a checkpoint; make a model of it with `group-behavior export`."
        )

    def on_gpu() -> Iterator[Loaded]:
        from group_models.backends.pytorch import in_each_precision

        return (build(file.info, backend, "cuda") for backend in in_each_precision(file, "cuda"))

    from group_models.backends.onnx_runtime import OnnxBackend

    try:
        return choose(device, build(file.info, OnnxBackend(file.graphs), "cpu"), on_gpu, warm_up)
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ModelError(f"Cannot run the model {path} on {device}: {clause(error)}.") from error


def choose(
    device: str,
    on_cpu: Loaded,
    on_gpu: Callable[[], Iterable[Loaded]],
    warm_up: Callable[[Loaded], WarmUp],
) -> Loaded:
    """`on_gpu` gives full precision first. A GPU model is taken only if it answers as the CPU's."""
    cpu_only = device == "cpu" or not has_driver()
    cpu = _try(warm_up(on_cpu), 1 if cpu_only else ROUNDS)
    if not all(np.isfinite(output).all() for output in cpu.outputs):
        raise ValueError("its output is not a number")
    if cpu_only or (device == "auto" and (cpu.seconds < QUICK_STEP or not cuda_available())):
        return on_cpu

    chosen, to_beat = on_cpu, cpu.seconds if device == "auto" else math.inf
    try:
        for model in on_gpu():
            gpu = _try(warm_up(model), ROUNDS)
            if gpu.seconds < to_beat and all(map(_agree, gpu.outputs, cpu.outputs)):
                chosen, to_beat = model, gpu.seconds / HALF_GAIN
    except RuntimeError:  # The GPU is full, or too old for this torch.
        if device == "cuda" and chosen is on_cpu:
            raise
    if device == "cuda" and chosen is on_cpu:
        raise ValueError("its outputs differ from the CPU's, as they do after `export --int8`")
    return chosen


def _try(steps: WarmUp, rounds: int) -> _Trial:
    seconds = []
    for _ in range(rounds):
        start = time.perf_counter()
        *_, outputs = islice(steps, ROUND_STEPS)
        seconds.append(time.perf_counter() - start)
    return _Trial(min(seconds) / ROUND_STEPS, outputs)


def _agree(found: Floats, expected: Floats) -> bool:
    return bool(np.linalg.norm(found - expected) <= TOLERANCE * np.linalg.norm(expected) + 1e-5)

"""Chooses where a model runs."""

import ctypes
import importlib.util
import time
from collections.abc import Callable
from typing import TypeVar

from group_models.errors import ModelError

DEVICES = ("auto", "cpu", "cuda")
GPU_FLOOR = 0.0003
"""Seconds in which no GPU takes a step, copies included. A quicker CPU step has no rival."""

Loaded = TypeVar("Loaded")


def check_device(device: str) -> None:
    if device not in DEVICES:
        raise ModelError(f"device must be one of {', '.join(DEVICES)}, not {device!r}.")
    if device == "cuda" and not _has_driver():
        raise ModelError("device is cuda, but there is no GPU with an NVIDIA driver; choose cpu.")
    if device == "cuda" and not cuda_available():
        raise ModelError(
            "device is cuda, but there is no GPU that torch can use;"
            " install a CUDA build of torch, or choose cpu."
        )


def load_on(
    device: str, load: Callable[[str], Loaded], rehearsal: Callable[[Loaded], Callable[[], int]]
) -> Loaded:
    """Load on `cpu` or `cuda`, or for `auto` on whichever steps faster.

    `rehearsal` makes a job that runs every graph on a small input and says how many steps it took.
    The job runs at least once, so that a faulty file fails on loading and not on live input.
    """
    first = load("cpu" if device == "auto" else device)
    rehearse = rehearsal(first)
    rehearse()
    if device != "auto" or not _has_driver():
        return first
    on_cpu = _step_seconds(rehearse)
    if on_cpu < GPU_FLOOR or not cuda_available():
        return first
    try:
        second = load("cuda")
        return second if _step_seconds(rehearsal(second)) < on_cpu else first
    except RuntimeError:  # The GPU is full, or too old for this torch.
        return first


def cuda_available() -> bool:
    # Importing torch takes seconds, so look for the driver first.
    if not (_has_driver() and importlib.util.find_spec("torch")):
        return False
    import torch

    return torch.cuda.is_available()


def _has_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def _step_seconds(rehearse: Callable[[], int]) -> float:
    """The best of a few tries, since the first ones include setting up."""
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        steps = rehearse()
        seconds.append((time.perf_counter() - start) / steps)
    return min(seconds)

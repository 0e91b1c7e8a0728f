"""Which devices there are."""

import ctypes
import importlib.util

from group_models.errors import ModelError

DEVICES = ("auto", "cpu", "cuda")


def check_device(device: str) -> None:
    if device not in DEVICES:
        raise ModelError(f"device must be one of {', '.join(DEVICES)}, not {device!r}.")
    if device == "cuda" and not has_driver():
        raise ModelError("device is cuda, but there is no GPU with an NVIDIA driver; choose cpu.")
    if device == "cuda" and not cuda_available():
        raise ModelError(
            "device is cuda, but there is no GPU that torch can use;"
            " install a CUDA build of torch, or choose cpu."
        )


def cuda_available() -> bool:
    # Importing torch takes seconds, so look for the driver first.
    if not (has_driver() and importlib.util.find_spec("torch")):
        return False
    import torch

    return torch.cuda.is_available()


def has_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True

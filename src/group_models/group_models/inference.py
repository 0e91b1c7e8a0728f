"""Loads a model by name or path, on the device that suits it."""

import ctypes.util
import importlib.util
from pathlib import Path
from typing import Protocol

import numpy as np

from group_models.architecture import PRESETS
from group_models.backends import Backend
from group_models.errors import ModelError
from group_models.geometric import GeometricRule
from group_models.layouts import Layout
from group_models.model_file import ModelFile, ModelInfo, read_model_file
from group_models.relations import FEATURE_SETS, SCALES, Floats, History
from group_models.streaming import GROUP_GRAPH, EncoderStream, open_stream

DEFAULT_MODEL = "ag-gcn"
DEVICES = ("auto", "cpu", "cuda")
ACCOMMODATE, IGNORE = "accommodate", "ignore"
SHIPPED = Path(__file__).with_name("weights")
CUDA_WEIGHTS = 1_000_000
"""`auto` leaves smaller networks on the CPU, where a tick takes well under a millisecond."""


class Model(Protocol):
    """What the pipeline needs. A model holds no state, so pipelines can share one."""

    name: str
    device: str
    trained_on: str
    embedding_size: int
    needs_joints: bool
    """Whether it is blind to a member who is known by position and heading only."""

    @property
    def layout(self) -> Layout | None:
        """The joints that its encoders read, if it has any."""

    def encoders(self) -> list[EncoderStream]:
        """Fresh streams: the members' first, the newcomer's last."""

    def classify(
        self, history: History, present: Floats, embeddings: Floats
    ) -> tuple[Floats, Floats]:
        """P(accommodate) per encounter, and each member's pull on it (encounters, members).

        `relations` describes `history` and `present`. `embeddings` is (encounters, 1 + members,
        embedding size), with zeros for a person without joints.
        """


class NetworkModel:
    def __init__(self, info: ModelInfo, backend: Backend, device: str) -> None:
        self.name, self.trained_on, self.layout = info.name, info.trained_on, info.layout
        self.device = device
        self.embedding_size = info.architecture.embedding_size
        self.needs_joints = info.architecture.relations == "none"
        self._info, self._backend = info, backend
        self._features = FEATURE_SETS[info.architecture.relations].compute
        self._accommodate = info.classes.index(ACCOMMODATE)

    def encoders(self) -> list[EncoderStream]:
        architecture = self._info.architecture
        return [
            open_stream(self._backend, architecture, len(self.layout.joints), encoder)
            for encoder in range(architecture.encoders)
        ]

    def classify(
        self, history: History, present: Floats, embeddings: Floats
    ) -> tuple[Floats, Floats]:
        inputs = embeddings, self._features(history, present), present
        outputs = self._backend.run(GROUP_GRAPH, [self._backend.upload(array) for array in inputs])
        logits, pull = map(self._backend.download, outputs)
        logits = logits / self._info.temperature
        return np.exp(logits[:, self._accommodate] - np.logaddexp.reduce(logits, axis=1)), pull


def load_model(model: str | Path = DEFAULT_MODEL, device: str = "auto") -> Model:
    """Load `geometric`, a shipped model or a model file. Raises ModelError."""
    if device not in DEVICES:
        raise ModelError(f"device must be one of {', '.join(DEVICES)}, not {device!r}.")
    if device == "cuda" and not cuda_available():
        raise ModelError("device is cuda, but there is no GPU that torch can use; choose cpu.")
    if model == GeometricRule.name:
        return GeometricRule()

    path = find_model_file(model)
    file = read_model_file(path)
    if sorted(file.info.classes) != [ACCOMMODATE, IGNORE]:
        raise ModelError(
            f"The model {path} tells {', '.join(map(str, file.info.classes))} apart,"
            f" not {ACCOMMODATE} and {IGNORE}."
        )
    if not file.graphs:
        raise ModelError(
            f"{path} is a checkpoint; make a model of it with `group-behavior export`."
        )
    if device == "auto":
        large = sum(weight.size for weight in file.weights.values()) > CUDA_WEIGHTS
        device = "cuda" if large and cuda_available() else "cpu"
    try:
        network = NetworkModel(file.info, _backend(file, device), device)
        _rehearse(network)
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        cause = " ".join(str(error).split()).rstrip(".")
        raise ModelError(f"Cannot run the model {path} on {device}: {cause}.") from error
    return network


def find_model_file(model: str | Path) -> Path:
    shipped = {path.stem: path for path in SHIPPED.glob("*.npz")}
    path = shipped.get(str(model), Path(model).expanduser())
    if path.is_file():
        return path
    if model in PRESETS:
        raise ModelError(
            f"No weights ship for {model}; train them with `group-behavior train --model {model}`"
            " and give the exported file's path."
        )
    names = ", ".join([*sorted(shipped), GeometricRule.name])
    raise ModelError(f"The model {str(model)!r} is neither a file nor one of {names}.")


def cuda_available() -> bool:
    # Importing torch takes seconds, so look for the driver first.
    if not (ctypes.util.find_library("cuda") and importlib.util.find_spec("torch")):
        return False
    import torch

    return torch.cuda.is_available()


def _backend(file: ModelFile, device: str) -> Backend:
    if device == "cpu":
        from group_models.backends.onnx_runtime import OnnxBackend

        return OnnxBackend(file.graphs)
    from group_models.backends.pytorch import TorchBackend, restore_network

    return TorchBackend(restore_network(file), device)


def _rehearse(model: NetworkModel) -> None:
    """Run every graph once, so that a faulty file fails on loading and not on live input."""
    embeddings = np.zeros((1, 3, model.embedding_size), np.float32)
    for stream in model.encoders():
        stream.set_people("abc")
        shape = 3, len(model.layout.joints), stream.architecture.body_channels
        for tick in range(stream.period):
            stream.step(tick, np.ones(shape, np.float32))
        embeddings += stream.embeddings
    history = np.ones((1, 3, 3, SCALES), np.complex128)
    probability, _ = model.classify(history, np.ones((1, 2), np.float32), embeddings)
    if not np.isfinite(probability).all():
        raise ValueError("its output is not a number")

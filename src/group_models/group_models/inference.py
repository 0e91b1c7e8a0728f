"""Loads a model by name or path, on the device that suits it."""

from functools import partial
from itertools import count
from pathlib import Path
from typing import Protocol

import numpy as np

from group_models.architecture import PRESETS
from group_models.backends import Backend
from group_models.backends.devices import DEVICES as DEVICES
from group_models.backends.devices import check_device
from group_models.backends.streams import EncoderStream, open_stream
from group_models.backends.streams.fixed_people import FixedPeople
from group_models.backends.streams.lingering import LingeringStream
from group_models.errors import ModelError
from group_models.geometric import GeometricRule
from group_models.layouts import Layout
from group_models.loading import WarmUp, no_weights, start_model
from group_models.model_file import GROUP_GRAPH, ModelInfo, read_model_file
from group_models.relations import COLUMNS, FEATURE_SETS, Floats, History

DEFAULT_MODEL = "ag-gcn"
ACCOMMODATE, IGNORE = "accommodate", "ignore"
GESTURE_WEIGHTS = "group_level.gestures.weight"
SHIPPED = Path(__file__).with_name("weights")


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
    def __init__(
        self, info: ModelInfo, backend: Backend, device: str, gestures: Floats | None = None
    ) -> None:
        """With its `GESTURE_WEIGHTS`, a gesture lingers after it is seen."""
        self._gestures = gestures
        self.name, self.trained_on, self.layout = info.name, info.trained_on, info.layout
        self.device = device
        self.embedding_size = info.architecture.embedding_size
        self.needs_joints = info.architecture.relations == "none"
        self._info, self._backend = info, backend
        self._features = FEATURE_SETS[info.architecture.relations].compute
        self._accommodate = info.classes.index(ACCOMMODATE)

    def encoders(self) -> list[EncoderStream]:
        architecture = self._info.architecture
        streams = [
            open_stream(self._backend, architecture, len(self.layout.joints), encoder)
            for encoder in range(architecture.encoders)
        ]
        if self._gestures is None:
            return streams
        return [LingeringStream(stream, self._gestures) for stream in streams]

    def classify(
        self, history: History, present: Floats, embeddings: Floats
    ) -> tuple[Floats, Floats]:
        inputs = embeddings, self._features(history, present), present
        logits, pull = self._backend.run(GROUP_GRAPH, inputs)
        logits = logits / self._info.temperature
        return np.exp(logits[:, self._accommodate] - np.logaddexp.reduce(logits, axis=1)), pull


def load_model(model: str | Path = DEFAULT_MODEL, device: str = "auto") -> Model:
    """Load `geometric`, a shipped model or a model file. Raises ModelError."""
    check_device(device)
    if model == GeometricRule.name:
        return GeometricRule()

    path = find_model_file(model)
    file = read_model_file(path)
    if sorted(file.info.classes) != [ACCOMMODATE, IGNORE]:
        raise ModelError(
            f"The model {path} tells {', '.join(map(str, file.info.classes))} apart,"
            f" not {ACCOMMODATE} and {IGNORE}."
        )
    build = partial(NetworkModel, gestures=file.weights.get(GESTURE_WEIGHTS))
    return start_model(path, file, device, build, _warm_up)


def find_model_file(model: str | Path) -> Path:
    shipped = {path.stem: path for path in SHIPPED.glob("*.npz")}
    path = shipped.get(str(model), Path(model).expanduser())
    if path.is_file():
        return path
    if model in PRESETS:
        raise no_weights(model)
    names = ", ".join([*sorted(shipped), GeometricRule.name])
    raise ModelError(f"The model {str(model)!r} is neither a file nor one of {names}.")


def _warm_up(model: NetworkModel) -> WarmUp:
    """A newcomer and three members."""
    people, random = FixedPeople(model.encoders(), 4), np.random.default_rng(0)
    shape = 4, len(model.layout.joints), people.architecture.body_channels
    history, present = np.ones((1, 4, 3, COLUMNS), np.complex128), np.ones((1, 3), np.float32)
    for tick in count():
        embeddings = people.step(tick, random.uniform(-1, 1, shape).astype(np.float32))
        yield embeddings, *model.classify(history, present, embeddings[None])

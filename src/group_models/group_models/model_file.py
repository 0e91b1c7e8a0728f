"""The model file: a NumPy archive of JSON, weights and ONNX graphs. Nothing in it is pickled."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar, overload

import numpy as np

from group_models.activity_spec.architecture import ActivityArchitecture
from group_models.activity_spec.schema import Schema
from group_models.architecture import Architecture
from group_models.atomic import atomic_path
from group_models.errors import ModelError
from group_models.layouts import Layout
from group_models.relations import FEATURE_SETS, RATE, Floats

FORMAT_VERSION, ACTIVITY_FORMAT_VERSION = 1, 2
"""Skeleton models keep the first, so that every release reads them."""
MAX_BYTES = 1 << 30
MAX_PACKING, SMALL_BYTES = 20, 32 << 20
"""Weights hardly pack, so only a small file may unpack to so many times its size."""
MAX_SIZE, MAX_LAYERS, MAX_HISTORY_VALUES = 4096, 16, 1 << 26
"""Of an architecture. The last bounds what a stream keeps of one person."""
GROUP_GRAPH = "group"
"""A skeleton model has this graph and a `stage_graph` for each stage of each encoder."""
STEPS_GRAPH, DECODER_GRAPH = "steps", "decoder"
"""The graphs of an activity model."""


def stage_graph(encoder: int, stage: int) -> str:
    return f"encoder{encoder}.stage{stage}"


@dataclass(frozen=True)
class ModelInfo:
    subject: ClassVar[str] = "a skeleton model"
    name: str
    architecture: Architecture
    layout: Layout
    classes: tuple[str, ...]
    temperature: float
    """Calibration: logits are divided by this."""
    trained_on: str
    scores: Mapping[str, Any]
    fingerprints: str = ""
    """Of the training data, by which scoring on it is noticed."""

    def to_mapping(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "name": self.name,
            "trained_on": self.trained_on,
            "scores": self.scores,
            "fingerprints": self.fingerprints,
            "classes": self.classes,
            "temperature": self.temperature,
            "rate": RATE,
            "architecture": self.architecture.to_mapping(),
            "layout": self.layout.to_mapping(),
        }

    @classmethod
    def from_mapping(cls, data: Mapping[str, Any]) -> "ModelInfo":
        """Raises ValueError with a reason, or KeyError or TypeError if `data` is malformed."""
        architecture = Architecture.from_mapping(data["architecture"])
        if architecture.relations not in FEATURE_SETS or data["rate"] != RATE:
            raise _UnsupportedError(
                "it needs features that this release lacks; upgrade the package"
            )
        if not 0 < data["temperature"] < np.inf:
            raise ValueError("the temperature must be positive")
        return cls(
            name=str(data["name"]),
            architecture=architecture,
            layout=Layout.from_mapping(data["layout"]),
            classes=tuple(map(str, data["classes"])),
            temperature=float(data["temperature"]),
            trained_on=str(data["trained_on"]),
            scores=dict(data["scores"]),
            fingerprints=str(data.get("fingerprints", "")),
        )


@dataclass(frozen=True)
class ActivityInfo:
    subject: ClassVar[str] = "an activity model"
    name: str
    architecture: ActivityArchitecture
    schema: Schema
    classes: Mapping[str, tuple[str, ...]]
    """Of each level that it answers, in the order of the logits: individual, then group."""
    temperatures: Mapping[str, float]
    trained_on: str
    scores: Mapping[str, Any]
    fingerprints: str = ""
    """Of the training data, by which scoring on it is noticed."""

    def to_mapping(self) -> dict[str, Any]:
        return {
            "format_version": ACTIVITY_FORMAT_VERSION,
            "name": self.name,
            "trained_on": self.trained_on,
            "scores": self.scores,
            "fingerprints": self.fingerprints,
            "classes": self.classes,
            "temperatures": self.temperatures,
            "architecture": asdict(self.architecture),
            "schema": self.schema.to_mapping(),
        }

    @classmethod
    def from_mapping(cls, data: Mapping[str, Any]) -> "ActivityInfo":
        """Raises KeyError, TypeError or ValueError if `data` is malformed."""
        temperatures = {level: float(data["temperatures"][level]) for level in data["classes"]}
        if not 0 < min(temperatures.values()) < np.inf:
            raise ValueError("the temperatures must be positive")
        return cls(
            name=str(data["name"]),
            architecture=ActivityArchitecture(**data["architecture"]),
            schema=Schema.from_mapping(data["schema"]),
            classes={level: tuple(map(str, names)) for level, names in data["classes"].items()},
            temperatures=temperatures,
            trained_on=str(data["trained_on"]),
            scores=dict(data["scores"]),
            fingerprints=str(data.get("fingerprints", "")),
        )


Info = TypeVar("Info", bound=ModelInfo | ActivityInfo)


@dataclass(frozen=True)
class ModelFile(Generic[Info]):
    info: Info
    weights: Mapping[str, Floats]
    graphs: Mapping[str, bytes]
    """The same weights as ONNX graphs. Empty in a checkpoint that has not been exported."""


class _UnsupportedError(ValueError):
    """A well-formed file that this release will not load."""


def write_model_file(path: Path, file: ModelFile[Any]) -> None:
    blobs = {f"graphs/{name}": graph for name, graph in file.graphs.items()}
    blobs["info"] = json.dumps(file.info.to_mapping()).encode()
    arrays: dict[str, Any] = {name: np.frombuffer(blob, np.uint8) for name, blob in blobs.items()}
    arrays |= {f"weights/{name}": value for name, value in file.weights.items()}
    with atomic_path(path) as partial, partial.open("wb") as stream:
        np.savez_compressed(stream, **arrays)


@overload
def read_model_file(path: Path) -> ModelFile[ModelInfo]: ...
@overload
def read_model_file(path: Path, wanted: type[Info]) -> ModelFile[Info]: ...
def read_model_file(path: Path, wanted: Any = ModelInfo) -> ModelFile[Any]:
    """Refuses a model of the other kind than the `wanted` one."""
    file = read_any_model_file(path)
    if not isinstance(file.info, wanted):
        raise ModelError(f"{path} is {file.info.subject}, but this needs {wanted.subject}.")
    return file


def read_any_model_file(path: Path) -> ModelFile[Any]:
    with _opened(path) as archive:
        info = _parse_info(archive)
        graphs = {name: blob.tobytes() for name, blob in _folder(archive, "graphs/").items()}
        return ModelFile(info, _folder(archive, "weights/"), graphs)


def read_model_info(path: Path) -> ModelInfo | ActivityInfo:
    """Quick, as it leaves the weights packed."""
    with _opened(path) as archive:
        return _parse_info(archive)


@contextmanager
def _opened(path: Path) -> Iterator[Mapping[str, Any]]:
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
            assert archive.zip is not None
            limit = min(SMALL_BYTES + MAX_PACKING * stream.seek(0, os.SEEK_END), MAX_BYTES)
            if sum(entry.file_size for entry in archive.zip.infolist()) > limit:
                raise _UnsupportedError(f"it unpacks to more than {limit >> 20} MB")
            yield archive
    except _UnsupportedError as error:
        raise ModelError(f"Cannot load the model {path}: {error}.") from error
    except OSError as error:
        raise ModelError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    except Exception as error:  # numpy passes on the errors of zip, zlib and its header parser.
        raise ModelError(
            f"Cannot load the model {path}: it is damaged, or was not written by"
            " `group-behavior export` (pickled weights are never loaded)."
        ) from error


def _parse_info(archive: Mapping[str, Any]) -> ModelInfo | ActivityInfo:
    data = json.loads(archive["info"].tobytes())
    if data["format_version"] == FORMAT_VERSION:
        return _bounded(ModelInfo.from_mapping(data))
    if data["format_version"] == ACTIVITY_FORMAT_VERSION:
        return _bounded(ActivityInfo.from_mapping(data))
    raise _UnsupportedError(
        f"it has format version {data['format_version']} and this release reads"
        f" versions {FORMAT_VERSION} and {ACTIVITY_FORMAT_VERSION}; upgrade the package"
    )


def _bounded(info: Info) -> Info:
    """Memory is set aside by these numbers before any graph has run."""
    sizes = asdict(info.architecture)
    sizes |= sizes.pop("encoder", {})
    widest = 1
    for name, size in sizes.items():
        limit = MAX_LAYERS if name.endswith(("layers", "encoders")) else MAX_SIZE
        numbers = size if isinstance(size, tuple) else () if isinstance(size, str) else (size,)
        if len(numbers) > MAX_LAYERS or not all(0 <= number <= limit for number in numbers):
            raise _UnsupportedError(f"its architecture's {name} is beyond the limits")
        if name != "window":
            widest = max((widest, *numbers))
    if isinstance(info, ModelInfo):
        ticks, joints = info.architecture.history_ticks, len(info.layout.joints)
        if ticks > 4 * MAX_SIZE or ticks * joints * widest > MAX_HISTORY_VALUES:
            raise _UnsupportedError(f"it would keep too much of each person ({ticks:,} ticks)")
    return info


def _folder(archive: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    return {name.removeprefix(prefix): archive[name] for name in archive if name.startswith(prefix)}

"""Keeps examples in a file, so that the next run need not simulate their scenes again.

The first line says what they were made from. Each example is a line of JSON, then its arrays.
"""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from group_models.atomic import atomic_path
from group_training.datasets.labels import Label
from group_training.encounters.examples.store import Body, Example, Gesture
from group_training.engine.errors import TrainingError


def cached(
    path: Path, origin: Mapping[str, object], make: Callable[[], Iterable[Example]]
) -> Iterator[Example]:
    """The examples in `path`. If there is no such file, `make` gives them first."""
    heading = _line(origin)
    if not path.exists():
        with atomic_path(path) as partial, partial.open("wb") as file:
            file.write(heading)
            for example in make():
                _write(file, example)
            file.write(_line(None))
    advice = "delete it, or give --cache another file"
    with path.open("rb") as file:
        if file.read(len(heading)) != heading:
            raise TrainingError(
                f"{path} does not hold these scenes as this model and release read them; {advice}."
            )
        try:
            while fields := json.loads(file.readline()):
                yield _read(file, fields)
        except (KeyError, TypeError, ValueError) as error:
            raise TrainingError(f"{path} is damaged; {advice}.") from error


def _line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


def _write(file: IO[bytes], example: Example) -> None:
    arrays: list[NDArray[Any]] = []

    def describe(array: NDArray[Any]) -> tuple[str, tuple[int, ...]]:
        arrays.append(array)
        return array.dtype.str, array.shape

    gestures = [(person, kind, ticks.start, ticks.stop) for person, kind, ticks in example.gestures]
    fields = vars(example.map_arrays(describe)) | {"gestures": gestures}
    del fields["fingerprints"]  # Only recordings have any.
    file.write(_line(fields))
    file.writelines(array.tobytes() for array in arrays)


def _read(file: IO[bytes], fields: dict[str, Any]) -> Example:
    def load(description: tuple[str, list[int]]) -> NDArray[Any]:
        dtype, shape = np.dtype(description[0]), description[1]
        return np.frombuffer(file.read(dtype.itemsize * math.prod(shape)), dtype).reshape(shape)

    label = Label(*fields["label"])
    fields |= {
        "label": label._replace(members=tuple(label.members)),
        "bodies": [body and Body(*body) for body in fields["bodies"]],
        "gestures": tuple(Gesture(who, kind, range(*at)) for who, kind, *at in fields["gestures"]),
    }
    return Example(**fields).map_arrays(load)

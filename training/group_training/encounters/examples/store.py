"""One labelled interval as arrays, and a scratch file that keeps those arrays out of memory."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_models.relations import Floats
from group_training.datasets.labels import Label

_ALIGNMENT = 16


class Body(NamedTuple):
    first_tick: int
    joints: NDArray[np.float16]
    """(ticks, joints, channels), from the start of an encoder period."""


class Gesture(NamedTuple):
    person: int
    """An index into the example's people."""
    kind: str
    """One of `GESTURES`."""
    ticks: range


@dataclass(frozen=True)
class Example:
    """An unbroken stretch of one label. People are the newcomer, then the members."""

    label: Label
    ticks: NDArray[np.int64]
    """The ticks to classify: the last of each encoder period."""
    means: NDArray[np.complex64]
    """(ticks, people, 3, time constants)."""
    baselines: NDArray[np.complex64]
    """(choices, ticks, people, 3, other columns): a choice is when the encounter began."""
    present: NDArray[np.bool_]
    """(ticks, members): whom the model is told of."""
    bodies: tuple[Body | None, ...]
    landmarks: Floats
    """(every tick from `ticks[0]`, people, 1 + contact joints, 3); empty for a live model."""
    gestures: tuple[Gesture, ...] = ()
    """Known only in simulated scenes."""
    embeddings: NDArray[np.float16] | None = None
    """(ticks, people, size), which stand in for `bodies` in a draw without them."""
    fingerprints: frozenset[str] = frozenset()
    """Of the recording during the label."""

    @property
    def split_group(self) -> str:
        return self.label.split_group

    def map_arrays(self, change: Callable[[Any], Any]) -> "Example":
        names = "ticks", "means", "baselines", "present", "landmarks"
        bodies = tuple(body and body._replace(joints=change(body.joints)) for body in self.bodies)
        return replace(self, bodies=bodies, **{name: change(getattr(self, name)) for name in names})


def spool(examples: Iterable[Example], folder: Path) -> tuple[list[Example], str]:
    """The examples, mapped from a nameless file in `folder`, and a digest of them.

    The system pages them in as batches need them, and frees the file however the process ends.
    """
    folder.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256()
    with tempfile.TemporaryFile(dir=folder) as scratch:

        def write(array: NDArray[Any]) -> dict[str, Any]:
            place = {"shape": array.shape, "dtype": array.dtype, "offset": scratch.tell()}
            data = array.tobytes() + bytes(-array.nbytes % _ALIGNMENT)
            scratch.write(data)
            digest.update(data)
            return place

        written = []
        for example in examples:
            digest.update(repr(example.label).encode())
            written.append(example.map_arrays(write))
        scratch.write(bytes(_ALIGNMENT))  # An empty file cannot be mapped.
        scratch.flush()
        mapped = np.memmap(scratch, mode="r")
    read = [e.map_arrays(lambda place: np.ndarray(buffer=mapped, **place)) for e in written]
    return read, digest.hexdigest()

"""A fixed set of people in a model's streams, for trials and timings."""

from collections.abc import Sequence

import numpy as np

from group_models.backends.streams.base import EncoderStream
from group_models.relations import Floats


class FixedPeople:
    """The newcomers come first, in bodies and embeddings alike."""

    def __init__(self, streams: Sequence[EncoderStream], people: int, newcomers: int = 1) -> None:
        parts = [slice(newcomers), slice(newcomers, None)] if len(streams) > 1 else [slice(None)]
        self._parts = list(zip(reversed(streams), parts, strict=True))
        self.architecture = streams[0].architecture
        for stream, part in self._parts:
            stream.set_people([str(person) for person in range(people)][part])

    def step(self, tick: int, bodies: Floats) -> Floats:
        for stream, part in self._parts:
            stream.step(tick, bodies[part])
        return np.concatenate([stream.embeddings for stream, _ in self._parts])

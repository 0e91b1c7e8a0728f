"""The stream of an encoder that reads its whole window afresh."""

import numpy as np

from group_models.architecture import Architecture
from group_models.backends import Backend
from group_models.backends.streams.base import EncoderStream, take_or_blank
from group_models.model_file import stage_graph
from group_models.relations import Floats


class WindowStream(EncoderStream):
    """Keeps the last window, and encodes it as each period ends."""

    def __init__(
        self, backend: Backend, architecture: Architecture, joints: int, encoder: int
    ) -> None:
        super().__init__(architecture)
        self._backend = backend
        self._graph = stage_graph(encoder, 0)
        shape = 0, architecture.window, joints, architecture.body_channels
        self._ring = np.zeros(shape, np.float32)

    def step(self, tick: int, bodies: Floats) -> None:
        self._ring[:, tick % self.architecture.window] = bodies
        if (tick + 1) % self.period == 0:
            windows = np.roll(self._ring, -(tick + 1), axis=1)
            (self._embeddings,) = self._backend.run(self._graph, [windows])

    def _regather(self, rows: list[int]) -> None:
        self._ring = take_or_blank(self._ring, rows)

"""Runs an encoder one tick at a time, to the same result as a pass over the whole clip."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from group_models.architecture import Architecture, GraphSizes
from group_models.backends import Backend
from group_models.relations import Floats

GROUP_GRAPH = "group"


def stage_graph(encoder: int, stage: int) -> str:
    return f"encoder{encoder}.stage{stage}"


class EncoderStream(ABC):
    """The state of one encoder for a changing set of people."""

    def __init__(self, backend: Backend, architecture: Architecture) -> None:
        self._backend = backend
        self.architecture = architecture
        self.period = architecture.period
        self.ids: tuple[str, ...] = ()
        self.embeddings = np.zeros((0, architecture.embedding_size), np.float32)
        """One row for each of `ids`."""

    def set_people(self, ids: Sequence[str]) -> None:
        """Keep the state of those who stay, and start the others from nothing.

        Someone who starts on a tick that is a multiple of `period` matches the whole pass exactly.
        """
        known = {person: row for row, person in enumerate(self.ids)}
        rows = [known.get(person, len(known)) for person in ids]
        self._regather(rows)
        self.embeddings = _take_or_blank(self.embeddings, rows)
        self.ids = tuple(ids)

    @abstractmethod
    def step(self, tick: int, bodies: Floats) -> None:
        """Take in (people, joints, channels) for the tick after the previous call's."""

    @abstractmethod
    def _regather(self, rows: list[int]) -> None: ...


def open_stream(
    backend: Backend, architecture: Architecture, joints: int, encoder: int
) -> EncoderStream:
    if isinstance(architecture.encoder, GraphSizes):
        return _GraphStream(backend, architecture, architecture.encoder, joints, encoder)
    return _WindowStream(backend, architecture, joints, encoder)


def _take_or_blank(array: Floats, rows: list[int], axis: int = 0) -> Floats:
    """The row after the last stands for zeros."""
    blank = np.zeros((*array.shape[:axis], 1, *array.shape[axis + 1 :]), np.float32)
    return np.concatenate([array, blank], axis).take(rows, axis)


class _WindowStream(EncoderStream):
    """Keeps the last window, and encodes it as each period ends."""

    def __init__(
        self, backend: Backend, architecture: Architecture, joints: int, encoder: int
    ) -> None:
        super().__init__(backend, architecture)
        self._graph = stage_graph(encoder, 0)
        shape = 0, architecture.window, joints, architecture.body_channels
        self._ring = np.zeros(shape, np.float32)

    def step(self, tick: int, bodies: Floats) -> None:
        self._ring[:, tick % self.architecture.window] = bodies
        if (tick + 1) % self.period == 0:
            windows = np.roll(self._ring, -(tick + 1), axis=1)
            (embeddings,) = self._backend.run(self._graph, [self._backend.upload(windows)])
            self.embeddings = self._backend.download(embeddings)

    def _regather(self, rows: list[int]) -> None:
        self._ring = _take_or_blank(self._ring, rows)


class _Stage:
    """What one stage remembers. Past outputs are kept as they came, so a step copies nothing."""

    def __init__(self, sizes: GraphSizes, window: int, graph: str, stage: int) -> None:
        self.graph = graph
        self.stride = 1 << stage
        self.channels = sizes.channels[stage]
        self.dilations = sizes.dilations
        self.taps: list[deque[Any]] = [
            deque(maxlen=(sizes.kernel - 1) * dilation) for dilation in self.dilations
        ]
        self.outputs: deque[Any] = deque(maxlen=2)
        self.is_pooled = stage >= sizes.first_pooled
        self.pool = np.zeros((window // self.stride, 0, self.channels), np.float32)
        start = sum(sizes.channels[sizes.first_pooled : stage])
        self.columns = slice(start, start + self.channels)


class _GraphStream(EncoderStream):
    """Does one tick's work on each tick."""

    def __init__(
        self,
        backend: Backend,
        architecture: Architecture,
        sizes: GraphSizes,
        joints: int,
        encoder: int,
    ) -> None:
        super().__init__(backend, architecture)
        self._joints = joints
        self._stages = [
            _Stage(sizes, architecture.window, stage_graph(encoder, stage), stage)
            for stage in range(len(sizes.channels))
        ]

    def step(self, tick: int, bodies: Floats) -> None:
        backend = self._backend
        inputs = [backend.upload(bodies)]
        for stage in self._stages:
            if (tick + 1) % stage.stride:
                break
            for queue, dilation in zip(stage.taps, stage.dilations, strict=True):
                inputs.extend(islice(queue, 0, None, dilation))
            output, joint_mean, *taps = backend.run(stage.graph, inputs)
            for queue, tap in zip(stage.taps, taps, strict=True):
                queue.append(tap)
            stage.outputs.append(output)
            if stage.is_pooled:
                window = len(stage.pool)
                stage.pool[tick // stage.stride % window] = backend.download(joint_mean)
                # Summed afresh, since a running sum drifts.
                np.divide(np.add.reduce(stage.pool), window, self.embeddings[:, stage.columns])
            inputs = list(stage.outputs)

    def _regather(self, rows: list[int]) -> None:
        for stage in self._stages:
            shape = (len(self.ids), self._joints, stage.channels)
            for queue in (*stage.taps, stage.outputs):
                assert queue.maxlen
                earlier = [self._backend.download(item).reshape(shape) for item in queue]
                queue.extend(
                    self._backend.upload(_take_or_blank(item, rows).reshape(-1, stage.channels))
                    for item in earlier or [np.zeros(shape, np.float32)] * queue.maxlen
                )
            stage.pool = _take_or_blank(stage.pool, rows, axis=1)

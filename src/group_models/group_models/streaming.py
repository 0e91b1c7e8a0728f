"""Runs an encoder one tick at a time, at one tick's cost, to the same result as a whole pass."""

from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from group_models.architecture import Architecture
from group_models.backends import Backend
from group_models.relations import Floats

GROUP_GRAPH = "group"


def stage_graph(encoder: int, stage: int) -> str:
    return f"encoder{encoder}.stage{stage}"


class _Stage:
    """What one stage remembers. Past outputs are kept as they came, so a step copies nothing."""

    def __init__(self, architecture: Architecture, graph: str, stage: int) -> None:
        self.graph = graph
        self.stride = 1 << stage
        self.channels = architecture.channels[stage]
        self.dilations = architecture.dilations
        self.taps: list[deque[Any]] = [
            deque(maxlen=(architecture.kernel - 1) * dilation) for dilation in self.dilations
        ]
        self.outputs: deque[Any] = deque(maxlen=2)
        window = architecture.pooled_ticks // self.stride
        self.pool = np.zeros((window, 0, self.channels), np.float32)
        start = sum(architecture.channels[:stage])
        self.columns = slice(start, start + self.channels)


class EncoderStream:
    """The state of one encoder for a changing set of people."""

    def __init__(
        self, backend: Backend, architecture: Architecture, joints: int, encoder: int
    ) -> None:
        self._backend = backend
        self._joints = joints
        self._stages = [
            _Stage(architecture, stage_graph(encoder, stage), stage)
            for stage in range(len(architecture.channels))
        ]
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

        def regather(array: Floats, axis: int = 0) -> Floats:
            blank = np.zeros((*array.shape[:axis], 1, *array.shape[axis + 1 :]), np.float32)
            return np.concatenate([array, blank], axis).take(rows, axis)

        for stage in self._stages:
            shape = (len(known), self._joints, stage.channels)
            for queue in (*stage.taps, stage.outputs):
                assert queue.maxlen
                earlier = [self._backend.download(item).reshape(shape) for item in queue]
                queue.extend(
                    self._backend.upload(regather(item).reshape(-1, stage.channels))
                    for item in earlier or [np.zeros(shape, np.float32)] * queue.maxlen
                )
            stage.pool = regather(stage.pool, axis=1)
        self.embeddings = regather(self.embeddings)
        self.ids = tuple(ids)

    def step(self, tick: int, bodies: Floats) -> None:
        """Take in (people, joints, 4) for the tick after the previous call's."""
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
            window = len(stage.pool)
            stage.pool[tick // stage.stride % window] = backend.download(joint_mean)
            # Summed afresh, since a running sum drifts.
            self.embeddings[:, stage.columns] = np.add.reduce(stage.pool) / window
            inputs = list(stage.outputs)

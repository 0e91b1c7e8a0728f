"""The stream of a graph encoder, with its state in NumPy arrays."""

from collections import deque
from itertools import islice

import numpy as np

from group_models.architecture import Architecture, GraphSizes
from group_models.backends import Backend
from group_models.backends.streams.base import EncoderStream, take_or_blank
from group_models.model_file import stage_graph
from group_models.relations import Floats


class _Stage:
    """What one stage remembers. Past outputs are kept as they came, so a step copies nothing."""

    def __init__(self, sizes: GraphSizes, window: int, graph: str, stage: int) -> None:
        self.graph = graph
        self.stride = 1 << stage
        self.channels = sizes.channels[stage]
        self.dilations = sizes.dilations
        self.taps: list[deque[Floats]] = [
            deque(maxlen=(sizes.kernel - 1) * dilation) for dilation in self.dilations
        ]
        self.outputs: deque[Floats] = deque(maxlen=2)
        self.is_pooled = stage >= sizes.first_pooled
        self.pool = np.zeros((window // self.stride, 0, self.channels), np.float32)


class GraphStream(EncoderStream):
    """Does one tick's work on each tick."""

    def __init__(
        self,
        backend: Backend,
        architecture: Architecture,
        sizes: GraphSizes,
        joints: int,
        encoder: int,
    ) -> None:
        super().__init__(architecture)
        self.refresh_period = 1 << sizes.first_pooled
        self._backend = backend
        self._joints = joints
        self._stages = [
            _Stage(sizes, architecture.window, stage_graph(encoder, stage), stage)
            for stage in range(len(sizes.channels))
        ]

    @property
    def embeddings(self) -> Floats:
        # Summed afresh, since a running sum drifts.
        pools = (stage.pool for stage in self._stages if stage.is_pooled)
        return np.concatenate([np.add.reduce(pool) / len(pool) for pool in pools], axis=1)

    def step(self, tick: int, bodies: Floats) -> None:
        inputs = [bodies]
        for stage in self._stages:
            if (tick + 1) % stage.stride:
                break
            for queue, dilation in zip(stage.taps, stage.dilations, strict=True):
                inputs.extend(islice(queue, 0, None, dilation))
            output, joint_mean, *taps = self._backend.run(stage.graph, inputs)
            for queue, tap in zip(stage.taps, taps, strict=True):
                queue.append(tap)
            stage.outputs.append(output)
            stage.pool[tick // stage.stride % len(stage.pool)] = joint_mean
            inputs = list(stage.outputs)

    def _regather(self, rows: list[int]) -> None:
        for stage in self._stages:
            shape = (len(self.ids), self._joints, stage.channels)
            for queue in (*stage.taps, stage.outputs):
                assert queue.maxlen
                earlier = [item.reshape(shape) for item in queue]
                queue.extend(
                    take_or_blank(item, rows).reshape(-1, stage.channels)
                    for item in earlier or [np.zeros(shape, np.float32)] * queue.maxlen
                )
            stage.pool = take_or_blank(stage.pool, rows, axis=1)

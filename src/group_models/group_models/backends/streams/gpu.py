"""The stream of a graph encoder whose state stays on the GPU, so that a tick is one CUDA graph.

A graph replays fixed addresses. So the past lives in rings, and each tick uploads the slots to
read and write along with the bodies; and there is room for more people than are present.
"""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from group_models.architecture import Architecture, GraphSizes
from group_models.backends.pytorch import TorchBackend
from group_models.backends.streams.base import EncoderStream
from group_models.model_file import stage_graph
from group_models.relations import Floats

MIN_ROOM = 4


class _Stage:
    def __init__(
        self, backend: TorchBackend, sizes: GraphSizes, window: int, graph: str, stage: int
    ) -> None:
        self.module, self.dtype = backend.modules[graph], backend.dtypes[graph]
        self.stride, self.channels = 1 << stage, sizes.channels[stage]
        self.columns = sizes.columns(stage) if stage >= sizes.first_pooled else None
        self.window = window // self.stride
        # One ring holds the last output, then each layer's past spatial outputs.
        reads, writes, self.length = [(0, 0, 1)], [(0, 0, 1)], 1
        for dilation in sizes.dilations:
            reach = (sizes.kernel - 1) * dilation
            reads += [(self.length, offset, reach) for offset in range(0, reach, dilation)]
            writes.append((self.length, 0, reach))
            self.length += reach
        self.slots = [reads, writes, [(0, 0, self.window)]]
        """To read, to write and to pool. Each is `first + (step + offset) % count`."""


class GpuStream(EncoderStream):
    """`step` only queues the work, so several encoders run at the same time."""

    def __init__(
        self,
        backend: TorchBackend,
        architecture: Architecture,
        sizes: GraphSizes,
        joints: int,
        encoder: int,
    ) -> None:
        super().__init__(architecture)
        self.refresh_period = 1 << sizes.first_pooled
        self._cache = backend.open_cache(encoder)
        self._stages = [
            _Stage(backend, sizes, architecture.window, stage_graph(encoder, stage), stage)
            for stage in range(len(sizes.channels))
        ]
        parts = [(stage.stride, part) for stage in self._stages for part in stage.slots]
        self._slots = np.array([(stride, *slot) for stride, part in parts for slot in part]).T
        self._slot_counts = [len(part) for _, part in parts]
        self._bodies = np.zeros((0, joints, architecture.body_channels), np.float32)
        self._is_behind = False
        # People are the second axis of each.
        empty = partial(torch.zeros, device=self._cache.device)
        self._rings = [empty(s.length, 0, joints, s.channels, dtype=s.dtype) for s in self._stages]
        self._pools = [empty(s.window, 0, s.channels) for s in self._stages]
        self._means = [empty(1, 0, architecture.embedding_size)]

    @property
    def embeddings(self) -> Floats:
        if self._is_behind:
            self._embeddings, self._is_behind = self._cache.result()[0][: len(self.ids)], False
        return self._embeddings

    def step(self, tick: int, bodies: Floats) -> None:
        due = sum((tick + 1) % stage.stride == 0 for stage in self._stages)
        stride, first, offset, count = self._slots
        self._bodies[: len(bodies)] = bodies
        slots = first + (tick // stride + offset) % count
        self._cache.start(due, partial(self._advance, due), [self._bodies, slots])
        self._is_behind = True

    def _advance(self, due: int, bodies: Tensor, slots: Tensor) -> list[Tensor]:
        parts, means = iter(slots.split(self._slot_counts)), self._means[0][0]
        inputs = [bodies.to(self._stages[0].dtype)]
        for stage, ring, pool in zip(self._stages[:due], self._rings, self._pools, strict=False):
            rows = ring.flatten(1, 2)
            previous, *taps = rows.index_select(0, next(parts))
            output, joint_mean, *taps = stage.module(*inputs, *taps)
            rows.index_copy_(0, next(parts), torch.stack([output, *taps]))
            pooled = next(parts)
            if stage.columns:
                pool.index_copy_(0, pooled, joint_mean[None].float())
                torch.mean(pool, dim=0, out=means[:, stage.columns])
            inputs = [previous, output]
        return [means]

    def _regather(self, rows: list[int]) -> None:
        room, needed = len(self._bodies), max(1 << (len(rows) - 1).bit_length(), MIN_ROOM)
        # Other room means recording the graphs again, so a little spare is kept.
        resized = not needed <= room <= 2 * needed
        kept = [(new, old) for new, old in enumerate(rows) if old < len(self.ids)]
        with self._cache.ordered():
            new, old = torch.tensor(kept, dtype=torch.int64).view(-1, 2).T.to(self._cache.device)
            for tensors in (self._rings, self._pools, self._means):
                for index, tensor in enumerate(tensors):
                    staying = tensor[:, old]
                    if resized:
                        tensors[index] = tensor.new_empty(len(tensor), needed, *tensor.shape[2:])
                    tensors[index].zero_()[:, new] = staying
        if resized:
            self._bodies = np.zeros((needed, *self._bodies.shape[1:]), np.float32)
            self._cache.forget()

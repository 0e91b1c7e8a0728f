"""The device, and the other processes that `torchrun` may have started for this run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, distributed, nn

from group_models.architecture import Architecture, TransformerSizes
from group_models.backends.devices import check_device
from group_training.engine.settings import TrainingSettings


@dataclass(frozen=True)
class Processes:
    device: torch.device
    rank: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        """Only the first process reads and writes a run's folder."""
        return self.rank == 0

    @property
    def has_bf16(self) -> bool:
        """Emulated, it is slower than fp32."""
        if self.device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.cpu._is_avx512_bf16_supported()

    def gains_from_bf16(self, architecture: Architecture) -> bool:
        """On a CPU, a transformer is slower in it."""
        has_attention = isinstance(architecture.encoder, TransformerSizes)
        return self.has_bf16 and (self.device.type == "cuda" or not has_attention)

    def synchronised(self, network: nn.Module) -> nn.Module:
        """The network, with its gradients averaged over the processes."""
        if self.count == 1:
            return network
        # A batch may leave an encoder out. Running statistics are shared as an epoch ends.
        return nn.parallel.DistributedDataParallel(
            network, find_unused_parameters=True, broadcast_buffers=False
        )

    def share_buffers(self, network: nn.Module) -> None:
        """Give every process the first one's running statistics."""
        for buffer in network.buffers() if self.count > 1 else ():
            distributed.broadcast(buffer, 0)

    def total(self, tensor: Tensor) -> Tensor:
        if self.count > 1:
            distributed.all_reduce(tensor)
        return tensor

    def from_leader(self, data: bytes) -> bytes:
        """The first process's `data`, in every process."""
        if self.count == 1:
            return data
        size = int(self.total(torch.tensor(len(data) * self.leads, device=self.device)))
        array = np.frombuffer(data if self.leads else bytes(size), np.uint8)
        return self.total(torch.tensor(array, device=self.device)).cpu().numpy().tobytes()


@contextmanager
def start_processes(settings: TrainingSettings) -> Iterator[Processes]:
    torch.set_num_threads(settings.threads)
    device = _device(settings.device)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Processes(device)
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Processes(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()


def _device(name: str) -> torch.device:
    check_device(name)
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    torch.cuda.set_device(device)
    return device

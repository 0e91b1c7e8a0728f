"""The CUDA back end: the torch modules themselves."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from group_models.backends.cuda_graphs import Arrays, GraphCache
from group_models.model_file import GROUP_GRAPH, ActivityInfo, ModelFile
from group_models.networks import Network, build_network
from group_models.networks.activity import restore_activity_network
from group_models.networks.encoder import Graph


def restore_network(file: ModelFile) -> Network:
    network = build_network(file.info.architecture, file.info.layout, len(file.info.classes))
    network.load_state_dict({name: torch.tensor(value) for name, value in file.weights.items()})
    return network.eval()


class TorchBackend:
    """Takes over the graphs' modules. They compute in float32, unless `dtypes` says otherwise."""

    keeps_state = True

    def __init__(
        self,
        graphs: Mapping[str, Graph],
        device: str,
        dtypes: Mapping[str, torch.dtype] | None = None,
    ) -> None:
        self._device = torch.device(device)
        self.dtypes = dict.fromkeys(graphs, torch.float32) | dict(dtypes or {})
        self.modules = {
            name: graph.module.eval().to(self._device, self.dtypes[name])
            for name, graph in graphs.items()
        }
        self._streams: dict[Hashable, torch.cuda.Stream] = defaultdict(torch.cuda.Stream)
        if self._device.type == "cuda":
            torch.cuda.synchronize()  # Caches do not wait for the stream that placed the weights.
        self._cache = self.open_cache(None)

    def open_cache(self, purpose: Hashable) -> GraphCache:
        """Caches of one purpose share a CUDA stream, since each stream costs a cuBLAS workspace."""
        return GraphCache(
            self._device, self._streams[purpose] if self._device.type == "cuda" else None
        )

    def run(self, graph: str, inputs: Arrays) -> Arrays:
        self._cache.start(graph, partial(self._call, graph), inputs)
        return self._cache.result()

    def _call(self, graph: str, *inputs: Tensor) -> Sequence[Tensor]:
        outputs = self.modules[graph](*_cast(inputs, self.dtypes[graph]))
        return _cast(outputs, torch.float32)


def in_each_precision(
    file: ModelFile[Any], device: str, reduced: Sequence[torch.dtype] = (torch.float16,)
) -> Iterator[TorchBackend]:
    """Full precision, then the encoders in each of `reduced`. They do nearly all the work.

    An activity model is never reduced: its state would gather rounding errors all match long.
    """
    if isinstance(file.info, ActivityInfo):
        yield TorchBackend(restore_activity_network(file).graphs(), device)
        return
    for dtype in (torch.float32, *reduced):
        graphs = restore_network(file).graphs()
        yield TorchBackend(graphs, device, dict.fromkeys(graphs.keys() - {GROUP_GRAPH}, dtype))


def _cast(tensors: Sequence[Tensor], dtype: torch.dtype) -> list[Tensor]:
    return [tensor.to(dtype) if tensor.is_floating_point() else tensor for tensor in tensors]

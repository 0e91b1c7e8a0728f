"""Runs torch functions from arrays to arrays, replaying repeated calls as CUDA graphs.

A tick is a hundred tiny kernels. Launched one by one they take far longer than they compute.
"""

import gc
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

Function = Callable[..., Sequence[Tensor]]
Arrays = Sequence[NDArray[Any]]

MAX_SHAPES = 64
"""Kinds of call that a cache remembers. Beyond these, the least recent is forgotten."""


class _Recording:
    """The kernels of one call, with the copies from and to pinned host memory."""

    def __init__(self, inputs: Arrays, outputs: Sequence[Tensor]) -> None:
        self._inputs = [torch.tensor(array).contiguous().pin_memory() for array in inputs]
        self._outputs = [torch.empty(o.shape, dtype=o.dtype, pin_memory=True) for o in outputs]
        self.inputs = [tensor.numpy() for tensor in self._inputs]
        self.outputs = [tensor.numpy() for tensor in self._outputs]
        self.graph = torch.cuda.CUDAGraph()

    def capture(self, function: Function, device: torch.device, pool: Any) -> None:
        # Not `torch.cuda.graph`, which first waits for the whole device and empties its cache.
        collecting = gc.isenabled()
        gc.disable()  # Collecting another graph would spoil the capture.
        self.graph.capture_begin(pool, capture_error_mode="thread_local")
        try:
            results = function(*(host.to(device, non_blocking=True) for host in self._inputs))
            for host, result in zip(self._outputs, results, strict=True):
                host.copy_(result, non_blocking=True)
        finally:
            self.graph.capture_end()
            if collecting:
                gc.enable()


class GraphCache:
    """A queue of calls. Caches on different CUDA streams work at the same time."""

    def __init__(self, device: torch.device, stream: torch.cuda.Stream | None) -> None:
        self.device, self._stream = device, stream
        self._calls: OrderedDict[Hashable, _Recording | Sequence[Tensor]] = OrderedDict()
        """A call's recording, or after its first run only the form of its outputs."""
        self._outputs: Arrays = ()

    @contextmanager
    def ordered(self) -> Iterator[None]:
        """Torch operations in here take their turn in the queue."""
        # cuDNN's default of TF32 would move an LSTM's answers away from the CPU's.
        exact = torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
        with torch.inference_mode(), torch.cuda.stream(self._stream), exact:
            yield

    def start(self, name: Hashable, function: Function, inputs: Arrays) -> None:
        """Queue a call. Its kernels may depend on `name` and on shapes, but not on values."""
        if self._stream is None:
            self._run(function, inputs)
            return
        self._stream.synchronize()  # The last replay may still be reading its inputs.
        key = name, *(array.shape for array in inputs)
        known = self._calls.pop(key, None)
        if known is None:  # Libraries set themselves up in a first run, which cannot be captured.
            self._calls[key] = [tensor.to("meta") for tensor in self._run(function, inputs)]
            if len(self._calls) > MAX_SHAPES:
                self._calls.popitem(last=False)
            return
        if not isinstance(known, _Recording):
            known = self._record(function, inputs, known)
        self._calls[key] = known
        for pinned, array in zip(known.inputs, inputs, strict=True):
            pinned[...] = array
        # A replay may update generator state that the capture made in inference mode.
        with torch.inference_mode(), torch.cuda.stream(self._stream):
            known.graph.replay()
        self._outputs = known.outputs

    def result(self) -> Arrays:
        """Wait for the last call's outputs."""
        if self._stream is not None:
            self._stream.synchronize()
        return [array.copy() for array in self._outputs]

    def forget(self) -> None:
        """Drop the recordings, once the tensors that they use have been replaced."""
        if self._stream is not None:
            self._stream.synchronize()
            self._calls.clear()
            torch.cuda.empty_cache()  # Nothing else returns the memory of dropped graphs.

    def _run(self, function: Function, inputs: Arrays) -> Sequence[Tensor]:
        with self.ordered():
            outputs = function(*(torch.tensor(array, device=self.device) for array in inputs))
            self._outputs = [tensor.cpu().numpy() for tensor in outputs]
        return outputs

    def _record(self, function: Function, inputs: Arrays, outputs: Sequence[Tensor]) -> _Recording:
        # A cache's graphs never run at once, so they can share their working memory.
        others = (call.graph for call in self._calls.values() if isinstance(call, _Recording))
        pool = next((graph.pool() for graph in others), None)
        with self.ordered():
            recording = _Recording(inputs, outputs)
            recording.capture(function, self.device, pool)
        return recording

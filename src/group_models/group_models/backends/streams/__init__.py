"""Runs an encoder one tick at a time, to the same result as a pass over the whole clip."""

from group_models.architecture import Architecture, GraphSizes
from group_models.backends import Backend
from group_models.backends.streams.base import EncoderStream
from group_models.backends.streams.graph import GraphStream
from group_models.backends.streams.window import WindowStream

__all__ = ["EncoderStream", "open_stream"]


def open_stream(
    backend: Backend, architecture: Architecture, joints: int, encoder: int
) -> EncoderStream:
    if not architecture.streams:
        return WindowStream(backend, architecture, joints, encoder)
    sizes = architecture.encoder
    assert isinstance(sizes, GraphSizes)
    if not backend.keeps_state:
        return GraphStream(backend, architecture, sizes, joints, encoder)
    from group_models.backends.pytorch import TorchBackend
    from group_models.backends.streams.gpu import GpuStream

    assert isinstance(backend, TorchBackend)
    return GpuStream(backend, architecture, sizes, joints, encoder)

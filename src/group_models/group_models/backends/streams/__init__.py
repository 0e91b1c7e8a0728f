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
    sizes = architecture.encoder
    if not isinstance(sizes, GraphSizes):
        return WindowStream(backend, architecture, joints, encoder)
    if not backend.keeps_state:
        return GraphStream(backend, architecture, sizes, joints, encoder)
    from group_models.backends.pytorch import TorchBackend
    from group_models.backends.streams.gpu import GpuStream

    assert isinstance(backend, TorchBackend)
    return GpuStream(backend, architecture, sizes, joints, encoder)

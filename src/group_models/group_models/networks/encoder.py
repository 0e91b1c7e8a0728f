"""What all agent encoders share."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from group_models.architecture import Architecture


class Graph(NamedTuple):
    """A stateless piece that a back end runs while streaming. It shares the network's weights."""

    module: nn.Module
    input_shapes: list[tuple[int, ...]]
    """Of an example call."""
    varying_axes: int | tuple[int, ...] = 1
    """How many leading axes may take any size: of all inputs, or of each."""


class JointScaling(nn.Module):
    """A gain and an offset for each joint, which let shared weights tell the joints apart."""

    def __init__(self, joints: int, channels: int) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.full((joints, channels), 2.0))
        self.offset = nn.Parameter(0.1 * torch.randn(joints, channels))

    def forward(self, bodies: Tensor) -> Tensor:
        return bodies * self.gain + self.offset


class Normalisation(nn.Module):
    """Batch normalisation of (rows, channels). After training it is a fixed gain and offset.

    A mean over joints and ticks differs far less between people than it does from zero.
    """

    FEWEST_ROWS, EPSILON = 4, 1e-4
    mean: Tensor
    variance: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("variance", torch.ones(channels))

    def forward(self, rows: Tensor) -> Tensor:
        rows = rows.to(self.mean.dtype)
        if not self.training or len(rows) < self.FEWEST_ROWS:
            return (rows - self.mean) / (self.variance + self.EPSILON).sqrt()
        return functional.batch_norm(
            rows, self.mean, self.variance, training=True, momentum=0.05, eps=self.EPSILON
        )


def normalisation(channels: int, *, wanted: bool) -> nn.Module:
    return Normalisation(channels) if wanted else nn.Identity()


class Encoder(nn.Module, ABC):
    def __init__(self, architecture: Architecture, joints: int) -> None:
        super().__init__()
        self.architecture, self.joints = architecture, joints
        self.scaling = JointScaling(joints, architecture.body_channels)

    @abstractmethod
    def forward(self, bodies: Tensor, ticks: Tensor) -> Tensor:
        """The embeddings (people, moments, size) that a stream holds at `ticks` (people, moments).

        `bodies` is (people, ticks, joints, channels), and starts as a period starts.
        """

    @abstractmethod
    def graphs(self, people: int) -> list[Graph]:
        """The pieces that a stream runs, in order."""

    def attention(self, bodies: Tensor) -> dict[str, Tensor]:
        """The attention weights, if there are any, in the window with which `bodies` ends."""
        return {}

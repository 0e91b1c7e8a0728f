"""What all agent encoders share."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn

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

"""Encoders that read the last window afresh, once a period."""

from abc import abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional

from group_models.architecture import AXES
from group_models.networks.encoder import Encoder, Graph

VELOCITY_GAIN = 5.0
"""Brings the move of a waving hand in one step to the size of its place."""


class WindowEncoder(Encoder):
    """Before a person's first tick, their window holds zeros: no joint is visible."""

    @abstractmethod
    def encode(self, windows: Tensor) -> Tensor:
        """Map (people, window, joints, channels) to (people, size)."""

    def weigh(self, windows: Tensor) -> dict[str, Tensor]:
        """Any `body` (people, joints) attention, and any `temporal` (people, joints, steps)."""
        return {}

    def forward(self, bodies: Tensor, ticks: Tensor) -> Tensor:
        period, span = self.architecture.period, bodies.shape[1] + 1
        ends = (ticks + 1) // period * period
        people = torch.arange(len(bodies), device=bodies.device)[:, None]
        # Moments in one period share a window, which is encoded once.
        wanted, inverse = (people * span + ends).unique(return_inverse=True)
        offsets = torch.arange(self.architecture.window, device=bodies.device)
        windows = self._padded(bodies)[wanted[:, None] // span, wanted[:, None] % span + offsets]
        return self.encode(windows)[inverse] * (ends > 0)[..., None]

    def attention(self, bodies: Tensor) -> dict[str, Tensor]:
        return self.weigh(self._padded(bodies)[:, -self.architecture.window :])

    def graphs(self, people: int) -> list[Graph]:
        shape = people, self.architecture.window, self.joints, self.architecture.body_channels
        return [Graph(_WindowStep(self), [shape])]

    def _steps(self, windows: Tensor) -> Tensor:
        """(people, steps, joints, channels), scaled."""
        if (stride := self.architecture.stride) > 1:
            windows = windows.unflatten(1, (-1, stride)).mean(dim=2)
        steps = self.scaling(windows)
        if not self.architecture.velocities:
            return steps
        visible = windows[..., AXES, None]
        moves = (steps[:, 1:] - steps[:, :-1])[..., :AXES]
        moves = moves * (VELOCITY_GAIN * (visible[:, 1:] * visible[:, :-1] > 0.99).to(moves.dtype))
        return torch.cat([steps, functional.pad(moves, (0, 0, 0, 0, 1, 0))], dim=-1)

    def _padded(self, bodies: Tensor) -> Tensor:
        return functional.pad(bodies, (0, 0, 0, 0, self.architecture.window, 0))


class _WindowStep(nn.Module):
    def __init__(self, encoder: WindowEncoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, windows: Tensor) -> tuple[Tensor]:
        return (self.encoder.encode(windows),)

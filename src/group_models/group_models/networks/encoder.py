"""The individual level of AG-GCN: a causal multi-stage spatial-temporal GCN.

Activations are rows of channels, (people x ticks x joints, channels), so that the pass over a
sequence and the step over one tick share every spatial operation.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from group_models.architecture import Architecture
from group_models.graph import spatial_partition
from group_models.layouts import Layout

BODY_CHANNELS = 4
"""Forward, left, up, and whether the joint is visible."""


class Layer(nn.Module):
    """A spatial graph convolution (Eq. 8), then a causal dilated one (Eq. 9), with a residual."""

    partition: Tensor

    def __init__(
        self, partition: Tensor, inputs: int, channels: int, kernel: int, dilation: int
    ) -> None:
        super().__init__()
        self.joints, subsets, _ = partition.shape
        self.kernel, self.dilation = kernel, dilation
        self.register_buffer("partition", partition.flatten(0, 1), persistent=False)
        self.spatial = nn.Linear(subsets * inputs, channels)
        self.temporal = nn.Linear(kernel * channels, channels)  # Taps run oldest to newest.
        self.residual = nn.Identity() if inputs == channels else nn.Linear(inputs, channels)

    def convolve_joints(self, rows: Tensor) -> Tensor:
        means = self.partition @ rows.view(-1, self.joints, rows.shape[-1])
        return self.spatial(means.view(-1, self.spatial.in_features)).relu()

    def forward(self, rows: Tensor, ticks: int) -> Tensor:
        spatial = self.convolve_joints(rows)
        channels = spatial.shape[-1]
        reach = (self.kernel - 1) * self.dilation
        padded = functional.pad(
            spatial.view(-1, ticks, self.joints, channels), (0, 0, 0, 0, reach, 0)
        )
        weight = self.temporal.weight.view(channels, self.kernel, 1, channels)
        temporal = functional.conv2d(
            padded.permute(0, 3, 1, 2),
            weight.permute(0, 3, 1, 2),
            self.temporal.bias,
            dilation=(self.dilation, 1),
        )
        return (temporal.permute(0, 2, 3, 1).reshape(-1, channels) + self.residual(rows)).relu()

    def step(self, rows: Tensor, taps: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """One tick, given the earlier spatial outputs that it reads. Also returns the new one."""
        spatial = self.convolve_joints(rows)
        temporal = self.temporal(torch.cat([*taps, spatial], dim=-1))
        return (temporal + self.residual(rows)).relu(), spatial


class JointScaling(nn.Module):
    """A gain and an offset for each joint, which let shared weights tell the joints apart."""

    def __init__(self, joints: int) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.full((joints, BODY_CHANNELS), 2.0))
        self.offset = nn.Parameter(0.1 * torch.randn(joints, BODY_CHANNELS))

    def forward(self, bodies: Tensor) -> Tensor:
        return (bodies * self.gain + self.offset).view(-1, BODY_CHANNELS)


class Encoder(nn.Module):
    def __init__(self, architecture: Architecture, layout: Layout) -> None:
        super().__init__()
        self.architecture = architecture
        self.joints = len(layout.joints)
        self.scaling = JointScaling(self.joints)
        partition = torch.from_numpy(spatial_partition(layout))
        stages, inputs = [], BODY_CHANNELS
        for channels in architecture.channels:
            stages.append(nn.ModuleList())
            for dilation in architecture.dilations:
                stages[-1].append(Layer(partition, inputs, channels, architecture.kernel, dilation))
                inputs = channels
        self.stages = nn.ModuleList(stages)

    def layers(self, stage: int) -> list[Layer]:
        return [layer for layer in self.stages[stage].children() if isinstance(layer, Layer)]

    def forward(self, bodies: Tensor) -> Tensor:
        """Map (people, ticks, joints, 4) to each tick's embedding, (people, ticks, size).

        `ticks` is a multiple of the architecture's period. A slower stage steps on the last tick
        of each of its strides, and its output holds until the next.
        """
        people, ticks = bodies.shape[:2]
        rows = self.scaling(bodies)
        embeddings = []
        for stage in range(len(self.stages)):
            stride = 1 << stage
            if stage:
                rows = rows.view(-1, 2, self.joints, rows.shape[-1]).mean(dim=1).flatten(0, 1)
            for layer in self.layers(stage):
                rows = layer(rows, ticks // stride)
            steps = rows.view(people, ticks // stride, self.joints, -1).mean(dim=2).transpose(1, 2)
            window = self.architecture.pooled_ticks // stride
            pooled = functional.avg_pool1d(functional.pad(steps, (window - 1, 0)), window, 1)
            held = functional.pad(pooled.repeat_interleave(stride, dim=2), (stride - 1, 0))
            embeddings.append(held[..., :ticks])
        return torch.cat(embeddings, dim=1).transpose(1, 2)


class StageStep(nn.Module):
    """One step of one stage, as a function of its state.

    Takes this tick's bodies (first stage) or the previous stage's last two outputs, then each
    layer's taps. Returns its output, that output's mean over joints, then each layer's new tap.
    """

    def __init__(self, encoder: Encoder, stage: int) -> None:
        super().__init__()
        self.scaling = None if stage else encoder.scaling
        self.layers = nn.ModuleList(encoder.layers(stage))
        self.joints = encoder.joints
        self.taps = encoder.architecture.kernel - 1

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        if self.scaling is None:
            rows, taps = (inputs[0] + inputs[1]) * 0.5, inputs[2:]
        else:
            rows, taps = self.scaling(inputs[0]), inputs[1:]
        new_taps = []
        for index, layer in enumerate(self.layers):
            assert isinstance(layer, Layer)
            rows, tap = layer.step(rows, taps[index * self.taps : (index + 1) * self.taps])
            new_taps.append(tap)
        return rows, rows.view(-1, self.joints, rows.shape[-1]).mean(dim=1), *new_taps

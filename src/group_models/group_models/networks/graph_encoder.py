"""The agent encoders MST-GCN and ST-GCN, made causal so that they stream.

Activations are rows of channels, (people x ticks x joints, channels), so that the pass over a
sequence and the step over one tick share every spatial operation.
"""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from group_models.architecture import Architecture, GraphSizes
from group_models.graph import spatial_partition
from group_models.layouts import Layout
from group_models.networks.encoder import Encoder, Graph, normalisation
from group_models.networks.window_encoder import WindowEncoder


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
        if torch.onnx.is_in_onnx_export():  # As one product, since a model file may hold no Conv.
            taps = [padded[:, tap : tap + ticks] for tap in range(0, reach + 1, self.dilation)]
            return (self.temporal(torch.cat(taps, -1)).flatten(0, 2) + self.residual(rows)).relu()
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
        # As one product with its addend, which ONNX Runtime fuses with the activation.
        addend = self.residual(rows) + self.temporal.bias
        window = torch.cat([*taps, spatial], dim=-1)
        return torch.addmm(addend, window, self.temporal.weight.T).relu(), spatial


class GraphStages(Encoder):
    """The layers, which either stream or read a window."""

    def __init__(self, architecture: Architecture, sizes: GraphSizes, layout: Layout) -> None:
        super().__init__(architecture, len(layout.joints))
        self.sizes = sizes
        partition = torch.from_numpy(spatial_partition(layout))
        stages, inputs = [], architecture.step_channels
        for channels in sizes.channels:
            stages.append(nn.ModuleList())
            for dilation in sizes.dilations:
                stages[-1].append(Layer(partition, inputs, channels, sizes.kernel, dilation))
                inputs = channels
        self.stages = nn.ModuleList(stages)
        self.norms = nn.ModuleList(
            normalisation(channels, wanted=architecture.normalised) for channels in sizes.channels
        )
        for linear in self.stages.modules() if architecture.normalised else ():
            if isinstance(linear, nn.Linear):
                nn.init.kaiming_normal_(linear.weight, nonlinearity="linear")
                nn.init.zeros_(linear.bias)

    def layers(self, stage: int) -> list[Layer]:
        return [layer for layer in self.stages[stage].children() if isinstance(layer, Layer)]

    def _pooled_stages(self, steps: Tensor) -> Iterator[tuple[Tensor, nn.Module]]:
        """Eq. 10. Each one's output, with axes like those of `steps`, and its normalisation."""
        length, rows = steps.shape[1], steps.flatten(0, 2)
        for stage in range(len(self.stages)):
            if stage:
                rows = rows.view(-1, 2, self.joints, rows.shape[-1]).mean(dim=1).flatten(0, 1)
            for layer in self.layers(stage):
                rows = layer(rows, length >> stage)
            if stage >= self.sizes.first_pooled:
                yield rows.view(-1, length >> stage, self.joints, rows.shape[-1]), self.norms[stage]


class GraphWindowEncoder(GraphStages, WindowEncoder):
    """Sees nothing from before its window, as in the paper."""

    def encode(self, windows: Tensor) -> Tensor:
        stages = self._pooled_stages(self._steps(windows))
        return torch.cat([norm(stage.mean(dim=(1, 2))) for stage, norm in stages], dim=1)


class GraphEncoder(GraphStages):
    def forward(self, bodies: Tensor, ticks: Tensor) -> Tensor:
        """A slower stage steps on the last tick of each stride, and holds until the next."""
        bodies = functional.pad(bodies, (0, 0, 0, 0, 0, -bodies.shape[1] % self.sizes.period))
        person = torch.arange(len(bodies), device=bodies.device)[:, None]
        embeddings = []
        for stage, norm in self._pooled_stages(self.scaling(bodies)):
            stride = bodies.shape[1] // stage.shape[1]
            steps = norm(stage.mean(dim=2).flatten(0, 1)).unflatten(0, stage.shape[:2]).mT
            window = self.architecture.window // stride
            pooled = functional.avg_pool1d(functional.pad(steps, (window, 0)), window, 1)
            embeddings.append(pooled[person, :, (ticks + 1) // stride])
        return torch.cat(embeddings, dim=2)

    def graphs(self, people: int) -> list[Graph]:
        graphs, taps = [], self.sizes.layers * (self.sizes.kernel - 1)
        inputs: list[tuple[int, ...]] = [(people, self.joints, self.architecture.body_channels)]
        for stage, channels in enumerate(self.sizes.channels):
            rows = people * self.joints, channels
            graphs.append(Graph(StageStep(self, stage), [*inputs, *[rows] * taps]))
            inputs = [rows, rows]
        return graphs


class StageStep(nn.Module):
    """One step of one stage, as a function of its state.

    Takes this tick's bodies (first stage) or the previous stage's last two outputs, then each
    layer's taps. Returns its output, that output's mean over joints, then each layer's new tap.
    """

    def __init__(self, encoder: GraphEncoder, stage: int) -> None:
        super().__init__()
        self.scaling = None if stage else encoder.scaling
        self.layers = nn.ModuleList(encoder.layers(stage))
        self.norm = encoder.norms[stage]
        self.joints = encoder.joints
        self.taps = encoder.sizes.kernel - 1

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        if self.scaling is None:
            rows, taps = (inputs[0] + inputs[1]) * 0.5, inputs[2:]
        else:
            rows, taps = self.scaling(inputs[0]).flatten(0, 1), inputs[1:]
        new_taps = []
        for index, layer in enumerate(self.layers):
            assert isinstance(layer, Layer)
            rows, tap = layer.step(rows, taps[index * self.taps : (index + 1) * self.taps])
            new_taps.append(tap)
        joint_mean = rows.view(-1, self.joints, rows.shape[-1]).mean(dim=1)
        return rows, self.norm(joint_mean), *new_taps

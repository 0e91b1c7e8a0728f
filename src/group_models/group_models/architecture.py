"""The sizes that define an AG-GCN, and the named presets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    layout: str
    """The built-in layout whose joints and graph a new network takes."""
    channels: tuple[int, ...]
    """Width of each temporal stage. Each stage runs at half the rate of the one before."""
    layers: int
    """Layers in a stage. Dilation doubles from one to the next."""
    kernel: int
    pooled_ticks: int
    """Ticks over which each stage's output is averaged."""
    encoders: int
    """1 shares an encoder among all; 2 gives the newcomer their own."""
    relations: str
    """Which pair features enter the group level: a key of `relations.FEATURE_SETS`."""
    group_channels: tuple[int, ...]
    attention_readout: bool
    """Weigh people by attention, so that one reacting member of eight is not averaged away."""

    @property
    def period(self) -> int:
        """Ticks between two steps of the slowest stage."""
        return 1 << (len(self.channels) - 1)

    @property
    def embedding_size(self) -> int:
        return sum(self.channels)

    @property
    def dilations(self) -> tuple[int, ...]:
        return tuple(1 << layer for layer in range(self.layers))

    @property
    def history_ticks(self) -> int:
        """No tick further back than this affects a person's embedding."""
        stage_reach = (self.kernel - 1) * sum(self.dilations)
        return stage_reach * (2 * self.period - 1) + self.pooled_ticks + self.period


PRESETS = {
    "ag-gcn": Architecture(
        layout="coco17",
        channels=(16, 32, 64),
        layers=2,
        kernel=3,
        pooled_ticks=16,
        encoders=1,
        relations="motion",
        group_channels=(96, 96, 96),
        attention_readout=True,
    ),
    "ag-gcn-paper": Architecture(
        layout="motive37",
        channels=(64, 128, 256),
        layers=3,
        kernel=9,
        pooled_ticks=60,
        encoders=2,
        relations="distance-angle",
        group_channels=(64,),
        attention_readout=False,
    ),
}

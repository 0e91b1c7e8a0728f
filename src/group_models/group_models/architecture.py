"""The sizes that define a network, an agent encoder and a group level, and the named presets."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, get_args

from group_models import contact
from group_models.relations import FEATURE_SETS

AXES = 3
POSE_CHANNELS = AXES + 1
"""Of each joint: forward, left and up from the torso in metres, and 1 if it is visible."""
MOTION_CHANNELS = 2
"""How far forward and to the left the person's recent steps and turns have carried the joint."""


def _scale(width: int, factor: float) -> int:
    return max(round(width * factor), 1)


@dataclass(frozen=True)
class GraphSizes:
    """MST-GCN or ST-GCN."""

    kind: ClassVar[str] = "graph"
    channels: tuple[int, ...]
    """Width of each stage. Each stage runs at half the rate of the one before."""
    layers: int
    """Layers in a stage."""
    kernel: int
    multi_stage: bool = True
    """Double the dilation at each layer and pool every stage. ST-GCN pools only the last."""

    @property
    def period(self) -> int:
        return 1 << (len(self.channels) - 1)

    @property
    def dilations(self) -> tuple[int, ...]:
        return tuple(1 << layer if self.multi_stage else 1 for layer in range(self.layers))

    @property
    def first_pooled(self) -> int:
        """This stage and those after it make up the embedding."""
        return 0 if self.multi_stage else len(self.channels) - 1

    @property
    def embedding_size(self) -> int:
        return sum(self.channels[self.first_pooled :])

    @property
    def reach(self) -> int:
        """Ticks that the convolutions see beyond the window."""
        return (self.kernel - 1) * sum(self.dilations) * (2 * self.period - 1)

    def columns(self, stage: int) -> slice:
        """Where a pooled stage stands in the embedding."""
        start = sum(self.channels[self.first_pooled : stage])
        return slice(start, start + self.channels[stage])

    def scaled(self, factor: float) -> "GraphSizes":
        return replace(self, channels=tuple(_scale(width, factor) for width in self.channels))


@dataclass(frozen=True, kw_only=True)
class WindowSizes:
    """An encoder that reads its whole window afresh."""

    reach: ClassVar[int] = 0
    embedding_size: int
    period: int = 4
    """The hop: ticks from one window to the next."""


@dataclass(frozen=True)
class LstmSizes(WindowSizes):
    """AGNet's encoder."""

    kind: ClassVar[str] = "lstm"
    layers: int
    dropout: float

    def scaled(self, factor: float) -> "LstmSizes":
        return replace(self, embedding_size=_scale(self.embedding_size, factor))


@dataclass(frozen=True)
class TransformerSizes(WindowSizes):
    """AGTransformer's encoder."""

    kind: ClassVar[str] = "transformer"
    heads: int
    head_size: int
    dropout: float

    def scaled(self, factor: float) -> "TransformerSizes":
        return replace(
            self,
            embedding_size=_scale(self.embedding_size, factor),
            heads=_scale(self.heads, factor),
            head_size=_scale(self.head_size, factor),
        )


@dataclass(frozen=True)
class HierarchySizes:
    """The person level of the hierarchical attention LSTM. Its group level is an LSTM too."""

    kind: ClassVar[str] = "hierarchy"
    reach: ClassVar[int] = 0
    hidden: int
    layers: int
    dropout: float
    steps: int
    """Equal parts into which the window is averaged."""
    period: int = 4

    @property
    def embedding_size(self) -> int:
        return self.steps * 2 * self.hidden

    def scaled(self, factor: float) -> "HierarchySizes":
        return replace(self, hidden=_scale(self.hidden, factor))


EncoderSizes = GraphSizes | LstmSizes | TransformerSizes | HierarchySizes
_ENCODER_KINDS = {sizes.kind: sizes for sizes in get_args(EncoderSizes)}


@dataclass(frozen=True)
class Architecture:
    layout: str
    """The built-in layout whose joints and graph a new network takes."""
    encoder: EncoderSizes
    window: int
    """Ticks that an embedding sums up."""
    encoders: int
    """1 shares an encoder among all; 2 gives the newcomer their own."""
    own_motion: bool
    """Add `MOTION_CHANNELS` to each joint. Without them, encoders see no steps or turns."""
    relations: str
    """Which pair features enter the group level: a key of `relations.FEATURE_SETS`."""
    group_channels: tuple[int, ...]
    """Width of each layer of the group GCN or LSTM. With none, it is group attention."""
    attention_readout: bool = False
    """Weigh people by attention, so that one reacting member of eight is not averaged out."""
    contact: bool = False
    """Append `contact.contact_features` to the pair features. They are for clips, not the node."""
    stride: int = 1
    """Ticks that an encoder averages into one step. Above 1, it reads its window afresh."""
    fusion: int = 0
    """Width of two layers that merge each embedding with its pair features, if there are any."""
    normalised: bool = False
    """Batch-normalise embeddings, and start from weights that keep a signal's size."""
    velocities: bool = False
    """Add each joint's move since the step before. Only for an encoder that does not stream."""

    @property
    def steps(self) -> int:
        """In a window."""
        return self.window // self.stride

    @property
    def streams(self) -> bool:
        """Whether its encoders keep their activations, and do one tick's work on each tick."""
        return isinstance(self.encoder, GraphSizes) and self.stride == 1

    @property
    def period(self) -> int:
        """Ticks after which every part of an embedding has been renewed."""
        return self.encoder.period

    @property
    def embedding_size(self) -> int:
        return self.encoder.embedding_size

    @property
    def relation_size(self) -> int:
        return FEATURE_SETS[self.relations].size + contact.SIZE * self.contact

    @property
    def sums_evidence(self) -> bool:
        """Whether the group level is `GroupEvidence`, which needs features that are changes."""
        return FEATURE_SETS[self.relations].changes > 0

    @property
    def body_channels(self) -> int:
        return POSE_CHANNELS + MOTION_CHANNELS * self.own_motion

    @property
    def step_channels(self) -> int:
        """Of each joint, as an encoder's first layer reads it."""
        return self.body_channels + AXES * self.velocities

    @property
    def history_ticks(self) -> int:
        """No body from further back than this affects a person's embedding."""
        return self.encoder.reach * self.streams + self.window + self.period

    def scaled(self, factor: float) -> "Architecture":
        """The same network with every width but `fusion` multiplied by `factor`."""
        group_channels = tuple(_scale(width, factor) for width in self.group_channels)
        return replace(self, encoder=self.encoder.scaled(factor), group_channels=group_channels)

    def strided(self, stride: int) -> "Architecture":
        """The same network at a lower rate, at which velocities are more than noise.

        A temporal kernel spans no less time than before.
        """
        encoder = self.encoder
        if isinstance(encoder, GraphSizes):
            span = (encoder.kernel - 1) * self.stride
            encoder = replace(encoder, kernel=1 + -(-span // stride))
        return replace(self, encoder=encoder, stride=stride, velocities=stride > 1)

    def to_mapping(self) -> dict[str, Any]:
        """Options that are off are left out, so that releases without them read the file."""
        off = {"stride": 1, "fusion": 0, "normalised": False, "velocities": False}.items()
        fields = {key: value for key, value in asdict(self).items() if (key, value) not in off}
        return fields | {"encoder": {"kind": self.encoder.kind, **asdict(self.encoder)}}

    @classmethod
    def from_mapping(cls, data: Mapping[str, Any]) -> "Architecture":
        """Raises KeyError or TypeError if `data` is malformed."""
        fields, sizes = _with_tuples(data), _with_tuples(data["encoder"])
        fields["encoder"] = _ENCODER_KINDS[sizes.pop("kind")](**sizes)
        return cls(**fields)


def _with_tuples(data: Mapping[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in data.items()}


def _table_row(
    encoder: EncoderSizes,
    group_channels: tuple[int, ...] = (),
    relations: str = "whereabouts",
) -> Architecture:
    return Architecture(
        layout="motive37",
        encoder=encoder,
        window=60,
        encoders=2,
        own_motion=True,
        relations=relations,
        group_channels=group_channels,
        fusion=64,
        normalised=True,
    )


_MST_GCN = GraphSizes(channels=(64, 128, 256), layers=3, kernel=9)
_ST_GCN = replace(_MST_GCN, multi_stage=False)

TABLE_1 = {
    "agnet-paper": _table_row(LstmSizes(embedding_size=16, layers=3, dropout=0.0)),
    "ag-transformer-paper": _table_row(
        TransformerSizes(embedding_size=16, heads=8, head_size=64, dropout=0.0)
    ),
    "st-gcn-attention": _table_row(_ST_GCN),
    "st-gcn-group-gcn": _table_row(_ST_GCN, (64,)),
    "mst-gcn-attention": _table_row(_MST_GCN),
    "mst-gcn-group-gcn": _table_row(_MST_GCN, (64,)),
    "ag-gcn-paper": _table_row(_MST_GCN, (64,), "whereabouts-distance-angle"),
}
"""The rows of Yang, Yin et al.'s Table 1."""

CLIP_AG_GCN = Architecture(
    layout="coco17",
    encoder=GraphSizes(channels=(16, 32, 64), layers=2, kernel=3),
    window=16,
    encoders=1,
    own_motion=True,
    relations="motion",
    group_channels=(96, 96, 96),
    attention_readout=True,
)
"""What `ag-gcn` is for other classes than accommodate and ignore, where any pose may matter."""

_AG_GCN = replace(
    CLIP_AG_GCN,
    window=32,
    relations="reaction",
    group_channels=(48, 48, 32),
    attention_readout=False,
)


def _with_attention(encoder: EncoderSizes) -> Architecture:
    return replace(_AG_GCN, encoder=encoder, window=60, stride=5, attention_readout=True)


SHIPPED_PRESETS = {
    "ag-gcn": _AG_GCN,
    "agnet": _with_attention(LstmSizes(embedding_size=32, layers=1, dropout=0.0)),
    "ag-transformer": _with_attention(
        TransformerSizes(embedding_size=16, heads=2, head_size=16, dropout=0.0)
    ),
}
"""The paper's three networks, sized for a robot. Each sums its members' evidence."""

PRESETS = {
    **SHIPPED_PRESETS,
    **TABLE_1,
    "hierarchical-attention-lstm": Architecture(
        layout="coco17",
        encoder=HierarchySizes(hidden=128, layers=4, dropout=0.2, steps=10),
        window=60,
        encoders=1,
        own_motion=True,
        relations="distance-angle",
        group_channels=(128, 128),
    ),
}

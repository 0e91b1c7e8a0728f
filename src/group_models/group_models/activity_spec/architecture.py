"""The sizes that define an activity network, and the named presets."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, kw_only=True)
class ActivityArchitecture:
    size: int = 128
    """Hidden units of every LSTM layer."""
    layers: int = 4
    """Of the person level; with temporal attention, of its encoder and of its decoder."""
    feature_attention: bool = False
    temporal_attention: bool = False
    group_layers: int = 0
    """Of the group level. A flat model has none, and sees only its own agent."""
    seats: int = 0
    """Concatenate the first so many agents, in place of pooling. Training sets the count."""
    shortcut: bool = False
    """Add logits that come straight from the step's features, past every LSTM."""

    @property
    def is_hierarchical(self) -> bool:
        return self.group_layers > 0

    @property
    def person_state_size(self) -> int:
        return 2 * self.layers * self.size

    def state_size(self, classes: int) -> int:
        """What one agent carries from step to step. A decoder also carries its last answer."""
        decoder = (self.person_state_size + classes) * self.temporal_attention
        return self.person_state_size + decoder + 2 * self.group_layers * self.size

    def seated(self, agents: int) -> "ActivityArchitecture":
        return replace(self, seats=agents if self.seats else 0)

    def scaled(self, factor: float) -> "ActivityArchitecture":
        return replace(self, size=max(round(self.size * factor), 4))


DEFAULT_ACTIVITY_MODEL = "hierarchical-attention-lstm"
ACTIVITY_PRESETS = {
    "deep-lstm": ActivityArchitecture(),
    "feature-attention-lstm": ActivityArchitecture(feature_attention=True),
    "temporal-attention-lstm": ActivityArchitecture(layers=2, temporal_attention=True),
    "dual-attention-lstm": ActivityArchitecture(
        layers=2, feature_attention=True, temporal_attention=True
    ),
    "hierarchical-lstm": ActivityArchitecture(group_layers=2),
    DEFAULT_ACTIVITY_MODEL: ActivityArchitecture(
        feature_attention=True, group_layers=2, shortcut=True
    ),
    "hierarchical-concatenation-lstm": ActivityArchitecture(
        feature_attention=True, group_layers=2, seats=1
    ),
}

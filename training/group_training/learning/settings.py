"""What a training run can be told."""

from dataclasses import dataclass

from group_models.architecture import PRESETS
from group_models.inference import DEFAULT_MODEL, DEVICES
from group_perception.settings import Settings, setting


@dataclass(frozen=True)
class TrainingSettings(Settings):
    model: str = setting(DEFAULT_MODEL, "The preset to train.", choices=tuple(PRESETS))
    device: str = setting("auto", "Where to train.", choices=DEVICES)
    seed: int = setting(0, "Seeds the split, the weights and the batches.", between=(0, 2**32 - 1))
    geometry_epochs: int = setting(
        40, "Quick first passes over the examples, without joints.", between=(0, 10_000)
    )
    epochs: int = setting(8, "Passes over the examples with joints.", between=(1, 10_000))
    batch_size: int = setting(64, "Examples in a step.", between=(1, 4096))
    bodies_per_batch: int = setting(
        12, "How many of those show their joints; the rest train pose-only use.", between=(1, 4096)
    )
    learning_rate: float = setting(0.002, "AdamW's peak rate.", between=(1e-6, 1.0))
    weight_decay: float = setting(0.1, "AdamW's decay.", between=(0.0, 10.0))
    validation_share: float = setting(
        0.1, "Share of split groups that choose the checkpoint.", between=(0.01, 0.5)
    )

"""What a training run can be told."""

from dataclasses import dataclass

from group_models.activity_spec.architecture import ACTIVITY_PRESETS, DEFAULT_ACTIVITY_MODEL
from group_models.architecture import PRESETS
from group_models.inference import DEFAULT_MODEL, DEVICES
from group_models.relations import RATE
from group_perception.settings import Settings, setting

CONSTANT, BOOSTED_TREES = "constant", "boosted-trees"
BASELINES = (BOOSTED_TREES, "logistic-regression", "svm", "mlp", CONSTANT)
"""What `crossval` can set beside the activity presets."""


@dataclass(frozen=True)
class TrainingSettings(Settings):
    model: str = setting(
        DEFAULT_MODEL,
        f"The preset to train; for an activity dataset, {DEFAULT_ACTIVITY_MODEL} unless given."
        " A preset's recipe replaces some of the defaults below.",
        choices=tuple(PRESETS | ACTIVITY_PRESETS),
    )
    width: float = setting(1.0, "Multiplies the preset's widths.", between=(0.01, 4.0))
    stride: int = setting(
        5, "Ticks that a row of the paper's table reads as one step.", between=(1, 15)
    )
    initial: str = setting("", "A model's name or file to fine-tune, in place of a preset.")
    contact: bool = setting(
        True, "Give ag-gcn joint-to-joint features, unless the classes are accommodate and ignore."
    )
    seed: int = setting(0, "Seeds the splits, the weights and the batches.", between=(0, 2**32 - 1))
    gesture_epochs: int = setting(
        10,
        "Passes that teach a shipped preset's encoder a simulator's gestures.",
        between=(0, 10_000),
    )
    geometry_epochs: int = setting(
        40, "Quick passes that do not train the encoder.", between=(0, 10_000)
    )
    epochs: int = setting(
        8, "Passes with the encoder, or with a whole activity model.", between=(1, 10_000)
    )
    patience: int = setting(
        10, "Stop after this many of those without a better validation loss.", between=(1, 10_000)
    )
    refit: bool = setting(True, "With few split groups, end by learning from validation's too.")
    batch_size: int = setting(64, "The most examples in a process's step.", between=(1, 4096))
    bodies_per_batch: int = setting(
        12, "How many of those go through the encoder.", between=(1, 4096)
    )
    learning_rate: float = setting(0.002, "AdamW's peak rate.", between=(1e-6, 1.0))
    weight_decay: float = setting(0.1, "AdamW's decay.", between=(0.0, 10.0))
    class_weights: bool = setting(True, "Give rare classes more weight in the loss.")
    validation_share: float = setting(
        0.1, "Share of split groups that choose the checkpoint.", between=(0.01, 0.5)
    )
    device: str = setting("auto", "Where to train.", choices=DEVICES)
    precision: str = setting(
        "auto", "auto is bf16 where that is faster.", choices=("auto", "bf16", "fp32")
    )
    threads: int = setting(1, "CPU threads; more help only on idle cores.", between=(1, 1024))


@dataclass(frozen=True)
class AugmentationSettings(Settings):
    mirror: bool = setting(True, "Exchange left and right in half of the windows.")
    swap_roles: str = setting(
        "auto",
        "Exchange a newcomer and a lone member; auto does if the classes allow it.",
        choices=("auto", "yes", "no"),
    )
    noise: float = setting(0.01, "Metres of jitter on joints.", between=(0.0, 0.2))
    occlusion: float = setting(
        0.25, "Chance that a limb is hidden or misplaced for a while.", between=(0.0, 1.0)
    )
    lowest_rate: float = setting(
        10.0, "Thin some windows to a frame rate as low as this, in Hz.", between=(1.0, RATE)
    )
    distortion: float = setting(
        0.06, "Spread of body size and proportion, and of tilt in radians.", between=(0.0, 0.3)
    )


@dataclass(frozen=True)
class ActivitySettings(Settings):
    step: float = setting(
        0.0, "Seconds from step to step; 0 derives it from the data.", between=(0.0, 1e6)
    )
    window: int = setting(24, "Steps in a training sequence.", between=(2, 1024))
    position: tuple[str, ...] = setting(
        (), "The x and y columns, or none. Default: found by their names."
    )


@dataclass(frozen=True)
class CrossvalSettings(Settings):
    models: tuple[str, ...] = setting((), "The presets, baselines or rule to compare.")
    folds: int = setting(5, "Folds, unless there are fewer split groups.", between=(2, 1000))
    protocol: str = setting(
        "interval",
        "Score each labelled interval, or the paper's windows: 1.5 s, one each 0.375 s.",
        choices=("interval", "window"),
    )

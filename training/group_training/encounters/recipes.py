"""Each preset's own values for the training and augmentation settings that a user leaves out."""

from collections.abc import Mapping
from typing import Any

from group_models.architecture import TABLE_1

_ROW: dict[str, Any] = {
    "geometry_epochs": 20,
    "epochs": 3,
    "batch_size": 48,
    "bodies_per_batch": 16,
    "learning_rate": 0.005,
    "weight_decay": 0.05,
    "occlusion": 0.05,
    "distortion": 0.04,
    "noise": 0.003,
}
_ENCODERS: dict[str, dict[str, Any]] = {
    "lstm": {"learning_rate": 0.01},
    "transformer": {},
    "graph": {"width": 0.25},  # At the paper's widths, it needs a GPU.
}

RECIPES: Mapping[str, Mapping[str, Any]] = {
    name: _ROW | _ENCODERS[row.encoder.kind] for name, row in TABLE_1.items()
}

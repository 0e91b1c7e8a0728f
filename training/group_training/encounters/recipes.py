"""Each preset's own values for the training settings that a user leaves out."""

from collections.abc import Mapping
from typing import Any

from group_models.architecture import TABLE_1, GraphSizes

_ROW = {
    "geometry_epochs": 20,
    "epochs": 3,
    "batch_size": 48,
    "bodies_per_batch": 16,
    "learning_rate": 0.01,
    "weight_decay": 0.05,
}
_NARROW = {"width": 0.25}
"""At the paper's widths, a graph network needs a GPU."""

RECIPES: Mapping[str, Mapping[str, Any]] = {
    name: _ROW | (_NARROW if isinstance(row.encoder, GraphSizes) else {})
    for name, row in TABLE_1.items()
}

"""The phases of a run."""

import math
from typing import NamedTuple

GESTURES, GEOMETRY, JOINTS, REFIT = "gestures", "geometry", "joints", "refit"
PERSON, WHOLE = "person", "whole"
"""Of an activity model: its person level alone, and all of it."""
FEW_GROUPS = 100
"""With fewer split groups than this, those held out for validation are missed."""
WARM_UP = 0.15


class Phase(NamedTuple):
    name: str
    epochs: int
    steps: int
    """In each epoch."""
    batch: int
    bodies: int
    """How many windows of a batch go through the encoder."""
    peak_rate: float

    @property
    def chooses(self) -> bool:
        """Whether its best epoch on validation data becomes the model."""
        return self.name in (JOINTS, WHOLE)

    def rate(self, epoch: int, step: int) -> float:
        """Rises in a line, then falls along half a cosine."""
        done = (epoch * self.steps + step + 0.5) / (self.epochs * self.steps)
        fall = (1 + math.cos(math.pi * max(done - WARM_UP, 0.0) / (1 - WARM_UP))) / 2
        return self.peak_rate * min(done / WARM_UP, fall)

"""The phases of a run. Their lengths follow the size of the dataset."""

import math
from typing import NamedTuple

from group_training.datasets.splits import Split
from group_training.encounters.learning.model_spec import ModelSpec
from group_training.engine.settings import TrainingSettings

GEOMETRY, JOINTS, REFIT = "geometry", "joints", "refit"
PERSON, WHOLE = "person", "whole"
"""Of an activity model: its person level alone, and all of it."""
MIN_STEPS, MIN_CLIP_STEPS = 10, 25
"""In an epoch. A small dataset is drawn from many times."""
MIN_ENCODER_STEPS = 40
"""The same, for a network that must learn everything through its encoder."""
MIN_BATCH, MIN_BATCHES = 16, 6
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
    """How many draws of a batch go through the encoder."""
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


def phases(
    settings: TrainingSettings, model_spec: ModelSpec, split: Split, processes: int
) -> list[Phase]:
    examples, rate = len(split.training), settings.learning_rate
    batch = min(settings.batch_size, max(examples // MIN_BATCHES, MIN_BATCH))
    bodies = min(settings.bodies_per_batch, batch)
    if not model_spec.has_geometry:
        batch = bodies
    steps = max(examples // (batch * processes), MIN_STEPS)
    # Clips are varied so much that they repay more steps, and such steps are cheap.
    more_steps = steps if model_spec.live else max(steps, MIN_CLIP_STEPS)
    if not model_spec.has_geometry:
        steps = more_steps = max(steps, MIN_ENCODER_STEPS)

    result = []
    if model_spec.has_geometry and settings.geometry_epochs and not model_spec.is_trained:
        result.append(Phase(GEOMETRY, settings.geometry_epochs, more_steps, batch, 0, rate))
    joints_rate = rate / 4 if result or model_spec.is_trained else rate
    result.append(Phase(JOINTS, settings.epochs, steps, batch, bodies, joints_rate))
    groups = {example.label.split_group for example in (*split.training, *split.validation)}
    if settings.refit and len(groups) < FEW_GROUPS:
        rate = joints_rate if model_spec.is_trained else rate / 2
        bodies = -(-bodies * steps // more_steps)
        result.append(Phase(REFIT, settings.epochs, more_steps, batch, bodies, rate))
    return result

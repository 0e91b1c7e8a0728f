"""Trains a skeleton model: on geometry first, then with its encoder."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from torch import Tensor

from group_models.model_file import ModelInfo
from group_training.datasets.splits import hold_out
from group_training.encounters.examples.store import Example
from group_training.encounters.learning.learner import Learner
from group_training.encounters.learning.model_spec import ModelSpec
from group_training.encounters.learning.prediction import answers, calibrate, logits
from group_training.encounters.learning.windows import cover, live_draw
from group_training.engine.distributed import Processes
from group_training.engine.errors import TrainingError
from group_training.engine.loop import TrainingLoop, Validation
from group_training.engine.schedule import GEOMETRY, JOINTS, REFIT, Phase, phases
from group_training.engine.settings import AugmentationSettings, TrainingSettings

MIN_VALIDATION_DRAWS = 64


class Trainer(TrainingLoop[ModelInfo]):
    learner: Learner

    def __init__(
        self,
        examples: Sequence[Example],
        model_spec: ModelSpec,
        settings: TrainingSettings,
        augmentation: AugmentationSettings,
        team: Processes,
    ) -> None:
        if not model_spec.has_geometry and not any(any(example.bodies) for example in examples):
            raise TrainingError(
                f"{model_spec.name} needs joints, and the data has none; use ag-gcn."
            )
        super().__init__(model_spec.architecture, settings, augmentation, team)
        self._blueprint = model_spec
        random = np.random.default_rng(settings.seed)
        self._split = hold_out(examples, settings.validation_share, random)
        validation = self._split.validation
        if model_spec.live:
            validation = validation * math.ceil(MIN_VALIDATION_DRAWS / len(validation))
            self._draws = [live_draw(e, random, with_bodies=True) for e in validation]
        else:
            self._draws = [draw for example in validation for draw in cover(example)]
        self._phases = phases(settings, model_spec, self._split, team.count)
        self.learner = Learner(model_spec, self._split.training, settings, augmentation, team)
        self._held_out = self._split.unit

    def _begin(self, phase: Phase) -> None:
        if phase.name == GEOMETRY:
            self.learner.mute_encoders()
        elif phase.name == JOINTS and self._blueprint.is_trained:
            self._validate({"epoch": 0, "phase": "initial"}, phase)

    def _losses(self, phase: Phase, epoch: int, key: int) -> Iterator[Tensor]:
        training, validation, _ = self._split
        examples = training + validation if phase.name == REFIT else training
        return self.learner.epoch(examples, phase, epoch, key)

    def _validation(self, phase: Phase) -> Validation:
        draws = [draw._replace(with_bodies=phase.name == JOINTS) for draw in self._draws]
        outputs = logits(self.learner.network, draws, self._blueprint, self._team)
        outputs, truth = answers(outputs, draws, self._blueprint)
        temperature, loss = calibrate(outputs, truth, self.learner.class_weights)
        return Validation(loss, (outputs.argmax(dim=1) == truth).float().mean().item(), temperature)

    def _describe(self, data: str, temperature: Any, scores: dict[str, Any]) -> ModelInfo:
        model_spec = self._blueprint
        return ModelInfo(
            model_spec.name,
            model_spec.architecture,
            model_spec.layout,
            model_spec.classes,
            temperature,
            model_spec.history(data),
            scores,
        )

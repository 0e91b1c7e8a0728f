"""Trains a skeleton model: on geometry first, then with its encoder."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from group_models.model_file import ModelInfo
from group_models.networks import Network, build_network
from group_training.datasets.fingerprints import packed
from group_training.encounters.examples.store import Example
from group_training.encounters.learning.augmentation import VISIBLE, Augmenter
from group_training.encounters.learning.batches import make_batch
from group_training.encounters.learning.prediction import answers, calibrate, logits
from group_training.encounters.learning.roles import roles_are_exchangeable
from group_training.encounters.learning.windows import Draw, clip_draw, cover, live_draw
from group_training.encounters.model_spec import ModelSpec
from group_training.engine.distributed import Processes
from group_training.engine.errors import TrainingError
from group_training.engine.schedule import FEW_GROUPS, GEOMETRY, JOINTS, REFIT, Phase
from group_training.engine.settings import AugmentationSettings, TrainingSettings
from group_training.engine.splits import Split, hold_out, one_hot
from group_training.engine.trainer import Trainer, Validation

MIN_STEPS, MIN_CLIP_STEPS = 10, 25
"""In an epoch. A small dataset is drawn from many times."""
MIN_ENCODER_STEPS = 40
"""The same, for a network that must learn everything through its encoder."""
MIN_BATCH, MIN_BATCHES = 16, 6
MIN_VALIDATION_DRAWS = 64
LABEL_SMOOTHING = 0.02
CONTACT_DROPOUT = 0.4
"""Of pair features, which with contact are many and say the same in many ways."""
LIVE_JITTER = 0.2
"""Deviations of noise on a live model's pair features, so that it trusts no fine detail."""
JOINT_IDENTITY = 5.0
"""Scales the random offsets that tell joints apart to the size of standardised inputs."""
STANDARDISING_BATCHES, STANDARDISING_DRAWS = 8, 64


class SkeletonTrainer(Trainer[ModelInfo]):
    network: Network
    _least_spread = 0.02
    """Metres added to a joint's spread, so that standardising does not blow up a still one."""

    def __init__(
        self,
        examples: Sequence[Example],
        model_spec: ModelSpec,
        settings: TrainingSettings,
        augmentation: AugmentationSettings,
        processes: Processes,
    ) -> None:
        if not model_spec.has_geometry and not any(any(example.bodies) for example in examples):
            raise TrainingError(
                f"{model_spec.name} needs joints, and the data has none; use ag-gcn."
            )
        self._model_spec, self._augmentation = model_spec, augmentation
        self._draw: Callable[..., Draw] = live_draw if model_spec.live else clip_draw
        random = np.random.default_rng(settings.seed)
        self._split = hold_out_examples(examples, settings.validation_share, random)
        validation = self._split.validation
        if model_spec.live:
            validation = validation * math.ceil(MIN_VALIDATION_DRAWS / len(validation))
            self._draws = [live_draw(e, random, with_bodies=True) for e in validation]
        else:
            self._draws = [draw for example in validation for draw in cover(example)]
        self._held_out = self._split.unit
        earlier = model_spec.initial.info.fingerprints if model_spec.initial else ""
        self._fingerprints = packed((example.fingerprints for example in examples), earlier)

        torch.manual_seed(settings.seed)
        self.network = build_network(
            model_spec.architecture, model_spec.layout, len(model_spec.classes)
        )
        super().__init__(model_spec.architecture, settings, augmentation, processes)
        self._phases = self._plan_phases()
        examples, random = self._split.training, np.random.default_rng(settings.seed)
        if model_spec.initial:  # A model of other classes gives only its encoders.
            prefix, given = "" if model_spec.is_trained else "encoders.", model_spec.initial.weights
            self.set_weights(self.weights() | {n: given[n] for n in given if n.startswith(prefix)})
        self.swaps_roles = augmentation.swap_roles == "yes"
        if augmentation.swap_roles == "auto" and not model_spec.live:
            self.swaps_roles = roles_are_exchangeable(examples, random)
        if not model_spec.is_trained:
            self._standardise_relations(examples, random)
        # A live model's encoder only refines its geometry, and meets sensors that hide joints.
        if not (model_spec.initial or (model_spec.live and model_spec.has_geometry)):
            self._standardise_joints(examples, random)

        names = [example.label.label for example in examples]
        counts = torch.tensor([names.count(name) for name in model_spec.classes]).clamp(min=1)
        self.class_weights = (counts.sum() / counts / len(counts)) ** settings.class_weights
        self.bf16 = settings.precision == "bf16" or (
            settings.precision == "auto" and processes.gains_from_bf16(model_spec.architecture)
        )
        self._synchronised = processes.synchronised(self.network)

    @property
    def _refits(self) -> bool:
        examples = *self._split.training, *self._split.validation
        return self._settings.refit and len({each.split_group for each in examples}) < FEW_GROUPS

    def _plan_phases(self) -> list[Phase]:
        """Their lengths follow the size of the dataset."""
        settings, model_spec = self._settings, self._model_spec
        examples, rate = len(self._split.training), settings.learning_rate
        batch = min(settings.batch_size, max(examples // MIN_BATCHES, MIN_BATCH))
        bodies = min(settings.bodies_per_batch, batch)
        if not model_spec.has_geometry:
            batch = bodies
        steps = max(examples // (batch * self._processes.count), MIN_STEPS)
        # Clips are varied so much that they repay more steps, and such steps are cheap.
        more_steps = steps if model_spec.live else max(steps, MIN_CLIP_STEPS)
        if not model_spec.has_geometry:
            steps = more_steps = max(steps, MIN_ENCODER_STEPS)

        result = []
        if model_spec.has_geometry and settings.geometry_epochs and not model_spec.is_trained:
            result.append(Phase(GEOMETRY, settings.geometry_epochs, more_steps, batch, 0, rate))
        joints_rate = rate / 4 if result or model_spec.is_trained else rate
        result.append(Phase(JOINTS, settings.epochs, steps, batch, bodies, joints_rate))
        if self._refits:
            rate = joints_rate if model_spec.is_trained else rate / 2
            bodies = -(-bodies * steps // more_steps)
            result.append(Phase(REFIT, settings.epochs, more_steps, batch, bodies, rate))
        return result

    def _begin_epoch(self, phase: Phase, epoch: int) -> None:
        if epoch == 0 and phase.name == GEOMETRY:
            self._mute_encoders()
        elif epoch == 0 and phase.name == JOINTS and self._model_spec.is_trained:
            self._validate({"epoch": 0, "phase": "initial"}, phase)

    def _batch_loss(self, phase: Phase, random: np.random.Generator) -> Tensor:
        training, validation, _ = self._split
        examples = training + validation if phase.name == REFIT else training
        return self._loss(self._batch(examples, phase, random), random)

    def _batch(
        self, examples: Sequence[Example], phase: Phase, random: np.random.Generator
    ) -> list[Draw]:
        return self._sample(examples, phase.batch, phase.bodies, random)

    def _validation(self, phase: Phase) -> Validation:
        draws = [draw._replace(with_bodies=phase.name == JOINTS) for draw in self._draws]
        outputs = logits(self.network, draws, self._model_spec, self._processes)
        outputs, truth = answers(outputs, draws, self._model_spec)
        temperature, loss = calibrate(outputs, truth, self.class_weights)
        return Validation(loss, outputs, truth, temperature)

    def _describe(self, data: str, temperature: Any, scores: dict[str, Any]) -> ModelInfo:
        model_spec = self._model_spec
        return ModelInfo(
            model_spec.name,
            model_spec.architecture,
            model_spec.layout,
            model_spec.classes,
            temperature,
            model_spec.history(data),
            scores,
            self._fingerprints,
        )

    @torch.no_grad()
    def _mute_encoders(self) -> None:
        """Start joints at no effect, so that adding them does not undo what geometry has learnt."""
        first = next(self.network.group_level.parameters())
        first.view(len(first), 2, -1)[..., : self._model_spec.architecture.embedding_size] = 0.0

    def _sample(
        self,
        examples: Sequence[Example],
        count: int,
        bodies: int,
        random: np.random.Generator,
        make: Callable[..., Draw] | None = None,
    ) -> list[Draw]:
        draws = []
        flips = (random.random((count, 2)) < 0.5) & (self._augmentation.mirror, self.swaps_roles)
        indices = random.integers(len(examples), size=count)
        for index, (mirrored, swapped) in zip(indices, flips.tolist(), strict=True):
            with_bodies = bodies > 0 and any(examples[index].bodies)
            bodies -= with_bodies
            draw = (make or self._draw)(examples[index], random, with_bodies=with_bodies)
            draws.append(draw._replace(mirrored=mirrored, swapped=swapped))
        return draws

    def _loss(self, draws: Sequence[Draw], random: np.random.Generator) -> Tensor:
        model_spec, device = self._model_spec, self._processes.device
        batch = make_batch(draws, model_spec, device, Augmenter(self._augmentation, random))
        if model_spec.architecture.contact:
            batch = batch._replace(relations=self._drop_out(batch.relations))
        elif model_spec.live and (model_spec.has_geometry or model_spec.architecture.fusion):
            jitter = torch.randn_like(batch.relations) / self.network.group_level.feature_gain
            batch = batch._replace(relations=batch.relations + LIVE_JITTER * jitter)
        with torch.autocast(device.type, torch.bfloat16, self.bf16 and len(batch.bodies) > 0):
            outputs = self._synchronised(*batch)[0]
        return functional.cross_entropy(
            *answers(outputs.float(), draws, model_spec),
            self.class_weights.to(device),
            label_smoothing=LABEL_SMOOTHING,
        )

    def _drop_out(self, relations: Tensor) -> Tensor:
        """A feature is dropped for a whole clip; otherwise the mean over moments restores it."""
        mean = self.network.group_level.feature_mean
        kept = functional.dropout(torch.ones_like(relations[:, :1]), CONTACT_DROPOUT)
        return (relations - mean) * kept + mean

    def _standardise_relations(
        self, examples: Sequence[Example], random: np.random.Generator
    ) -> None:
        level, rows = self.network.group_level, []
        if not len(level.feature_mean):
            return
        for _ in range(STANDARDISING_BATCHES):
            draws = self._sample(examples, STANDARDISING_DRAWS, 0, random)
            batch = make_batch(draws, self._model_spec, self._processes.device)
            rows.append(batch.relations[batch.present > 0])
        spread, mean = torch.std_mean(torch.cat(rows), dim=0)
        level.feature_mean.copy_(mean)
        level.feature_gain.copy_(1 / (spread + 0.02))

    @torch.no_grad()
    def _standardise_joints(self, examples: Sequence[Example], random: np.random.Generator) -> None:
        """Otherwise the usual pose swamps the movements, and an encoder is slow to start."""
        draws = self._sample(examples, STANDARDISING_DRAWS, STANDARDISING_DRAWS, random)
        bodies = make_batch(draws, self._model_spec, self._processes.device).bodies.flatten(0, 1)
        bodies = bodies[bodies.flatten(1).any(dim=1)]
        if len(bodies) < 2:
            return
        spread, mean = torch.std_mean(bodies, dim=0)
        gain = 1 / (spread + self._least_spread)
        gain[:, VISIBLE] = 1.0
        for encoder in self.network.encoders:
            encoder.scaling.gain.copy_(gain)
            encoder.scaling.offset.mul_(JOINT_IDENTITY).sub_(mean * gain)


def hold_out_examples(
    examples: Sequence[Example], share: float, random: np.random.Generator
) -> Split:
    labels = [example.label for example in examples]
    units: dict[str, Sequence[Hashable]] = {
        "split groups": [label.split_group for label in labels],
        "recordings": [label.recording for label in labels],
        "labels": labels,
    }
    if split := hold_out(examples, one_hot([each.label for each in labels]), units, share, random):
        return split
    raise TrainingError(
        "Two or more classes must each have two or more labels: one to train on, one to validate."
    )

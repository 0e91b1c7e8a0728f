"""A skeleton network's batches, their augmentation and its loss."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from group_models.networks import build_network
from group_training.encounters.examples.store import Example
from group_training.encounters.learning.augmentation import VISIBLE, Augmenter
from group_training.encounters.learning.batches import make_batch
from group_training.encounters.learning.model_spec import ModelSpec
from group_training.encounters.learning.prediction import answers
from group_training.encounters.learning.roles import roles_are_exchangeable
from group_training.encounters.learning.windows import Draw, clip_draw, live_draw
from group_training.engine.distributed import Processes
from group_training.engine.optimiser import Optimiser
from group_training.engine.schedule import Phase
from group_training.engine.settings import AugmentationSettings, TrainingSettings

LABEL_SMOOTHING = 0.02
CONTACT_DROPOUT = 0.4
"""Of pair features, which with contact are many and say the same in many ways."""
LIVE_JITTER = 0.2
"""Deviations of noise on a live model's pair features, so that it trusts no fine detail."""
JOINT_IDENTITY = 5.0
"""Scales the random offsets that tell joints apart to the size of standardised inputs."""
STANDARDISING_BATCHES, STANDARDISING_DRAWS = 8, 64


class Learner(Optimiser):
    def __init__(
        self,
        model_spec: ModelSpec,
        examples: Sequence[Example],
        settings: TrainingSettings,
        augmentation: AugmentationSettings,
        team: Processes,
    ) -> None:
        """`examples` set the class weights and the features' scales."""
        self._blueprint, self._augmentation = model_spec, augmentation
        self._draw = live_draw if model_spec.live else clip_draw
        random = np.random.default_rng(settings.seed)
        torch.manual_seed(settings.seed)
        self.network = build_network(
            model_spec.architecture, model_spec.layout, len(model_spec.classes)
        )
        super().__init__(self.network, settings, team)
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
            settings.precision == "auto" and team.gains_from_bf16(model_spec.architecture)
        )
        self._synchronised = team.synchronised(self.network)

    def epoch(
        self, examples: Sequence[Example], phase: Phase, epoch: int, key: int
    ) -> Iterator[Tensor]:
        """Yields each step's loss."""

        def batch_loss(random: np.random.Generator) -> Tensor:
            return self._loss(self._sample(examples, phase.batch, phase.bodies, random), random)

        return self._descend(batch_loss, phase, epoch, key)

    @torch.no_grad()
    def mute_encoders(self) -> None:
        """Start joints at no effect, so that adding them does not undo what geometry has learnt."""
        first = next(self.network.group_level.parameters())
        first.view(len(first), 2, -1)[..., : self._blueprint.architecture.embedding_size] = 0.0

    def _sample(
        self, examples: Sequence[Example], count: int, bodies: int, random: np.random.Generator
    ) -> list[Draw]:
        draws = []
        flips = (random.random((count, 2)) < 0.5) & (self._augmentation.mirror, self.swaps_roles)
        indices = random.integers(len(examples), size=count)
        for index, (mirrored, swapped) in zip(indices, flips.tolist(), strict=True):
            with_bodies = bodies > 0 and any(examples[index].bodies)
            bodies -= with_bodies
            draw = self._draw(examples[index], random, with_bodies=with_bodies)
            draws.append(draw._replace(mirrored=mirrored, swapped=swapped))
        return draws

    def _loss(self, draws: Sequence[Draw], random: np.random.Generator) -> Tensor:
        model_spec, device = self._blueprint, self._team.device
        batch = make_batch(draws, model_spec, device, Augmenter(self._augmentation, random))
        if model_spec.architecture.contact:
            batch = batch._replace(relations=self._drop_out(batch.relations))
        elif model_spec.live and model_spec.has_geometry:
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
            batch = make_batch(draws, self._blueprint, self._team.device)
            rows.append(batch.relations.transpose(1, 2)[batch.present > 0].flatten(0, 1))
        spread, mean = torch.std_mean(torch.cat(rows), dim=0)
        level.feature_mean.copy_(mean)
        level.feature_gain.copy_(1 / (spread + 0.02))

    @torch.no_grad()
    def _standardise_joints(self, examples: Sequence[Example], random: np.random.Generator) -> None:
        """Otherwise the usual pose swamps the movements, and an encoder is slow to start."""
        draws = self._sample(examples, STANDARDISING_DRAWS, STANDARDISING_DRAWS, random)
        bodies = make_batch(draws, self._blueprint, self._team.device).bodies.flatten(0, 1)
        bodies = bodies[bodies.flatten(1).any(dim=1)]
        if len(bodies) < 2:
            return
        spread, mean = torch.std_mean(bodies, dim=0)
        gain = 1 / (spread + 0.02)
        gain[:, VISIBLE] = 1.0
        for encoder in self.network.encoders:
            encoder.scaling.gain.copy_(gain)
            encoder.scaling.offset.mul_(JOINT_IDENTITY).sub_(mean * gain)

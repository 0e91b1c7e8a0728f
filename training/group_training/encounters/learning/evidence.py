"""Trains the shipped models, whose group levels sum the members' evidence of a welcome."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from group_models.inference import IGNORE
from group_models.networks.group_level import GESTURE_GAIN, GroupEvidence
from group_models.relations import BASELINE, POSITION, RESTLESS
from group_training.encounters.examples.store import Example
from group_training.encounters.learning.augmentation import Augmenter
from group_training.encounters.learning.batches import make_batch
from group_training.encounters.learning.gestures import GestureClips, with_embeddings
from group_training.encounters.learning.prediction import answers, calibrate, logits
from group_training.encounters.learning.trainer import SkeletonTrainer
from group_training.encounters.learning.windows import Draw, course_draw
from group_training.encounters.model_spec import ModelSpec
from group_training.engine.distributed import Processes
from group_training.engine.schedule import GESTURES, Phase
from group_training.engine.settings import AugmentationSettings, TrainingSettings
from group_training.engine.trainer import Validation

FALSE_WELCOME, NO_WELCOME = 6.0, 2.5
"""The weights of a label's most welcoming moment, beside 1 for the mean over its moments."""
CHANGE_JITTER, CONTEXT_JITTER = 0.1, 0.4
"""Deviations of noise on the features, lest the model know a scene by its context."""
MOVE_SPREAD = 0.1
"""By about this share, each member's moves are made larger or smaller."""
PHANTOM_SHARE, RESTLESS_GROUP = 0.1, 0.02
"""So many groups whose places vary by more metres than this meet a newcomer from another side."""
OTHER_SIDE = np.radians(65)
STRAY_SHARE, STRAY_LOGIT, MOST_STRAY = 0.12, 3.0, 9.0
"""Real talking hands look more like a beckon than simulated ones: how often, and by how much."""
MOST_TEMPERATURE = 1.5
"""Much more would leave a group that does nothing short of `IGNORE`."""
GESTURE_RATE, GESTURES_PER_STEP = 0.006, 8


class EvidenceTrainer(SkeletonTrainer):
    """Where gestures are known, the encoder learns them first and then stays as it is."""

    def __init__(
        self,
        examples: Sequence[Example],
        model_spec: ModelSpec,
        settings: TrainingSettings,
        augmentation: AugmentationSettings,
        processes: Processes,
    ) -> None:
        super().__init__(examples, model_spec, settings, augmentation, processes)
        assert isinstance(self.network.group_level, GroupEvidence)
        self._level, self._draw = self.network.group_level, course_draw
        random = np.random.default_rng(settings.seed)
        self._draws = [course_draw(d.example, random, with_bodies=False) for d in self._draws]
        self._gestures = GestureClips(self._split.training, model_spec)
        self._is_taught = False
        if self._gestures and settings.gesture_epochs and not model_spec.initial:
            steps, clips = -(-len(self._gestures) // GESTURES_PER_STEP), settings.bodies_per_batch
            first = Phase(GESTURES, settings.gesture_epochs, steps, clips, clips, GESTURE_RATE)
            self._phases = [first, *(phase._replace(bodies=0) for phase in self._phases)]
            self._gestures.standardise(self.network, random)
        elif model_spec.is_trained:
            self._embed()  # So that a beckon also shows in the draws that skip the encoder.

    def _begin_epoch(self, phase: Phase, epoch: int) -> None:
        if self._phases[0].name != GESTURES:
            super()._begin_epoch(phase, epoch)
        elif phase.name != GESTURES and not self._is_taught:
            self._is_taught, self._level.gestures.weight.requires_grad = True, False
            if (phase, epoch) == (self._phases[1], 0):
                self._gestures.calibrate(self.network)
            self._embed()

    @torch.no_grad()
    def _mute_encoders(self) -> None:
        self._level.gestures.weight.zero_()

    def _embed(self) -> None:
        with torch.autocast(self._processes.device.type, torch.bfloat16, self.bf16):
            training, validation = (
                [with_embeddings(example, self.network) for example in part]
                for part in self._split[:2]
            )
        embedded = dict(zip(map(id, self._split.validation), validation, strict=True))
        self._draws = [draw._replace(example=embedded[id(draw.example)]) for draw in self._draws]
        self._split = self._split._replace(training=training, validation=validation)

    def _batch_loss(self, phase: Phase, random: np.random.Generator) -> Tensor:
        if phase.name != GESTURES:
            return super()._batch_loss(phase, random)
        # Every process takes the same clips, so their weights stay alike with no exchange.
        device = self._processes.device
        seed = self._processes.total(torch.tensor(random.integers(2**32), device=device))
        random = np.random.default_rng(int(seed))
        with torch.autocast(device.type, torch.bfloat16, self.bf16):
            augmenter = Augmenter(self._augmentation, random)
            return self._gestures.loss(self.network, phase.bodies, random, augmenter)

    def _loss(self, draws: Sequence[Draw], random: np.random.Generator) -> Tensor:
        model_spec, device = self._model_spec, self._processes.device
        draws = [_maybe_phantom(draw, random) for draw in draws]
        batch = make_batch(draws, model_spec, device, Augmenter(self._augmentation, random))
        relations, known = self._varied(batch.relations), self._with_stray_hands(batch.known)
        batch = batch._replace(relations=relations, known=known)
        with torch.autocast(device.type, torch.bfloat16, self.bf16 and len(batch.bodies) > 0):
            outputs = self._synchronised(*batch)[0].float()
        weights = self.class_weights.to(device)
        by_moment = functional.cross_entropy(*answers(outputs, draws, model_spec), weights)
        return by_moment + _peak_loss(outputs, draws)

    def _varied(self, relations: Tensor) -> Tensor:
        """Alike at all moments of a draw, or the noise would choose the most welcoming one."""
        level, noise = self._level, torch.randn_like(relations[:, :1])
        sizes = (MOVE_SPREAD * torch.randn_like(noise[..., :1])).exp()
        jitter = torch.where(level.is_context, CONTEXT_JITTER, CHANGE_JITTER) / level.feature_gain
        return relations * torch.where(level.is_context, 1.0, sizes) + jitter * noise

    @torch.no_grad()
    def _with_stray_hands(self, embeddings: Tensor) -> Tensor:
        """Make some people with joints seem to invite, for a whole draw and under either label."""
        found = self._level.gesture_logits(embeddings)[..., :1]
        stray = torch.empty_like(found[:, :1]).exponential_(1 / STRAY_LOGIT).clamp(max=MOST_STRAY)
        strays = (torch.rand_like(stray) < STRAY_SHARE) & embeddings.any(dim=-1, keepdim=True)
        one_logit = torch.linalg.pinv(self._level.gestures.weight)[:, 0] / GESTURE_GAIN
        return embeddings + strays * (stray - found).relu() * one_logit

    def _validation(self, phase: Phase) -> Validation:
        """The temperature suits each label's most welcoming moment, which sets the verdict."""
        draws = self._draws
        if phase.bodies:
            draws = [d._replace(example=with_embeddings(d.example, self.network)) for d in draws]
        by_draw = logits(self.network, draws, self._model_spec, self._processes)
        outputs, truth = answers(by_draw, draws, self._model_spec)
        moments = (by_draw[..., 0] - by_draw[..., 1]).argmax(dim=1)
        peaks, labels = by_draw[torch.arange(len(draws)), moments], truth[:: by_draw.shape[1]]
        temperature = min(calibrate(peaks, labels, self.class_weights)[0], MOST_TEMPERATURE)
        loss = functional.cross_entropy(outputs, truth, self.class_weights)
        loss += _peak_loss(by_draw, draws)
        return Validation(loss.item(), outputs, truth, temperature)


def _maybe_phantom(draw: Draw, random: np.random.Generator) -> Draw:
    """Restless people do all that looks like a welcome, for reasons of their own.

    Whatever a group did, it did not do it for a newcomer who is put on another side afterwards.
    """
    example = draw.example
    members = example.baselines[-1, 0, 1:][example.present[0]]
    is_restless = members[:, POSITION, RESTLESS - BASELINE].real.mean() > RESTLESS_GROUP
    if is_restless and random.random() < PHANTOM_SHARE:
        return draw._replace(bearing=random.uniform(OTHER_SIDE, 2 * np.pi - OTHER_SIDE))
    return draw


def _peak_loss(outputs: Tensor, draws: Sequence[Draw]) -> Tensor:
    """Of each draw's most welcoming moment, since a robot acts on the first welcome it gets."""
    is_ignored = torch.tensor([draw.label == IGNORE for draw in draws], device=outputs.device)
    peaks = (outputs[..., 0] - outputs[..., 1]).amax(dim=1)
    losses = FALSE_WELCOME * functional.softplus(peaks), NO_WELCOME * functional.softplus(-peaks)
    return torch.where(is_ignored, *losses).mean()

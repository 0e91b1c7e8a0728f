"""Trains the rows of the paper's Table 1, which merge each person's joints and whereabouts."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from group_training.encounters.examples.skeletons import limbs
from group_training.encounters.examples.store import Example
from group_training.encounters.learning.batches import make_batch
from group_training.encounters.learning.trainer import SkeletonTrainer
from group_training.encounters.learning.windows import Draw, clip_draw, live_draw
from group_training.engine.schedule import GEOMETRY, JOINTS, REFIT, Phase

LIVE_WINDOWS, CLIP_WINDOWS = 1, 2
"""Of a draw. Each is encoded afresh, and one from another example teaches more."""
PASSES, MIN_STEPS = 3, 80
"""An epoch draws each example so often, and has at least so many steps."""
CANDIDATES = 8
"""Draws from which each one that goes through the encoder is picked."""
LEAST_DOUBT = 0.001
QUIET = 0.2


class WhereaboutsTrainer(SkeletonTrainer):
    """For a live model, most draws of a batch skip the encoder, and cost next to nothing."""

    _least_spread = 0.1

    def _plan_phases(self) -> list[Phase]:
        settings, model_spec = self._settings, self._model_spec
        batch, bodies = settings.batch_size, min(settings.bodies_per_batch, settings.batch_size)
        if not model_spec.live:  # No clip lacks joints, and without them kicks look like punches.
            batch = bodies
        examples = len(self._split.training) // self._processes.count
        rate = settings.learning_rate / (4 if model_spec.is_trained else 1)
        phases = []
        if settings.geometry_epochs and model_spec.live and not model_spec.is_trained:
            steps = -(-PASSES * examples // batch)
            phases.append(Phase(GEOMETRY, settings.geometry_epochs, steps, batch, 0, rate / 2))
        steps = max(PASSES * examples // bodies, MIN_STEPS)
        phases.append(Phase(JOINTS, settings.epochs, steps, batch, bodies, rate))
        if self._refits:
            phases.append(phases[-1]._replace(name=REFIT, peak_rate=rate / 2))
        return phases

    @torch.no_grad()
    def _standardise_joints(self, examples: Sequence[Example], random: np.random.Generator) -> None:
        """What whereabouts cannot tell of a welcome is in the arms, so they start loudest."""
        super()._standardise_joints(examples, random)
        if not self._model_spec.live:
            return
        joints = self._model_spec.layout.joints
        arms = {joint for middle, end in limbs(joints)[:2] for joint in middle + end}
        others = [joint for joint in range(len(joints)) if joint not in arms]
        for encoder in self.network.encoders:
            encoder.scaling.gain[others] *= QUIET
            encoder.scaling.offset[others] *= QUIET

    def _mute_encoders(self) -> None:
        """They have too much to learn to start unheard."""

    def _batch(
        self, examples: Sequence[Example], phase: Phase, random: np.random.Generator
    ) -> list[Draw]:
        """Few encounters turn on a gesture, so the encoder gets those that whereabouts leave open.

        The choice never reads a label, so it does not bias what is learnt.
        """
        if not phase.bodies:
            return self._sample(examples, phase.batch, 0, random)
        if not self._model_spec.live:
            draw = partial(clip_draw, size=CLIP_WINDOWS)
            return self._sample(examples, phase.batch, phase.bodies, random, draw)
        count, draw = (
            max(CANDIDATES * phase.bodies, phase.batch),
            partial(live_draw, size=LIVE_WINDOWS),
        )
        draws = self._sample(examples, count, 0, random, draw)
        with torch.no_grad():
            logits, _ = self.network(*make_batch(draws, self._model_spec, self._processes.device))
        doubt = (1 - logits.softmax(dim=2).mean(dim=1).amax(dim=1)).nan_to_num().double().cpu()
        chances = doubt.numpy() ** 2 + LEAST_DOUBT
        picked = random.choice(count, phase.bodies, replace=False, p=chances / chances.sum())
        encoded = [draws[row]._replace(with_bodies=True) for row in picked]
        return encoded + draws[phase.bodies : phase.batch]

"""Teaches an encoder gestures from who made them and when, which only a simulator knows.

A verdict's label says too little: it is one bit for a whole group, and few scenes have a gesture.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from group_models.networks import Network
from group_models.networks.group_level import GESTURES, GroupEvidence
from group_models.relations import RATE, Floats
from group_training.encounters.examples.skeletons import limbs
from group_training.encounters.examples.store import Example
from group_training.encounters.learning.augmentation import Augmenter, mirror
from group_training.encounters.model_spec import ModelSpec

CLIP_TICKS = 3 * RATE
GESTURE_SHARE = 0.4
"""Of the clips. The others are of anyone, and mostly of those with a hand up."""
CANDIDATES = 4
RISING, FADING = 0.6 * RATE, 0.8 * RATE
"""Ticks after a gesture's start and end in which either answer is right."""
_UP = 2


class GestureClips:
    def __init__(self, examples: Sequence[Example], model_spec: ModelSpec) -> None:
        self._joints, self._period = model_spec.layout.joints, model_spec.architecture.period
        self._hands = [joint for _, end in limbs(self._joints)[:2] for joint in end]
        self._members = [
            (example, person)
            for example in examples
            for person, body in enumerate(example.bodies)
            if person and body and len(body.joints) >= CLIP_TICKS
        ]
        self._gestures = [
            (example, person, gesture.ticks)
            for example, person in self._members
            for gesture in example.gestures
            if gesture.person == person
        ]

    def __len__(self) -> int:
        """How many gestures there are to learn from."""
        return len(self._gestures)

    def loss(
        self, network: Network, count: int, random: np.random.Generator, augmenter: Augmenter
    ) -> Tensor:
        assert isinstance(network.group_level, GroupEvidence)
        # The first moments are left out, as they see too little of a gesture that is under way.
        moments = np.arange(RATE - 1, CLIP_TICKS, self._period)
        clips, truths = [], []
        for _ in range(count):
            example, person, first = self._draw(random)
            clip = self._clip(example, person, first)
            clip = mirror(clip, self._joints) if random.random() < 0.5 else clip
            clips.append(augmenter.body(clip, self._joints))
            truths.append(_truth(example, person, first + moments))
        bodies, truth, ticks = (
            torch.from_numpy(np.array(each)).to(network.group_level.prior.device)
            for each in (clips, truths, [moments] * count)
        )
        logits = network.group_level.gesture_logits(network.encoders[0](bodies, ticks)).float()
        return functional.binary_cross_entropy_with_logits(logits, truth.relu(), 1.0 * (truth >= 0))

    def _draw(self, random: np.random.Generator) -> tuple[Example, int, int]:
        if random.random() < GESTURE_SHARE:
            example, person, ticks = self._gestures[random.integers(len(self._gestures))]
            last = random.integers(ticks.start, ticks.stop) + RATE
            return example, person, _fit(example, person, int(last) - CLIP_TICKS)
        candidates = []
        for index in random.integers(len(self._members), size=random.integers(CANDIDATES) + 1):
            example, person = self._members[index]
            first = int(random.choice(example.ticks)) - CLIP_TICKS // 2
            candidates.append((example, person, _fit(example, person, first)))
        return max(candidates, key=lambda each: self._lift(self._clip(*each)))

    def _lift(self, clip: Floats) -> float:
        """How high the higher hand is held, above the hips."""
        hands = clip[:, self._hands]
        return float((hands[..., _UP] + 0.3 * hands[..., _UP + 1]).mean(axis=0).max())

    @staticmethod
    def _clip(example: Example, person: int, first: int) -> Floats:
        body = example.bodies[person]
        assert body
        return body.joints[first - body.first_tick :][:CLIP_TICKS].astype(np.float32)


def _fit(example: Example, person: int, first: int) -> int:
    """The nearest tick at which a whole clip of this person starts."""
    body = example.bodies[person]
    assert body
    return min(max(first, body.first_tick), body.first_tick + len(body.joints) - CLIP_TICKS)


def _truth(example: Example, person: int, ticks: np.ndarray) -> Floats:
    """(ticks, gestures): 1 during a gesture, and -1 where it is open."""
    truth = np.zeros((len(ticks), len(GESTURES)), np.float32)
    for who, kind, during in example.gestures:
        if who == person:
            column = truth[:, GESTURES.index(kind)]
            truth[(ticks >= during.start) & (ticks < during.start + RISING)] = -1
            column[(ticks >= during.start + RISING) & (ticks < during.stop + FADING)] = -1
            column[(ticks >= during.start + RISING) & (ticks < during.stop)] = 1
    return truth


@torch.no_grad()
def with_embeddings(example: Example, network: Network) -> Example:
    """The example with what the encoder now makes of its members, so that it need not run again."""
    bodies = {person: body for person, body in enumerate(example.bodies) if person and body}
    if not bodies:
        return example
    device = network.group_level.feature_mean.device
    clips = torch.nn.utils.rnn.pad_sequence(
        [torch.tensor(body.joints) for body in bodies.values()], batch_first=True
    )
    ticks = np.array([example.ticks - body.first_tick for body in bodies.values()])
    ticks = ticks.clip(-1, clips.shape[1] - 1)
    encoded = network.encoders[0](clips.to(device).float(), torch.tensor(ticks, device=device))
    embeddings = np.zeros((len(example.ticks), len(example.bodies), encoded.shape[2]), np.float16)
    embeddings[:, list(bodies)] = encoded.transpose(0, 1).half().cpu().numpy()
    return replace(example, embeddings=embeddings)

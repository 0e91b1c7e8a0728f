"""Teaches an encoder gestures from who made them and when, which only a simulator knows.

A verdict's label says too little: it is one bit for a whole group, and few scenes have a gesture.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from group_models.backends.streams.lingering import Lingering
from group_models.inference import GESTURE_WEIGHTS
from group_models.networks import Network
from group_models.networks.group_level import GESTURE_GAIN, GESTURES, NO_GESTURE, GroupEvidence
from group_models.relations import RATE, Floats
from group_perception.bodies import HALF_TORSO
from group_training.encounters.examples.skeletons import limbs, mirror_order
from group_training.encounters.examples.store import Example
from group_training.encounters.learning.augmentation import VISIBLE, Augmenter, mirror
from group_training.encounters.model_spec import ModelSpec

CLIP_TICKS = 3 * RATE
MOMENT_TICKS = 16
"""From one scored moment of a clip to the next. Nearer ones would teach the same."""
HOP = 2
"""Moments that share a kept embedding. A gesture lasts far longer."""
GESTURE_SHARE = 0.4
"""Of the clips. The others are of anyone, and mostly of those with a hand up."""
CANDIDATES = 4
RISING, FADING = 0.7 * RATE, 1.2 * RATE
"""Ticks after a gesture's start and end in which either answer is right."""
ELEVATIONS, MANNER = (-0.2, 0.85), 0.15
"""Radians added to a gesture's upper arm, and the deviation of what is added to any arm."""
HANGING = 0.05
"""Metres above the hips up to which a hand makes no gesture."""
CLEAR_GESTURE, EVEN_ODDS = 1.2, NO_GESTURE / GESTURE_GAIN
"""Strengths. An encoder that has hardly learnt is not made to seem sure."""
CALIBRATING = 256
_UP = 2
_ARM = ("shoulder", "elbow", "wrist")


class GestureClips:
    def __init__(self, examples: Sequence[Example], model_spec: ModelSpec) -> None:
        self._joints = model_spec.layout.joints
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

    @torch.no_grad()
    def standardise(self, network: Network, random: np.random.Generator) -> None:
        """Centre the encoder's input, let the arms speak loudest, and both sides look alike."""
        clips = [self._clip(*self._draw(random)) for _ in range(64)]
        spread, mean = torch.std_mean(torch.from_numpy(np.concatenate(clips)), dim=0)
        gain = 1 / (spread + 0.1)
        gain[:, VISIBLE] = 1.0
        loudness = torch.tensor([[1.0 if name.endswith(_ARM) else 0.3] for name in self._joints])
        offset = torch.randn_like(mean) / 2 - mean * gain
        right = torch.tensor([name.startswith("right") for name in self._joints])
        gain[right] = torch.from_numpy(mirror(gain.numpy(), self._joints))[right]
        offset[right] = offset[mirror_order(self._joints), :][right]
        scaling = network.encoders[0].scaling
        scaling.gain.copy_(gain * loudness)
        scaling.offset.copy_(offset * loudness)

    def loss(
        self, network: Network, count: int, random: np.random.Generator, augmenter: Augmenter
    ) -> Tensor:
        assert isinstance(network.group_level, GroupEvidence)
        # The first moments are left out, as they see too little of a gesture that is under way.
        moments = np.arange(RATE - 1, CLIP_TICKS, MOMENT_TICKS)
        clips, truths = [], []
        for _ in range(count):
            example, person, first = self._draw(random)
            clip = self._clip(example, person, first)
            clip = mirror(clip, self._joints) if random.random() < 0.5 else clip
            truth = _truth(example, person, first + moments)
            elevation = random.uniform(*ELEVATIONS) if truth.any() else random.normal(0, MANNER)
            clip = self._hold_arms(clip, elevation, random.normal(elevation / 4, MANNER))
            clips.append(augmenter.body(clip, self._joints))
            # Nobody can tell a gesture whose hand is hidden, or of someone held out of view.
            is_held = (clip[moments, :, :_UP] == clip[moments - 4, :, :_UP]).all(axis=(1, 2))
            shows = (self._lift(clips[-1][moments]) > HANGING) & ~is_held
            truths.append(np.where(shows[:, None], truth, -np.abs(truth)))
        bodies, targets, ticks = (
            torch.from_numpy(np.array(each)).to(network.group_level.prior.device)
            for each in (clips, truths, [moments] * count)
        )
        logits = network.group_level.gesture_logits(network.encoders[0](bodies, ticks)).float()
        is_settled = (targets >= 0).float()
        return functional.binary_cross_entropy_with_logits(logits, targets.relu(), is_settled)

    @torch.no_grad()
    def calibrate(self, network: Network) -> None:
        """Give the median invitation one strength, so that it means the same in every encoder."""
        weights = network.get_parameter(GESTURE_WEIGHTS)[GESTURES.index("invite")]
        invitations = [
            (example, person)
            for example, person in self._members
            if any(each[:2] == (person, "invite") for each in example.gestures)
        ]
        peaks = []
        for example, person in invitations[:CALIBRATING]:
            embeddings = with_embeddings(example, network).embeddings
            assert embeddings is not None
            peaks.append((embeddings[:, person] @ weights.cpu().numpy()).max())
        if peaks:
            weights *= CLEAR_GESTURE / max(float(np.median(peaks)), EVEN_ODDS)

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
        return max(candidates, key=lambda each: self._lift(self._clip(*each)).mean())

    def _hold_arms(self, clip: Floats, upper: float, fore: float) -> Floats:
        """Pitch each raised upper arm and forearm by these radians, as another person might."""
        for side in ("left", "right"):
            rows = [self._joints.index(f"{side}_{joint}") for joint in _ARM]
            arm = clip[:, rows]
            raised = ((arm[:, 2, _UP] + HALF_TORSO) / (3 * HANGING)).clip(0, 1)
            raised *= arm[..., VISIBLE].min(axis=1) > 0.99
            bones = np.diff(arm[..., 0] + 1j * arm[..., _UP], axis=1)
            moved = (bones * np.expm1(1j * raised[:, None] * (upper, fore))).cumsum(axis=1)
            clip[:, rows[1:], 0] += moved.real
            clip[:, rows[1:], _UP] += moved.imag
        return clip

    def _lift(self, clip: Floats) -> Floats:
        """At each tick, the metres by which the higher visible hand is above the hips."""
        hands = clip[:, self._hands]
        return (hands[..., _UP] + HALF_TORSO * hands[..., VISIBLE]).max(axis=1)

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
    """The example with what a stream now makes of its members, so that it need not run again."""
    bodies = {person: body for person, body in enumerate(example.bodies) if person and body}
    if not bodies:
        return example
    device = network.group_level.feature_mean.device
    clips = torch.nn.utils.rnn.pad_sequence(
        [torch.tensor(body.joints) for body in bodies.values()], batch_first=True
    )
    ticks = np.array([example.ticks[::HOP] - body.first_tick for body in bodies.values()])
    ticks = ticks.clip(-1, clips.shape[1] - 1)
    encoded = network.encoders[0](clips.to(device).float(), torch.tensor(ticks, device=device))
    weights = network.get_parameter(GESTURE_WEIGHTS).cpu().numpy()
    linger = Lingering(weights, HOP * network.architecture.period)
    held = np.zeros((len(bodies), linger.gestures), np.float32)
    embeddings = np.zeros((ticks.shape[1], len(example.bodies), encoded.shape[2]), np.float16)
    for moment, now in zip(embeddings, encoded.transpose(0, 1).float().cpu().numpy(), strict=True):
        moment[list(bodies)], held = linger(now, held)
    return replace(example, embeddings=embeddings.repeat(HOP, axis=0))

"""Draws moments from examples, and runs the network over them in one pass."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from group_models.networks import Network
from group_models.relations import FEATURE_SETS, RATE, SCALES, Floats
from group_training.learning.examples import Example

MOMENTS = 4
"""Ticks classified in each draw. They lie close together, and so share most of a body pass."""


class Draw(NamedTuple):
    example: Example
    moments: NDArray[np.int64]
    """Indices into the example's ticks."""
    baseline: int
    with_bodies: bool
    """If false, everyone is presented as known by position and heading only."""


def draw(example: Example, random: np.random.Generator, *, with_bodies: bool) -> Draw:
    count = len(example.ticks)
    span = int(np.searchsorted(example.ticks, example.ticks[0] + RATE)) if with_bodies else count
    first = random.integers(count - span + 1)
    moments = np.sort(first + random.integers(span, size=MOMENTS))
    return Draw(example, moments, int(random.integers(len(example.baselines))), with_bodies)


def relation_features(draws: Sequence[Draw], feature_set: str) -> tuple[Floats, Floats]:
    """Features (draws x moments, members, size) and `present`, padded to the largest group."""
    people = max(len(item.example.bodies) for item in draws)
    history = np.zeros((len(draws), MOMENTS, people, 3, SCALES), np.complex128)
    present = np.zeros((len(draws), MOMENTS, people - 1), np.float32)
    for index, (example, moments, baseline, _) in enumerate(draws):
        count = len(example.bodies)
        history[index, :, :count, :, :-1] = example.means[moments]
        history[index, :, :count, :, -1] = example.baselines[baseline]
        present[index, :, : count - 1] = 1.0
    present = present.reshape(-1, people - 1)
    return FEATURE_SETS[feature_set].compute(
        history.reshape(-1, people, 3, SCALES), present
    ), present


def logits(network: Network, draws: Sequence[Draw]) -> Tensor:
    """(draws x moments, classes)."""
    device = network.group_level.feature_mean.device
    arrays = relation_features(draws, network.architecture.relations)
    relations, present = (torch.from_numpy(array).to(device) for array in arrays)
    shape = len(draws), present.shape[1] + 1, MOMENTS, network.architecture.embedding_size
    embeddings = torch.zeros(shape, device=device)
    for encoder in range(len(network.encoders)):
        _encode_into(embeddings, network, encoder, draws)
    return network.group_level(embeddings.transpose(1, 2).flatten(0, 1), relations, present)[0]


def _encode_into(embeddings: Tensor, network: Network, encoder: int, draws: Sequence[Draw]) -> None:
    """Each clip holds all the history that streaming would have seen at its moments."""
    architecture = network.architecture
    places, clips, offsets = [], [], []
    for index, (example, moments, _, with_bodies) in enumerate(draws):
        ticks = example.ticks[moments]
        for slot, body in enumerate(example.bodies if with_bodies else ()):
            role = len(network.encoders) - 1 if slot == 0 else 0
            if body is None or role != encoder or body.first_tick > ticks[0]:
                continue
            skipped = max(ticks[0] - architecture.history_ticks - body.first_tick, 0)
            skipped -= skipped % architecture.period
            places.append((index, slot))
            clips.append(body.joints[skipped : ticks[-1] + 1 - body.first_tick])
            offsets.append(ticks - body.first_tick - skipped)
    if not clips:
        return
    bodies = np.zeros((len(clips), max(map(len, clips)), *clips[0].shape[1:]), np.float32)
    for row, clip in enumerate(clips):
        bodies[row, : len(clip)] = clip
    arrays = (torch.from_numpy(a).to(embeddings.device) for a in (bodies, np.array(offsets)))
    indices, slots = np.transpose(places)
    embeddings[indices, slots] = network.encoders[encoder](*arrays)

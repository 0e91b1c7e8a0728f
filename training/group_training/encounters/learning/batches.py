"""Turns draws into the network's inputs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from group_models import contact
from group_models.relations import (
    BASELINE,
    COLUMNS,
    FEATURE_SETS,
    POSITION,
    RATE,
    RESTLESS,
    Floats,
    History,
    group_center,
)
from group_training.encounters.learning.augmentation import Augmenter, mirror
from group_training.encounters.learning.windows import Draw
from group_training.encounters.model_spec import ModelSpec

_LANDMARKS = ("torso", *contact.JOINTS)


class WindowBatch(NamedTuple):
    """The arguments of `Network.forward`."""

    bodies: Tensor
    ticks: Tensor
    places: Tensor
    relations: Tensor
    present: Tensor
    known: Tensor


def make_batch(
    draws: Sequence[Draw],
    model_spec: ModelSpec,
    device: torch.device,
    augmenter: Augmenter | None = None,
) -> WindowBatch:
    """The draws have equally many moments."""
    history, present = histories(draws)
    moments = history.shape[1]
    relations = FEATURE_SETS[model_spec.architecture.relations].compute(
        history.reshape(-1, *history.shape[2:]), present.reshape(-1, present.shape[2])
    )
    relations = relations.reshape(len(draws), moments, *relations.shape[1:])
    if model_spec.architecture.contact:
        relations = np.concatenate([relations, contacts(draws, augmenter)], axis=-1)
    known = np.zeros((*history.shape[:3], model_spec.architecture.embedding_size), np.float32)
    for row, draw in enumerate(draws):
        if draw.example.embeddings is not None:
            known[row, :, : len(draw.example.bodies)] = draw.example.embeddings[draw.moments]
    arrays = (*_clips(draws, model_spec, augmenter), relations, present, known)
    return WindowBatch(*(torch.from_numpy(array).to(device) for array in arrays))


def histories(draws: Sequence[Draw]) -> tuple[History, Floats]:
    """(draws, moments, people, 3, columns) and `present` (draws, moments, members), with padding.

    Their features are the same in a mirror, so they need no mirroring.
    """
    people = max(len(draw.example.bodies) for draw in draws)
    shape = len(draws), len(draws[0].moments)
    history = np.zeros((*shape, people, 3, COLUMNS), np.complex128)
    present = np.zeros((*shape, people - 1), np.float32)
    for row, draw in enumerate(draws):
        example, count, roles = draw.example, len(draw.example.bodies), _roles(draw)
        history[row, :, :count, :, :BASELINE] = example.means[draw.moments, roles]
        history[row, :, :count, :, BASELINE:] = example.baselines[
            draw.baseline, draw.moments, roles
        ]
        present[row, :, : count - 1] = example.present[draw.moments]
        if draw.bearing:
            center = group_center(history[row, :1], present[row, :1])[..., BASELINE]
            newcomer = history[row, :, 0, POSITION, :RESTLESS]
            newcomer[:] = center + (newcomer - center) * np.exp(1j * draw.bearing)
    return history, present


def contacts(draws: Sequence[Draw], augmenter: Augmenter | None = None) -> Floats:
    """(draws, moments, members, contact features)."""
    people = max(len(draw.example.bodies) for draw in draws)
    shape = len(draws), len(draws[0].moments), people, contact.SCALES, len(_LANDMARKS), 3
    means = np.zeros(shape, np.float32)
    for row, draw in enumerate(draws):
        ticks = draw.example.ticks - draw.example.ticks[0]
        moments = ticks[draw.moments] - ticks[draw.first]
        clip = draw.example.landmarks[ticks[draw.first] :][: moments[-1] + 1, _roles(draw)]
        if draw.mirrored:
            clip = mirror(clip, _LANDMARKS)
        if augmenter:
            clip = augmenter.landmarks(clip, contact.JOINTS)
        weights = _mean_weights(moments, augmenter.tempo() if augmenter else 1.0)
        means[row, :, : clip.shape[1]] = np.tensordot(weights, clip, 1).swapaxes(1, 2)
    return contact.contact_features(means)


def _mean_weights(moments: np.ndarray, tempo: float) -> Floats:
    """(moments, scales, ticks). Before a clip, people are taken to have stood as it begins."""
    ages = (moments[:, None] - np.arange(moments[-1] + 1))[:, None]
    rates = tempo / (RATE * np.array(contact.TIME_CONSTANTS)[:, None])
    weights = np.zeros((len(moments), contact.SCALES, moments[-1] + 1), np.float32)
    weights[:, :-1] = -np.expm1(-rates) * np.exp(-rates * np.abs(ages)) * (ages >= 0)
    weights[..., 0] += 1 - weights.sum(axis=2)
    return weights


def _clips(
    draws: Sequence[Draw], model_spec: ModelSpec, augmenter: Augmenter | None
) -> tuple[np.ndarray, ...]:
    """Each clip holds all the history that streaming would have seen at its moments."""
    architecture, joints = model_spec.architecture, model_spec.layout.joints
    places, clips, offsets = [], [], []
    for row, draw in enumerate(draws):
        ticks = draw.example.ticks[draw.moments]
        for slot, body in enumerate(draw.example.bodies[_roles(draw)] if draw.with_bodies else ()):
            if body is None or body.first_tick > ticks[-1]:
                continue
            skipped = max(ticks[0] - architecture.history_ticks - body.first_tick, 0)
            skipped -= skipped % architecture.period
            clip = body.joints[skipped : ticks[-1] + 1 - body.first_tick].astype(np.float32)
            if draw.mirrored:
                clip = mirror(clip, joints)
            clips.append(augmenter.body(clip, joints) if augmenter else clip)
            places.append((row, slot))
            offsets.append(np.maximum(ticks - body.first_tick - skipped, -1))
    shape = len(clips), max(map(len, clips), default=0), len(joints), architecture.body_channels
    bodies = np.zeros(shape, np.float32)
    for row, clip in enumerate(clips):
        bodies[row, : len(clip)] = clip
    return bodies, np.array(offsets, np.int64), np.array(places, np.int64).reshape(-1, 2)


def _roles(draw: Draw) -> slice:
    return slice(None, None, -1 if draw.swapped and len(draw.example.bodies) == 2 else 1)

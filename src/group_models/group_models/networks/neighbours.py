"""The geometry between agents, free of the data's units."""

import torch
from torch import Tensor

from group_models.activity_spec.schema import STATE, Schema
from group_models.networks.recurrent import ABSENT, others_mask

PAIR_FEATURES = 13
RADII = (0.35, 1.0, 3.0)
"""In typical distances to the nearest other."""
SURROUNDINGS = (1 + len(RADII)) * (1 + PAIR_FEATURES)

FACING_RIDGE = 0.01


def fit_facing(schema: Schema, features: Tensor, places: Tensor) -> Tensor:
    """(features, 2): takes an agent's features to the direction that it faces, where they tell.

    People face the way they walk, which tells what any column of directions means.
    """
    is_state = [feature.kind == STATE for feature in schema.features]
    states, velocities = features[:, is_state], places[:, 2:4]
    speeds = velocities.norm(dim=1, keepdim=True)
    weights = speeds.clamp(max=1.0) ** 2
    weighted = (states * weights / weights.sum().clamp(min=1e-6)).T
    ridge, facing = FACING_RIDGE * torch.eye(states.shape[1]), torch.zeros(len(is_state), 2)
    directions = velocities / (speeds + 1e-6)
    facing[is_state] = torch.linalg.solve(weighted @ states + ridge, weighted @ directions)
    return facing


def with_facing(places: Tensor, features: Tensor, facing: Tensor) -> Tensor:
    """Places, with the facing as two more channels."""
    return torch.cat([places, (features @ facing).clamp(-1.0, 1.0)], dim=-1)


def pair_geometry(places: Tensor, present: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Pair features, each pair's log distance, and a summary of each agent's surroundings.

    `places` is (moments, agents, PLACE_CHANNELS + 2), ending with the facing, and `present` is
    (moments, agents). The pair features are (moments, agents, others, PAIR_FEATURES). The summary
    averages them over the nearest other and within each of `RADII`.
    """
    # Each is a pair: the agent's own value, and the other's.
    x, y, forward_x, forward_y, size, placed, face_x, face_y = (
        (channel[:, :, None], channel[:, None]) for channel in places.unbind(-1)
    )
    known = others_mask(present) * placed[0] * placed[1]
    across, down = x[1] - x[0], y[1] - y[0]
    apart = _length(across, down)
    across, down, distance = across / apart, down / apart, 2 * apart / (size[0] + size[1])
    drift_x, drift_y = forward_x[1] - forward_x[0], forward_y[1] - forward_y[0]
    speeds = [_length(*velocity) for velocity in zip(forward_x, forward_y, strict=True)]
    along = forward_x[0] * forward_x[1] + forward_y[0] * forward_y[1]
    ahead = face_x[0] * across + face_y[0] * down
    closing = -(drift_x * across + drift_y * down)
    log_distance = (distance + 0.1).log().clamp(max=4.0)
    columns = [
        log_distance,
        across.abs(),
        down,
        (2 * closing).tanh(),
        (2 * _length(drift_x, drift_y)).log1p(),
        (2 * speeds[1]).log1p(),
        along / ((speeds[0] + 0.3) * (speeds[1] + 0.3)),
        (forward_x[0] * across + forward_y[0] * down) / (speeds[0] + 0.3),
        2 * (size[1] / size[0]).log().abs(),
        face_x[0] * face_x[1] + face_y[0] * face_y[1],
        ahead,
        ahead.abs(),
        -(face_x[1] * across + face_y[1] * down),
    ]
    pairs = torch.stack([column * known for column in columns], dim=-1).clamp(-4.0, 4.0)

    nearest = (ABSENT * (1 - known) - 8 * log_distance).softmax(dim=-1)
    near = [(-((distance / radius) ** 2) / 2).exp() for radius in RADII]
    weights = torch.stack([nearest, *near], dim=2) * known[:, :, None]
    crowd = weights.sum(dim=-1, keepdim=True)
    summary = torch.cat([crowd.log1p(), (weights / (crowd + 0.1)) @ pairs], dim=-1)
    return pairs, log_distance * known, summary.flatten(2)


def _length(x: Tensor, y: Tensor) -> Tensor:
    return (x * x + y * y + 1e-6).sqrt()

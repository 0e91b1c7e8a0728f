"""All that a hierarchical network reads, as a table with a row for each agent and step."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from group_models.activity.model import PAIRS_AT_ONCE, ROWS_AT_ONCE, Inputs
from group_models.activity_spec.schema import Schema
from group_models.networks.neighbours import SURROUNDINGS, pair_geometry, with_facing
from group_models.networks.recurrent import ABSENT, others_mask
from group_models.relations import Floats
from group_perception.activity.features import Indices

MEMORIES = np.array([4, 16, 64], np.float32)
"""Steps over which running means forget. They stand in for an LSTM's state."""


def table_widths(schema: Schema) -> tuple[int, int, int]:
    """The columns up to the end of the agent's own features, of the present, and of the table."""
    own = len(schema.features)
    remembered = own + SURROUNDINGS * bool(schema.position)
    present = remembered + 2 * own
    return own, present, present + len(MEMORIES) * remembered


def table_pieces(schema: Schema, facing: Tensor, inputs: Inputs) -> Iterator[Floats]:
    """A match's rows in order, a few steps at a time. No row depends on a later step.

    A row holds the agent's features, its surroundings, the others' features (the near ones' mean
    or, without positions, the maximum; then the mean), and running means of the first two.
    """
    counts = np.unique(inputs.steps, return_counts=True)[1]
    bounds, most = np.cumsum([0, *counts]), counts.max()
    size = max(min(ROWS_AT_ONCE // most, PAIRS_AT_ONCE // most**2), 1)
    _, present, width = table_widths(schema)
    shape = len(MEMORIES), (width - present) // len(MEMORIES)
    latest = np.zeros((0, *shape), np.float32)
    seats = np.zeros(len(inputs.names), np.int64)  # Each agent's row in `latest`.
    for first in range(0, len(counts), size):
        edges = bounds[first : first + size + 1]
        now = _present(schema, facing, inputs, edges)
        means = np.repeat(now[:, None, : shape[1]], len(MEMORIES), axis=1)
        for start, end in pairwise(edges):
            agents, stays = inputs.agents[start:end], ~inputs.arrives[start:end]
            before = latest[seats[agents[stays]]]
            latest = means[start - edges[0] : end - edges[0]]
            latest[stays] = before + (latest[stays] - before) / MEMORIES[:, None]
            seats[agents] = np.arange(len(agents))
        yield np.hstack([now, means.reshape(len(now), -1)])


def _present(schema: Schema, facing: Tensor, inputs: Inputs, bounds: Indices) -> Floats:
    """The columns without a memory, for the steps whose rows lie between `bounds`."""
    rows = bounds[:-1, None] + np.arange(np.diff(bounds).max())
    seated = torch.from_numpy(rows < bounds[1:, None])
    agents, places = (
        torch.from_numpy(array.take(rows, axis=0, mode="clip"))
        for array in (inputs.features, inputs.places)
    )
    columns, others = [agents], others_mask(seated.float())
    scores = ABSENT * (1 - others)
    mean = (scores.softmax(dim=-1) * others) @ agents
    if schema.position:
        _, log_distance, summary = pair_geometry(
            with_facing(places, agents, facing), seated.float()
        )
        near = ((scores - 2 * log_distance).softmax(dim=-1) * others) @ agents
        columns += [summary, near, mean]
    else:
        greatest = (agents[:, None] + scores[..., None]).amax(dim=2)
        columns += [greatest * others.amax(dim=-1, keepdim=True), mean]
    return torch.cat(columns, dim=-1)[seated].numpy()

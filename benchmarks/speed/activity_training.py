"""Training speed of the paper-size hierarchical model, on one thread and on made-up matches.

It is set against a direct loop over steps and agents, with the same weights, batch and precision.
"""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.support.interleaved import median_seconds
from group_models.activity_spec.architecture import DEFAULT_ACTIVITY_MODEL
from group_models.networks.activity import ActivityNetwork
from group_perception.activity.events import Coded, Events
from group_perception.frames import SECOND
from group_training.activity.learning.matches import Match
from group_training.activity.learning.sequences import SequenceBatch
from group_training.activity.learning.trainer import ActivityTrainer
from group_training.engine.distributed import Processes
from group_training.engine.schedule import WHOLE, Phase
from group_training.engine.settings import ActivitySettings, TrainingSettings
from group_training.engine.splits import Split

AGENTS, RATE = 10, 3
CLASSES = {"individual": ("a", "b", "c", "d"), "group": ("a", "b", "c")}


def made_up_match(seconds: int) -> Match:
    random, steps = np.random.default_rng(seconds), seconds * RATE
    x, y, gold = random.normal(size=(3, steps, AGENTS)).cumsum(axis=1).reshape(3, -1)
    events = Events(
        np.arange(steps).repeat(AGENTS) * SECOND // RATE,
        Coded(np.tile(np.arange(AGENTS, dtype=np.int32), steps), tuple("abcdefghij")),
        {"x": x, "y": y, "gold": gold},
        {"action": Coded(random.integers(8, size=len(x), dtype=np.int32), tuple("stuvwxyz"))},
    )
    truth = np.column_stack([events.stamps // (10 * SECOND) % len(c) for c in CLASSES.values()])
    return Match(str(seconds), str(seconds), events, truth)


def direct_logits(network: ActivityNetwork, features: Tensor, places: Tensor) -> Tensor:
    """A hierarchical attention network, as its equations read: step by step, agent by agent."""
    assert network.group
    assert network.feature_attention
    assert network.shortcut
    group, agents = network.group, range(features.shape[1])
    person_states, group_states, logits = [None for _ in agents], [None for _ in agents], []
    for step, located in zip(features, group.locate(features, places), strict=True):
        own, first = [], []
        for agent in agents:
            inputs = network.standardiser(step[agent])[None, None]
            attended = network.feature_attention(inputs)[0]
            hidden, person_states[agent] = network.lstm(attended, person_states[agent])
            own.append(torch.cat([hidden, inputs], dim=-1))
            first.append(network.head(hidden) + network.shortcut(inputs))
        others = group.others(torch.cat(own, dim=1), located[None], torch.ones(1, len(agents)))
        for agent in agents:
            inputs = group.dropout(torch.cat([own[agent], others[:, agent, None]], dim=-1))
            hidden, group_states[agent] = group.lstm(inputs, group_states[agent])
            logits.append(first[agent] + group.head(hidden))
    return torch.cat(logits).view(*features.shape[:2], -1)


def direct_step(
    network: ActivityNetwork, optimiser: torch.optim.Optimizer, batch: SequenceBatch
) -> None:
    features, places, truth = map(torch.from_numpy, batch[:3])
    # oneDNN would repack the weights at every call, and flatter the comparison.
    with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
        logits = direct_logits(network, features, places).flatten(0, 1)
        levels = logits.split([*map(len, CLASSES.values())], dim=1)
        optimiser.zero_grad()
        torch.stack(
            [*map(functional.cross_entropy, levels, truth.flatten(0, 1).T)]
        ).sum().backward()
    optimiser.step()


def main() -> None:
    torch.set_num_threads(1)
    split = Split([made_up_match(120)], [made_up_match(60)])
    settings = TrainingSettings(model=DEFAULT_ACTIVITY_MODEL, precision="fp32")
    activity, processes = ActivitySettings(), Processes(torch.device("cpu"))
    trainer = ActivityTrainer(split, CLASSES, settings, activity, processes)
    window = activity.window
    rows = len(trainer.data.truth)
    batch = trainer.data.together(rows, AGENTS, window, np.random.default_rng(0))
    optimiser = torch.optim.AdamW(trainer.network.parameters(), fused=True)
    steps = trainer.steps(Phase(WHOLE, 1, 1000, AGENTS, 0, 1e-3), 0, 0)
    ours, direct = median_seconds(
        partial(next, steps), partial(direct_step, trainer.network, optimiser, batch)
    )
    print(
        f"Training {DEFAULT_ACTIVITY_MODEL}, {AGENTS} agents and {window} steps a batch:"
        f" {AGENTS * window / ours:,.0f} agent-steps/s, {direct / ours:.1f}x the direct loop"
    )


if __name__ == "__main__":
    main()

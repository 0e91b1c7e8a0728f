"""Speed of the paper-size activity models, on one thread and on made-up matches.

Training is set against a direct loop over steps and agents, with the same weights, batch and
precision. Labelling is a whole process: its imports, loading the model, and the match.
"""

import pickle
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.child import cost_of
from benchmarks.interleaved import median_seconds
from group_models.activity.architecture import DEFAULT_ACTIVITY_MODEL
from group_models.model_file import ModelFile, write_model_file
from group_models.networks.activity import ActivityNetwork
from group_perception.activity.events import Coded, Events
from group_perception.frames import SECOND
from group_training.activity.matches import Match, MatchSplit
from group_training.activity.sequences import Batch
from group_training.activity.trainer import ActivityTrainer
from group_training.learning.export import export
from group_training.learning.processes import Processes
from group_training.learning.schedule import WHOLE, Phase
from group_training.learning.settings import ActivitySettings, TrainingSettings

AGENTS, MATCH_SECONDS, RATE = 10, 40 * 60, 3
CLASSES = {"individual": ("a", "b", "c", "d"), "group": ("a", "b", "c")}
LABEL = """
import pickle, sys
from group_models.activity.model import load_activity_model
from group_perception.activity.recognizer import ActivityRecognizer
with open(sys.argv[2], "rb") as file:
    ActivityRecognizer(load_activity_model(sys.argv[1], "cpu")).run(pickle.load(file))
"""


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
    group, agents = network.group, range(features.shape[1])
    person_states, group_states, logits = [None for _ in agents], [None for _ in agents], []
    for step, located in zip(features, group.locate(features, places), strict=True):
        own, first = [], []
        for agent in agents:
            inputs = network.standardiser(step[agent])[None, None]
            attended = network.feature_attention(inputs)[0]
            hidden, person_states[agent] = network.lstm(attended, person_states[agent])
            own.append(torch.cat([hidden, inputs], dim=-1))
            first.append(network.head(hidden))
        others = group.others(torch.cat(own, dim=1), located[None], torch.ones(1, len(agents)))
        for agent in agents:
            inputs = group.dropout(torch.cat([own[agent], others[:, agent, None]], dim=-1))
            hidden, group_states[agent] = group.lstm(inputs, group_states[agent])
            logits.append(first[agent] + group.head(hidden))
    return torch.cat(logits).view(*features.shape[:2], -1)


def direct_step(network: ActivityNetwork, optimiser: torch.optim.Optimizer, batch: Batch) -> None:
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


def trainer_of(model: str) -> ActivityTrainer:
    split = MatchSplit([made_up_match(120)], [made_up_match(60)])
    settings = TrainingSettings(model=model, precision="fp32")
    return ActivityTrainer(
        split, CLASSES, settings, ActivitySettings(), Processes(torch.device("cpu"))
    )


def training() -> None:
    learner, window = trainer_of(DEFAULT_ACTIVITY_MODEL).learner, ActivitySettings.window
    rows = len(learner.data.truth)
    batch = learner.data.together(rows, AGENTS, window, np.random.default_rng(0))
    optimiser = torch.optim.AdamW(learner.network.parameters(), fused=True)
    steps = learner.epoch(rows, Phase(WHOLE, 1, 1000, AGENTS, 0, 1e-3), 0, 0)
    ours, direct = median_seconds(
        partial(next, steps), partial(direct_step, learner.network, optimiser, batch)
    )
    print(
        f"Training {DEFAULT_ACTIVITY_MODEL}, {AGENTS} agents and {window} steps a batch:"
        f" {AGENTS * window / ours:,.0f} agent-steps/s, {direct / ours:.1f}x the direct loop"
    )


def labelling(model: str, folder: Path) -> None:
    trainer, paths = trainer_of(model), (folder / "model.npz", folder / "match")
    write_model_file(paths[0], export(ModelFile(trainer.untrained, trainer.learner.weights(), {})))
    paths[1].write_bytes(pickle.dumps(made_up_match(MATCH_SECONDS).events))
    seconds = cost_of(LABEL, *paths).cpu_seconds
    print(
        f"Labelling {AGENTS} agents for {MATCH_SECONDS // 60} minutes at {RATE} Hz with {model}:"
        f" {seconds:.1f} CPU s, {MATCH_SECONDS / seconds:.0f}x real time"
    )


def main() -> None:
    torch.set_num_threads(1)
    training()
    with tempfile.TemporaryDirectory() as scratch:
        for model in (DEFAULT_ACTIVITY_MODEL, "dual-attention-lstm"):
            labelling(model, Path(scratch))


if __name__ == "__main__":
    main()

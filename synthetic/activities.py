"""Made-up matches, and small activity models with random weights."""

from functools import cache

import numpy as np
import torch

from group_models.activity_spec.architecture import ACTIVITY_PRESETS, DEFAULT_ACTIVITY_MODEL
from group_models.model_file import ActivityInfo, ModelFile, write_model_file
from group_models.networks.activity import ActivityNetwork, restore_activity_network
from group_perception.activity.events import Coded, Events
from group_perception.frames import SECOND
from group_training.activity.learning.matches import some_events as some_events
from group_training.activity.learning.schema_fitting import fit_schema
from group_training.engine.export import export
from group_training.engine.settings import ActivitySettings

STEPS = 6
CLASSES = {"individual": ("Nothing", "farm", "roam"), "group": ("Nothing", "fight")}


def random_match(seed=0, agents=4, seconds=30.0, rate=3.0):
    """Irregular events of agents who come and go: x, y, a sparse gold, and an action."""
    random = np.random.default_rng(seed)
    times, codes, paths = [], [], []
    for agent in range(agents):
        own = np.sort(random.uniform(0, seconds, int(seconds * rate)))
        away = random.uniform(0, seconds)
        own = own[(own < away) | (own > away + seconds / 3) | (agent == 0)]
        times.append(own)
        codes.append(np.full(len(own), agent, np.int32))
        paths.append(random.normal(0, 20, 2) + random.normal(size=(len(own), 2)).cumsum(axis=0))
    order = np.argsort(np.concatenate(times), kind="stable")
    times, codes, paths = (np.concatenate(parts)[order] for parts in (times, codes, paths))
    gold = np.where(random.random(len(times)) < 0.3, random.integers(0, 500, len(times)), np.nan)
    actions = random.integers(-1, 3, len(times)).astype(np.int32)
    return Events(
        (times * SECOND).astype(np.int64),
        Coded(codes, tuple(f"p{agent}" for agent in range(agents))),
        {"x": paths[:, 0], "y": paths[:, 1], "gold": gold},
        {"action": Coded(actions, ("dig", "move", "shoot"))},
    )


@cache
def random_checkpoint(preset=DEFAULT_ACTIVITY_MODEL, width=0.125):
    schema = fit_schema([random_match(seed) for seed in range(3)], 10.0, ActivitySettings(step=0.5))
    architecture = ACTIVITY_PRESETS[preset].scaled(width).seated(6)
    torch.manual_seed(0)
    network = ActivityNetwork(architecture, schema, [len(names) for names in CLASSES.values()])
    temperatures = dict.fromkeys(CLASSES, 1.0)
    info = ActivityInfo(preset, architecture, schema, CLASSES, temperatures, "nothing", {})
    return ModelFile(info, {n: value.numpy() for n, value in network.state_dict().items()}, {})


def network_and_inputs(preset, agents=4):
    network = restore_activity_network(random_checkpoint(preset))
    torch.manual_seed(1)
    features = torch.randn(STEPS, agents, len(network.standardiser.mean))
    places = torch.cat([torch.randn(STEPS, agents, 4), torch.ones(STEPS, agents, 2)], dim=-1)
    return network, features, places, torch.zeros(agents, network.state_size)


@cache
def random_export(preset=DEFAULT_ACTIVITY_MODEL):
    """Takes a few seconds for each preset, once in a process."""
    return export(random_checkpoint(preset))


def write_random_model(path, preset=DEFAULT_ACTIVITY_MODEL):
    """An exported model of the columns of `random_match`, with steps of 0.5 s."""
    write_model_file(path, random_export(preset))
    return path

"""Networks with random weights. Each is exported once per test run."""

from dataclasses import replace
from functools import cache

import torch

from group_models.architecture import PRESETS
from group_models.layouts import builtin_layout
from group_models.model_file import ModelFile, ModelInfo
from group_models.networks import build_network
from group_models.networks.encoder import Normalisation
from group_training.engine.export import export

torch.set_num_threads(1)
NARROW = 0.25


def random_network(preset="ag-gcn", width=1.0, **changes):
    architecture = replace(PRESETS[preset].scaled(width), **changes)
    torch.manual_seed(0)
    network = build_network(architecture, builtin_layout(architecture.layout), 2)
    for module in network.modules():
        if isinstance(module, Normalisation):  # As after training.
            module.mean.normal_(std=0.1)
            module.variance.uniform_(0.5, 2.0)
    return network.eval()


def random_checkpoint(preset, **changes):
    network = random_network(preset, NARROW, **changes)
    layout = builtin_layout(network.architecture.layout)
    classes = ("accommodate", "ignore")
    info = ModelInfo(preset, network.architecture, layout, classes, 1.0, "nothing", {})
    return ModelFile(info, {name: w.numpy() for name, w in network.state_dict().items()}, {})


@cache
def random_model_file(preset, **changes):
    return export(random_checkpoint(preset, **changes))

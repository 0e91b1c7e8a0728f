"""Networks with random weights, built once per test run."""

from dataclasses import replace
from functools import cache

import torch

from group_models.architecture import PRESETS
from group_models.layouts import builtin_layout
from group_models.model_file import ModelFile, ModelInfo
from group_models.networks.ag_gcn import AgGcn
from group_training.learning.export import export

torch.set_num_threads(1)


def random_network(preset="ag-gcn", **sizes):
    architecture = replace(PRESETS[preset], **sizes)
    torch.manual_seed(0)
    return AgGcn(architecture, builtin_layout(architecture.layout), 2).eval()


@cache
def random_model_file(preset):
    network = random_network(preset)
    layout = builtin_layout(network.architecture.layout)
    classes = ("accommodate", "ignore")
    info = ModelInfo(preset, network.architecture, layout, classes, 1.0, "nothing", {})
    weights = {name: value.numpy() for name, value in network.state_dict().items()}
    return export(ModelFile(info, weights, {}))

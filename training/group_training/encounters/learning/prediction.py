"""Runs a network over draws without training it, and calibrates what it says."""

from collections.abc import Sequence

import torch
from scipy.optimize import minimize_scalar
from torch import Tensor
from torch.nn import functional

from group_models.networks import Network
from group_training.encounters.learning.batches import make_batch
from group_training.encounters.learning.windows import Draw
from group_training.encounters.model_spec import ModelSpec
from group_training.engine.distributed import Processes

ENCODED_DRAWS, GEOMETRY_DRAWS = 8, 64
TEMPERATURES = (0.8, 10.0)
"""Never sharpened much: few validation groups cannot vouch for more confidence."""


@torch.no_grad()
def logits(
    network: Network, draws: Sequence[Draw], model_spec: ModelSpec, processes: Processes
) -> Tensor:
    """(draws, moments, classes), in full precision. The processes share the work."""
    network.eval()
    shape = len(draws), len(draws[0].moments), len(model_spec.classes)
    outputs = torch.zeros(shape, device=processes.device)
    size = ENCODED_DRAWS if draws[0].with_bodies else GEOMETRY_DRAWS
    for start in range(processes.rank * size, len(draws), processes.count * size):
        batch = make_batch(draws[start : start + size], model_spec, processes.device)
        outputs[start : start + size] = network(*batch)[0]
    return processes.total(outputs).cpu()


def answers(outputs: Tensor, draws: Sequence[Draw], model_spec: ModelSpec) -> tuple[Tensor, Tensor]:
    """Logits and true classes: one for each moment of a live model, else one for each clip."""
    classes = [model_spec.classes.index(draw.label) for draw in draws]
    truth = torch.tensor(classes, device=outputs.device)
    if model_spec.live:
        return outputs.flatten(0, 1), truth.repeat_interleave(outputs.shape[1])
    return outputs.mean(dim=1), truth


def calibrate(outputs: Tensor, truth: Tensor, class_weights: Tensor) -> tuple[float, float]:
    """The temperature with the least loss, and that loss."""

    def loss_at(temperature: float) -> float:
        return functional.cross_entropy(outputs / temperature, truth, class_weights).item()

    best = minimize_scalar(loss_at, bounds=TEMPERATURES, method="bounded")
    return float(best.x), float(best.fun)

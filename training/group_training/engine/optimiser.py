"""A network and its optimiser: one epoch's steps, and the arrays that hold their state."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from group_models.relations import Floats
from group_training.engine.distributed import Processes
from group_training.engine.run_folder import Arrays
from group_training.engine.schedule import Phase
from group_training.engine.settings import TrainingSettings


class Optimiser:
    """What skeleton and activity models share. Each kind brings its batches and its loss."""

    def __init__(self, network: nn.Module, settings: TrainingSettings, team: Processes) -> None:
        self._module, self._settings, self._team = network.to(team.device), settings, team
        self._optimiser = torch.optim.AdamW(
            network.parameters(), weight_decay=settings.weight_decay, fused=True
        )

    def weights(self) -> dict[str, Floats]:
        state = self._module.state_dict()
        return {name: value.cpu().numpy().copy() for name, value in state.items()}

    def set_weights(self, weights: Arrays) -> None:
        self._module.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})

    def moments(self) -> dict[str, Floats]:
        return {
            f"{index}.{name}": value.cpu().numpy()
            for index, state in self._optimiser.state_dict()["state"].items()
            for name, value in state.items()
        }

    def set_moments(self, moments: Arrays) -> None:
        state: dict[int, dict[str, Any]] = {}
        for key, value in moments.items():
            index, name = key.split(".")
            state.setdefault(int(index), {})[name] = torch.tensor(value)
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": state})

    def _descend(
        self,
        batch_loss: Callable[[np.random.Generator], Tensor],
        phase: Phase,
        epoch: int,
        key: int,
    ) -> Iterator[Tensor]:
        """Yield each step's loss, or NaN if it diverged. They stay on the device, so nothing waits.

        All chance follows from `key`, so a resumed run is the same.
        """
        random = np.random.default_rng([self._settings.seed, self._team.rank, key])
        torch.manual_seed(int(random.integers(2**63)))
        if epoch == 0:
            self._optimiser.state.clear()
        self._module.train()
        for step in range(phase.steps):
            self._optimiser.param_groups[0]["lr"] = phase.rate(epoch, step)
            loss = batch_loss(random)
            self._optimiser.zero_grad()
            loss.backward()
            norm = nn.utils.clip_grad_norm_(self._module.parameters(), 1.0)
            self._optimiser.step()
            yield loss.detach().where(norm.isfinite(), torch.nan)

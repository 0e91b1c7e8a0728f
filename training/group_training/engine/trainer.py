"""Trains a network phase by phase, keeping the weights that do best on validation data."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, Generic, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from group_models.model_file import Info, ModelFile, write_model_file
from group_models.relations import Floats
from group_perception.cli.progress import progress_bar
from group_training import metrics
from group_training.engine.distributed import Processes
from group_training.engine.errors import TrainingError
from group_training.engine.run_folder import (
    CHECKPOINT,
    STATE,
    Arrays,
    Progress,
    Row,
    parse_state,
    plot_curve,
    write_curve,
    write_state,
)
from group_training.engine.schedule import GESTURES, REFIT, Phase
from group_training.engine.settings import TrainingSettings


class Validation(NamedTuple):
    loss: float
    logits: Tensor
    truth: Tensor
    temperature: Any


class Trainer(ABC, Generic[Info]):
    """The optimiser, the epochs, the choice of a checkpoint and the run's folder.

    Each kind of model brings its network, its phases, its batches' loss and its validation.
    """

    network: nn.Module
    _phases: Sequence[Phase]
    _held_out: str
    """What validation keeps whole."""

    def __init__(
        self,
        architecture: object,
        settings: TrainingSettings,
        further: object,
        processes: Processes,
    ) -> None:
        """A run resumes only with the same `architecture`, `settings` and `further` settings."""
        self._settings, self._processes = settings, processes
        self.network.to(processes.device)
        self._optimiser = torch.optim.AdamW(
            self.network.parameters(), weight_decay=settings.weight_decay, fused=True
        )
        # A run may move to other hardware, and the architecture says which network it trains.
        fixed = replace(settings, model=TrainingSettings.model, device="auto", threads=1)
        self._identity = repr((architecture, fixed, further, processes.count))
        self._progress = Progress("")
        self._best: Arrays = {}

    def run(self, folder: Path, data: str, digest: str) -> Info:
        """Train, or carry on from the state in `folder`. The network ends with the chosen weights.

        `data` says what the examples are, and `digest` identifies them.
        """
        self._resume(folder, f"{digest} {self._identity}")
        progress = self._progress
        total = sum(phase.epochs * phase.steps for phase in self._phases)
        left = self._phases[progress.phase :]
        done = total - sum(phase.epochs * phase.steps for phase in left)
        done += progress.epoch * left[0].steps if left else 0
        with progress_bar("Training", hidden=not self._processes.leads) as show:
            steps = count(done + 1)
            while progress.phase < len(self._phases):
                self._epoch(self._phases[progress.phase], lambda at: show(next(steps), total, at))
                if self._processes.leads:
                    self._save(folder, data)
        if self._processes.leads:
            plot_curve(folder, progress)
        return self._info(data)

    def steps(self, phase: Phase, epoch: int, key: int) -> Iterator[Tensor]:
        """Run one epoch, and yield each step's loss, or NaN if it diverged.

        Losses stay on the device, so nothing waits. All chance follows from `key`, so a
        resumed run is the same.
        """
        random = np.random.default_rng([self._settings.seed, self._processes.rank, key])
        torch.manual_seed(int(random.integers(2**63)))
        if epoch == 0:
            self._optimiser.state.clear()
        self.network.train()
        for step in range(phase.steps):
            self._optimiser.param_groups[0]["lr"] = phase.rate(epoch, step)
            loss = self._batch_loss(phase, random)
            self._optimiser.zero_grad()
            loss.backward()
            norm = nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            self._optimiser.step()
            yield loss.detach().where(norm.isfinite(), torch.nan)
        self._processes.share_buffers(self.network)

    def weights(self) -> dict[str, Floats]:
        state = self.network.state_dict()
        return {name: value.cpu().numpy().copy() for name, value in state.items()}

    def set_weights(self, weights: Arrays) -> None:
        self.network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})

    def _moments(self) -> dict[str, Floats]:
        return {
            f"{index}.{name}": value.cpu().numpy()
            for index, state in self._optimiser.state_dict()["state"].items()
            for name, value in state.items()
        }

    def _set_moments(self, moments: Arrays) -> None:
        state: dict[int, dict[str, Any]] = {}
        for key, value in moments.items():
            index, name = key.split(".")
            state.setdefault(int(index), {})[name] = torch.tensor(value)
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": state})

    def _begin_epoch(self, phase: Phase, epoch: int) -> None:
        """`epoch` counts from 0 within the phase."""

    def _loss_to_beat(self, best: Row) -> float:
        return best["validation_loss"]

    @abstractmethod
    def _batch_loss(self, phase: Phase, random: np.random.Generator) -> Tensor:
        """Of a newly drawn batch. A refit also draws from the validation data."""

    @abstractmethod
    def _validation(self, phase: Phase) -> Validation: ...

    @abstractmethod
    def _describe(self, data: str, temperature: Any, scores: dict[str, Any]) -> Info: ...

    def _epoch(self, phase: Phase, on_step: Callable[[str], None]) -> None:
        progress = self._progress
        self._begin_epoch(phase, progress.epoch)
        loss_before = progress.curve[-1].get("validation_loss") if progress.curve else None
        note = f"{phase.name} phase" + (f", validation loss {loss_before}" if loss_before else "")
        number, losses = 1 + (progress.curve[-1]["epoch"] if progress.curve else 0), []
        for loss in self.steps(phase, progress.epoch, number):
            losses.append(loss)
            on_step(note)
        if not np.isfinite(mean := np.mean(torch.stack(losses).tolist())):
            raise TrainingError("Training diverged; lower the learning rate.")
        row = {"epoch": number, "phase": phase.name, "training_loss": round(mean, 4)}
        if phase.name in (GESTURES, REFIT):
            progress.curve.append(row)
        else:
            self._validate(row, phase)

        progress.epoch += 1
        stale = number - progress.best["epoch"] if phase.chooses and progress.best else 0
        if progress.epoch == phase.epochs or stale >= self._settings.patience:
            progress.phase, progress.epoch = progress.phase + 1, 0
            if phase.chooses:
                self.set_weights(self._best)
            elif phase.name == REFIT:
                self._best = self.weights()

    def _validate(self, row: Row, phase: Phase) -> None:
        progress, (loss, logits, truth, temperature) = self._progress, self._validation(phase)
        confusion = metrics.confusion_matrix(truth, logits.argmax(dim=1), logits.shape[1])
        accuracy = float(metrics.accuracy(confusion))
        row |= {"validation_loss": round(loss, 4), "validation_accuracy": round(accuracy, 4)}
        progress.curve.append(row)
        if phase.chooses and (not progress.best or loss < self._loss_to_beat(progress.best)):
            found = {"temperature": temperature, "at_chance": metrics.is_at_chance(confusion)}
            progress.best, self._best = row | found, self.weights()

    def _info(self, data: str) -> Info:
        best = self._progress.best
        assert best
        finished = self._progress.phase == len(self._phases)
        validation = {
            "loss": best["validation_loss"],
            "accuracy": best["validation_accuracy"],
            "at_chance": best.get("at_chance", False),
            "held_out": self._held_out,
            "then_trained_on": finished and self._phases[-1].name == REFIT,
        }
        return self._describe(data, best["temperature"], {"validation": validation})

    def _save(self, folder: Path, data: str) -> None:
        """The state goes last, so that a kill in between only repeats the epoch."""
        write_curve(folder, self._progress.curve)
        if self._best:
            write_model_file(folder / CHECKPOINT, ModelFile(self._info(data), self._best, {}))
        parts = {"weights": self.weights(), "moments": self._moments()}
        write_state(folder, self._progress, {"best": self._best, **parts})

    def _resume(self, folder: Path, digest: str) -> None:
        path = folder / STATE
        data = path.read_bytes() if self._processes.leads and path.exists() else b""
        data = self._processes.from_leader(data)
        if not data:
            self._progress = Progress(digest)
            return
        self._progress, parts = parse_state(data, folder)
        if self._progress.digest != digest:
            raise TrainingError(
                f"The run in {folder} had other data, settings or processes; resume it as it"
                " began, or start again with --overwrite."
            )
        self.set_weights(parts["weights"])
        self._set_moments(parts["moments"])
        self._best = parts.get("best", {})

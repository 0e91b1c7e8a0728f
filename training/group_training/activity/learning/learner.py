"""An activity network's batches, their augmentation and its loss."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from group_models.activity.model import ActivityModel
from group_models.activity_spec.schema import AMOUNT, CHANGE, LEVEL, POSITION, STATE
from group_models.model_file import ActivityInfo
from group_models.networks.activity import ActivityNetwork, Seating
from group_models.networks.neighbours import pair_geometry
from group_training.activity.learning.sequences import (
    UNKNOWN,
    SequenceBatch,
    Sequences,
    class_weights,
)
from group_training.engine.distributed import Processes
from group_training.engine.optimiser import Optimiser
from group_training.engine.schedule import PERSON, Phase
from group_training.engine.settings import TrainingSettings

LABEL_SMOOTHING = 0.05
SHIFTS = {CHANGE: 0.15, AMOUNT: 0.15}
"""Deviations by which a feature of each kind is moved for a whole sequence."""
TRANSFERS, TRANSFER_SHIFTS = (0.0, 0.1, 0.3), {POSITION: (4.0, 1.0, 0.1), LEVEL: (2.0, 0.5, 0.05)}
"""The more that a position or a level tells in other matches than its own, the less it moves."""
NOISE, HIDDEN = 0.15, 0.1
"""Deviations of noise at each step, and the share of features that a sequence lacks."""
CARRIED = 0.5
STANDARDISING_SEQUENCES, STANDARDISING_BATCHES = 32, 24
FACING_ROWS, FACING_RIDGE = 50_000, 0.01


class ActivityLearner(Optimiser):
    def __init__(
        self,
        info: ActivityInfo,
        data: Sequences,
        rows: int,
        settings: TrainingSettings,
        window: int,
        team: Processes,
    ) -> None:
        """The first `rows` of `data` set the class weights and the features' scales."""
        torch.manual_seed(settings.seed)
        self._info, self.data, self._window = info, data, window
        self.sizes = [*map(len, info.classes.values())]
        self.network = ActivityNetwork(info.architecture, info.schema, self.sizes)
        self._standardise(rows, np.random.default_rng(settings.seed))
        self._shifts, self._noise = (
            part.to(team.device) for part in self._make_room_for_noise(rows)
        )
        super().__init__(self.network, settings, team)
        self._synchronised = team.synchronised(self.network)
        # On a GPU these small networks wait for launches, not for arithmetic.
        self._bf16 = settings.precision == "bf16" or (
            settings.precision == "auto" and team.device.type == "cpu" and team.has_bf16
        )
        self.class_weights = [
            torch.tensor(class_weights(truth, size), dtype=torch.float32) ** settings.class_weights
            for truth, size in zip(data.truth[:rows].T, self.sizes, strict=True)
        ]
        self._weights = [weights.to(team.device) for weights in self.class_weights]
        self._last_states: Tensor | None = None

    def epoch(self, rows: int, phase: Phase, epoch: int, key: int) -> Iterator[Tensor]:
        """Draws from the first `rows`. Yields each step's loss."""
        person_only = phase.name == PERSON
        together = self._info.architecture.is_hierarchical and not person_only
        draw = self.data.together if together else self.data.alone
        self._last_states = None
        return self._descend(
            lambda random: self._loss(draw(rows, phase.batch, self._window, random), person_only),
            phase,
            epoch,
            key,
        )

    def model(self, info: ActivityInfo) -> ActivityModel:
        """The network as it stands, behind the interface of an exported one."""
        device = self._team.device
        return ActivityModel(info, _InPlace(self.network.eval(), device), device.type)

    def _loss(self, batch: SequenceBatch, person_only: bool) -> Tensor:
        features, places, truth, arrives = map(self._upload, batch[:4])
        seating = batch.seating and Seating(*map(self._upload, batch.seating))
        told = None
        if self.network.decoder is not None:
            levels = zip(truth.unbind(-1), self.sizes, strict=True)
            told = torch.cat([_one_hot(level, size) for level, size in levels], dim=-1)
        inputs = self._varied(features), places, self._start(arrives), seating, told
        with torch.autocast(self._team.device.type, torch.bfloat16, self._bf16):
            logits, states = self._synchronised(*inputs, person_only=person_only)
        self._last_states = states.detach().float()

        levels_logits = logits.float().flatten(0, 1).split(self.sizes, dim=-1)
        losses = [
            _cross_entropy(*level)
            for level in zip(levels_logits, truth.flatten(0, 1).T, self._weights, strict=True)
        ]
        # The paper's first step learns the individual labels, which come first if there are any.
        return losses[0] if person_only else torch.stack(losses).sum()

    def _upload(self, array: Any) -> Tensor:
        return torch.from_numpy(array).to(self._team.device, non_blocking=True)

    def _start(self, arrives: Tensor) -> Tensor:
        """Some sequences start where one of the last batch ended, and so on without limit.

        A stream is never reset, and a network that only knew fresh starts would drift in it.
        """
        count, last = len(arrives), self._last_states
        if last is None:
            return torch.zeros(count, self.network.state_size, device=arrives.device)
        carried = (torch.rand(count, device=last.device) < CARRIED) & ~arrives
        return last[torch.randint(len(last), (count,), device=last.device)] * carried[:, None]

    def _varied(self, features: Tensor) -> Tensor:
        """Shift or hide features for a whole sequence, so that none can give its match away."""
        shifts = torch.randn_like(features[0]) * self._shifts
        varied = features + shifts + torch.randn_like(features) * self._noise
        return torch.where(torch.rand_like(shifts) < HIDDEN, self.network.standardiser.mean, varied)

    def _make_room_for_noise(self, rows: int) -> tuple[Tensor, Tensor]:
        """Each feature's shift and noise. Its gain falls, so that with them it is standardised."""
        kinds = [feature.kind for feature in self._info.schema.features]
        spreads = torch.tensor([SHIFTS.get(kind, 0.0) for kind in kinds])
        position = [at for at, kind in enumerate(kinds) if kind == POSITION]
        levels = [[at] for at, kind in enumerate(kinds) if kind == LEVEL]
        for columns in filter(None, [position, *levels]):
            transfer, shifts = self.data.transfer(columns, rows), TRANSFER_SHIFTS[kinds[columns[0]]]
            spreads[columns] = np.interp(transfer, TRANSFERS, shifts).item()
        deviations = 1 / self.network.standardiser.gain
        self.network.standardiser.gain /= (1 + spreads**2).sqrt()
        return spreads * deviations, NOISE * deviations

    @torch.no_grad()
    def _standardise(self, rows: int, random: np.random.Generator) -> None:
        network, data = self.network, self.data
        sample = random.choice(rows, min(rows, FACING_ROWS), replace=False)
        features, places = (torch.from_numpy(a[sample]) for a in (data.features, data.places))
        network.standardiser.fit(features)
        if network.group is None or not network.group.has_geometry:
            return
        states = [feature.kind == STATE for feature in self._info.schema.features]
        network.group.facing[states] = _facing(features[:, states], places[:, 2:4])
        summaries = []
        for _ in range(STANDARDISING_BATCHES):
            batch = data.together(rows, STANDARDISING_SEQUENCES, 2, random)
            assert batch.seating
            seated, present, _ = map(torch.from_numpy, batch.seating)
            located = network.group.locate(*map(torch.from_numpy, batch[:2])).flatten(0, 1)[seated]
            summary = pair_geometry(located, present)[2]
            summaries.append(summary[present > 0])
        network.group.standardiser.fit(torch.cat(summaries))


class _InPlace:
    """A back end that leaves the network where it is, free to train on."""

    keeps_state = False

    def __init__(self, network: ActivityNetwork, device: torch.device) -> None:
        self._graphs, self._device = network.graphs(), device

    @torch.no_grad()
    def run(self, graph: str, inputs: Sequence[NDArray[Any]]) -> Sequence[NDArray[Any]]:
        tensors = (torch.from_numpy(array).to(self._device) for array in inputs)
        return [output.cpu().numpy() for output in self._graphs[graph].module(*tensors)]


def _one_hot(truth: Tensor, classes: int) -> Tensor:
    return (truth[..., None] == torch.arange(classes, device=truth.device)).float()


def _cross_entropy(logits: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    losses = functional.cross_entropy(
        logits, truth, ignore_index=UNKNOWN, reduction="none", label_smoothing=LABEL_SMOOTHING
    )
    counted = weights[truth] * (truth != UNKNOWN)
    return (losses * counted).sum() / counted.sum().clamp(min=1e-6)


def _facing(states: Tensor, velocities: Tensor) -> Tensor:
    """People face the way they walk, which tells what any column of directions means."""
    speeds = velocities.norm(dim=1, keepdim=True)
    weights = speeds.clamp(max=1.0) ** 2
    weighted = (states * weights / weights.sum().clamp(min=1e-6)).T
    ridge = FACING_RIDGE * torch.eye(states.shape[1])
    return torch.linalg.solve(weighted @ states + ridge, weighted @ (velocities / (speeds + 1e-6)))

"""Trains an activity model: the person level first if there is a group level, then the whole."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from group_models.activity.model import ActivityModel, ActivityStream, Inputs
from group_models.activity_spec.architecture import ACTIVITY_PRESETS
from group_models.activity_spec.schema import AMOUNT, CHANGE, LEVEL, POSITION
from group_models.model_file import ActivityInfo
from group_models.networks.activity import ActivityNetwork, Seating
from group_models.networks.neighbours import fit_facing, pair_geometry
from group_training.activity.learning.matches import Classes, label_seconds
from group_training.activity.learning.schema_fitting import fit_schema
from group_training.activity.learning.sequences import (
    UNKNOWN,
    SequenceBatch,
    Sequences,
    Stepped,
    class_weights,
    stepped,
)
from group_training.datasets.fingerprints import match_fingerprints, packed
from group_training.encounters.learning.prediction import calibrate
from group_training.engine.distributed import Processes
from group_training.engine.run_folder import Row
from group_training.engine.schedule import FEW_GROUPS, PERSON, REFIT, WHOLE, Phase
from group_training.engine.settings import ActivitySettings, TrainingSettings
from group_training.engine.splits import Split
from group_training.engine.trainer import Trainer, Validation

MIN_STEPS, MAX_STEPS = 30, 200
"""In an epoch, which is otherwise one pass over the data."""
MIN_BATCH, MAX_BATCH = 24, 32
VALIDATION_ROWS = 60_000
DOUBT = 0.3
"""By how much, as a share, the loss on one match may mislead about which epoch is better."""
LABEL_SMOOTHING = 0.05
SHIFTS = {CHANGE: 0.15, AMOUNT: 0.15}
"""Deviations by which a feature of each kind is moved for a whole sequence."""
TRANSFERS, TRANSFER_SHIFTS = (0.0, 0.1, 0.3), {POSITION: (4.0, 1.0, 0.1), LEVEL: (2.0, 0.5, 0.05)}
"""The more that a position or a level tells in other matches than its own, the less it moves."""
NOISE, HIDDEN = 0.15, 0.1
"""Deviations of noise at each step, and the share of features that a sequence lacks."""
CARRIED = 0.5
STANDARDISING_SEQUENCES, STANDARDISING_BATCHES = 32, 24
FACING_ROWS = 50_000


class ActivityTrainer(Trainer[ActivityInfo]):
    network: ActivityNetwork

    def __init__(
        self,
        split: Split,
        classes: Classes,
        settings: TrainingSettings,
        activity: ActivitySettings,
        processes: Processes,
    ) -> None:
        matches = [*split.training, *split.validation]
        refits = settings.refit and len({match.split_group for match in matches}) < FEW_GROUPS
        learnt = matches if refits else split.training
        schema = fit_schema([m.events for m in learnt], label_seconds(learnt, classes), activity)
        grids = [stepped(schema, match) for match in matches]
        self.data, held = Sequences(grids), grids[len(split.training) :]
        self._validation_data = [_start_of(match, VALIDATION_ROWS // len(held)) for match in held]
        self._training_rows = rows = self.data.rows(len(split.training))
        self._held_out, self._window = split.unit, activity.window

        architecture = ACTIVITY_PRESETS[settings.model].scaled(settings.width)
        architecture = architecture.seated(self.data.most_agents)
        temperatures = dict.fromkeys(classes, 1.0)
        fingerprints = packed(match_fingerprints(match.events, schema) for match in matches)
        self.untrained = ActivityInfo(
            settings.model, architecture, schema, classes, temperatures, "", {}, fingerprints
        )
        torch.manual_seed(settings.seed)
        self.sizes = [*map(len, classes.values())]
        self.network = ActivityNetwork(architecture, schema, self.sizes)
        self._standardise(rows, np.random.default_rng(settings.seed))
        self._shifts, self._noise = (
            part.to(processes.device) for part in self._make_room_for_noise(rows)
        )
        super().__init__(architecture, settings, activity, processes)
        self._synchronised = processes.synchronised(self.network)
        # On a GPU these small networks wait for launches, not for arithmetic.
        self._bf16 = settings.precision == "bf16" or (
            settings.precision == "auto" and processes.device.type == "cpu" and processes.has_bf16
        )
        self.class_weights = [
            torch.tensor(class_weights(truth, size), dtype=torch.float32) ** settings.class_weights
            for truth, size in zip(self.data.truth[:rows].T, self.sizes, strict=True)
        ]
        self._weights = [weights.to(processes.device) for weights in self.class_weights]
        self._last_states: Tensor | None = None
        self._phases = self._plan(refits=refits)

    def _plan(self, *, refits: bool) -> list[Phase]:
        settings, sequences = self._settings, self._training_rows // self._window
        batch = min(max(sequences // MIN_STEPS, MIN_BATCH), MAX_BATCH, settings.batch_size)
        steps = min(max(sequences // (batch * self._processes.count), MIN_STEPS), MAX_STEPS)
        # With a handful of sequences, more steps would only repeat them.
        steps = min(steps, max(sequences, 1))
        whole = Phase(WHOLE, settings.epochs, steps, batch, 0, settings.learning_rate)
        half = -(-settings.epochs // 2)
        if self.untrained.architecture.is_hierarchical:
            result = [whole._replace(name=PERSON, epochs=half), whole]
        else:
            result = [whole._replace(epochs=half + whole.epochs)]
        if refits:
            result.append(whole._replace(name=REFIT, epochs=half, peak_rate=whole.peak_rate / 2))
        return result

    def _begin_epoch(self, phase: Phase, epoch: int) -> None:
        self._last_states = None

    def _batch_loss(self, phase: Phase, random: np.random.Generator) -> Tensor:
        rows = len(self.data.truth) if phase.name == REFIT else self._training_rows
        person_only = phase.name == PERSON
        together = self.untrained.architecture.is_hierarchical and not person_only
        draw = self.data.together if together else self.data.alone
        return self._loss(draw(rows, phase.batch, self._window, random), person_only)

    def _validation(self, phase: Phase) -> Validation:
        """Matches are streamed from their start, as they will be in use."""
        model, matches = self.model(self.untrained), self._validation_data
        logits = np.concatenate([ActivityStream(model).advance(m.inputs).logits for m in matches])
        truth = np.concatenate([match.truth for match in matches])
        known = truth[:, 0] != UNKNOWN
        levels = torch.from_numpy(logits[known]).split(self.sizes, dim=1)
        truths = torch.from_numpy(truth[known]).T
        temperatures, losses = zip(*map(calibrate, levels, truths, self.class_weights), strict=True)
        scored = 0 if phase.name == PERSON else -1
        loss = losses[0] if phase.name == PERSON else sum(losses)
        return Validation(loss, levels[scored], truths[scored], temperatures)

    def _loss_to_beat(self, best: Row) -> float:
        """Later epochs have had a gentler rate, so an earlier one must be clearly better."""
        losses = [row["validation_loss"] for row in self._progress.curve if row["phase"] == WHOLE]
        return min(losses) * (1 + DOUBT / len(self._validation_data) ** 0.5)

    def _describe(self, data: str, temperature: Any, scores: dict[str, Any]) -> ActivityInfo:
        temperatures = dict(zip(self.untrained.classes, temperature, strict=True))
        return replace(self.untrained, temperatures=temperatures, trained_on=data, scores=scores)

    def model(self, info: ActivityInfo) -> ActivityModel:
        """The network as it stands, behind the interface of an exported one."""
        device = self._processes.device
        return ActivityModel(info, _InPlace(self.network.eval(), device), device.type)

    def _loss(self, batch: SequenceBatch, person_only: bool) -> Tensor:
        features, places, truth, arrives = map(self._upload, batch[:4])
        seating = batch.seating and Seating(*map(self._upload, batch.seating))
        told = None
        if self.network.decoder is not None:
            levels = zip(truth.unbind(-1), self.sizes, strict=True)
            told = torch.cat([_one_hot(level, size) for level, size in levels], dim=-1)
        inputs = self._varied(features), places, self._start(arrives), seating, told
        with torch.autocast(self._processes.device.type, torch.bfloat16, self._bf16):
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
        return torch.from_numpy(array).to(self._processes.device, non_blocking=True)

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
        kinds = [feature.kind for feature in self.untrained.schema.features]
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
        network.group.facing.copy_(fit_facing(self.untrained.schema, features, places))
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


def _start_of(match: Stepped, rows: int) -> Stepped:
    """Whole steps, up to the one that holds row number `rows`."""
    steps, agents, names, arrives, features, places = match.inputs
    end = np.searchsorted(steps, steps[min(rows, len(steps) - 1)], "right")
    inputs = Inputs(steps[:end], agents[:end], names, arrives[:end], features[:end], places[:end])
    return match._replace(inputs=inputs, truth=match.truth[:end])

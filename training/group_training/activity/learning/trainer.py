"""Trains an activity model: the person level first if there is a group level, then the whole."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from group_models.activity.model import ActivityStream, Inputs
from group_models.activity_spec.architecture import ACTIVITY_PRESETS
from group_models.model_file import ActivityInfo
from group_training.activity.learning.learner import ActivityLearner
from group_training.activity.learning.matches import Classes, MatchSplit, label_seconds
from group_training.activity.learning.schema_fitting import survey
from group_training.activity.learning.sequences import UNKNOWN, Sequences, Stepped, stepped
from group_training.encounters.learning.prediction import calibrate
from group_training.engine.distributed import Processes
from group_training.engine.errors import TrainingError
from group_training.engine.loop import TrainingLoop, Validation
from group_training.engine.run_folder import Row
from group_training.engine.schedule import FEW_GROUPS, PERSON, REFIT, WHOLE, Phase
from group_training.engine.settings import ActivitySettings, TrainingSettings

MIN_STEPS, MAX_STEPS = 30, 200
"""In an epoch, which is otherwise one pass over the data."""
MIN_BATCH, MAX_BATCH = 24, 32
VALIDATION_ROWS = 60_000
DOUBT = 0.3
"""By how much, as a share, the loss on one match may mislead about which epoch is better."""


class ActivityTrainer(TrainingLoop[ActivityInfo]):
    learner: ActivityLearner

    def __init__(
        self,
        split: MatchSplit,
        classes: Classes,
        settings: TrainingSettings,
        activity: ActivitySettings,
        team: Processes,
    ) -> None:
        check_activity_model(settings.model, settings)
        matches = [*split.training, *split.validation]
        refits = settings.refit and len({match.split_group for match in matches}) < FEW_GROUPS
        learnt = matches if refits else split.training
        schema = survey([m.events for m in learnt], label_seconds(learnt, classes), activity)
        grids = [stepped(schema, match) for match in matches]
        data, held = Sequences(grids), grids[len(split.training) :]
        self._validation_data = [_start_of(match, VALIDATION_ROWS // len(held)) for match in held]
        self._training_rows, self._all_rows = data.rows(len(split.training)), len(data.truth)

        architecture = ACTIVITY_PRESETS[settings.model].scaled(settings.width)
        architecture = architecture.seated(data.most_agents)
        super().__init__(architecture, settings, activity, team)
        temperatures = dict.fromkeys(classes, 1.0)
        self.untrained = ActivityInfo(
            settings.model, architecture, schema, classes, temperatures, "", {}
        )
        self.learner = ActivityLearner(
            self.untrained, data, self._training_rows, settings, activity.window, team
        )
        self._held_out = split.unit
        self._phases = self._plan(activity.window, refits=refits)

    def _plan(self, window: int, *, refits: bool) -> list[Phase]:
        settings, sequences = self._settings, self._training_rows // window
        batch = min(max(sequences // MIN_STEPS, MIN_BATCH), MAX_BATCH, settings.batch_size)
        steps = min(max(sequences // (batch * self._team.count), MIN_STEPS), MAX_STEPS)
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

    def _losses(self, phase: Phase, epoch: int, key: int) -> Iterator[Tensor]:
        rows = self._all_rows if phase.name == REFIT else self._training_rows
        return self.learner.epoch(rows, phase, epoch, key)

    def _validation(self, phase: Phase) -> Validation:
        """Matches are streamed from their start, as they will be in use."""
        model, matches = self.learner.model(self.untrained), self._validation_data
        logits = np.concatenate([ActivityStream(model).advance(m.inputs).logits for m in matches])
        truth = np.concatenate([match.truth for match in matches])
        known = truth[:, 0] != UNKNOWN
        levels = torch.from_numpy(logits[known]).split(self.learner.sizes, dim=1)
        truths = torch.from_numpy(truth[known]).T
        temperatures, losses = zip(
            *map(calibrate, levels, truths, self.learner.class_weights), strict=True
        )
        scored = 0 if phase.name == PERSON else -1
        accuracy = (levels[scored].argmax(dim=1) == truths[scored]).float().mean().item()
        return Validation(
            losses[0] if phase.name == PERSON else sum(losses), accuracy, temperatures
        )

    def _loss_to_beat(self, best: Row) -> float:
        """Later epochs have had a gentler rate, so an earlier one must be clearly better."""
        losses = [row["validation_loss"] for row in self._progress.curve if row["phase"] == WHOLE]
        return min(losses) * (1 + DOUBT / len(self._validation_data) ** 0.5)

    def _describe(self, data: str, temperature: Any, scores: dict[str, Any]) -> ActivityInfo:
        temperatures = dict(zip(self.untrained.classes, temperature, strict=True))
        return replace(self.untrained, temperatures=temperatures, trained_on=data, scores=scores)


def check_activity_model(model: str, settings: TrainingSettings) -> None:
    if model not in ACTIVITY_PRESETS:
        raise TrainingError(
            f"{model} reads skeletons, and this is an activity dataset; choose one of"
            f" {', '.join(ACTIVITY_PRESETS)}."
        )
    if settings.initial:
        raise TrainingError("Activity models cannot be fine-tuned; leave out --initial.")


def _start_of(match: Stepped, rows: int) -> Stepped:
    """Whole steps, up to the one that holds row number `rows`."""
    steps, agents, names, arrives, features, places = match.inputs
    end = np.searchsorted(steps, steps[min(rows, len(steps) - 1)], "right")
    inputs = Inputs(steps[:end], agents[:end], names, arrives[:end], features[:end], places[:end])
    return match._replace(inputs=inputs, truth=match.truth[:end])

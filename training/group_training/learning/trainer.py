"""Trains a network phase by phase, keeping the weights that do best on validation groups."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from group_models.model_file import ModelFile, ModelInfo, write_model_file
from group_training.learning.blueprint import Blueprint
from group_training.learning.draws import cover, live_draw
from group_training.learning.errors import TrainingError
from group_training.learning.examples import Example
from group_training.learning.learner import Learner
from group_training.learning.prediction import answers, calibrate, logits
from group_training.learning.processes import Processes
from group_training.learning.run_folder import (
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
from group_training.learning.schedule import GEOMETRY, JOINTS, REFIT, Phase, phases
from group_training.learning.settings import AugmentationSettings, TrainingSettings
from group_training.learning.splits import hold_out

MIN_VALIDATION_DRAWS = 64


class Trainer:
    def __init__(
        self,
        examples: Sequence[Example],
        blueprint: Blueprint,
        settings: TrainingSettings,
        augmentation: AugmentationSettings,
        team: Processes,
    ) -> None:
        if not blueprint.has_geometry and not any(any(example.bodies) for example in examples):
            raise TrainingError(
                f"{blueprint.name} needs joints, and the data has none; use ag-gcn."
            )
        self._blueprint, self._settings, self._team = blueprint, settings, team
        # A run may move to other hardware, and the blueprint says which network it trains.
        fixed = replace(settings, model=TrainingSettings.model, device="auto", threads=1)
        self._identity = repr((blueprint.architecture, fixed, augmentation, team.count))
        random = np.random.default_rng(settings.seed)
        self._split = hold_out(examples, settings.validation_share, random)
        validation = self._split.validation
        if blueprint.live:
            validation = validation * math.ceil(MIN_VALIDATION_DRAWS / len(validation))
            self._validation = [live_draw(e, random, with_bodies=True) for e in validation]
        else:
            self._validation = [draw for example in validation for draw in cover(example)]
        self._phases = phases(settings, blueprint, self._split, team.count)
        self.learner = Learner(blueprint, self._split.training, settings, augmentation, team)
        self._progress = Progress("")
        self._best: Arrays = {}

    def run(self, folder: Path, data: str, digest: str) -> ModelInfo:
        """Train, or carry on from the state in `folder`. The learner ends with the chosen weights.

        `data` says what the examples are, and `digest` identifies them.
        """
        self._resume(folder, f"{digest} {self._identity}")
        progress = self._progress
        total = sum(phase.epochs * phase.steps for phase in self._phases)
        left = self._phases[progress.phase :]
        done = total - sum(phase.epochs * phase.steps for phase in left)
        done += progress.epoch * left[0].steps if left else 0
        hidden = not self._team.leads or None
        with tqdm(total=total, initial=done, unit="step", leave=False, disable=hidden) as bar:
            while progress.phase < len(self._phases):
                self._epoch(self._phases[progress.phase], bar)
                if self._team.leads:
                    self._save(folder, data)
        if self._team.leads:
            plot_curve(folder, progress)
        return self._info(data)

    def _epoch(self, phase: Phase, bar: tqdm) -> None:
        progress, examples = self._progress, self._split.training
        if phase.name == GEOMETRY and not progress.epoch:
            self.learner.mute_encoders()
        elif phase.name == JOINTS and not progress.epoch and self._blueprint.is_trained:
            self._validate({"epoch": 0, "phase": "initial"}, with_bodies=True)
        elif phase.name == REFIT:
            examples = examples + self._split.validation

        bar.set_description(phase.name)
        number, losses = 1 + (progress.curve[-1]["epoch"] if progress.curve else 0), []
        for loss in self.learner.epoch(examples, phase, progress.epoch, number):
            losses.append(loss)
            bar.update()
        row = {"epoch": number, "phase": phase.name, "training_loss": round(np.mean(losses), 4)}
        if phase.name == REFIT:
            progress.curve.append(row)
        else:
            self._validate(row, with_bodies=phase.name == JOINTS)
            bar.set_postfix(validation_loss=row["validation_loss"])

        progress.epoch += 1
        stale = number - progress.best["epoch"] if phase.name == JOINTS and progress.best else 0
        if progress.epoch == phase.epochs or stale >= self._settings.patience:
            progress.phase, progress.epoch = progress.phase + 1, 0
            if phase.name == JOINTS:
                self.learner.set_weights(self._best)
            elif phase.name == REFIT:
                self._best = self.learner.weights()

    def _validate(self, row: Row, *, with_bodies: bool) -> None:
        learner, progress = self.learner, self._progress
        draws = [draw._replace(with_bodies=with_bodies) for draw in self._validation]
        outputs = logits(learner.network, draws, self._blueprint, self._team)
        outputs, truth = answers(outputs, draws, self._blueprint)
        temperature, loss = calibrate(outputs, truth, learner.class_weights)
        accuracy = (outputs.argmax(dim=1) == truth).float().mean().item()
        row |= {"validation_loss": round(loss, 4), "validation_accuracy": round(accuracy, 4)}
        progress.curve.append(row)
        if with_bodies and (not progress.best or loss < progress.best["validation_loss"]):
            progress.best, self._best = row | {"temperature": temperature}, learner.weights()

    def _info(self, data: str) -> ModelInfo:
        blueprint, best = self._blueprint, self._progress.best
        assert best
        finished = self._progress.phase == len(self._phases)
        validation = {
            "loss": best["validation_loss"],
            "accuracy": best["validation_accuracy"],
            "held_out": self._split.unit,
            "then_trained_on": finished and self._phases[-1].name == REFIT,
        }
        return ModelInfo(
            blueprint.name,
            blueprint.architecture,
            blueprint.layout,
            blueprint.classes,
            best["temperature"],
            blueprint.history(data),
            {"validation": validation},
        )

    def _save(self, folder: Path, data: str) -> None:
        """The state goes last, so that a kill in between only repeats the epoch."""
        write_curve(folder, self._progress.curve)
        if self._best:
            write_model_file(folder / CHECKPOINT, ModelFile(self._info(data), self._best, {}))
        parts = {"weights": self.learner.weights(), "moments": self.learner.moments()}
        write_state(folder, self._progress, {"best": self._best, **parts})

    def _resume(self, folder: Path, digest: str) -> None:
        path = folder / STATE
        data = path.read_bytes() if self._team.leads and path.exists() else b""
        data = self._team.from_leader(data)
        if not data:
            self._progress = Progress(digest)
            return
        self._progress, parts = parse_state(data, folder)
        if self._progress.digest != digest:
            raise TrainingError(
                f"The run in {folder} had other data, settings or processes; resume it as it"
                " began, or start again with --overwrite."
            )
        self.learner.set_weights(parts["weights"])
        self.learner.set_moments(parts["moments"])
        self._best = parts.get("best", {})

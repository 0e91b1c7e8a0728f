"""Trains an AG-GCN, keeping the weights that do best on validation groups."""

import csv
import json
import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from group_models.architecture import PRESETS
from group_models.atomic import atomic_path
from group_models.errors import GroupBehaviorError
from group_models.layouts import builtin_layout
from group_models.model_file import ModelFile, ModelInfo, write_model_file
from group_models.networks import build_network
from group_training.learning.batches import MOMENTS, Draw, draw, logits, relation_features
from group_training.learning.examples import Example
from group_training.learning.settings import TrainingSettings

CHECKPOINT = "best.npz"
MIN_STEPS_PER_EPOCH = 10
"""A small dataset is drawn from several times an epoch; each draw takes other moments."""
MIN_VALIDATION_DRAWS = 64
LABEL_SMOOTHING = 0.02


class TrainingError(GroupBehaviorError):
    """The examples cannot train a model."""


def split(
    examples: Sequence[Example], share: float, random: np.random.Generator
) -> tuple[list[Example], list[Example]]:
    """Training and validation examples, each with every class, and no split group in both."""
    classes = {example.label.label for example in examples}
    if len(classes) < 2:
        raise TrainingError(f"Training needs two or more labels, but found {sorted(classes)}.")
    groups = sorted({example.label.split_group for example in examples})
    count = max(round(share * len(groups)), 1)
    for attempt in range(100 * len(classes)):
        held = set(random.permutation(groups)[: count + attempt // 100].tolist())
        training = [example for example in examples if example.label.split_group not in held]
        validation = [example for example in examples if example.label.split_group in held]
        if all({e.label.label for e in part} == classes for part in (training, validation)):
            return training, validation
    raise TrainingError(
        "Every label must occur in two or more split groups: one to train on, one to validate."
    )


class Trainer:
    def __init__(self, examples: Sequence[Example], settings: TrainingSettings) -> None:
        self._settings = settings
        self._random = np.random.default_rng(settings.seed)
        torch.manual_seed(settings.seed)
        self._training, validation = split(examples, settings.validation_share, self._random)
        repeats = math.ceil(MIN_VALIDATION_DRAWS / len(validation))
        self._validation = [draw(e, self._random, with_bodies=True) for e in validation * repeats]
        self._classes = tuple(sorted({example.label.label for example in examples}))

        architecture = PRESETS[settings.model]
        self._layout = builtin_layout(architecture.layout)
        self.network = build_network(architecture, self._layout, len(self._classes))
        self._standardise()
        self._device = _device(settings.device)
        self.network.to(self._device)
        counts = np.bincount([self._classes.index(e.label.label) for e in self._training])
        self._class_weights = torch.tensor(counts.mean() / counts, dtype=torch.float32)

    def run(self, folder: Path, trained_on: str) -> ModelInfo:
        """Write the settings, the learning curve and the best checkpoint so far into `folder`."""
        with atomic_path(folder / "settings.json") as path:
            path.write_text(
                json.dumps({"trained_on": trained_on, **asdict(self._settings)}, indent=2)
            )
        settings = self._settings
        steps = max(len(self._training) // settings.batch_size, MIN_STEPS_PER_EPOCH)
        # The paper's two pair features say too little to learn from alone.
        rich_geometry = self.network.architecture.relations == "motion"
        geometry_epochs = settings.geometry_epochs if rich_geometry else 0
        phases = [(geometry_epochs, 0, settings.learning_rate)] if geometry_epochs else []
        rate = settings.learning_rate / (4 if phases else 1)
        phases.append((settings.epochs, settings.bodies_per_batch, rate))
        if geometry_epochs:
            self._mute_bodies()

        curve: list[dict[str, float]] = []
        best: ModelInfo | None = None
        total = steps * sum(phase[0] for phase in phases)
        with tqdm(total=total, desc="training", unit="step", disable=None) as progress:
            for epochs, bodies, rate in phases:
                optimiser = torch.optim.AdamW(
                    self.network.parameters(), rate, weight_decay=settings.weight_decay
                )
                schedule = torch.optim.lr_scheduler.OneCycleLR(
                    optimiser, rate, epochs * steps, pct_start=0.15, cycle_momentum=False
                )
                for _ in range(epochs):
                    losses = []
                    for _ in range(steps):
                        losses.append(self._step(optimiser, bodies))
                        schedule.step()
                        progress.update()
                    info = self._validate(trained_on, with_bodies=bool(bodies))
                    scores = info.scores["validation"]
                    curve.append(
                        {"epoch": len(curve) + 1, "training_loss": np.mean(losses), **scores}
                    )
                    _write_curve(folder / "curve.csv", curve)
                    progress.set_postfix(validation_loss=f"{scores['loss']:.3f}")
                    if bodies and (not best or scores["loss"] < best.scores["validation"]["loss"]):
                        best = info
                        state = self.network.state_dict()
                        weights = {name: value.cpu().numpy() for name, value in state.items()}
                        write_model_file(folder / CHECKPOINT, ModelFile(info, weights, {}))
        assert best
        return best

    def _standardise(self) -> None:
        chosen = self._random.integers(len(self._training), size=1000)
        draws = [draw(self._training[index], self._random, with_bodies=False) for index in chosen]
        features, present = relation_features(draws, self.network.architecture.relations)
        features = features[present > 0]
        level = self.network.group_level
        level.feature_mean.copy_(torch.from_numpy(features.mean(axis=0)))
        level.feature_gain.copy_(torch.from_numpy(1 / (features.std(axis=0) + 0.02)))

    @torch.no_grad()
    def _mute_bodies(self) -> None:
        """Start joints at no effect, so that adding them does not undo what geometry has learnt."""
        first = next(self.network.group_level.layers.parameters())
        first.view(len(first), 2, -1)[..., : self.network.architecture.embedding_size] = 0.0

    def _step(self, optimiser: torch.optim.Optimizer, bodies: int) -> float:
        draws = []
        for index in self._random.integers(len(self._training), size=self._settings.batch_size):
            example = self._training[index]
            with_bodies = bodies > 0 and any(example.bodies)
            bodies -= with_bodies
            draws.append(draw(example, self._random, with_bodies=with_bodies))
        loss = functional.cross_entropy(
            logits(self.network, draws),
            self._targets(draws).to(self._device),
            self._class_weights.to(self._device),
            label_smoothing=LABEL_SMOOTHING,
        )
        if not loss.isfinite():
            raise TrainingError("Training diverged; lower the learning rate.")
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        optimiser.step()
        return loss.item()

    @torch.no_grad()
    def _validate(self, trained_on: str, *, with_bodies: bool) -> ModelInfo:
        draws = [item._replace(with_bodies=with_bodies) for item in self._validation]
        size = self._settings.bodies_per_batch if with_bodies else self._settings.batch_size
        outputs = torch.cat(
            [logits(self.network, draws[at : at + size]) for at in range(0, len(draws), size)]
        ).cpu()
        targets = self._targets(draws)

        def loss_at(temperature: float) -> float:
            return functional.cross_entropy(
                outputs / temperature, targets, self._class_weights
            ).item()

        # Never sharpened much: few validation groups cannot vouch for more confidence.
        temperature = float(minimize_scalar(loss_at, bounds=(0.8, 10.0), method="bounded").x)
        accuracy = (outputs.argmax(dim=1) == targets).float().mean().item()
        scores = {"loss": round(loss_at(temperature), 4), "accuracy": round(accuracy, 4)}
        return ModelInfo(
            self._settings.model,
            self.network.architecture,
            self._layout,
            self._classes,
            temperature,
            trained_on,
            {"validation": scores},
        )

    def _targets(self, draws: Sequence[Draw]) -> Tensor:
        classes = [self._classes.index(item.example.label.label) for item in draws]
        return torch.tensor(classes).repeat_interleave(MOMENTS)


def _device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise TrainingError("device is cuda, but there is no GPU that torch can use; choose cpu.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def _write_curve(destination: Path, rows: Sequence[dict[str, float]]) -> None:
    with atomic_path(destination) as path, path.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)

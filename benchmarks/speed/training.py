"""Training speed of the compact model, in windows of 4 people with joints and 60 ticks.

A step is all that the trainer does: drawing, augmenting, forward, backward and AdamW.
"""

import statistics
import time

import numpy as np
import torch

from group_models.architecture import PRESETS
from group_models.layouts import builtin_layout
from group_models.relations import TIME_CONSTANTS
from group_training.datasets.labels import Label
from group_training.encounters.examples.store import Body, Example
from group_training.encounters.learning.trainer import SkeletonTrainer
from group_training.encounters.model_spec import LIVE_CLASSES, ModelSpec
from group_training.engine.distributed import Processes
from group_training.engine.schedule import JOINTS, Phase
from group_training.engine.settings import AugmentationSettings, TrainingSettings

PEOPLE, TICKS, BATCH, STEPS, WARM_UP = 4, 60, 16, 20, 3


def random_window(model_spec: ModelSpec, label: str, random: np.random.Generator) -> Example:
    shape = PEOPLE, TICKS, len(model_spec.layout.joints), model_spec.architecture.body_channels
    bodies = tuple(Body(0, body) for body in random.uniform(-1, 1, shape).astype(np.float16))
    means = random.normal(size=(1, PEOPLE, 3, len(TIME_CONSTANTS))).astype(np.complex64)
    interval = Label("window", 0, 1, "a", ("b", "c", "d"), label, str(random.random()))
    no_landmarks = np.zeros(0, np.float32)
    ticks, present = np.array([TICKS - 1]), np.ones((1, PEOPLE - 1), bool)
    return Example(interval, ticks, means, np.abs(means[None]), present, bodies, no_landmarks)


def main() -> None:
    architecture, random = PRESETS["ag-gcn"], np.random.default_rng(0)
    model_spec = ModelSpec("ag-gcn", architecture, builtin_layout(architecture.layout))
    windows = [random_window(model_spec, label, random) for label in LIVE_CLASSES * BATCH]
    processes, phase = Processes(torch.device("cpu")), Phase(JOINTS, 1, STEPS, BATCH, BATCH, 1e-3)
    print(f"{'precision':<11}{'threads':>8}{'windows/s':>11}")
    for precision in ("fp32", "bf16") if processes.gains_from_bf16(architecture) else ("fp32",):
        for threads in (1, 2):
            torch.set_num_threads(threads)
            settings = TrainingSettings(precision=precision)
            trainer = SkeletonTrainer(
                windows, model_spec, settings, AugmentationSettings(), processes
            )
            ends = [time.perf_counter() for _ in trainer.steps(phase, 0, 0)]
            seconds = statistics.median(np.diff(ends[WARM_UP:]))
            print(f"{precision:<11}{threads:>8}{BATCH / seconds:>11.0f}")


if __name__ == "__main__":
    main()

"""Examples from a dataset folder or from the simulator, extracted on every core."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from group_models.architecture import Architecture
from group_models.layouts import builtin_layout
from group_perception.errors import RecordingError
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording
from group_training.labels import Label, read_labels
from group_training.learning.examples import Example, extract
from group_training.simulation import simulate

T = TypeVar("T")
JOBS_PER_WORKER = 50
"""Fewer jobs than this do not repay starting a process."""


def simulated_examples(scenes: int, architecture: Architecture) -> list[Example]:
    return _gather(partial(_from_seed, architecture), range(scenes))


def dataset_examples(
    folder: Path, architecture: Architecture, settings: InputSettings
) -> list[Example]:
    by_recording: dict[str, list[Label]] = {}
    for label in read_labels(folder / "labels.csv"):
        by_recording.setdefault(label.recording, []).append(label)
    return _gather(partial(_from_file, architecture, folder, settings), list(by_recording.values()))


def _from_seed(architecture: Architecture, seed: int) -> list[Example]:
    layout = builtin_layout(architecture.layout)
    # COCO models also meet people without joints, which the simulator then draws by itself.
    trial = simulate(seed) if layout.name == "coco17" else simulate(seed, layout=layout.name)
    return extract(trial.frames, trial.labels, architecture, layout)


def _from_file(
    architecture: Architecture, folder: Path, settings: InputSettings, labels: list[Label]
) -> list[Example]:
    path = folder / labels[0].recording
    frames = read_recording(path, settings)
    examples = extract(frames, labels, architecture, builtin_layout(architecture.layout))
    if unused := set(labels) - {example.label for example in examples}:
        label = min(unused)
        raise RecordingError(
            f"{path} does not show {label.newcomer} and {', '.join(label.members)} as upright"
            f" people between {label.start / 1e9:g} s and {label.end / 1e9:g} s, as labels.csv"
            " says; check the ids, times, units and up axis."
        )
    return examples


def _gather(work: Callable[[T], list[Example]], jobs: Sequence[T]) -> list[Example]:
    progress = partial(tqdm, total=len(jobs), desc="reading", unit="scene", disable=None)
    if len(jobs) < 2 * JOBS_PER_WORKER:
        return list(chain.from_iterable(progress(map(work, jobs))))
    workers = min(multiprocessing.cpu_count(), len(jobs) // JOBS_PER_WORKER)
    # Spawned, since forking a process that has loaded torch can deadlock.
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        return list(chain.from_iterable(progress(pool.map(work, jobs, chunksize=10))))

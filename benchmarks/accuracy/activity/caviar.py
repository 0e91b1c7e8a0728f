"""Every activity model and baseline on CAVIAR: five folds by video, three seeds.

Each fold's answers are saved as they complete, and a second run with the same --out carries on.
The data is not part of the repository.
"""

import argparse
import json
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import SHARED_DATA
from group_models.activity_spec.architecture import ACTIVITY_PRESETS
from group_models.atomic import atomic_path
from group_training import metrics
from group_training.activity.dataset import (
    ActivityDataset,
    is_activity_dataset,
    read_activity_dataset,
    write_activity_dataset,
)
from group_training.activity.importers.caviar import read_caviar
from group_training.activity.importers.merge import merge
from group_training.activity.learning.task import ActivityTask
from group_training.engine.crossval import Run
from group_training.engine.distributed import start_processes
from group_training.engine.settings import (
    BASELINES,
    ActivitySettings,
    CrossvalSettings,
    TrainingSettings,
)

DATA = SHARED_DATA / "caviar"
MODELS = (*BASELINES, *ACTIVITY_PRESETS)
FOLDS = 5
RESULTS = "results.json"
Results = dict[str, dict[str, Any]]
"""By `model seed fold`: each level's confusion matrix, and the CPU seconds."""


@cache
def dataset(folder: Path) -> ActivityDataset:
    return read_activity_dataset(folder)


def run_fold(data: Path, model: str, seed: int, fold: int, device: str) -> Results:
    settings, start = TrainingSettings(seed=seed, device=device), time.process_time()
    with start_processes(settings) as processes, tempfile.TemporaryDirectory() as scratch:
        run = Run(Path(scratch), settings, processes, CrossvalSettings(folds=FOLDS))
        task = ActivityTask(run, dataset(data), ActivitySettings())
        (candidate,) = task.prepare([model])
        levels = task.score(task.predict_fold(candidate, fold))["levels"]
    confusions = {level: scores["confusion"] for level, scores in levels.items()}
    return {
        f"{model} {seed} {fold}": {"levels": confusions, "seconds": time.process_time() - start}
    }


def table(results: Results, models: list[str], seeds: int) -> str:
    """Folds are pooled. Each cell is the mean and deviation over the seeds that are complete."""
    heads = [f"{level} {s}" for level in ("Individual", "Group") for s in ("accuracy", "macro-F1")]
    lines = [" | ".join(["Model", *heads, "Seeds", "CPU s a fold"]), " | ".join(["---"] * 7)]
    for model in models:
        runs = [
            [results.get(f"{model} {seed} {fold + 1}", {}) for fold in range(FOLDS)]
            for seed in range(seeds)
        ]
        if not (runs := [folds for folds in runs if all(folds)]):
            continue
        cells = []
        for level, metric in product(("individual", "group"), (metrics.accuracy, metrics.macro_f1)):
            values = metric(
                np.sum([[fold["levels"][level] for fold in run] for run in runs], axis=1)
            )
            cells.append(f"{values.mean():.3f} ± {values.std():.3f}")
        seconds = np.mean([fold["seconds"] for run in runs for fold in run])
        lines.append(" | ".join([f"`{model}`", *cells, str(len(runs)), f"{seconds:.0f}"]))
    return "\n".join(f"| {line} |" for line in lines)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS), help="Default: all.")
    parser.add_argument("--data", type=Path, default=DATA, help="CAVIAR's XML, or its import.")
    parser.add_argument("--out", type=Path, required=True, help=f"The folder for {RESULTS}.")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=1, help="Processes.")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args(argv or [])
    if not args.data.is_dir():
        print(f"Skipped: CAVIAR is not in {args.data}.")
        return
    args.out.mkdir(parents=True, exist_ok=True)
    saved = args.out / RESULTS
    results: Results = json.loads(saved.read_bytes()) if saved.exists() else {}
    # Whole seeds come first, so that a run which is cut short still gives a table.
    jobs = [
        (model, seed, fold)
        for seed, model, fold in product(range(args.seeds), args.models[::-1], range(1, FOLDS + 1))
        if f"{model} {seed} {fold}" not in results
    ]
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TQDM_DISABLE="1")
    context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(args.jobs, context) as pool:
        data = args.data
        if jobs and not is_activity_dataset(data):
            data = Path(scratch, "caviar")
            files = {path: read_caviar(path) for path in sorted(args.data.rglob("*.xml*"))}
            write_activity_dataset(data, merge(files, "CAVIAR"))
        futures = [pool.submit(run_fold, data, *job, args.device) for job in jobs]
        for done, future in enumerate(as_completed(futures), start=1):
            results |= future.result()
            with atomic_path(saved) as path:
                path.write_text(json.dumps(results), encoding="utf-8")
            print(f"{done}/{len(jobs)}", *future.result(), file=sys.stderr, flush=True)
    print(table(results, args.models, args.seeds))


if __name__ == "__main__":
    main(sys.argv[1:])

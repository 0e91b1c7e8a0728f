"""What a run leaves on disk: settings, curves, the best model, and a state to resume from."""

import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from group_models.atomic import atomic_path
from group_models.relations import Floats
from group_perception.recordings.output import table_writer
from group_training.engine.errors import TrainingError

CHECKPOINT, SETTINGS, STATE = "best.npz", "settings.json", "state.npz"
MODEL = "model.npz"
"""A fold's exported model."""
CURVE, PLOT = "curve.csv", "curve.png"
METRICS, PREDICTIONS, REPORT = "metrics.json", "predictions.csv", "report.html"
RUN_FILES = STATE, CHECKPOINT, CURVE, PLOT
CURVE_COLUMNS = ("epoch", "phase", "training_loss", "validation_loss", "validation_accuracy")

Arrays = Mapping[str, Floats]
Row = dict[str, Any]


@dataclass
class Progress:
    digest: str
    """Of the examples, the settings and the number of processes."""
    phase: int = 0
    epoch: int = 0
    """The next one to run, counted within the phase."""
    curve: list[Row] = field(default_factory=list)
    best: Row | None = None
    """The epoch chosen so far, with its temperature."""


def write_state(folder: Path, progress: Progress, parts: Mapping[str, Arrays]) -> None:
    arrays: dict[str, Any] = {
        f"{part}/{name}": value for part, named in parts.items() for name, value in named.items()
    }
    arrays["progress"] = np.frombuffer(json.dumps(asdict(progress)).encode(), np.uint8)
    with atomic_path(folder / STATE) as path:
        np.savez(path, **arrays)


def parse_state(data: bytes, folder: Path) -> tuple[Progress, dict[str, dict[str, Floats]]]:
    parts: dict[str, dict[str, Floats]] = {}
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
            for part, _, name in (key.partition("/") for key in archive if key != "progress"):
                parts.setdefault(part, {})[name] = archive[f"{part}/{name}"]
            return Progress(**json.loads(archive["progress"].tobytes())), parts
    except (EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise TrainingError(
            f"{folder / STATE} is damaged; start again with --overwrite."
        ) from error


def write_curve(folder: Path, curve: Sequence[Row]) -> None:
    with table_writer(folder / CURVE, CURVE_COLUMNS) as write_row:
        for row in curve:
            write_row(row.get(column, "") for column in CURVE_COLUMNS)


def plot_curve(folder: Path, progress: Progress) -> None:
    from matplotlib.figure import Figure  # Slow to import.

    figure = Figure(figsize=(9, 3.5))
    losses, accuracy = figure.subplots(1, 2)
    figure.subplots_adjust(0.07, 0.14, 0.98, 0.96)
    for axes, column in zip((losses, losses, accuracy), CURVE_COLUMNS[2:], strict=True):
        rows = [row for row in progress.curve if column in row]
        values = [row["epoch"] for row in rows], [row[column] for row in rows]
        axes.plot(*values, ".-", label=column.replace("_", " "))
    for axes in (losses, accuracy):
        if progress.best:
            axes.axvline(progress.best["epoch"], color="grey", linestyle=":", label="chosen")
        axes.set_xlabel("epoch")
        axes.legend()
    with atomic_path(folder / PLOT) as path:
        figure.savefig(path)

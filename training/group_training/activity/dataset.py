"""An activity dataset: a folder with `events.csv` and `labels.csv`."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from group_models.atomic import atomic_path
from group_perception.activity.events import Events
from group_perception.activity.features import Indices
from group_perception.errors import RecordingError
from group_perception.recordings.events import read_events, write_events
from group_perception.recordings.tables.text import open_text
from group_training.activity.labels import (
    ActivityLabel,
    read_activity_labels,
    write_activity_labels,
)
from group_training.datasets.files import LABELS_FILE, SOURCE_FILE

EVENTS, LABELS, SOURCE = FILES = ("events.csv", LABELS_FILE, SOURCE_FILE)


@dataclass(frozen=True)
class ActivityDataset:
    events: dict[str, Events]
    labels: list[ActivityLabel]
    split_groups: dict[str, str]
    """For every match. Matches of one split group stay in one fold."""
    description: str
    """Where the data comes from: the text of SOURCE.txt, or else the folder's name."""


def scored_events(events: Events) -> Indices:
    """One event for each agent and time."""
    stamps, agents = events.stamps, events.agents.codes
    order = np.lexsort((agents, stamps))
    differs = (np.diff(stamps[order]) != 0) | (np.diff(agents[order]) != 0)
    return order[np.concatenate([[True], differs])]


def is_activity_dataset(folder: Path | str) -> bool:
    return (Path(folder) / EVENTS).is_file()


def read_activity_dataset(
    folder: Path | str, categorical: Collection[str] = (), numeric: Collection[str] = ()
) -> ActivityDataset:
    """`categorical` and `numeric` name the columns whose kind a model already fixes."""
    folder = Path(folder)
    for name in (EVENTS, LABELS):
        if not (folder / name).is_file():
            raise RecordingError(
                f"{folder} has no {name}; an activity dataset holds {EVENTS} and {LABELS}."
            )
    events = read_events(folder / EVENTS, categorical, numeric)
    labels, split_groups = read_activity_labels(folder / LABELS, events)
    description = folder.resolve().name
    if (folder / SOURCE).is_file():
        with open_text(folder / SOURCE) as file:
            description = file.read().strip() or description
    return ActivityDataset(events, labels, split_groups, description)


def check_destination(folder: Path, overwrite: bool) -> None:
    """Raise unless `folder` is new or empty or, with `overwrite`, holds a dataset and no more."""
    if folder.exists() and not folder.is_dir():
        raise RecordingError(f"{folder} is a file; name a new folder.")
    held = sorted(path.name for path in folder.glob("*"))
    if others := [name for name in held if name not in FILES]:
        raise RecordingError(f"{folder} already holds {others[0]}; name a new folder.")
    if held and not overwrite:
        raise RecordingError(f"{folder} holds a dataset; name a new folder, or add --overwrite.")


def write_activity_dataset(folder: Path, dataset: ActivityDataset, overwrite: bool = False) -> None:
    """Write the folder whole or not at all."""
    check_destination(folder, overwrite)
    with atomic_path(folder, replace_folder=overwrite) as partial:
        partial.mkdir()
        write_events(partial / EVENTS, dataset.events)
        write_activity_labels(partial / LABELS, dataset.labels, dataset.split_groups)
        (partial / SOURCE).write_text(f"{dataset.description}\n", encoding="utf-8")

"""Finds what to evaluate: which labels belong to which recording, and where they come from."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from group_models.inference import ACCOMMODATE, IGNORE
from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_perception.recordings import bag_path
from group_perception.recordings.tables.cells import format_time
from group_perception.recordings.tables.table import open_table
from group_training.datasets.files import (
    LABELS_FILE,
    check_exists,
    describe_labels,
    recording_path,
    source_note,
)
from group_training.datasets.labels import Label, count_skipped, read_labels

CLASSES = (ACCOMMODATE, IGNORE)
MAX_LABEL_HOURS = 24
SCENES_FILE = "phantom_scenes.csv"
"""Beside the labels of a phantom dataset, it gives each recording's style."""
NO_WELCOME = "none"
"""The style of a scene that is left as recorded."""


class Dataset(NamedTuple):
    labels_file: Path
    recordings: dict[Path, list[Label]]
    source: str
    description: str
    """As a model that was trained on it would give it."""
    warnings: list[str]
    styles: dict[str, str]
    """By the labels' name for a recording; empty unless these are phantom scenes."""


def find_dataset(paths: Sequence[Path], labels_file: Path | None) -> Dataset:
    """`paths` is one dataset folder, or recordings that `labels_file` describes."""
    for path in paths:
        if not path.exists():
            raise RecordingError(f"{path} does not exist.")
    is_folder = len(paths) == 1 and paths[0].is_dir() and not (paths[0] / "metadata.yaml").exists()
    if labels_file is None:
        labels_file = paths[0] / LABELS_FILE
        if len(paths) > 1 or not labels_file.is_file():
            raise RecordingError(
                f"There are no labels for {paths[-1]}; give one folder with a {LABELS_FILE},"
                " or recordings and --labels."
            )
        is_folder = True

    labels = read_labels(labels_file)
    if not labels:
        raise RecordingError(f"{labels_file} has no labelled row; run `group-behavior label`.")
    # A folder that the labels name is itself a recording, such as a take of several files.
    named = {identity(labels_file.parent / label.recording) for label in labels}
    is_folder = is_folder and identity(paths[0]) not in named
    folder = paths[0] if is_folder else labels_file.parent
    recordings: dict[Path, list[Label]] = {}
    spellings: dict[Path, Path] = {}
    for label in labels:
        path = recording_path(folder, label.recording)
        recordings.setdefault(spellings.setdefault(identity(path), path), []).append(label)
    if not is_folder:
        recordings = _select(paths, recordings, spellings, labels_file)
    for path, own in recordings.items():
        _check(path, own, labels_file)

    skipped = len(labels) - sum(map(len, recordings.values()))
    warnings = [f"Labels of other recordings, left out: {skipped}."] if skipped else []
    for kind, count in count_skipped(labels_file).items():
        warnings.append(f"Rows that are {kind}, left out: {count}.")
    source, styles = source_note(folder, recordings), _styles(folder / SCENES_FILE)
    description = describe_labels(folder, labels, source)
    return Dataset(labels_file, recordings, source, description, warnings, styles)


def identity(recording: Path) -> Path:
    """The same for every way to name one recording."""
    return (bag_path(recording) or recording).resolve()


def describe(label: Label) -> str:
    times = f"from {format_time(label.start)} to {format_time(label.end)} s"
    return f"label of {label.recording} {times}"


def _styles(path: Path) -> dict[str, str]:
    styles: dict[str, str] = {}
    if path.is_file():
        with open_table(path, ("recording", "style")) as table:
            for block in table.blocks():
                styles.update(zip(block.texts("recording"), block.texts("style"), strict=True))
    return styles


def _select(
    paths: Sequence[Path],
    listed: dict[Path, list[Label]],
    spellings: dict[Path, Path],
    labels_file: Path,
) -> dict[Path, list[Label]]:
    """Each recording's labels: by path, or by name where the labels' own path leads nowhere."""
    astray = [path for path in listed if not path.exists()]
    chosen: dict[Path, Path] = {}
    for path in paths:
        own = spellings.get(identity(path))
        name = (bag_path(path) or path).absolute().name
        fits = [own] if own else [other for other in astray if other.name == name]
        if not fits:
            example = next(iter(listed.values()))[0].recording
            raise RecordingError(
                f"{labels_file} has no label for {path}; its recording column names others,"
                f" such as {example!r}."
            )
        if len(fits) > 1 or identity(chosen.setdefault(fits[0], path)) != identity(path):
            raise RecordingError(
                f"Several recordings are called {name}; in {labels_file}, give each one's path"
                " from that file's folder."
            )
    return {path: listed[fit] for fit, path in chosen.items()}


def _check(path: Path, labels: Sequence[Label], labels_file: Path) -> None:
    check_exists(path, labels[0].recording, labels_file)
    for label in labels:
        if label.label not in CLASSES:
            raise RecordingError(
                f"The {describe(label)} has the unknown class {label.label!r};"
                f" write {' or '.join(CLASSES)}, or leave it empty."
            )
        if label.end - label.start > MAX_LABEL_HOURS * 3600 * SECOND:
            raise RecordingError(
                f"The {describe(label)} lasts over {MAX_LABEL_HOURS} hours; give times in seconds."
            )

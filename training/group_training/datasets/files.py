"""The files around a dataset's labels.csv, for training and evaluation alike."""

import glob
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from group_perception.errors import RecordingError
from group_perception.recordings import bag_path
from group_training.datasets.labels import Label

LABELS_FILE, SOURCE_FILE = "labels.csv", "SOURCE.txt"
PHANTOM_ID = "phantom"
"""How the id of a newcomer who was never there begins."""


def recording_path(folder: Path, name: str) -> Path:
    """Where a label's recording is, or should be. Its extension may be left out."""
    # A Mac may store an accent in another way than it was typed, and Windows writes \\.
    accents = (unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name), name)
    for path in (folder / name, *(folder / each.replace("\\", "/") for each in accents)):
        if path.exists():
            return path
    extended = path.parent.glob(f"{glob.escape(path.name)}.*")
    found = sorted(other for other in extended if other.stem == path.name)
    if len(found) > 1:
        raise RecordingError(
            f"The labels in {folder} name the recording {name!r}, which may be {found[0].name}"
            f" or {found[1].name}; give its extension."
        )
    return found[0] if found else path


def check_exists(path: Path, name: str, labels_file: Path) -> None:
    """`path` is where the recording that `labels_file` calls `name` should be."""
    if not path.exists():
        raise RecordingError(
            f"{labels_file} names the recording {name!r}, but {path} does not exist. Move a dataset"
            " together with its recordings, or correct their paths in that file."
        )


def dataset_folder(text: str) -> Path:
    """For an argument, where a dataset's labels.csv stands for its folder."""
    path = Path(text)
    return path.parent if path.name == LABELS_FILE else path


def describe_labels(folder: Path, labels: Sequence[Label], source: str) -> str:
    """A dataset, as a model says what it was trained on."""
    groups = len({label.split_group for label in labels})
    text = f"the dataset {folder.resolve().name} (labels: {len(labels)}; split groups: {groups})"
    return f"{text}: {' '.join(source.split()).rstrip('.')}" if source else text


def source_note(folder: Path, recordings: Iterable[Path]) -> str:
    """The text of each SOURCE.txt beside the labels or a recording."""
    folders = dict.fromkeys([folder, *((bag_path(path) or path).parent for path in recordings)])
    files = filter(Path.is_file, (each / SOURCE_FILE for each in folders))
    texts = (file.read_text(encoding="utf-8-sig", errors="replace").strip() for file in files)
    return "\n".join(dict.fromkeys(texts))

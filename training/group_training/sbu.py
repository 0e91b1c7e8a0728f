"""The SBU Kinect Interaction dataset (Yun et al., 2012), as a skeleton dataset."""

from pathlib import Path

import numpy as np

from group_models.atomic import atomic_path
from group_models.layouts import Layout
from group_perception.bodies import MAX_COORDINATE
from group_perception.errors import RecordingError
from group_perception.frames import SECOND, Frame, Person
from group_perception.recordings import write_recording
from group_perception.recordings.tables.text import open_text
from group_training.datasets.files import LABELS_FILE, SOURCE_FILE
from group_training.datasets.labels import Label, write_labels

RATE = 15
CLASSES = (
    *("approaching", "departing", "kicking", "pushing"),
    *("shaking hands", "hugging", "exchanging", "punching"),
)
FOLDS = (
    ("s01s02", "s03s04", "s05s02", "s06s04"),
    ("s02s03", "s02s07", "s03s05", "s05s03"),
    ("s01s03", "s01s07", "s07s01", "s07s03"),
    ("s02s01", "s02s06", "s03s02", "s03s06"),
    ("s04s02", "s04s03", "s04s06", "s06s02", "s06s03"),
)
"""The standard five. They keep pairs of subjects apart, but not subjects."""
LAYOUT = Layout(
    "sbu",
    (
        *("head", "neck", "spine_navel"),
        *("left_shoulder", "left_elbow", "left_wrist", "right_shoulder", "right_elbow"),
        *("right_wrist", "left_hip", "left_knee", "left_ankle", "right_hip", "right_knee"),
        "right_ankle",
    ),
)
SOURCE = "SBU Kinect Interaction (Yun, Honorio, Chattopadhyay, Berg and Samaras, 2012)."


def convert_sbu(source: Path, destination: Path) -> None:
    """Write a dataset whose split groups are the standard folds. The first person is the newcomer.

    `source` holds pair/class/take/skeleton_pos.txt.
    """
    takes = [
        (path, f"fold{fold}")
        for fold, pairs in enumerate(FOLDS, start=1)
        for pair in pairs
        for path in sorted(source.glob(f"{pair}/0[1-8]/*/skeleton_pos.txt"))
    ]
    if not takes:
        raise RecordingError(f"{source} has no file like s01s02/01/001/skeleton_pos.txt.")
    with atomic_path(destination) as folder:
        folder.mkdir()
        labels = []
        for path, fold in takes:
            frames, (pair, action, take) = _read_take(path), path.parts[-4:-1]
            name, label = f"{pair}_{action}_{take}.csv", CLASSES[int(action) - 1]
            write_recording(folder / name, frames)
            labels.append(Label(name, 0, frames[-1].stamp, "first", ("second",), label, fold))
        write_labels(folder / LABELS_FILE, labels)
        (folder / SOURCE_FILE).write_text(SOURCE, encoding="utf-8")


def _read_take(path: Path) -> list[Frame]:
    with open_text(path) as file:
        lines = list(filter(str.strip, file))
    try:
        rows = np.array([line.split(",") for line in lines], float)
        x, y, z = rows[:, 1:].reshape(len(rows), 2, len(LAYOUT.joints), 3).transpose(3, 0, 1, 2)
        if len(rows) < 2 or (np.abs(rows) > MAX_COORDINATE).any():
            raise ValueError("too short, or out of range")
    except (ValueError, IndexError) as error:
        raise RecordingError(
            f"{path} does not hold two or more rows of a frame number and 90 coordinates."
        ) from error
    # The files hold the camera's metres, scaled to about 0..1, with y pointing down.
    points = np.stack([1.28 - 2.56 * x, 1.28 * z, 0.96 - 1.92 * y], axis=-1)
    return [
        Frame(index * SECOND // RATE, (Person("first", LAYOUT, one), Person("second", LAYOUT, two)))
        for index, (one, two) in enumerate(points)
    ]

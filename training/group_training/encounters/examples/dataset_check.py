"""Quick looks at a dataset: its classes, joints and units, and whom it lacks."""

import difflib
import logging
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, takewhile
from pathlib import Path

import numpy as np

from group_models.errors import some_of
from group_models.layouts import POSE
from group_perception.bodies import body_height, joint_map, sight
from group_perception.errors import RecordingError
from group_perception.frames import Frame
from group_perception.intake import InputSettings
from group_perception.problems import Problems
from group_perception.recordings import read_recording
from group_perception.recordings.tables.cells import format_time
from group_perception.results import Reason
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings
from group_perception.tracking.plausibility import HUMAN_HEIGHTS, PlausibilityCheck
from group_training.datasets.labels import UNSURE, Label
from group_training.encounters.model_spec import LIVE_CLASSES

RECORDINGS, FRAMES = 20, 100
MEASURED_FRAMES = 5
NAMED_IDS = 12

_log = logging.getLogger(__name__)


def check_classes(classes: Sequence[str], labels_file: Path) -> None:
    """One slip of the keyboard would add a class, and so give a model that the node cannot run."""
    others = [name for name in classes if name not in LIVE_CLASSES]
    for name in others:
        words = [word for word in (*LIVE_CLASSES, UNSURE) if abs(len(word) - len(name)) < 2]
        if meant := difflib.get_close_matches(name, words, 1, 0.8):
            raise RecordingError(f"{labels_file} has the label {name!r}; write {meant[0]!r}.")
    if others and len(classes) - len(others) == len(LIVE_CLASSES):
        _log.warning(
            "%s also has %s, so the node cannot run this model. To skip a row, label it %s.",
            *(labels_file, some_of([repr(name) for name in others]), UNSURE),
        )


def check_recordings(
    recordings: Mapping[Path, Sequence[Label]], settings: InputSettings
) -> set[str]:
    """The joints seen in a sample of the recordings. People may lie down in some, but not most."""
    paths = list(recordings)[:: -(-len(recordings) // RECORDINGS)]
    seen: set[str] = set()
    complaints = []
    for path in paths:
        problems, start = Problems(), min(label.start for label in recordings[path])
        check = PlausibilityCheck(problems)
        frames = (frame for frame in read_recording(path, settings) if frame.stamp >= start)
        for frame in islice(frames, FRAMES):
            sightings = sight(frame.people)
            check.update(frame.stamp, sightings)
            for _, layout, points, _ in (sighting.person for sighting in sightings):
                joints = (*layout.joints, *layout.derived)
                visible = np.isfinite(joint_map(layout, joints)(points)[:, 0])
                seen.update(joints[row] for row in np.flatnonzero(visible))
        complaints += [f"{path}: {sentence}" for sentence in problems.seen.values()]
    if 2 * len(complaints) > len(paths):
        raise RecordingError(complaints[0])
    return seen


def human_sized(path: Path, frames: Iterator[Frame]) -> Iterator[Frame]:
    """The frames, unless the first show that this one recording has other units."""
    first = list(islice(frames, MEASURED_FRAMES))
    heights = [
        body_height(sighting.person.points)
        for frame in first
        for sighting in sight(frame.people)
        if sighting.person.layout is not POSE and sighting.fault is not Reason.TOO_FEW_JOINTS
    ]
    # Twice as wide as the live check, since a dataset's scale may be only roughly known.
    if heights and (min(heights) > 2 * HUMAN_HEIGHTS[1] or max(heights) < HUMAN_HEIGHTS[0] / 2):
        raise RecordingError(
            f"{path} has bodies {np.median(heights):.4g} m tall; give every recording the same"
            " units, and set --units."
        )
    return chain(first, frames)


def why_unseen(path: Path, label: Label, frames: Iterator[Frame]) -> str:
    """A sentence on a label that gives no example, which names who is missing from it."""
    scene, seen = Scene(PipelineSettings()), set[str]()
    for frame in takewhile(lambda frame: frame.stamp <= label.end, frames):
        scene.update(frame)
        if frame.stamp >= label.start:
            seen.update(p for p, track in scene.tracks.items() if track.last_usable is not None)
    people = (label.newcomer, *label.members)
    missing = ", ".join(repr(person) for person in people if person not in seen)
    who = missing or f"{', '.join(map(repr, people))} together"
    ids = ", ".join(map(repr, sorted(seen)[:NAMED_IDS])) or "nobody"
    return (
        f"{path} does not show {who} from {format_time(label.start)} to {format_time(label.end)} s,"
        f" as labels.csv says (tracked then: {ids}); check the ids and times."
    )

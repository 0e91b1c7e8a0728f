"""Tells whether a model was trained on the data that it is scored on.

A fingerprint is a short hash of what was recorded, never of names or classes. So it survives
copying, renaming, relabelling and another file format. Model files keep theirs, so how one is
computed must never change.
"""

import base64
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from group_models.activity_spec.schema import Schema
from group_models.model_file import ActivityInfo, ModelInfo
from group_perception.activity.events import Events
from group_perception.frames import SECOND, Frame
from group_training.datasets.files import PHANTOM_ID
from group_training.datasets.labels import Label

OWN_DATA = "own_training_data"
"""The key in metrics.json, and the column in predictions.csv."""
_BYTES, _LETTERS = 6, 8
_SIMULATOR = "group-behavior simulate"


class Fingerprints:
    """For each whole second of a label, one of where its people were in the first frame."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self._wanted: dict[int, list[Label]] = defaultdict(list)
        self._found: dict[Label, set[str]] = {label: set() for label in labels}
        for label in labels:
            for second in _seconds(label):
                self._wanted[second].append(label)

    def watch(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        for frame in frames:
            second = frame.stamp // SECOND
            if second in self._wanted and (places := _places(frame)):
                for label in self._wanted.pop(second):
                    # The tracker's ids may differ from all of the frame's.
                    own = places.keys() & {label.newcomer, *label.members} or places
                    text = repr((second, sorted(places[person] for person in own)))
                    self._found[label].add(_hash(text.encode()))
            yield frame

    def of(self, label: Label) -> frozenset[str]:
        return frozenset(self._found[label])


def match_fingerprints(events: Events, schema: Schema) -> frozenset[str]:
    """One for each minute of a match: of its times and the columns that the model reads."""
    _, firsts = np.unique(events.stamps // (60 * SECOND), return_index=True)
    found = set()
    for first, stop in zip(firsts, [*firsts[1:], len(events.stamps)], strict=True):
        rows = slice(first, stop)
        numbers = [events.numbers[name][rows] for name in schema.numeric if name in events.numbers]
        words = [
            events.categories[n].take(rows) for n in schema.categorical if n in events.categories
        ]
        # Sorted, since events at one time come in any order.
        values = [np.sort(column[~np.isnan(column)]).astype("<f4") for column in numbers]
        parts = [events.stamps[rows].astype("<i8"), *values]
        texts = repr([sorted(column.texts()) for column in words]).encode()
        found.add(_hash(b"".join(part.tobytes() for part in parts) + texts))
    return frozenset(found)


def packed(fingerprints: Iterable[Iterable[str]], earlier: str = "") -> str:
    """As a model file keeps them, with the `earlier` ones of a model that was fine-tuned."""
    return "".join(sorted(_unpacked(earlier).union(*fingerprints)))


class TrainingData:
    """What a model was trained on, validation included."""

    def __init__(self, info: ModelInfo | ActivityInfo | None = None, dataset: str = "") -> None:
        """`dataset` describes the data that is scored, as `trained_on` would."""
        history = info.trained_on if info else ""
        self._fingerprints = _unpacked(info.fingerprints if info else "")
        # Models from before fingerprints tell only their dataset's name and size.
        self._is_named = bool(dataset) and dataset in history and not self._fingerprints
        # Simulated scenes are known by their seeds, which count from 0.
        counts = re.findall(r"(\d+) simulated scenes", history) if _SIMULATOR in dataset else []
        self._seeds = max(map(int, counts), default=0)

    def holds(self, fingerprints: frozenset[str], recording: str = "") -> bool:
        scene = re.search(r"scene_(\d{7})", recording)
        is_simulated = scene is not None and int(scene[1]) < self._seeds
        return self._is_named or is_simulated or not self._fingerprints.isdisjoint(fingerprints)


def marked(
    summary: dict[str, Any], counts: Mapping[str, int], total: int, unit: str
) -> dict[str, Any]:
    """`summary`, headed by a warning if any model was trained on some of the `total` items."""
    if not (counts := {name: count for name, count in counts.items() if count}):
        return summary | {OWN_DATA: None}
    shares = "; ".join(f"{name} learnt from {count}" for name, count in counts.items())
    warning = (
        f"SCORED ON ITS OWN TRAINING DATA. Of these {total} {unit}, {shares}."
        " Such scores say nothing about new data; do not publish them."
    )
    warnings = [warning, *summary.get("warnings", ())]
    return {OWN_DATA: {"warning": warning, "models": counts}} | summary | {"warnings": warnings}


def mark_lines(summary: Mapping[str, Any]) -> list[str]:
    """To begin a text with."""
    return [summary[OWN_DATA]["warning"], ""] if summary.get(OWN_DATA) else []


def _seconds(label: Label) -> range:
    """Those that begin within the label, or else the one that holds it."""
    first, stop = -(-label.start // SECOND), -(-label.end // SECOND)
    return range(min(first, stop - 1), stop)


def _places(frame: Frame) -> dict[str, list[int]]:
    """In millimetres. Robots and phantoms are left out, since an option or a seed adds them."""
    places = {}
    for person in frame.people:
        joints = person.points[np.isfinite(person.points).all(axis=1), :2]
        if len(joints) and not (person.is_robot or person.id.startswith(PHANTOM_ID)):
            places[person.id] = [round(1000 * x) for x in joints.mean(axis=0).tolist()]
    return places


def _hash(data: bytes) -> str:
    return base64.b64encode(hashlib.blake2b(data, digest_size=_BYTES).digest()).decode()


def _unpacked(text: str) -> frozenset[str]:
    return frozenset(text[at : at + _LETTERS] for at in range(0, len(text), _LETTERS))

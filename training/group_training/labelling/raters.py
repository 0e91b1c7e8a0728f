"""Two raters' files: which of their rows are the same encounter, and how well they agree."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from group_perception.errors import SettingsError
from group_training.datasets.labels import UNLABELLED, UNSURE, write_labels
from group_training.labelling.sheet import Row, Sheet
from group_training.metrics import confusion_matrix, ratio


class Pair(NamedTuple):
    first: Row
    second: Row

    @property
    def labels(self) -> tuple[str, str]:
        """As each gave it alone. Settling a disagreement must not raise the agreement."""
        first = self.first.before_settling or self.first.label or UNLABELLED
        return first, self.second.label or UNLABELLED

    @property
    def is_disputed(self) -> bool:
        """A second rater need not rate everything."""
        first, second = self.labels
        return second not in (first, UNLABELLED)


def rater_file(folder: Path, name: str) -> Path:
    if not re.fullmatch(r"[\w-]{1,40}", name):
        raise SettingsError(f"A rater's name is up to 40 letters, digits, - or _, not {name!r}.")
    return folder / f"labels-{name}.csv"


def pair_rows(first: Sequence[Row], second: Sequence[Row]) -> list[Pair]:
    """One to one, by a shared newcomer and member, and the best overlap of drafted times."""
    alike: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in second:
        alike[row.recording, row.newcomer].append(row)
    times = {key: np.array([row.drafted for row in rows]).T for key, rows in alike.items()}
    candidates = []
    for row in first:
        if (key := (row.recording, row.newcomer)) not in alike:
            continue
        (starts, ends), (start, end) = times[key], row.drafted
        shared = np.minimum(ends, end) - np.maximum(starts, start)
        for at in np.flatnonzero(shared > 0):
            other, whole = alike[key][at], max(ends[at], end) - min(starts[at], start)
            ours, theirs = set(row.members), set(other.members)
            if fit := shared[at] / whole * len(ours & theirs) / len(ours | theirs):
                candidates.append((fit, row, other))
    partners: dict[Row, Row] = {}
    taken: set[Row] = set()
    for _, row, other in sorted(candidates, key=lambda candidate: -candidate[0]):
        if row not in partners and other not in taken:
            partners[row] = other
            taken.add(other)
    return [Pair(row, partners[row]) for row in first if row in partners]


def copy_drafts(source: Sheet, target: Sheet) -> None:
    """Give `target` the encounters that only `source` lists, with no trace of their labels."""
    rows = source.read().rows
    if not target.path.exists():
        write_labels(target.path, [])
    listed = {pair.first for pair in pair_rows(rows, target.read().rows)}
    drafts = (
        row._replace(start=row.drafted[0], end=row.drafted[1], label="", before_settling="")
        for row in rows
        if row not in listed
    )
    # Sorted, since the source may have been sorted by label.
    if new := sorted({draft.version: draft for draft in drafts}.values()):
        target.add(new)


def cohens_kappa(labels: Sequence[tuple[str, str]]) -> float:
    """NaN if chance alone gives full agreement, as when only one class occurs."""
    codes = {name: at for at, name in enumerate({name for pair in labels for name in pair})}
    first, second = ([codes[pair[rater]] for pair in labels] for rater in (0, 1))
    counts = confusion_matrix(first, second, len(codes))
    total, by_chance = counts.sum(), counts.sum(axis=0) @ counts.sum(axis=1)
    return float(ratio(total * np.trace(counts) - by_chance, total**2 - by_chance))


def describe_agreement(pairs: Sequence[Pair]) -> list[str]:
    rated = [pair.labels for pair in pairs if UNLABELLED not in pair.labels]
    sure = [labels for labels in rated if UNSURE not in labels]
    return [_agreement("Labelled by both", rated), _agreement("Of these, neither unsure", sure)]


def _agreement(title: str, labels: Sequence[tuple[str, str]]) -> str:
    kappa, same = cohens_kappa(labels), sum(first == second for first, second in labels)
    shown = "undefined" if math.isnan(kappa) else f"{kappa:.3f}"
    return f"{title}: {len(labels)}. Agreed: {same}. Cohen's kappa: {shown}."

"""Interval labels: the `labels.csv` of a skeleton dataset."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from group_perception.frames import plain_name
from group_perception.recordings.tables.cells import format_time, join_ids, split_ids
from group_perception.recordings.tables.table import open_table
from group_training.datasets.intervals import Place, conflicts, labelled_rows, write_intervals

UNLABELLED = "unlabelled"
UNSURE = "unsure"
"""Someone has looked and could not tell. Such a row is skipped, like one without a label."""


class Label(NamedTuple):
    """From `start` to `end` (nanoseconds), `members` treat `newcomer` as `label` says."""

    recording: str
    start: int
    end: int
    newcomer: str
    members: tuple[str, ...]
    label: str
    split_group: str


def read_labels(path: Path | str) -> list[Label]:
    """The labelled rows in file order, each once, with labels in lower case.

    Split groups that differ only as typing does, such as Team 1 and team 1, are one group.
    """
    places: dict[Label, Place] = {}
    groups: dict[str, str] = {}
    with open_table(Path(path), Label._fields) as table:
        for block in table.blocks():
            rated = block.where(block.convert("label", lambda word: plain(word) != UNSURE, bool))
            for label, place in labelled_rows(
                rated, Label, newcomer=plain_name, members=split_ids, label=plain
            ):
                if cause := defect(label):
                    raise place.fault(cause)
                group = label.split_group or label.recording
                group = groups.setdefault(plain(group), group)
                places.setdefault(label._replace(split_group=group), place)
    for label, other, _ in conflicts(places, people_of):
        raise places[label].fault(
            f"{label.label!r:.80} overlaps {other.label!r:.80} on {places[other].row} for the same"
            " newcomer and members; shorten or remove one"
        )
    return list(places)


def count_skipped(path: Path) -> Counter[str]:
    """The rows that `read_labels` skips, as unlabelled or unsure."""
    with open_table(path, Label._fields) as table:
        words = (plain(word) for block in table.blocks() for word in block.texts("label"))
        return Counter(word or UNLABELLED for word in words if word in ("", UNSURE))


def write_labels(path: Path | str, labels: Iterable[Label]) -> None:
    write_intervals(Path(path), Label._fields, labels)


def people_of(label: Label) -> list[tuple[str, str, frozenset[str]]]:
    return [(label.recording, label.newcomer, frozenset(label.members))]


def plain(word: str) -> str:
    """Without what a keyboard or autocorrection varies: case, width, spacing, a full stop."""
    word = " ".join(unicodedata.normalize("NFKC", word).lower().split())
    return word.rstrip(". ") or word


def defect(label: Label) -> str | None:
    for column in ("recording", "newcomer", "members"):
        if not getattr(label, column):
            return f"{column} is empty; fill it in, or empty the label to skip the row"
    if label.end <= label.start:
        return f"end {format_time(label.end)} must come after start {format_time(label.start)}"
    if len(label.members) == 1 and set(",;") & set(label.members[0]):
        return f"members {label.members[0]!r:.80} must be joined by |, as in a|b|c"
    if len(set(label.members)) < len(label.members):
        return f"members {join_ids(label.members)!r:.80} names someone twice"
    if label.newcomer in label.members:
        return f"{label.newcomer!r:.80} is both the newcomer and a member"
    return None

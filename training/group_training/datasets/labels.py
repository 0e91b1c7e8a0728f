"""Interval labels: the `labels.csv` of a skeleton dataset."""

import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from group_perception.errors import RecordingError
from group_perception.recordings.output import table_writer
from group_perception.recordings.tables.cells import format_time, join_ids, split_ids
from group_perception.recordings.tables.table import Block, open_table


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
    lines: dict[Label, int] = {}
    groups: dict[str, str] = {}
    with open_table(Path(path), Label._fields) as table:
        for block in table.blocks():
            for line, label in _labelled_rows(block):
                if cause := _defect(label):
                    raise table.fault(line, cause)
                group = groups.setdefault(_plain(label.split_group), label.split_group)
                lines.setdefault(label._replace(split_group=group), line)
    _check_conflicts(path, lines)
    return list(lines)


def write_labels(path: Path | str, labels: Iterable[Label]) -> None:
    with table_writer(Path(path), Label._fields) as write_row:
        for recording, start, end, newcomer, members, label, split_group in labels:
            times = format_time(start), format_time(end)
            write_row([recording, *times, newcomer, join_ids(members), label, split_group])


def _labelled_rows(block: Block) -> Iterator[tuple[int, Label]]:
    block = block.where(block.convert("label", bool, bool))
    recordings = block.texts("recording")
    groups = block.texts("split_group")
    labels = map(
        Label,
        recordings,
        block.stamps("start").tolist(),
        block.stamps("end").tolist(),
        block.texts("newcomer"),
        map(split_ids, block.texts("members")),
        map(_plain, block.texts("label")),
        (group or recording for group, recording in zip(groups, recordings, strict=True)),
    )
    return zip(block.lines.tolist(), labels, strict=True)


def _plain(word: str) -> str:
    """Without what a keyboard or autocorrection varies: case, width, spacing, a full stop."""
    word = " ".join(unicodedata.normalize("NFKC", word).lower().split())
    return word.rstrip(". ") or word


def _defect(label: Label) -> str | None:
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


def _check_conflicts(path: Path | str, lines: dict[Label, int]) -> None:
    """One encounter cannot have two labels at once. Intervals that only touch are fine."""
    running: dict[tuple[str, str, frozenset[str]], Label] = {}
    for label in sorted(lines, key=lambda label: label.start):
        encounter = label.recording, label.newcomer, frozenset(label.members)
        other = running.get(encounter)
        if other and other.end > label.start and other.label != label.label:
            raise RecordingError(
                f"{path}, line {lines[label]}: {label.label!r:.80} overlaps {other.label!r:.80}"
                f" on line {lines[other]} for the same newcomer and members; shorten or remove one."
            )
        if other is None or label.end > other.end:
            running[encounter] = label

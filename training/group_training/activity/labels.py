"""Interval labels: the `labels.csv` of an activity dataset."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_models.errors import some_of
from group_perception.activity.events import Coded, Events
from group_perception.frames import SECOND, plain_name
from group_perception.recordings.tables.cells import format_time, split_ids
from group_perception.recordings.tables.table import Block, open_table
from group_training.datasets.intervals import Place, conflicts, labelled_rows, write_intervals

NOTHING = "Nothing"
INDIVIDUAL, GROUP = LEVELS = ("individual", "group")
ROUNDING = SECOND // 200
"""How far a time moves when it is written with two decimals."""


class ActivityLabel(NamedTuple):
    """From `start` to `end` (nanoseconds, both included), `agents` do what `label` says."""

    match: str
    start: int
    end: int
    agents: tuple[str, ...]
    level: str
    label: str


def labels_at(
    labels: Iterable[ActivityLabel], level: str, agents: Coded, stamps: NDArray[np.int64]
) -> Coded:
    """What agent `agents.codes[i]` does at `stamps[i]`, by the labels of one match.

    The names are "Nothing", then the level's other labels in sorted order. Where two intervals
    share an instant, the later one wins.
    """
    ordered = sorted(
        (label for label in labels if label.level == level), key=lambda label: label[1:3]
    )
    names = (NOTHING, *sorted({label.label for label in ordered} - {NOTHING}))
    code_of = {name: code for code, name in enumerate(names)}
    intervals = defaultdict(list)
    for label in ordered:
        for agent in label.agents:
            intervals[agent].append((label.start, label.end, code_of[label.label]))

    steps = np.diff(np.unique(stamps)).astype(float)
    slack = min(ROUNDING, int(np.median(steps)) // 4) if len(steps) else ROUNDING
    order = np.lexsort((stamps, agents.codes))
    bounds = np.searchsorted(agents.codes[order], np.arange(len(agents.names) + 1))
    codes = np.zeros(len(stamps), np.int32)
    for index, agent in enumerate(agents.names):
        if agent not in intervals:
            continue
        rows = order[bounds[index] : bounds[index + 1]]
        starts, ends, doings = np.array(intervals[agent]).T
        firsts = np.searchsorted(stamps[rows], starts - slack)
        lasts = np.searchsorted(stamps[rows], ends + slack, "right")
        for first, last, doing in zip(firsts, lasts, doings, strict=True):
            codes[rows[first:last]] = doing
    return Coded(codes, names)


def read_activity_labels(
    path: Path, matches: Mapping[str, Events]
) -> tuple[list[ActivityLabel], dict[str, str]]:
    """The checked labels in file order, each once, and the split group of every match."""
    placed: list[tuple[ActivityLabel, Place]] = []
    groups: dict[str, tuple[str, int]] = {}
    with open_table(path, ActivityLabel._fields) as table:
        has_groups = "split_group" in table.header
        table.include(["split_group"] * has_groups)
        for block in table.blocks():
            placed += labelled_rows(
                block,
                ActivityLabel,
                match=plain_name,
                agents=split_ids,
                level=str.lower,
                label=plain_name,
            )
            if not has_groups:
                continue
            named = block.lines.tolist(), _names(block, "match"), _names(block, "split_group")
            for line, match, group in zip(*named, strict=True):
                if group and groups.setdefault(match, (group, line))[0] != group:
                    other, first = groups[match]
                    raise table.fault(
                        line,
                        f"match {match!r} is in split_group {group!r}, but in {other!r} on line "
                        f"{first}; a match cannot be split",
                    )
    split_groups = {match: groups[match][0] if match in groups else match for match in matches}
    return check_labels(placed, matches), split_groups


def write_activity_labels(
    path: Path, labels: Sequence[ActivityLabel], split_groups: Mapping[str, str]
) -> None:
    shared = {match: group for match, group in split_groups.items() if group != match}
    rows: list[Sequence[object]] = [(*label, shared.get(label.match, "")) for label in labels]
    unlabelled = sorted(shared.keys() - {label.match for label in labels})
    rows += [(match, None, None, (), "", "", shared[match]) for match in unlabelled]
    write_intervals(path, (*ActivityLabel._fields, "split_group"), rows)


def check_labels(
    placed: Iterable[tuple[ActivityLabel, Place]], matches: Mapping[str, Events]
) -> list[ActivityLabel]:
    """Refuse labels that do not fit the events or each other; spell each label one way."""
    agents = {match: frozenset(events.agents.names) for match, events in matches.items()}
    spellings = {NOTHING.casefold(): NOTHING}
    places: dict[ActivityLabel, Place] = {}
    for label, place in placed:
        if cause := _defect(label, agents):
            raise place.fault(cause)
        spelling = spellings.setdefault(label.label.casefold(), label.label)
        places.setdefault(label._replace(label=spelling), place)
    _check_clock(places, matches)
    _check_conflicts(places)
    return list(places)


def _names(block: Block, column: str) -> Iterator[str]:
    return map(plain_name, block.texts(column))


def _defect(label: ActivityLabel, agents: Mapping[str, frozenset[str]]) -> str | None:
    if label.match not in agents:
        return f"match {label.match!r} has no events; the matches are {some_of(sorted(agents))}"
    if label.level not in LEVELS:
        return f"level {label.level!r} must be individual or group"
    if label.end < label.start:
        return f"end {format_time(label.end)} comes before start {format_time(label.start)}"
    if not label.agents:
        return "the label names no agent"
    for agent in label.agents:
        if agent not in agents[label.match]:
            hint = " (join several by |)" if set(",; ") & set(agent) else ""
            return (
                f"unknown agent {agent!r}{hint}; match {label.match!r} has "
                f"{some_of(sorted(agents[label.match]))}"
            )
    return None


def _check_clock(places: Mapping[ActivityLabel, Place], matches: Mapping[str, Events]) -> None:
    """A few labels may lie past the end of a log. If most do, they count another time."""
    outside = [
        label
        for label in places
        if label.end + ROUNDING < matches[label.match].stamps[0]
        or label.start - ROUNDING > matches[label.match].stamps[-1]
    ]
    if 2 * len(outside) > len(places):
        first, last = matches[outside[0].match].stamps[[0, -1]].tolist()
        raise places[outside[0]].fault(
            f"this label, like most, lies outside its match's events ({format_time(first)} to "
            f"{format_time(last)}); give labels and events in seconds on the same clock"
        )


def _check_conflicts(places: Mapping[ActivityLabel, Place]) -> None:
    """An agent does one thing at a time on each level."""
    doings = conflicts(places, lambda x: [(x.match, x.level, a) for a in x.agents], ROUNDING)
    for label, other, (*_, agent) in doings:
        path, row = places[other]
        where = row if path == places[label].path else f"{row} of {path}"
        raise places[label].fault(
            f"{label.label!r} conflicts with {other.label!r} on {where}, as both give agent"
            f" {agent!r} the {label.level} label at {format_time(label.start)}; shorten or"
            " remove one"
        )

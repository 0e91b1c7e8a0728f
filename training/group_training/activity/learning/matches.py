"""A dataset as training needs it: matches with the class of every event, and their splits."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from group_perception.activity.events import Events
from group_perception.activity.features import Indices
from group_perception.frames import SECOND
from group_training.activity.dataset import ActivityDataset, scored_events
from group_training.activity.labels import LEVELS, NOTHING, labels_at
from group_training.engine.errors import TrainingError
from group_training.engine.splits import ClassCounts, Split, hold_out

Classes = Mapping[str, tuple[str, ...]]
"""Of each labelled level. The last level is the one that headline scores are of."""
LAST_PART = 0.2
MAX_CLASSES = 256


@dataclass(frozen=True)
class Match:
    name: str
    split_group: str
    events: Events
    truth: Indices
    """(events, levels): indices into each level's classes."""

    @cached_property
    def samples(self) -> Indices:
        return scored_events(self.events)

    def part(self, rows: slice) -> "Match":
        return replace(self, events=some_events(self.events, rows), truth=self.truth[rows])


def some_events(events: Events, rows: slice | Indices) -> Events:
    return Events(
        events.stamps[rows],
        events.agents.take(rows),
        {name: values[rows] for name, values in events.numbers.items()},
        {name: column.take(rows) for name, column in events.categories.items()},
    )


def labelled_matches(dataset: ActivityDataset) -> tuple[list[Match], Classes]:
    """The matches in order of name, and the classes that their events have."""
    labels = defaultdict(list)
    for label in dataset.labels:
        labels[label.match].append(label)
    names, classes, truths = sorted(dataset.events), {}, []
    played = [dataset.events[name] for name in names]
    for level in (level for level in LEVELS if any(x.level == level for x in dataset.labels)):
        coded = [
            labels_at(labels[name], level, events.agents, events.stamps)
            for name, events in zip(names, played, strict=True)
        ]
        used = {own.names[code] for own in coded for code in np.unique(own.codes)}
        if len(used) > MAX_CLASSES:
            raise TrainingError(
                f"There are {len(used)} {level} labels; the limit is {MAX_CLASSES}."
            )
        classes[level] = tuple(sorted(used, key=lambda name: (name != NOTHING, name)))
        index = {name: code for code, name in enumerate(classes[level])}
        truths.append([np.array([index.get(n, -1) for n in own.names])[own.codes] for own in coded])
    if max(map(len, classes.values()), default=0) < 2:
        raise TrainingError(f"Training needs two or more labels on a level, but found {classes}.")
    matches = [
        Match(name, dataset.split_groups[name], events, np.column_stack(truth))
        for name, events, *truth in zip(names, played, *truths, strict=True)
    ]
    return matches, classes


def hold_out_matches(matches: Sequence[Match], classes: Classes, share: float, seed: int) -> Split:
    """Whole split groups if training can keep every class, and else the end of each match."""
    units = {
        "split groups": [match.split_group for match in matches],
        "matches": [match.name for match in matches],
    }
    if split := hold_out(matches, class_counts(matches, classes), units, share, seed, 2 * share):
        return split
    cuts = [(m, cut) for m in matches if (cut := int(len(m.truth) * (1 - LAST_PART)))]
    if not cuts:
        raise TrainingError("Every match has only one event, so there is nothing to validate on.")
    training = [match.part(slice(cut)) for match, cut in cuts]
    return Split(training, [m.part(slice(cut, None)) for m, cut in cuts], "ends of matches")


def label_seconds(matches: Sequence[Match], classes: Classes) -> float:
    """How long the label of a typical labelled event lasts, on the level where that is shortest."""
    typical = []
    for level, names in enumerate(classes.values()):
        seconds = []
        for match in matches:
            order = np.argsort(match.events.agents.codes, kind="stable")
            truth, stamps = match.truth[order, level], match.events.stamps[order]
            changes = (np.diff(truth) != 0) | (np.diff(match.events.agents.codes[order]) != 0)
            firsts = np.flatnonzero(np.concatenate([[True], changes]))
            counts = np.diff(firsts, append=len(truth))
            lasting = np.repeat(stamps[firsts + counts - 1] - stamps[firsts], counts)
            seconds.append(lasting[(np.array(names) != NOTHING)[truth]] / SECOND)
        if len(together := np.concatenate(seconds)):
            typical.append(float(np.median(together)))
    return min(typical, default=np.inf)


def digest(matches: Sequence[Match], classes: Classes) -> str:
    hashed = hashlib.sha256(repr(classes).encode())
    for match in matches:
        events = match.events
        coded = [events.agents, *events.categories.values()]
        names = match.name, match.split_group, [*events.numbers, *events.categories]
        hashed.update(repr((names, [column.names for column in coded])).encode())
        arrays: list[Any] = [match.truth, events.stamps, *events.numbers.values()]
        for array in arrays + [column.codes for column in coded]:
            hashed.update(array.tobytes())
    return hashed.hexdigest()


def class_counts(matches: Sequence[Match], classes: Classes) -> ClassCounts:
    """How often each match has each class of each level."""
    sizes = [*map(len, classes.values())]
    firsts = np.cumsum(sizes) - sizes
    return np.array([np.bincount((m.truth + firsts).ravel(), None, sum(sizes)) for m in matches])

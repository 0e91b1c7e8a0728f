"""Joins what several files hold into one checked dataset."""

from collections.abc import Mapping
from pathlib import Path

from group_perception.activity.events import Events
from group_perception.errors import RecordingError
from group_training.activity.dataset import ActivityDataset
from group_training.activity.importers.match import Imported
from group_training.activity.importers.stratmapper import commonest_items, with_items
from group_training.activity.labels import GROUP, INDIVIDUAL, ActivityLabel, check_labels
from group_training.activity.presets import PRESETS, LabelSet
from group_training.datasets.intervals import Place

_Placed = list[tuple[ActivityLabel, Place]]


def merge(
    files: Mapping[Path, Imported], description: str, preset: LabelSet | None = None
) -> ActivityDataset:
    """With a `preset`, every label must be one of its activities."""
    placed = [label for imported in files.values() for label in imported.labels]
    matches: dict[str, Events] = {}
    origins: dict[str, Path] = {}
    for path, imported in files.items():
        for match, events in imported.events.items():
            if origins.setdefault(match, path) != path:
                raise RecordingError(
                    f"{origins[match]} and {path} both hold match {match!r}; join them, rename "
                    "one or leave one out."
                )
            matches[match] = events
    if not matches:
        raise RecordingError("The files hold labels but no events; name the event files too.")
    _check_kinds(matches, origins)

    labelled = {label.match for label, _ in placed}
    if len(matches) == len(labelled) == 1:
        ((match, path),), (name,) = origins.items(), labelled
        if not files[path].names_its_matches:  # As with events.json beside labels.json.
            matches, origins = {name: matches[match]}, {name: path}

    items = commonest_items(matches.values())
    matches = {match: with_items(events, items) for match, events in matches.items()}
    split_groups = {match: files[path].split_group or match for match, path in origins.items()}
    labels = check_labels(_with_levels(placed, preset), matches)
    return ActivityDataset(matches, labels, split_groups, description)


def _check_kinds(matches: Mapping[str, Events], origins: Mapping[str, Path]) -> None:
    numeric = {name: match for match, events in matches.items() for name in events.numbers}
    for match, events in matches.items():
        for name in events.categories.keys() & numeric.keys():
            raise RecordingError(
                f"{name} holds text in match {match!r} of {origins[match]}, but numbers in match "
                f"{numeric[name]!r} of {origins[numeric[name]]}; make it one or the other."
            )


def _with_levels(placed: _Placed, preset: LabelSet | None) -> _Placed:
    """Give a level to the labels that lack one.

    It comes from a preset that knows all their titles. Without one, a title is a group's if it is
    ever given to several agents at once.
    """
    unplaced = [label for label, _ in placed if not label.level]
    titles = {label.label for label in unplaced}
    fitting = (known for known in PRESETS.values() if titles and all(map(known.look_up, titles)))
    strict, preset = preset is not None, preset or next(fitting, None)
    shared = {label.label.casefold() for label in unplaced if len(label.agents) > 1}
    completed = []
    for label, place in placed:
        known = preset and preset.look_up(label.label)
        if preset and strict and not known:
            names = ", ".join(preset.individual + preset.group)
            raise place.fault(f"{label.label!r} is none of the preset's activities: {names}")
        level = GROUP if label.label.casefold() in shared else INDIVIDUAL
        level, title = known or (level, label.label)
        completed.append((label._replace(level=label.level or level, label=title), place))
    return completed

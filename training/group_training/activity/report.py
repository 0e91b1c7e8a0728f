"""The report of activities: scores, timelines, the map and attention."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from group_perception.activity.features import Values
from group_training.activity.dataset import ActivityDataset
from group_training.activity.labels import LEVELS, ActivityLabel, labels_at
from group_training.activity.timelines import MAX_AGENTS, ClassNames, Course, TimeBins
from group_training.datasets.fingerprints import OWN_DATA
from group_training.encounters.evaluation.summary import first_warnings
from group_training.engine.settings import CONSTANT
from group_training.reports.page import render

MAX_CELLS = 150_000
"""Agents times columns of time, over the whole page. A cell takes about 25 bytes."""
FEWEST_COLUMNS, MOST_COLUMNS = 100, 1200
SHOWN_FEATURES, SHOWN_CLASSES = 16, 24


class _Attention:
    """One model's attention, summed by the activity that it answered on its first level."""

    def __init__(self, course: Course) -> None:
        self.level, self.features = next(iter(course.answers)), course.features
        self._classes = course.answers[self.level].names
        self._rows = np.zeros(len(self._classes))
        self._sums: dict[str, Values] = {}

    def add(self, course: Course) -> None:
        codes = course.answers[self.level].codes
        self._rows += np.bincount(codes, minlength=len(self._classes))
        kinds = {"features": course.feature_attention, "time": course.temporal_attention}
        for kind, weights in kinds.items():
            if weights is not None:
                sums = [weights[codes == code].sum(0, float) for code in range(len(self._classes))]
                self._sums[kind] = self._sums.get(kind, 0.0) + np.array(sums)

    def tables(self) -> dict[str, Any]:
        """Feature weights are in even shares, so that 1 is no preference."""
        shown = np.argsort(-self._rows, kind="stable")[:SHOWN_CLASSES]
        shown = np.sort(shown[self._rows[shown] > 0])
        means = {kind: sums[shown].T / self._rows[shown] for kind, sums in self._sums.items()}
        features = None
        if "features" in means:
            weights = means["features"] * len(self.features)
            top = np.argsort(-weights.max(axis=1), kind="stable")[:SHOWN_FEATURES]
            features = [(self.features[at], weights[at].tolist()) for at in top]
        return {
            "level": self.level,
            "classes": [self._classes[code] for code in shown],
            "count": len(self.features),
            "features": features,
            "time": means["time"].tolist() if "time" in means else None,
        }


class ActivityReport:
    """Its size is bounded: the more agents it shows, the coarser their timelines."""

    def __init__(self, dataset: ActivityDataset, models: Sequence[str]) -> None:
        self._dataset = dataset
        self.labels: dict[str, list[ActivityLabel]] = defaultdict(list)
        for label in dataset.labels:
            self.labels[label.match].append(label)
        self.labelled = [lv for lv in LEVELS if any(x.level == lv for x in dataset.labels)]
        agents = sum(min(len(each.agents.names), MAX_AGENTS) for each in dataset.events.values())
        columns = MAX_CELLS // (agents * len(models))
        self._columns = min(max(columns, FEWEST_COLUMNS), MOST_COLUMNS)
        self._classes = {level: ClassNames() for level in LEVELS}
        self._matches: dict[str, list[dict[str, Any]]] = {name: [] for name in models}
        self._attention: dict[str, _Attention] = {}

    def add(self, model: str, match: str, course: Course, right: dict[str, float]) -> None:
        """`right` is the share of right answers on each labelled level."""
        events = self._dataset.events[match]
        grid = TimeBins(course, events, self._columns)
        strips = grid.places(events, course.position)
        for level, column in course.answers.items():
            classes = self._classes[level]
            present = strips[level] = grid.commonest(classes.codes(column))
            if level in self.labelled:
                at_events, at_rows = (
                    classes.codes(labels_at(self.labels[match], level, each.agents, each.stamps))
                    for each in (events, course)
                )
                # A row's own time may lie past the end of a label that covers all its events.
                truth = grid.commonest(at_events, grid.of_events)
                strips[f"{level}Label"] = np.where(np.isnan(truth), grid.commonest(at_rows), truth)
        if course.feature_attention is not None:
            strips["feature"] = grid.commonest(course.feature_attention.argmax(axis=1))
        if course.temporal_attention is not None:
            strips["attention"] = 1000 * grid.mean(course.temporal_attention)
        facts = {"name": match, "right": right, "yDown": course.y_down}
        self._matches[model].append(facts | grid.packed(strips, present))
        self._attention.setdefault(model, _Attention(course)).add(course)

    def as_html(self, summary: Mapping[str, Any], method: str) -> str:
        """`summary` is the metrics.json of `evaluate` or `crossval`, and `method` explains it."""
        scored = {**summary["models"], CONSTANT: summary[CONSTANT]}
        models = [
            {"name": name, "features": self._attention[name].features, "matches": self._worst(name)}
            for name in self._matches
        ]
        return render(
            "activities.html",
            title="Activities",
            source=self._dataset.description,
            about=f"Matches: {len(self._dataset.events)}.",
            method=method,
            own_data=summary.get(OWN_DATA),
            warnings=first_warnings({"warnings": summary.get("warnings", [])}),
            matches=len(self._dataset.events),
            scored=scored,
            levels=[*summary[CONSTANT]["levels"]],
            confusion_of=_confusion,
            attention={name: each.tables() for name, each in self._attention.items()},
            data={"classes": {n: c.names for n, c in self._classes.items()}, "models": models},
        )

    def _worst(self, model: str) -> list[dict[str, Any]]:
        matches = sorted(self._matches[model], key=lambda match: sorted(match["right"].values()))
        cells = np.cumsum([len(match["agents"]) * self._columns for match in matches])
        return matches[: max(1, int(np.sum(cells <= MAX_CELLS / len(self._matches))))]


def _confusion(scores: Mapping[str, Any]) -> dict[str, dict[str, int]]:
    """Of the commonest classes that occur."""
    names, counts = list(scores["f1"]), np.array(scores["confusion"])
    totals = counts.sum(axis=0) + counts.sum(axis=1)
    shown = sorted(at for at in np.argsort(-totals, kind="stable")[:SHOWN_CLASSES] if totals[at])
    return {names[row]: {names[at]: int(counts[row, at]) for at in shown} for row in shown}

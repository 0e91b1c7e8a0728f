"""Exported activity models on matches: their scores, if there are labels, and a report."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_models.model_file import ActivityInfo
from group_perception.activity.events import Coded
from group_perception.activity.recognizer import Activities
from group_perception.activity.stepping import rows_of_events
from group_training.activity.dataset import ActivityDataset, scored_events
from group_training.activity.labels import LEVELS, NOTHING, labels_at
from group_training.activity.report import ActivityReport
from group_training.activity.timelines import ClassNames, Course
from group_training.datasets.fingerprints import TrainingData, marked, match_fingerprints
from group_training.encounters.evaluation.summary import aligned
from group_training.engine.settings import CONSTANT
from group_training.metrics import answer_scores, with_levels


class _Answers(NamedTuple):
    """One for each agent and time at which it has an event, as in `crossval`."""

    truth: NDArray[np.int32]
    answers: NDArray[np.int32]
    confidence: NDArray[np.float32]
    groups: NDArray[np.int32]


class ActivityEvaluation:
    """Takes one match at a time, and keeps only what the scores and the report need."""

    def __init__(self, models: Mapping[str, ActivityInfo], dataset: ActivityDataset) -> None:
        self._models, self._dataset = models, dataset
        self._classes = {level: ClassNames() for level in LEVELS}
        self._report = ActivityReport(dataset, list(models))
        self._groups = {
            name: at for at, name in enumerate(sorted({*dataset.split_groups.values()}))
        }
        self._answers: dict[str, dict[str, list[_Answers]]] = {n: defaultdict(list) for n in models}
        self._training_data = {name: TrainingData(info) for name, info in models.items()}
        self._known: Counter[str] = Counter()

    def add(self, model: str, match: str, activities: Activities) -> None:
        schema, events = self._models[model].schema, self._dataset.events[match]
        levels = [level for level in self._report.labelled if level in activities.classes]
        right = self._judge(model, match, activities, levels)
        self._report.add(model, match, Course.of(schema, activities, events), right)

    def _judge(
        self, model: str, match: str, activities: Activities, levels: list[str]
    ) -> dict[str, float]:
        """Keep the answers, and return the share that is right on each level."""
        if not levels:
            return {}
        schema, events = self._models[model].schema, self._dataset.events[match]
        self._known[model] += self._training_data[model].holds(match_fingerprints(events, schema))
        samples = scored_events(events)
        rows = rows_of_events(schema, events, activities.steps, activities.agents)[samples]
        group = np.full(len(rows), self._groups[self._dataset.split_groups[match]], np.int32)
        right = {}
        for level in levels:
            classes, chances = self._classes[level], activities.probabilities[level][rows]
            answers = classes.codes(Coded(chances.argmax(axis=1), activities.classes[level]))
            truth = labels_at(self._report.labels[match], level, events.agents, events.stamps)
            own = _Answers(classes.codes(truth)[samples], answers, chances.max(axis=1), group)
            self._answers[model][level].append(own)
            right[level] = float(np.mean(own.truth == own.answers))
        return right

    def summarize(self, warnings: list[str]) -> dict[str, Any]:
        """In the shape of `crossval`'s metrics.json. Without labels there are no scores."""
        models, constant = {}, {}
        for name, parts in self._answers.items():
            levels = {}
            for level, matches in parts.items():
                own = _Answers(*map(np.concatenate, zip(*matches, strict=True)))
                classes = self._classes[level].names
                levels[level] = answer_scores(*own, classes)
                commonest = np.full_like(own.truth, np.bincount(own.truth).argmax())
                unsure = np.full(len(commonest), np.nan)
                constant[level] = answer_scores(own.truth, commonest, unsure, own.groups, classes)
                warnings = warnings + self._unlearnt(name, level, own.truth)
            models[name] = with_levels(levels) | {"trained_on": self._models[name].trained_on}
        first = next(iter(models))
        summary = {
            "model": first,
            "level": next(reversed(models[first]["levels"]), None),
            **models[first],
            CONSTANT: with_levels(
                {level: constant[level] for level in LEVELS if level in constant}
            ),
            "dataset": self._dataset.description,
            "matches": len(self._dataset.events),
            "warnings": warnings,
            "models": models,
        }
        return marked(summary, self._known, len(self._dataset.events), "matches")

    def as_html(self, summary: Mapping[str, Any]) -> str:
        return self._report.as_html(summary, "The constant answer is these labels' commonest.")

    def _unlearnt(self, model: str, level: str, truth: NDArray[np.int32]) -> list[str]:
        known = {name.casefold() for name in self._models[model].classes[level]}
        labelled = [self._classes[level].names[code] for code in np.unique(truth)]
        new = [name for name in labelled if name.casefold() not in known]
        hint = " (unlabelled time)" * (new == [NOTHING])
        return [
            f"{model} has no {level} class {', '.join(new)}{hint}; these count as errors."
        ] * bool(new)


def level_rows(summary: Mapping[str, Any]) -> list[list[str]]:
    rows = [["Model", "Level", "Accuracy", "Macro-F1"]]
    for level in summary[CONSTANT]["levels"]:
        for name, model in (summary["models"] | {CONSTANT: summary[CONSTANT]}).items():
            if scores := model["levels"].get(level):
                rows.append([name, level, f"{scores['accuracy']:.3f}", f"{scores['macro_f1']:.3f}"])
    return rows


def as_text(summary: Mapping[str, Any]) -> str:
    origins = [f"{name}: trained on: {m['trained_on']}" for name, m in summary["models"].items()]
    heading = f"Source: {summary['dataset']}\nMatches: {summary['matches']}."
    return "\n".join([heading, "", *aligned(level_rows(summary)), "", *origins])

"""The activity task: its models, and an answer for every sample in cross-validation."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from typing import NamedTuple

import numpy as np

from group_models.activity.model import ActivityModel
from group_models.activity_spec.architecture import ACTIVITY_PRESETS
from group_models.relations import Floats
from group_perception.activity.events import Coded
from group_perception.activity.features import Indices, Values
from group_perception.activity.recognizer import ActivityRecognizer
from group_perception.activity.stepping import rows_of_events
from group_perception.frames import SECOND
from group_perception.recordings.output import table_writer, text_writer
from group_perception.recordings.tables.cells import format_time
from group_training.activity.dataset import ActivityDataset
from group_training.activity.evaluation import level_rows
from group_training.activity.learning.matches import (
    Match,
    class_counts,
    digest,
    hold_out_matches,
    labelled_matches,
)
from group_training.activity.learning.schema_fitting import box_columns, position_columns
from group_training.activity.learning.trainer import ActivityTrainer
from group_training.activity.report import ActivityReport
from group_training.activity.timelines import Course
from group_training.encounters.evaluation.summary import aligned
from group_training.engine.crossval import Candidate, Run, Summary, Task
from group_training.engine.errors import TrainingError
from group_training.engine.run_folder import PREDICTIONS, REPORT
from group_training.engine.settings import BASELINES, BOOSTED_TREES, CONSTANT, ActivitySettings
from group_training.engine.splits import ClassCounts
from group_training.metrics import answer_scores, fold_accuracy, with_levels


class MatchAnswers(NamedTuple):
    match: Match
    fold: int
    answers: Indices
    """(samples, levels)."""
    confidence: Values
    """The answers' probabilities; NaN for the paper's baselines."""


class ActivityTask(Task[MatchAnswers]):
    def __init__(self, run: Run, dataset: ActivityDataset, activity: ActivitySettings) -> None:
        self.run, self.description, self.sections = run, dataset.description, (activity,)
        self._dataset, self._activity = dataset, activity
        self.matches, self.classes = labelled_matches(dataset)

    def prepare(self, models: Sequence[str]) -> Iterator[Candidate]:
        for model in models:
            if model in BASELINES:
                if model != CONSTANT:
                    import_module("sklearn")
            elif model not in ACTIVITY_PRESETS:
                raise TrainingError(
                    f"{model} reads skeletons, and this is an activity dataset; choose one of"
                    f" {', '.join(ACTIVITY_PRESETS)}."
                )
            elif self.run.settings.initial:
                raise TrainingError("Activity models cannot be fine-tuned; leave out --initial.")
        position_columns([match.events for match in self.matches], self._activity)
        data_digest = digest(self.matches, self.classes)
        return (Candidate(model, None, self.matches, data_digest) for model in models)

    def trainer(self, candidate: Candidate, examples: Sequence[Match]) -> ActivityTrainer:
        settings = replace(self.run.settings, model=candidate.name)
        split = hold_out_matches(examples, self.classes, settings.validation_share, settings.seed)
        return ActivityTrainer(split, self.classes, settings, self._activity, self.run.processes)

    def cross_validate(self, candidate: Candidate) -> list[MatchAnswers]:
        matches = {match.name: match for match in self.matches}  # Workers hand back copies.
        results = super().cross_validate(candidate)
        return [result._replace(match=matches[result.match.name]) for result in results]

    def report(self, results: Mapping[str, list[MatchAnswers]]) -> tuple[Summary, str]:
        """The constant answer is always scored too."""
        self._write_answers(results)
        summary = self._summary({name: self.score(own) for name, own in results.items()}, "sample")
        constant = self.score(self.cross_validate(Candidate(CONSTANT, None, self.matches, "")))
        summary |= {"level": [*self.classes][-1], CONSTANT: constant}
        with text_writer(self.run.folder / REPORT) as page:
            page.write(self._as_html(results, summary))
        return summary, self._as_text(summary, aligned(level_rows(summary)))

    def score(self, results: Sequence[MatchAnswers]) -> Summary:
        """The last level's scores, and under `levels` those of each."""
        sizes = [len(result.answers) for result in results]
        truth = np.concatenate([match.truth[match.samples] for match, *_ in results])
        answers = np.concatenate([result.answers for result in results])
        confidence = np.concatenate([result.confidence for result in results])
        folds = np.repeat([result.fold for result in results], sizes)
        _, groups = np.unique([match.split_group for match, *_ in results], return_inverse=True)
        groups = np.repeat(groups, sizes)
        levels = {}
        for at, (level, classes) in enumerate(self.classes.items()):
            scores = answer_scores(truth[:, at], answers[:, at], confidence[:, at], groups, classes)
            levels[level] = scores | fold_accuracy(answers[:, at] == truth[:, at], folds)
        return with_levels(levels)

    def _class_counts(self) -> tuple[list[str], ClassCounts]:
        return [m.split_group for m in self.matches], class_counts(self.matches, self.classes)

    def _predict(
        self, candidate: Candidate, known: list[Match], tested: list[Match], fold: int
    ) -> list[MatchAnswers]:
        name = candidate.name
        if name == CONSTANT:
            truth = np.concatenate([match.truth[match.samples] for match in known])
            commonest = np.array([np.bincount(level).argmax() for level in truth.T])
            answers = [_unsure(np.tile(commonest, (len(match.samples), 1))) for match in tested]
        elif name == BOOSTED_TREES:
            from group_training.activity.learning.trees import BoostedTrees  # Slow to import.

            trees = BoostedTrees(known, self.classes, self.run.settings, self._activity)
            answers = [_likeliest(trees.probabilities(m.events), m.samples) for m in tested]
        elif name in BASELINES:
            from group_training.activity.learning import baselines  # Slow to import.

            answer = baselines.fit(name, known, self.classes, self.run.settings, self._activity)
            answers = [_unsure(answer(match)) for match in tested]
        else:
            trainer, info = self._train_fold(candidate, known, fold)
            model = trainer.model(info)
            answers = [network_answers(model, match) for match in tested]
        return [MatchAnswers(m, fold, *own) for m, own in zip(tested, answers, strict=True)]

    def _write_answers(self, results: Mapping[str, list[MatchAnswers]]) -> None:
        columns = "model,fold,match,time,agent,level,label,predicted,probability"
        with table_writer(self.run.folder / PREDICTIONS, columns.split(",")) as write_row:
            for name, matches in results.items():
                for match, fold, answers, confidence in matches:
                    events, samples = match.events, match.samples
                    times = [*map(format_time, events.stamps[samples].tolist())]
                    agents = events.agents.take(samples).texts()
                    for at, (level, names) in enumerate(self.classes.items()):
                        truth = [names[code] for code in match.truth[samples, at].tolist()]
                        predicted = [names[code] for code in answers[:, at].tolist()]
                        rounded = confidence[:, at].astype(float).round(4).tolist()
                        chances = ["" if math.isnan(chance) else chance for chance in rounded]
                        rows = zip(times, agents, truth, predicted, chances, strict=True)
                        for time, agent, *cells in rows:
                            write_row([name, fold, match.name, time, agent, level, *cells])

    def _as_html(self, results: Mapping[str, list[MatchAnswers]], summary: Summary) -> str:
        """Every match as the fold that had not seen it answered."""
        report = ActivityReport(self._dataset, list(results))
        played = [*self._dataset.events.values()]
        position, box = position_columns(played, self._activity), box_columns([*played[0].numbers])
        for model, matches in results.items():
            for match, _, answers, _ in matches:
                stamps = match.events.stamps[match.samples]
                agents = match.events.agents.take(match.samples)
                gaps = np.diff(stamps[np.argsort(agents.codes, kind="stable")])
                period = int(np.median(gaps[gaps > 0])) if (gaps > 0).any() else SECOND
                levels = {
                    level: Coded(own.astype(np.int32), names)
                    for (level, names), own in zip(self.classes.items(), answers.T, strict=True)
                }
                course = Course(stamps, period, period // 2, agents, levels, position, bool(box))
                right = np.mean(answers == match.truth[match.samples], axis=0).tolist()
                report.add(model, match.name, course, dict(zip(levels, right, strict=True)))
        method = (
            f"Cross-validated in {len(self.folds)} folds; the constant answer is the"
            " commonest label of the other folds."
        )
        return report.as_html(summary, method)


def network_answers(model: ActivityModel, match: Match) -> tuple[Indices, Values]:
    """The class and its probability, (samples, levels), as `recognize` would give them."""
    activities = ActivityRecognizer(model).run(match.events)
    rows = rows_of_events(model.info.schema, match.events, activities.steps, activities.agents)
    return _likeliest(activities.probabilities.values(), rows[match.samples])


def _likeliest(probabilities: Iterable[Values | Floats], rows: Indices) -> tuple[Indices, Values]:
    levels = [chances[rows] for chances in probabilities]
    answers = np.column_stack([chances.argmax(axis=1) for chances in levels])
    return answers, np.column_stack([chances.max(axis=1) for chances in levels])


def _unsure(answers: Indices) -> tuple[Indices, Values]:
    return answers, np.full(answers.shape, np.nan)

"""The skeleton task: its models, and an answer for every label in cross-validation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from group_models.geometric import GeometricRule
from group_models.inference import ACCOMMODATE, DEFAULT_MODEL
from group_perception.intake import InputSettings
from group_perception.recordings.output import table_writer
from group_perception.recordings.tables.cells import format_time
from group_perception.resampling import TICK
from group_training.datasets.fingerprints import OWN_DATA, TrainingData, marked
from group_training.datasets.intervals import interval_cells
from group_training.datasets.labels import Label
from group_training.encounters.evaluation.summary import aligned
from group_training.encounters.examples.sources import DatasetFolder, SimulatedScenes
from group_training.encounters.examples.store import Example, spool
from group_training.encounters.learning.batches import histories
from group_training.encounters.learning.evidence import EvidenceTrainer
from group_training.encounters.learning.prediction import logits
from group_training.encounters.learning.trainer import SkeletonTrainer
from group_training.encounters.learning.whereabouts import WhereaboutsTrainer
from group_training.encounters.learning.windows import Draw, cover, windows
from group_training.encounters.model_spec import LIVE_CLASSES, ModelSpec, plan, preset_for
from group_training.encounters.recipes import RECIPES
from group_training.engine.crossval import Candidate, Run, Section, Summary, Task
from group_training.engine.errors import TrainingError
from group_training.engine.run_folder import PREDICTIONS
from group_training.engine.settings import BASELINES, AugmentationSettings, TrainingSettings
from group_training.engine.splits import ClassCounts, one_hot
from group_training.metrics import Values, answer_scores, fold_accuracy

WINDOWS_ONLY = (
    "These figures are the network's alone, with an answer forced for every window;"
    " leave out --protocol for what the node would deliver."
)


class Prediction(NamedTuple):
    label: Label
    fold: int
    stamp: int
    """Of the last tick that the answer rests on."""
    answer: str
    probability: float
    is_own_data: bool
    """Whether the model was trained on it all the same, as --initial may have been."""


class SkeletonTask(Task[Prediction]):
    def __init__(
        self,
        run: Run,
        data: DatasetFolder | SimulatedScenes,
        augmentation: AugmentationSettings,
        inputs: InputSettings,
    ) -> None:
        self.run, self.description, self.sections = run, data.description, (augmentation, inputs)
        self._data, self._augmentation = data, augmentation

    def with_recipe(self, model: str, section: Section) -> Section:
        preset = preset_for(model, self._data.classes)
        recipe = {} if self.run.settings.initial else RECIPES.get(preset, {})
        names = (recipe.keys() & vars(section).keys()) - self.run.given
        return replace(section, **{name: recipe[name] for name in names})

    def prepare(self, models: Sequence[str]) -> Iterator[Candidate]:
        for spec in [
            self._plan(model, self.with_recipe(model, self.run.settings)) for model in models
        ]:
            yield Candidate(spec.name, spec, *spool(self._data.examples(spec), self.run.folder))

    def trainer(self, candidate: Candidate, examples: Sequence[Example]) -> SkeletonTrainer:
        settings = self.with_recipe(candidate.name, self.run.settings)
        augmentation = self.with_recipe(candidate.name, self._augmentation)
        architecture = candidate.spec.architecture
        kind = WhereaboutsTrainer if architecture.fusion else SkeletonTrainer
        kind = EvidenceTrainer if architecture.sums_evidence else kind
        return kind(examples, candidate.spec, settings, augmentation, self.run.processes)

    def report(self, results: Mapping[str, list[Prediction]]) -> tuple[Summary, str]:
        classes = self._data.classes
        write_predictions(self.run.folder, results)
        models = {name: _score(predictions, classes) for name, predictions in results.items()}
        summary = self._summary(models, self.run.protocol.protocol)
        text = self._as_text(summary, aligned(_table(models, classes)))
        if classes == LIVE_CLASSES:
            text = f"{WINDOWS_ONLY}\n{text}"
        known = {name: sum(each.is_own_data for each in own) for name, own in results.items()}
        return marked(summary, known, summary["predictions"], f"{summary['protocol']}s"), text

    def _class_counts(self) -> tuple[list[str], ClassCounts]:
        assert isinstance(self._data, DatasetFolder), "only `train` takes simulated scenes"
        labels = self._data.labels
        return [each.split_group for each in labels], one_hot([each.label for each in labels])

    def _plan(self, model: str, settings: TrainingSettings) -> ModelSpec:
        if model in BASELINES:
            raise TrainingError(f"{model} reads an activity dataset, a folder with events.csv.")
        if model != GeometricRule.name:
            return plan(replace(settings, model=model), self._data.classes, self._data.layout_for)
        if self._data.classes != LIVE_CLASSES:
            raise TrainingError(f"{model} tells only {' and '.join(LIVE_CLASSES)} apart.")
        return replace(self._plan(DEFAULT_MODEL, TrainingSettings()), name=model)

    def _predict(
        self, candidate: Candidate, known: list[Example], tested: list[Example], fold: int
    ) -> list[Prediction]:
        """An interval's answer is the mean of its logits over time."""
        spec, per_window = candidate.spec, self.run.protocol.protocol == "window"
        draws = [d for e in tested for d in (windows(e, spec) if per_window else cover(e))]
        if candidate.name == GeometricRule.name:
            outputs, info = _predict_by_rule(draws), None
        else:
            trainer, info = self._train_fold(candidate, known, fold)
            outputs = self._logits(trainer, spec, draws) / info.temperature
        items: dict[Label | int, list[int]] = {}
        for row, draw in enumerate(draws):
            items.setdefault(row if per_window else draw.example.label, []).append(row)
        predictions, trained = [], TrainingData(info, self.description)
        for rows in items.values():
            lengths = [draws[row].moments[-1] + 1 - draws[row].first for row in rows]
            probabilities = softmax(np.average(outputs[rows], axis=0, weights=lengths))
            last = draws[rows[-1]]
            stamp = int(last.example.ticks[last.moments[-1]]) * TICK
            label, best = last.example.label, probabilities.argmax()
            answer = spec.classes[best], float(probabilities[best])
            is_own = trained.holds(last.example.fingerprints, label.recording)
            predictions.append(Prediction(label, fold, stamp, *answer, is_own))
        return predictions

    def _logits(self, trainer: SkeletonTrainer, spec: ModelSpec, draws: Sequence[Draw]) -> Values:
        """The node looks once. A clip is judged from every view that training took to be alike."""
        mirrors = (False, True) if self._augmentation.mirror and not spec.live else (False,)
        swaps = (False, True) if trainer.swaps_roles and not spec.live else (False,)
        views = (
            [draw._replace(mirrored=mirrored, swapped=swapped) for draw in draws]
            for mirrored, swapped in product(mirrors, swaps)
        )
        outputs = [
            logits(trainer.network, view, spec, self.run.processes).numpy() for view in views
        ]
        return np.array(outputs, np.float64).mean(axis=(0, 2))


def write_predictions(folder: Path, results: Mapping[str, Sequence[Prediction]]) -> None:
    columns = "model,fold,recording,start,end,newcomer,members,label,time,predicted,probability"
    with table_writer(folder / PREDICTIONS, [*columns.split(","), OWN_DATA]) as write_row:
        for name, predictions in results.items():
            for label, fold, stamp, answer, probability, is_own in predictions:
                row = *interval_cells(label[:-1]), format_time(stamp), answer
                write_row([name, fold, *row, round(probability, 4), int(is_own)])


def _predict_by_rule(draws: Sequence[Draw]) -> Values:
    rule, chances = GeometricRule(), []
    for draw in draws:
        history, present = histories([draw])
        chances.append(rule.classify(history[0], present[0], present[0, :, :0])[0].mean())
    return np.log(np.column_stack([chances, np.subtract(1, chances)]).clip(1e-9))


def _score(predictions: Sequence[Prediction], classes: tuple[str, ...]) -> Summary:
    """Over all folds' answers together."""
    truth = np.array([classes.index(item.label.label) for item in predictions])
    chances = np.array([item.probability for item in predictions])
    folds = np.array([item.fold for item in predictions])
    groups = np.array([item.label.split_group for item in predictions])
    answers = np.array([classes.index(item.answer) for item in predictions])
    scores = answer_scores(truth, answers, chances, groups, classes)
    if classes == LIVE_CLASSES:
        scores["accommodate_f1"] = scores["f1"][ACCOMMODATE]
    return scores | fold_accuracy(answers == truth, folds)


def _table(models: Mapping[str, Summary], classes: tuple[str, ...]) -> list[list[str]]:
    binary = classes == LIVE_CLASSES
    rows = [["Model", "Accuracy", "Macro-F1", "ECE"]]
    if binary:
        rows[0] += ["Accommodate F1", "TP", "FN", "FP", "TN"]
    for name, scores in models.items():
        figures = "accuracy", "macro_f1", "calibration_error", *["accommodate_f1"] * binary
        counts = [str(count) for row in scores["confusion"] for count in row] if binary else []
        rows.append([name, *(f"{scores[figure]:.3f}" for figure in figures), *counts])
    return rows

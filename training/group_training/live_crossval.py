"""Cross-validation for accommodate and ignore: each fold's model is scored as `evaluate` would."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from group_models.geometric import GeometricRule
from group_models.model_file import ModelFile, write_model_file
from group_perception.encounters.smoothing import NO_ESTIMATE
from group_perception.intake import InputSettings
from group_perception.recordings.output import text_writer
from group_perception.resampling import TICK
from group_perception.settings import PipelineSettings
from group_training import metrics
from group_training.datasets.fingerprints import OWN_DATA
from group_training.datasets.options import dataset_settings
from group_training.encounters.evaluation.checks import check_labels
from group_training.encounters.evaluation.dataset import CLASSES, find_dataset
from group_training.encounters.evaluation.moments import Answer
from group_training.encounters.evaluation.replay import Case, Evaluation, Scored, load
from group_training.encounters.evaluation.scores import ANSWERS, judge
from group_training.encounters.evaluation.summary import as_text, summarize
from group_training.encounters.examples.sources import DatasetFolder
from group_training.encounters.examples.store import Example
from group_training.encounters.learning.task import Prediction, SkeletonTask, write_predictions
from group_training.engine.crossval import Candidate, Run, Summary
from group_training.engine.export import export
from group_training.engine.run_folder import MODEL, REPORT
from group_training.engine.settings import AugmentationSettings
from group_training.reports.encounters import as_html

LOADED_MODELS = 32
"""In each process. Leaving out one split group at a time may make a thousand."""


class LiveTask(SkeletonTask):
    def __init__(
        self,
        run: Run,
        folder: Path,
        data: DatasetFolder,
        augmentation: AugmentationSettings,
        inputs: InputSettings,
    ) -> None:
        super().__init__(run, data, augmentation, inputs)
        self._dataset, self._inputs = find_dataset([folder], None), inputs
        self._pipeline = dataset_settings(folder, PipelineSettings)

    def prepare(self, models: Sequence[str]) -> Iterator[Candidate]:
        """Labels that could not be scored are refused before any training."""
        check_labels(self._dataset.recordings, self._inputs, self._pipeline, times=True)
        return super().prepare(models)

    def report(self, results: Mapping[str, list[Prediction]]) -> tuple[Summary, str]:
        fold_of = {group: fold for fold, groups in enumerate(self.folds, 1) for group in groups}
        loaded = lru_cache(LOADED_MODELS)(partial(load, device="cpu", dataset=self.description))
        initial = self.run.settings.initial
        earlier = f"the data of {initial}; then fine-tuned on " if initial else ""

        def scored(name: str) -> Scored:
            if name == GeometricRule.name:
                return Scored.of(loaded(name))
            return Scored(
                f"{earlier}the other folds of {self.description}",
                lambda label: loaded(self._fold_folder(name, fold_of[label.split_group]) / MODEL),
            )

        models = {name: scored(name) for name in dict.fromkeys([*results, GeometricRule.name])}
        evaluation = Evaluation(models, self._inputs, self._pipeline)
        evaluation.add(self._dataset.recordings)
        cases, evaluated = evaluation.cases, summarize(self._dataset, evaluation)
        folds = [fold_of[case.label.split_group] for case in cases]
        write_predictions(
            self.run.folder,
            {name: [*map(partial(_prediction, name), cases, folds)] for name in results},
        )
        with text_writer(self.run.folder / REPORT) as page:
            page.write(as_html(evaluated, cases))

        scores = {name: _headline(evaluated, name, folds) for name in results}
        baselines = {name: own for name, own in evaluated["models"].items() if name not in scores}
        summary = self._summary(scores, self.run.protocol.protocol)
        summary |= {"predictions": len(cases), "answers": ANSWERS, "baselines": baselines}
        first = scores[summary["model"]]
        is_tuned = initial and summary["model"] != GeometricRule.name
        model = f"the fine-tuned {summary['model']}" if is_tuned else summary["model"]
        headline = (
            f"As the node would deliver it, {model} has a macro-F1 of"
            f" {first['macro_f1']:.3f} at {first['coverage']:.1%} coverage."
        )
        text = f"{len(self.folds)} folds. {headline}\n\n{as_text(evaluated)}"
        rest = {key: value for key, value in evaluated.items() if key not in summary}
        return {OWN_DATA: evaluated[OWN_DATA]} | summary | rest, text

    def _predict(
        self, candidate: Candidate, known: list[Example], tested: list[Example], fold: int
    ) -> list[Prediction]:
        """Only exports the model. `report` then replays each recording once, for all models."""
        if candidate.name != GeometricRule.name:
            trainer, info = self._train_fold(candidate, known, fold)
            if self.run.processes.leads:
                named = replace(info, name=f"{info.name}-fold{fold}")
                model = export(ModelFile(named, trainer.weights(), {}))
                write_model_file(self._fold_folder(candidate.name, fold) / MODEL, model)
        return []


def _prediction(model: str, case: Case, fold: int) -> Prediction:
    """The last verdict within the label, or else the last moment."""
    trace, final = case.traces[model], judge(case, model).final
    at = case.scored.start + np.flatnonzero(np.equal(trace.answers[case.scored], final))[-1]
    chance = trace.probabilities[at] if final < Answer.UNKNOWN else NO_ESTIMATE
    stamp, chance = trace.ticks[at] * TICK, 1 - chance if final else chance
    return Prediction(case.label, fold, stamp, ANSWERS[final], chance, model in case.known_to)


def _headline(evaluated: Summary, model: str, folds: Sequence[int]) -> dict[str, Any]:
    """The figures per moment under the keys of every cross-validation, and then all others."""
    scores = evaluated["models"][model]
    figures = scores["per_moment"]
    confusion = [[*figures["confusion"][name].values()] for name in CLASSES]
    moments = [
        (each["label"], each["models"][model]["moments"]) for each in evaluated["encounters"]
    ]
    right = np.bincount(folds, [own[label] for label, own in moments])[1:]
    total = np.bincount(folds, [sum(own.values()) for _, own in moments])[1:]
    plain = "macro_f1", "coverage", "false_welcome_rate", "accommodate_f1", "accuracy"
    return {
        **{key: figures[key].value for key in plain},
        "accuracy_interval": [figures["accuracy"].low, figures["accuracy"].high],
        "fold_accuracy": (right / total).tolist(),
        "calibration_error": figures["ece"].value,
        "f1": dict(zip(CLASSES, metrics.f1_scores(confusion).tolist(), strict=True)),
        "confusion": confusion,
        **scores,
    }

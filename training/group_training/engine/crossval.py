"""Cross-validation, and what it needs of a task: fresh weights for each fold, one answer each."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from group_perception.settings import Settings
from group_training.engine.distributed import Processes
from group_training.engine.settings import CrossvalSettings, TrainingSettings
from group_training.engine.splits import ClassCounts, assign_folds
from group_training.engine.trainer import Trainer
from group_training.parallel import run_jobs

Prediction = TypeVar("Prediction")
Section = TypeVar("Section", bound=Settings)
Summary = dict[str, Any]


@dataclass(frozen=True)
class Run:
    """What a task is told, whichever it is."""

    folder: Path
    settings: TrainingSettings
    processes: Processes
    protocol: CrossvalSettings
    given: frozenset[str] = frozenset()
    """The names of the settings that the user chose. No recipe changes them."""


class Candidate(NamedTuple):
    """A model to train or score, with the dataset's examples as it reads them."""

    name: str
    spec: Any
    examples: Sequence[Any]
    """Each has a `split_group`."""
    digest: str


class Task(ABC, Generic[Prediction]):
    """A labelled dataset of skeletons or of matches, and the models that learn from it."""

    run: Run
    description: str
    sections: tuple[Settings, ...]
    """Its own settings, to be saved with the run's."""

    def with_recipe(self, model: str, section: Section) -> Section:
        """One section of the run's settings, as this model trains with it."""
        return section

    @abstractmethod
    def prepare(self, models: Sequence[str]) -> Iterator[Candidate]:
        """Refuses any model that cannot be trained, before time is spent on the first."""

    @abstractmethod
    def trainer(self, candidate: Candidate, examples: Sequence[Any]) -> Trainer[Any]: ...

    @abstractmethod
    def report(self, results: Mapping[str, list[Prediction]]) -> tuple[Summary, str]:
        """Write each model's predictions. Returns metrics.json's content and a text to print."""

    @abstractmethod
    def _class_counts(self) -> tuple[list[str], ClassCounts]:
        """The split group of each label or match, and how much of each class it holds."""

    @abstractmethod
    def _predict(
        self, candidate: Candidate, known: list[Any], tested: list[Any], fold: int
    ) -> list[Prediction]: ...

    @cached_property
    def folds(self) -> list[list[str]]:
        return assign_folds(*self._class_counts(), self.run.protocol.folds, self.run.settings.seed)

    def cross_validate(self, candidate: Candidate) -> list[Prediction]:
        """Folds that need one CPU thread each run side by side."""
        processes, threads = self.run.processes, self.run.settings.threads
        folds = run_jobs(
            partial(self.predict_fold, candidate),
            range(1, len(self.folds) + 1),
            f"Folds of {candidate.name}",
            forks=(processes.device.type, processes.count, threads) == ("cpu", 1, 1),
            hidden=not processes.leads,
        )
        return [each for fold in folds for each in fold]

    def predict_fold(self, candidate: Candidate, fold: int) -> list[Prediction]:
        """Folds count from 1."""
        groups = set(self.folds[fold - 1])
        known = [each for each in candidate.examples if each.split_group not in groups]
        tested = [each for each in candidate.examples if each.split_group in groups]
        return self._predict(candidate, known, tested, fold)

    def _fold_folder(self, model: str, fold: int) -> Path:
        return self.run.folder / model / f"fold{fold}"

    def _train_fold(self, candidate: Candidate, known: list[Any], fold: int) -> tuple[Any, Any]:
        """The trainer, which holds the chosen weights, and the model's description."""
        trainer = self.trainer(candidate, known)
        return trainer, trainer.run(
            self._fold_folder(candidate.name, fold),
            f"all but fold {fold} of {self.description}",
            f"{candidate.digest} {self.folds}",
        )

    def _summary(self, models: Mapping[str, Summary], protocol: str) -> Summary:
        """The first model's scores are the headline."""
        name, scores = next(iter(models.items()))
        counts = [*map(sum, scores["confusion"])]
        return {
            "model": name,
            **scores,
            "dataset": self.description,
            "protocol": protocol,
            "predictions": sum(counts),
            "classes": [*scores["f1"]],
            "commonest_class_share": max(counts) / sum(counts),
            "folds": self.folds,
            "models": models,
        }

    def _as_text(self, summary: Summary, table: Sequence[str]) -> str:
        counts = (
            f"{len(self.folds)} folds, {summary['predictions']} {summary['protocol']}s. Always"
            f" answering the commonest class scores {summary['commonest_class_share']:.3f}."
        )
        return "\n".join([counts, "", *table])

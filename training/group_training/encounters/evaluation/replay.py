"""Runs labelled recordings through the node's pipeline, reading each once for all models."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from group_models.geometric import GeometricRule
from group_models.inference import Model, find_model_file, load_model
from group_models.model_file import read_model_info
from group_perception.cli.progress import progress_bar
from group_perception.frames import nanoseconds
from group_perception.intake import InputSettings
from group_perception.pipeline import Pipeline
from group_perception.recordings import read_recording
from group_perception.resampling import TICK
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings
from group_training.datasets.fingerprints import Fingerprints, TrainingData
from group_training.datasets.labels import Label
from group_training.encounters.evaluation.checks import Span
from group_training.encounters.evaluation.dataset import describe
from group_training.encounters.evaluation.moments import (
    Listener,
    Trace,
    UnlabelledWelcomes,
    snapshot_ticks,
)
from group_training.encounters.evaluation.position_log import Clip, PositionLog
from group_training.encounters.evaluation.robot import RobotLog, RobotOutcome
from group_training.parallel import run_jobs

RECORDED = "recorded"


class Loaded(NamedTuple):
    model: Model
    training_data: TrainingData


def load(request: str | Path, device: str, dataset: str) -> Loaded:
    """`dataset` describes what the model is to be scored on."""
    model = load_model(request, device)
    info = None if request == GeometricRule.name else read_model_info(find_model_file(request))
    return Loaded(model, TrainingData(info, dataset))


class Scored(NamedTuple):
    """A row of the results: one model, or in cross-validation one for each fold."""

    trained_on: str
    for_label: Callable[[Label], Loaded]
    on_cpu: bool = True

    @classmethod
    def of(cls, loaded: Loaded) -> "Scored":
        return cls(loaded.model.trained_on, lambda _: loaded, loaded.model.device == "cpu")


class Case(NamedTuple):
    """One labelled encounter, and what each model made of it."""

    label: Label
    scored: slice
    """The moments of each trace that count."""
    clip: Clip
    traces: dict[str, Trace]
    known_to: frozenset[str] = frozenset()
    """The models that were trained on it."""
    robot: RobotOutcome | None = None


class _Replayed(NamedTuple):
    """One recording."""

    cases: list[Case]
    unlabelled: dict[str, UnlabelledWelcomes]
    problems: list[str]
    live_models: set[str]


class Evaluation:
    """Gathers cases. `topic` adds the decisions recorded on it, as a first model."""

    def __init__(
        self,
        models: Mapping[str, Scored],
        inputs: InputSettings,
        settings: PipelineSettings,
        topic: str | None = None,
    ) -> None:
        self.models, self.inputs, self.settings, self.topic = models, inputs, settings, topic
        self.cases: list[Case] = []
        self.names = [RECORDED, *models] if topic else list(models)
        self.unlabelled = {name: UnlabelledWelcomes() for name in self.names}
        self.problems: list[str] = []
        """What kept the pipeline from verdicts."""
        self.warnings: list[str] = []
        self._live_models: set[str] = set()

    def trained_on(self, name: str) -> str:
        if name in self.models:
            return self.models[name].trained_on
        live = ", ".join(sorted(self._live_models)) or "no model"
        return f"not stated in the bag; {self.topic} holds the live decisions of {live}"

    def add(self, recordings: Mapping[Path, Sequence[Label]]) -> None:
        forks, jobs = all(each.on_cpu for each in self.models.values()), list(recordings.items())
        for replayed in run_jobs(lambda job: self._replay(*job), jobs, "Replaying", forks=forks):
            self.cases += replayed.cases
            self.problems += replayed.problems
            self.warnings += filter(None, map(_absence, replayed.cases))
            self._live_models |= replayed.live_models
            for name, welcomes in replayed.unlabelled.items():
                self.unlabelled[name].merge(welcomes)

    def _replay(self, path: Path, labels: Sequence[Label]) -> _Replayed:
        stale_after, scene = nanoseconds(self.settings.stale_after), Scene(self.settings)
        chosen = {name: [*map(each.for_label, labels)] for name, each in self.models.items()}
        models = dict.fromkeys(model for own in chosen.values() for model, _ in own)
        pipelines = {m: Pipeline(m, self.settings, scene=scene, batched=True) for m in models}
        listeners = {m: Listener(labels, stale_after, UnlabelledWelcomes()) for m in models}
        by_name = {name: [listeners[model] for model, _ in own] for name, own in chosen.items()}
        live_models: set[str] = set()
        if self.topic:
            recorded = Listener(labels, stale_after, UnlabelledWelcomes())
            live_models = _hear_recorded(path, self.topic, recorded)
            by_name = {RECORDED: [recorded] * len(labels)} | by_name

        span, fingerprints = Span(str(path)), Fingerprints(labels)
        positions, robot = PositionLog(labels, stale_after), RobotLog(labels, self.settings)
        with progress_bar(path.name) as progress:
            frames = fingerprints.watch(read_recording(path, self.inputs, progress))
            for frame in scene.read_ahead(frames):
                span.extend(frame.stamp)
                positions.advance(frame.stamp, scene.tracks)
                scene.update(frame)
                robot.advance(scene)
                for model, pipeline in pipelines.items():
                    for decision in pipeline.step(frame):
                        listeners[model].hear(decision)
        for model, pipeline in pipelines.items():
            for decision in pipeline.flush():
                listeners[model].hear(decision)
            listeners[model].finish()

        cases = []
        for index, (label, outcome) in enumerate(zip(labels, robot.outcomes(), strict=True)):
            ticks, first = span.scored_ticks(label), snapshot_ticks(label).start
            moments = slice(ticks.start - first, ticks.stop - first)
            traces = {name: own[index].traces[index] for name, own in by_name.items()}
            seen = fingerprints.of(label), label.recording
            known_to = frozenset(n for n in chosen if chosen[n][index].training_data.holds(*seen))
            cases.append(Case(label, moments, positions.clips[index], traces, known_to, outcome))
        problems = (text for pipeline in pipelines.values() for text in pipeline.problems_seen)
        return _Replayed(
            cases,
            {name: own[0].unlabelled for name, own in by_name.items()},
            [f"{labels[0].recording}: {text}" for text in dict.fromkeys(problems)],
            live_models,
        )


def _hear_recorded(path: Path, topic: str, listener: Listener) -> set[str]:
    """Returns the names of the models that made the decisions."""
    from group_training.encounters.evaluation.recorded import read_decisions  # Slow to import.

    span, models = Span(f"{topic} of {path}"), set()
    for model, decision in read_decisions(path, topic):
        span.extend(decision.stamp)
        models.add(model)
        listener.hear(decision)
    listener.finish()
    return models


def _absence(case: Case) -> str | None:
    label, people, ticks = case.label, case.clip.people(), snapshot_ticks(case.label)
    for person in (label.newcomer, *label.members):
        last = ticks[int(people[person][-1, 0])] if person in people else None
        if last is None or (last + ticks.step) * TICK < label.start:
            return f"{person!r} is not tracked during the {describe(label)}."
    return None

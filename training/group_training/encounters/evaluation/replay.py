"""Runs labelled recordings through the node's pipeline, reading each once for all models."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from group_models.inference import Model
from group_perception.frames import nanoseconds
from group_perception.intake import InputSettings
from group_perception.pipeline import Pipeline
from group_perception.recordings import read_recording
from group_perception.resampling import TICK
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings
from group_training.datasets.labels import Label
from group_training.encounters.evaluation.checks import IdCheck, Span
from group_training.encounters.evaluation.dataset import describe
from group_training.encounters.evaluation.moments import (
    Listener,
    Trace,
    UnlabelledWelcomes,
    snapshot_ticks,
)
from group_training.encounters.evaluation.position_log import Clip, PositionLog

RECORDED = "recorded"


class Case(NamedTuple):
    """One labelled encounter, and what each model made of it."""

    label: Label
    scored: slice
    """The moments of each trace that count."""
    clip: Clip
    traces: dict[str, Trace]


class Evaluation:
    """Gathers cases. `topic` adds the decisions recorded on it, as a first model."""

    def __init__(
        self,
        models: Mapping[str, Model],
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

    def add(
        self,
        path: Path,
        labels: Sequence[Label],
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        stale_after = nanoseconds(self.settings.stale_after)
        listeners = {n: Listener(labels, stale_after, self.unlabelled[n]) for n in self.names}
        if self.topic:
            self._hear_recorded(path, self.topic, listeners[RECORDED])
        scene = Scene(self.settings)
        pipelines = {
            name: Pipeline(model, self.settings, scene=scene, batched=True)
            for name, model in self.models.items()
        }
        span, id_check = Span(str(path)), IdCheck(path, labels)
        position_log = PositionLog(labels, stale_after)
        for frame in read_recording(path, self.inputs, progress):
            span.extend(frame.stamp)
            position_log.advance(frame.stamp, scene.tracks)
            scene.update(frame)
            for name, pipeline in pipelines.items():
                for decision in pipeline.step(frame):
                    listeners[name].hear(decision)
            id_check.see(frame, scene.tracks)
        scored = [span.scored_ticks(label) for label in labels]
        id_check.check()

        for name, pipeline in pipelines.items():
            for decision in pipeline.flush():
                listeners[name].hear(decision)
        for listener in listeners.values():
            listener.finish()
        problems = (text for pipeline in pipelines.values() for text in pipeline.problems_seen)
        self.problems += [f"{labels[0].recording}: {text}" for text in dict.fromkeys(problems)]
        for index, (label, ticks) in enumerate(zip(labels, scored, strict=True)):
            traces = {name: listener.traces[index] for name, listener in listeners.items()}
            first = snapshot_ticks(label).start
            moments = slice(ticks.start - first, ticks.stop - first)
            self.cases.append(Case(label, moments, position_log.clips[index], traces))
            self._warn_of_absence(label, position_log.clips[index])

    def _hear_recorded(self, path: Path, topic: str, listener: Listener) -> None:
        from group_training.encounters.evaluation.recorded import read_decisions  # Slow to import.

        span = Span(f"{topic} of {path}")
        for model, decision in read_decisions(path, topic):
            span.extend(decision.stamp)
            self._live_models.add(model)
            listener.hear(decision)

    def _warn_of_absence(self, label: Label, clip: Clip) -> None:
        people, ticks = clip.people(), snapshot_ticks(label)
        for person in (label.newcomer, *label.members):
            last = ticks[int(people[person][-1, 0])] if person in people else None
            if last is None or (last + ticks.step) * TICK < label.start:
                self.warnings.append(f"{person!r} is not tracked during the {describe(label)}.")
                return

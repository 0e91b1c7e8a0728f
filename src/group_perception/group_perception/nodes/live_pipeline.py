"""A pipeline on live input: publishes what it decides, and withdraws that in silence."""

import time
from collections.abc import Sequence

from group_models.inference import Model
from group_perception.frames import Frame
from group_perception.nodes.decision_output import DecisionOutput
from group_perception.nodes.views import Views
from group_perception.pipeline import Pipeline
from group_perception.results import Decision
from group_perception.settings import PipelineSettings

WATCH_PERIOD = 0.1
GROUPS_OUTLAST = 4.0
"""Seconds of silence after which groups are withdrawn; they are found from far slower input."""


class LivePipeline:
    def __init__(self, pipeline: Pipeline, output: DecisionOutput, views: Views) -> None:
        self.pipeline, self._output, self._views = pipeline, output, views
        self._timeline = pipeline.scene.timeline
        self._heard: float | None = None
        self._watched = time.monotonic()
        self.is_fed = False
        """Whether input has come within `stale_after`."""

    @property
    def summary(self) -> str:
        return "Waiting for input." if self._heard is None else self.pipeline.summary

    def facts(self) -> dict[str, object]:
        return {
            "late or duplicated": self._timeline.late_frames,
            "over the rate limit": self._timeline.excess_frames,
        }

    def step(self, frame: Frame) -> None:
        pipeline, timeline = self.pipeline, self._timeline
        newest = timeline.stamp
        self._publish(pipeline.step(frame))
        if timeline.stamp != newest:  # A frozen stamp is stale input too.
            self._heard, self.is_fed = time.monotonic(), True
        if pipeline.scene.regrouped:
            self._output.publish_groups(pipeline.groups, frame.stamp, timeline.frame_id)
        if self._heard is not None:
            self._views.show(pipeline.scene)

    def watch(self) -> None:
        """Call every WATCH_PERIOD."""
        now = time.monotonic()
        stalled, self._watched = now - self._watched - 2 * WATCH_PERIOD, now
        if self._heard is None:
            return
        if stalled > 0:  # Input may be waiting; a node that could not listen has heard no silence.
            self._heard = min(now, self._heard + stalled)
        silence = now - self._heard
        if silence > GROUPS_OUTLAST:
            self.withdraw()
        elif self.is_fed and silence > self.pipeline.settings.stale_after:
            self.is_fed = False
            self._publish(self.pipeline.flush())

    def withdraw(self) -> None:
        """Leave no planner holding a verdict, a group or a mask."""
        if self._heard is not None:
            self._heard, self.is_fed, timeline = None, False, self._timeline
            self._publish(self.pipeline.flush())
            self._output.publish_groups([], timeline.stamp or 0, timeline.frame_id)
            self._views.clear()

    def reconfigure(self, model: Model, settings: PipelineSettings) -> None:
        self._publish(self.pipeline.reconfigure(model, settings))

    def _publish(self, decisions: Sequence[Decision]) -> None:
        self._output.publish_decisions(decisions, self._timeline.frame_id, self.pipeline.model.name)
        self._views.follow(decisions)

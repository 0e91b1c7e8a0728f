"""A pipeline on live input: publishes what it decides, and withdraws that in silence."""

from collections.abc import Sequence

from group_models.inference import Model
from group_perception.frames import Frame
from group_perception.nodes.base.silence import Silence
from group_perception.nodes.recognition.decision_output import DecisionOutput
from group_perception.nodes.recognition.scene_outputs import SceneOutputs
from group_perception.pipeline import Pipeline
from group_perception.results import Decision
from group_perception.settings import PipelineSettings

GROUPS_OUTLAST = 4.0
"""Seconds of silence after which groups are withdrawn; they are found from far slower input."""


class LivePipeline:
    def __init__(
        self, pipeline: Pipeline, output: DecisionOutput, scene_outputs: SceneOutputs
    ) -> None:
        self.pipeline, self._output, self._scene_outputs = pipeline, output, scene_outputs
        self._stamps = pipeline.scene.stamps
        self._silence = Silence()
        self.is_fed = False
        """Whether input has come within `stale_after`."""

    @property
    def summary(self) -> str:
        return "Waiting for input." if self._silence.since is None else self.pipeline.summary

    def facts(self) -> dict[str, object]:
        return {
            "late or duplicated": self._stamps.late_frames,
            "over the rate limit": self._stamps.excess_frames,
        }

    def step(self, frame: Frame) -> None:
        pipeline, stamps = self.pipeline, self._stamps
        newest = stamps.stamp
        self._publish(pipeline.step(frame))
        if stamps.stamp != newest:  # A frozen stamp is stale input too.
            self._silence.hear()
            self.is_fed = True
        if (scene := pipeline.scene).regrouped:
            self._output.publish_groups(scene.groups, frame.stamp, stamps.frame_id)
            self._output.publish_openings(lambda: scene.openings, frame.stamp, stamps.frame_id)
        if self._silence.since is not None:
            self._scene_outputs.show(pipeline)

    def watch(self) -> None:
        """Call every WATCH_PERIOD."""
        silence = self._silence.watch()
        if silence > GROUPS_OUTLAST:
            self.withdraw()
        elif self.is_fed and silence > self.pipeline.settings.stale_after:
            self.is_fed = False
            if not self.pipeline.scene.is_slow:  # Its decisions say so already.
                self._publish(self.pipeline.flush())

    def withdraw(self) -> None:
        """Leave no planner holding a verdict, a group or a mask."""
        if self._silence.since is not None:
            self._silence.since, self.is_fed, stamps = None, False, self._stamps
            self._publish(self.pipeline.flush())
            self._output.publish_groups([], stamps.stamp or 0, stamps.frame_id)
            self._output.publish_openings(list, stamps.stamp or 0, stamps.frame_id)
            self._scene_outputs.clear()

    def reconfigure(self, model: Model, settings: PipelineSettings) -> None:
        self._publish(self.pipeline.reconfigure(model, settings))

    def _publish(self, decisions: Sequence[Decision]) -> None:
        self._output.publish_decisions(decisions, self._stamps.frame_id, self.pipeline.model.name)

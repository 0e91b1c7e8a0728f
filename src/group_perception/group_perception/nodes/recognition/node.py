"""The lifecycle node: connects input, pipeline and outputs as its state and parameters say."""

from collections.abc import Mapping
from importlib import import_module
from threading import Thread
from typing import Any

from rclpy.parameter import Parameter

from group_models.inference import Model, load_model
from group_msgs.msg import Roles
from group_perception.frames import Frame
from group_perception.intake import InputSettings
from group_perception.nodes.base.managed_node import ManagedNode
from group_perception.nodes.base.process import run_node
from group_perception.nodes.recognition.configuration import (
    SETTINGS_CLASSES,
    NodeSettings,
    read_configuration,
)
from group_perception.nodes.recognition.decision_output import DecisionOutput
from group_perception.nodes.recognition.live_input import LiveInput
from group_perception.nodes.recognition.live_pipeline import LivePipeline
from group_perception.nodes.recognition.scene_outputs import SceneOutputs
from group_perception.pipeline import Pipeline
from group_perception.settings import PipelineSettings


class RecognitionNode(ManagedNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("recognition_node", SETTINGS_CLASSES, **options)
        self._config = read_configuration(self._values)
        self._live: LivePipeline | None = None
        self._input: LiveInput | None = None
        self._output = DecisionOutput(self)
        self._scene_outputs = SceneOutputs(self)
        self._change(self._values, reload=False)
        self.create_subscription(Roles, "roles", self._on_roles, 10)

    def start(self) -> None:
        super().start()
        # The tracker would otherwise stall on this import amid live input.
        Thread(target=import_module, args=["scipy.optimize"]).start()

    def stop(self) -> None:
        """Stop listening, and leave no planner holding a verdict."""
        if self._input:
            self._input.destroy()
            self._input = None
        if self._live:
            self._live.withdraw()
        self._output.wait_for_delivery()
        self._scene_outputs.wait_for_delivery()

    def _configure(self) -> None:
        self._live = self._run(self._load(self._config.node), self._config.pipeline)

    def _activate(self) -> None:
        self._input = self._listen(self._config.input)

    def _load(self, settings: NodeSettings) -> Model:
        model = load_model(settings.model, settings.device)
        self.get_logger().info(
            f"Model {model.name} runs on {model.device}. It was trained on {model.trained_on}."
        )
        return model

    def _listen(self, settings: InputSettings) -> LiveInput:
        live_input = LiveInput(self, settings, self._on_frame)
        self.get_logger().info(f"Listening to {', '.join(live_input.topics)}.")
        return live_input

    def _run(self, model: Model, settings: PipelineSettings) -> LivePipeline:
        return LivePipeline(Pipeline(model, settings), self._output, self._scene_outputs)

    def _on_frame(self, frame: Frame) -> None:
        assert self._live
        with self._diagnostics.timing(frame.stamp):
            self._live.step(frame)
        self._scene_outputs.refresh()

    def _watch(self) -> None:
        if self._live:
            self._live.watch()
        if not (self._live and self._live.is_fed):
            self._scene_outputs.refresh()

    def _on_roles(self, message: Roles) -> None:
        roles = {"members": message.member_ids, "newcomers": message.newcomer_ids}
        result = self.set_parameters_atomically(
            [Parameter(name, value=list(ids) or [""]) for name, ids in roles.items()]
        )
        if not result.successful:
            self.get_logger().warning(f"Roles refused: {result.reason}", throttle_duration_sec=5.0)

    def _change(self, values: Mapping[str, Any], *, reload: bool) -> None:
        config, old, live = read_configuration(values), self._config, self._live
        if live:
            reload = reload or config.node.device != old.node.device
            model = self._load(config.node) if reload else live.pipeline.model
            if self._input and config.input != old.input:
                live_input = self._listen(config.input)
                self.stop()
                self._input, self._live = live_input, self._run(model, config.pipeline)
            elif reload or config.pipeline != old.pipeline:
                live.reconfigure(model, config.pipeline)
        self._scene_outputs.configure(
            config.keepout, config.input.robot_id, config.pipeline.robot_radius
        )
        self._config = config

    def _status(self) -> tuple[str | None, list[str], dict[str, object]]:
        live, live_input = self._live, self._input
        facts: dict[str, object] = {}
        if live:
            model = live.pipeline.model
            facts |= {"model": model.name, "device": model.device, "trained on": model.trained_on}
        if not (live and live_input):
            return None, [], facts
        problems = [*live_input.problems(), *live.pipeline.problems, *self._scene_outputs.problems]
        return live.summary, problems, facts | live_input.facts() | live.facts()


def main(args: list[str] | None = None) -> int:
    return run_node("recognition_node", RecognitionNode, args)

"""The lifecycle node: connects input, pipeline and outputs as its state and parameters say."""

from importlib import import_module
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from group_models.errors import GroupBehaviorError
from group_models.inference import Model, load_model
from group_msgs.msg import Roles
from group_perception.frames import Frame
from group_perception.intake import InputSettings
from group_perception.nodes import parameters
from group_perception.nodes.configuration import (
    SETTINGS_CLASSES,
    Configuration,
    NodeSettings,
    read_configuration,
)
from group_perception.nodes.decision_output import DecisionOutput
from group_perception.nodes.diagnostics import DIAGNOSTICS_PERIOD, Diagnostics
from group_perception.nodes.live_input import LiveInput
from group_perception.nodes.live_pipeline import WATCH_PERIOD, LivePipeline
from group_perception.nodes.process import run_node
from group_perception.nodes.views import Views
from group_perception.pipeline import Pipeline
from group_perception.settings import PipelineSettings


class RecognitionNode(LifecycleNode):
    """Configured, it holds a model. Active, it also listens and decides."""

    def __init__(self, **options: Any) -> None:
        super().__init__("recognition_node", **options)
        self._values = parameters.declare(self, SETTINGS_CLASSES)
        self._config = read_configuration(self._values)
        self._live: LivePipeline | None = None
        self._input: LiveInput | None = None
        self._failure: GroupBehaviorError | None = None

        self._output = DecisionOutput(self)
        self._views = Views(self)
        self._apply(self._config, reload=False)
        self._diagnostics = Diagnostics(self)
        self.create_subscription(Roles, "roles", self._on_roles, 10)
        self.add_on_set_parameters_callback(self._on_parameters)
        # Steady time, since sim time stops with the bag just when a planner must be told.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(WATCH_PERIOD, self._watch, clock=steady)
        self.create_timer(DIAGNOSTICS_PERIOD, self._report, clock=steady)

    def start(self) -> None:
        """Activate, unless a lifecycle manager is to. Raises what prevents it."""
        if self._config.node.autostart:
            for transition in (self.trigger_configure, self.trigger_activate):
                transition()
                if self._failure:
                    raise self._failure
        self._report()
        import_module("scipy.optimize")  # The tracker would otherwise stall on it amid live input.

    def stop(self) -> None:
        """Stop listening, and leave no planner holding a verdict."""
        if self._input:
            self._input.destroy()
            self._input = None
        if self._live:
            self._live.withdraw()
        self._output.wait_for_delivery()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            self._live = self._run(self._load(self._config.node), self._config.pipeline)
        except GroupBehaviorError as error:
            return self._fail(error)
        self._failure = None
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            self._input = self._listen(self._config.input)
        except GroupBehaviorError as error:
            return self._fail(error)
        self._failure = None
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop()
        self._live = None
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_cleanup

    def _fail(self, error: GroupBehaviorError) -> TransitionCallbackReturn:
        self._failure = error
        return TransitionCallbackReturn.FAILURE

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
        return LivePipeline(Pipeline(model, settings), self._output, self._views)

    def _on_frame(self, frame: Frame) -> None:
        assert self._live
        with self._diagnostics.timing(frame.stamp):
            self._live.step(frame)
        self._views.refresh()

    def _watch(self) -> None:
        if self._live:
            self._live.watch()
        if not (self._live and self._live.is_fed):
            self._views.refresh()

    def _on_roles(self, message: Roles) -> None:
        roles = {"members": message.member_ids, "newcomers": message.newcomer_ids}
        result = self.set_parameters_atomically(
            [Parameter(name, value=list(ids) or [""]) for name, ids in roles.items()]
        )
        if not result.successful:
            self.get_logger().warning(f"Roles refused: {result.reason}", throttle_duration_sec=5.0)

    def _on_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        values = self._values | {change.name: change.value for change in changes}
        reload = any(change.name == "model" for change in changes)
        try:
            self._apply(read_configuration(values), reload=reload)
        except GroupBehaviorError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._values = values
        return SetParametersResult(successful=True)

    def _apply(self, config: Configuration, *, reload: bool) -> None:
        """Whatever can fail comes first, so that a refused change leaves all as it was."""
        old, live = self._config, self._live
        if live:
            reload = reload or config.node.device != old.node.device
            model = self._load(config.node) if reload else live.pipeline.model
            if self._input and config.input != old.input:
                live_input = self._listen(config.input)
                self.stop()
                self._input, self._live = live_input, self._run(model, config.pipeline)
            elif reload or config.pipeline != old.pipeline:
                live.reconfigure(model, config.pipeline)
        self._views.configure(config.keepout, config.input.robot_id, config.pipeline.robot_radius)
        self._config = config

    def _report(self) -> None:
        live, live_input = self._live, self._input
        problems = [str(self._failure)] if self._failure else []
        facts: dict[str, object] = {}
        state = "Inactive: waiting for a lifecycle transition."
        if live:
            model = live.pipeline.model
            facts |= {"model": model.name, "device": model.device, "trained on": model.trained_on}
        if live and live_input:
            problems += [*live_input.problems(), *live.pipeline.problems, *self._views.problems]
            state = live.summary
            facts |= live_input.facts() | live.facts()
        self._diagnostics.publish(state, problems, facts)


def main(args: list[str] | None = None) -> int:
    return run_node("recognition_node", RecognitionNode, args)

"""The lifecycle node: skeletons in, `group_behavior` out."""

import signal
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import rclpy
import scipy.optimize  # noqa: F401  The tracker would otherwise stall on it amid live input.
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from group_models.errors import GroupBehaviorError
from group_models.inference import DEFAULT_MODEL, DEVICES, Model, load_model
from group_msgs.msg import Roles
from group_perception.frames import Frame
from group_perception.intake import InputSettings
from group_perception.nodes import parameters
from group_perception.nodes.decision_output import DecisionOutput
from group_perception.nodes.diagnostics import Diagnostics
from group_perception.nodes.live_input import LiveInput
from group_perception.nodes.views import KeepoutSettings, Views
from group_perception.pipeline import Pipeline
from group_perception.results import Decision
from group_perception.settings import PipelineSettings, Settings, setting

WATCHDOG_PERIOD = 0.1
DIAGNOSTICS_PERIOD = 1.0
GROUPS_OUTLAST = 4.0
"""Seconds of silence after which groups are withdrawn; they are found from far slower input."""


@dataclass(frozen=True)
class NodeSettings(Settings):
    model: str = setting(DEFAULT_MODEL, "A model's name (ag-gcn, geometric) or a model file.")
    device: str = setting("auto", "Where a network runs.", choices=DEVICES)
    autostart: bool = setting(True, "Activate on start; false waits for a lifecycle manager.")


class Configuration(NamedTuple):
    node: NodeSettings
    input: InputSettings
    keepout: KeepoutSettings
    pipeline: PipelineSettings


SETTINGS_CLASSES = tuple(Configuration.__annotations__.values())


def _configuration(values: Mapping[str, Any]) -> Configuration:
    return Configuration(*(parameters.read(cls, values) for cls in SETTINGS_CLASSES))


class RecognitionNode(LifecycleNode):
    """Configured, it holds a model. Active, it also listens and decides."""

    def __init__(self, **options: Any) -> None:
        super().__init__("recognition_node", **options)
        self._values = parameters.declare(self, SETTINGS_CLASSES)
        self._config = _configuration(self._values)
        self._pipeline: Pipeline | None = None
        self._input: LiveInput | None = None
        self._failure: GroupBehaviorError | None = None
        self._last_arrival: float | None = None
        self._frame_id = ""

        self._output = DecisionOutput(self)
        self._views = Views(self)
        self._apply(self._config, reload=False)
        self._diagnostics = Diagnostics(self)
        self.create_subscription(Roles, "roles", self._on_roles, 10)
        self.add_on_set_parameters_callback(self._on_parameters)
        # Steady time, since sim time stops with the bag just when a planner must be told.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(WATCHDOG_PERIOD, self._watch_input, clock=steady)
        self.create_timer(DIAGNOSTICS_PERIOD, self._report, clock=steady)

    def start(self) -> None:
        """Activate, unless a lifecycle manager is to. Raises what prevents it."""
        if self._config.node.autostart:
            for transition in (self.trigger_configure, self.trigger_activate):
                transition()
                if self._failure:
                    raise self._failure
        self._report()

    def stop(self) -> None:
        """Stop listening, and leave no planner holding a verdict."""
        if self._input:
            self._input.destroy()
            self._input = None
        self._end_encounters()
        self._output.wait_for_delivery()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            self._pipeline = Pipeline(self._load(self._config.node), self._config.pipeline)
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
        self._pipeline = None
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

    def _on_frame(self, frame: Frame) -> None:
        pipeline = self._pipeline
        assert pipeline
        arrival = time.monotonic()
        newest = pipeline.scene.timeline.stamp
        decisions = pipeline.step(frame)
        if pipeline.scene.timeline.stamp != newest:  # A frozen stamp is stale input too.
            self._last_arrival, self._frame_id = arrival, frame.frame_id
        self._publish(decisions)
        self._diagnostics.record(frame.stamp, time.monotonic() - arrival)
        if pipeline.scene.regrouped:
            self._output.publish_groups(pipeline.groups, frame.stamp, self._frame_id)
        if self._last_arrival is not None:
            self._views.show(pipeline.scene, self._frame_id)

    def _publish(self, decisions: Sequence[Decision]) -> None:
        assert self._pipeline
        self._output.publish_decisions(decisions, self._frame_id, self._pipeline.model.name)
        self._views.follow(decisions)

    def _watch_input(self) -> None:
        if self._last_arrival is None or self._pipeline is None:
            self._views.refresh()
            return
        silence = time.monotonic() - self._last_arrival
        if silence > self._config.pipeline.stale_after:
            self._publish(self._pipeline.flush())
            self._views.refresh()
        if silence > GROUPS_OUTLAST:
            self._end_encounters()

    def _end_encounters(self) -> None:
        if self._pipeline and self._last_arrival is not None:
            self._publish(self._pipeline.flush())
            self._output.publish_groups(
                [], self._pipeline.scene.timeline.stamp or 0, self._frame_id
            )
            self._views.clear()
        self._last_arrival = None

    def _on_roles(self, message: Roles) -> None:
        roles = {"members": message.member_ids, "newcomers": message.newcomer_ids}
        result = self.set_parameters_atomically(
            [Parameter(name, value=list(ids) or [""]) for name, ids in roles.items()]
        )
        if not result.successful:
            self.get_logger().warning(f"Roles refused: {result.reason}", throttle_duration_sec=5.0)

    def _on_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        values = self._values | {change.name: change.value for change in changes}
        try:
            self._apply(_configuration(values), reload=any(c.name == "model" for c in changes))
        except GroupBehaviorError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._values = values
        return SetParametersResult(successful=True)

    def _apply(self, config: Configuration, *, reload: bool) -> None:
        """Whatever can fail comes first, so that a refused change leaves all as it was."""
        old, pipeline = self._config, self._pipeline
        if pipeline:
            reload = reload or config.node.device != old.node.device
            model = self._load(config.node) if reload else pipeline.model
            if self._input and config.input != old.input:
                live_input = self._listen(config.input)
                self.stop()
                self._input, self._pipeline = live_input, Pipeline(model, config.pipeline)
            elif reload or config.pipeline != old.pipeline:
                self._publish(pipeline.reconfigure(model, config.pipeline))
        self._views.configure(config.keepout, config.input.robot_id, config.pipeline.robot_radius)
        self._config = config

    def _report(self) -> None:
        pipeline, live_input = self._pipeline, self._input
        problems = [str(self._failure)] if self._failure else []
        facts: dict[str, object] = {}
        state = "Inactive: waiting for a lifecycle transition."
        if pipeline:
            model = pipeline.model
            facts |= {"model": model.name, "device": model.device, "trained on": model.trained_on}
        if pipeline and live_input:
            problems += [*live_input.problems(), *pipeline.problems, *self._views.problems]
            state = pipeline.summary if self._last_arrival is not None else "Waiting for input."
            facts |= {
                "topics": ", ".join(live_input.topics),
                "received": live_input.received,
                "dropped": live_input.dropped,
                "late or duplicated": pipeline.scene.timeline.late_frames,
            }
        self._diagnostics.publish(state, problems, facts)


def main(args: list[str] | None = None) -> int:
    # rclpy's own handler would close the context before the last messages could be sent.
    interrupted = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: interrupted.set())
    rclpy.init(args=args, signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = RecognitionNode()
        node.start()
    except GroupBehaviorError as error:
        print(f"recognition_node: {error}", file=sys.stderr)
        rclpy.shutdown()
        return 1
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not interrupted.is_set():
            executor.spin_once()
    finally:
        node.stop()
        executor.shutdown()
        node.destroy_node()
        rclpy.shutdown()
    return 0

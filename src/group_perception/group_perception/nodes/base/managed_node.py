"""What both nodes do alike: the lifecycle, parameters that may be refused, and two timers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from group_models.errors import GroupBehaviorError
from group_perception.nodes.base import parameters
from group_perception.nodes.base.bond import ManagerBond
from group_perception.nodes.base.diagnostics import DIAGNOSTICS_PERIOD, Diagnostics
from group_perception.nodes.base.silence import WATCH_PERIOD
from group_perception.settings import Settings


class ManagedNode(parameters.SettingsNode, LifecycleNode, ABC):
    """Configured, it holds a model. Active, it also listens and answers."""

    _live: object = None
    """What runs the model, once configured."""

    def __init__(self, name: str, classes: Iterable[type[Settings]], **options: Any) -> None:
        super().__init__(name, **options)
        self._bond = ManagerBond(self)  # First: Kilted destroys even a node that failed to start.
        self._values = parameters.declare(self, classes)
        self._failure: GroupBehaviorError | None = None
        self._diagnostics = Diagnostics(self)
        service = next(each for each in self.services if each.srv_type is ChangeState)
        service.callback = partial(self._on_change_state, service.callback)
        self.add_on_set_parameters_callback(self._on_parameters)
        # Steady time, since sim time stops with the bag just when a planner must be told.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(WATCH_PERIOD, self._on_watch, clock=steady)
        self.create_timer(DIAGNOSTICS_PERIOD, self._report, clock=steady)

    def start(self) -> None:
        """Activate, unless a lifecycle manager is to. Raises what prevents it."""
        if self._values["autostart"]:
            for transition in (self.trigger_configure, self.trigger_activate):
                transition()
                if self._failure:
                    raise self._failure
        self._report()

    @abstractmethod
    def stop(self) -> None:
        """Stop listening, and leave nobody holding an answer."""

    @abstractmethod
    def _configure(self) -> None: ...

    @abstractmethod
    def _activate(self) -> None: ...

    @abstractmethod
    def _change(self, values: Mapping[str, Any], *, reload: bool) -> None:
        """Whatever can fail must come first, so that a refused change leaves all as it was."""

    @abstractmethod
    def _watch(self) -> None: ...

    @abstractmethod
    def _status(self) -> tuple[str | None, list[str], dict[str, object]]:
        """The state (None unless active), problems and facts, for the diagnostics."""

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._configure)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        result = self._attempt(self._activate)
        # Otherwise the node would hear the heartbeats of all of Nav2, for nothing.
        if result == TransitionCallbackReturn.SUCCESS and not self._values["autostart"]:
            self._bond.form()
        return result

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop()
        self._bond.end()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop()
        self._bond.end()
        self._live = None
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_cleanup

    def destroy_node(self) -> None:
        self._bond.end()
        super().destroy_node()

    def _on_change_state(self, change: Callable[[Any, Any], Any], request: Any, reply: Any) -> Any:
        """Before Kilted, a transition that the state does not allow would end the process."""
        with suppress(RuntimeError):
            reply = change(request, reply)
        if not reply.success:
            advice = " Set autostart: false for a lifecycle manager." * self._values["autostart"]
            self.get_logger().error(
                f"Transition {request.transition.id} failed, or is not allowed now.{advice}"
            )
        return reply

    def _attempt(self, transition: Callable[[], None]) -> TransitionCallbackReturn:
        try:
            transition()
        except GroupBehaviorError as error:
            self._failure = error
            return TransitionCallbackReturn.FAILURE
        self._failure = None
        return TransitionCallbackReturn.SUCCESS

    def _on_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        values = self._values | {change.name: change.value for change in changes}
        try:
            self._change(values, reload=any(change.name == "model" for change in changes))
        except GroupBehaviorError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._values = values
        return SetParametersResult(successful=True)

    def _on_watch(self) -> None:
        self._watch()
        if self._diagnostics.is_awaited:  # Discovery often outlasts the first report.
            self._report()

    def _report(self) -> None:
        state, problems, facts = self._status()
        failure = [str(self._failure)] if self._failure else []
        state = state or "Inactive: waiting for a lifecycle transition."
        self._diagnostics.publish(state, failure + problems, facts)

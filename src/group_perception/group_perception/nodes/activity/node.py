"""The lifecycle node that takes agents' events and publishes their activities."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from rclpy.serialization import deserialize_message

from group_models.activity.model import ActivityModel, load_activity_model
from group_models.backends.devices import DEVICES
from group_models.errors import GroupBehaviorError
from group_msgs.msg import AgentEventArray
from group_perception.activity.intake import read_message
from group_perception.activity.live_match import LateError, LiveMatch
from group_perception.errors import SettingsError
from group_perception.frames import SECOND, nanoseconds
from group_perception.intake.faults import Faults
from group_perception.nodes.activity.output import ActivityOutput
from group_perception.nodes.base import parameters
from group_perception.nodes.base.inbox import Inbox
from group_perception.nodes.base.managed_node import ManagedNode
from group_perception.nodes.base.process import run_node
from group_perception.nodes.base.silence import Silence
from group_perception.settings import Settings, setting

TOPIC = "agent_events"
_deserialize = partial(deserialize_message, message_type=AgentEventArray)


@dataclass(frozen=True)
class ActivityNodeSettings(Settings):
    model: str = setting("", "An exported activity model's file.")
    device: str = setting("auto", "Where the network runs.", choices=DEVICES)
    autostart: bool = setting(True, "Activate on start; false waits for a lifecycle manager.")
    lateness: float = setting(
        0.1, "Seconds by which a message may be overtaken and still count.", between=(0.0, 10.0)
    )
    stale_after: float = setting(
        0.5, "Seconds of silence, beyond one step, that end a step.", between=(0.1, 600.0)
    )


class ActivityNode(ManagedNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("activity_node", [ActivityNodeSettings], **options)
        self._settings = parameters.read(ActivityNodeSettings, self._values)
        self._topic = self.resolve_topic_name(TOPIC)
        self._output = ActivityOutput(self)
        self._faults, self._late = Faults(self.get_logger().warning), 0
        self._silence = Silence()
        self._live: LiveMatch | None = None
        self._inbox: Inbox | None = None

    def stop(self) -> None:
        if self._inbox:
            self._inbox.destroy()
            self._inbox = None
        self._end_match("stopped")
        self._output.wait_for_delivery()

    def _configure(self) -> None:
        self._live = self._serve(self._load(self._settings))

    def _activate(self) -> None:
        self._faults, self._late = Faults(self.get_logger().warning), 0
        self._inbox = Inbox(self)
        self._inbox.subscribe([AgentEventArray], TOPIC, self._on_bytes)
        self.get_logger().info(f"Listening to {self._topic}.")

    def _change(self, values: Mapping[str, Any], *, reload: bool) -> None:
        settings = parameters.read(ActivityNodeSettings, values)
        if self._live and (reload or settings.device != self._settings.device):
            live = self._serve(self._load(settings))
            self._end_match("model changed")
            self._live = live
        if self._live:
            self._live.lateness = nanoseconds(settings.lateness)
        self._settings = settings

    def _load(self, settings: ActivityNodeSettings) -> ActivityModel:
        if not settings.model:
            raise SettingsError(
                "No activity model ships; set the parameter `model` to a file from"
                " `group-behavior train` and `group-behavior export`."
            )
        model = load_activity_model(settings.model, settings.device)
        self.get_logger().info(
            f"Model {model.name} runs on {model.device}. It was trained on {model.info.trained_on}."
        )
        return model

    def _serve(self, model: ActivityModel) -> LiveMatch:
        publish = partial(self._output.publish, info=model.info)
        return LiveMatch(model, nanoseconds(self._settings.lateness), publish, self._drop)

    def _end_match(self, reason: str) -> None:
        self._silence.since = None
        if self._live:
            self._live.end(reason)

    def _on_bytes(self, data: bytes) -> None:
        assert self._live
        try:
            instant = self._live.intake.read(read_message(data, _deserialize))
        except (GroupBehaviorError, RuntimeError, ValueError, MemoryError) as error:
            self._drop(error)
            return
        with self._diagnostics.timing(instant.stamp):
            if self._live.add(instant):
                self._silence.hear()

    def _drop(self, error: Exception) -> None:
        self._late += isinstance(error, LateError)
        self._faults.drop(self._topic, error)

    def _watch(self) -> None:
        silence = self._silence.watch() - self._settings.stale_after - self._settings.lateness
        if not self._live:
            return
        schema = self._live.model.info.schema
        if silence * SECOND > (schema.hold + 1) * schema.step:
            self._silence.since = None
            self._live.withdraw("stale input")
        elif silence * SECOND > schema.step:
            self._live.flush()

    def _status(self) -> tuple[str | None, list[str], dict[str, object]]:
        live, inbox, topic = self._live, self._inbox, self._topic
        if not live:
            return None, [], {}
        model, schema = live.model, live.model.info.schema
        facts: dict[str, object] = {
            "model": model.name,
            "device": model.device,
            "trained on": model.info.trained_on,
            "step (s)": schema.step / SECOND,
            "numeric features": ", ".join(schema.numeric),
            "categorical features": ", ".join(schema.categorical),
        }
        if not inbox:
            return None, [], facts
        facts |= inbox.facts([topic], self._faults.dropped) | {
            "late": self._late,
            "matches": live.matches,
            "features not yet given": ", ".join(live.lacking.needed + live.lacking.optional),
        }
        problems = live.problems() if self._silence.since else [f"No new events on {topic}."]
        return "Labelling.", problems + inbox.problems() + self._faults.current(), facts


def main(args: list[str] | None = None) -> int:
    return run_node("activity_node", ActivityNode, args)

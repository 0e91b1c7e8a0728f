"""Plays a bag's input to recognition_node, once it listens. Fails unless all of it arrives."""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from math import inf
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.expand_topic_name import expand_topic_name
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import ReliabilityPolicy
from rclpy.utilities import remove_ros_args
from rosbag2_interfaces.srv import Resume

from group_bringup.node_process import STOP_TIMEOUT, NodeError, interrupt_on_signals
from group_bringup.probe import SETTLE_TIME, Probe, run_command
from group_bringup.replay.playlist import TF_TOPICS, Playlist, read_playlist
from group_perception.intake import InputSettings
from group_perception.nodes.base import parameters

NODE, PLAYER = "recognition_node", "rosbag2_player"
ASK_EVERY = 1.0
"""Seconds. A service that has not yet discovered its client loses the reply."""
DELIVERY_TIMEOUT_MS = 10_000


class Replay:
    def __init__(self, probe: Probe, namespace: str) -> None:
        self._probe, self._namespace = probe, "/" + namespace.strip("/")
        self._player: subprocess.Popen[bytes] | None = None

    def run(self, bag: Path, options: list[str]) -> None:
        playlist = self._prepare_node(bag)
        with self._paused_player(bag, playlist, options) as player:
            resume = self._probe.create_client(Resume, self._resolve(f"{PLAYER}/resume"))
            self._wait(lambda: resume.service_is_ready() or player.returncode == 0)
            for topic in playlist.targets.values():
                self._wait_for_listener(topic)
            self._probe.spin_for(SETTLE_TIME)
            self._ask(resume)
            player.wait()
            self._check_player()
        self._check_delivery(playlist)

    def _resolve(self, name: str) -> str:
        return str(expand_topic_name(name, NODE, self._namespace))

    def _prepare_node(self, bag: Path) -> Playlist:
        """Wait until it is active, and give it the bag's source if it has none."""
        state = self._connect(GetState, "~/get_state")
        while self._ask(state).current_state.id != State.PRIMARY_STATE_ACTIVE:
            self._probe.spin_for(ASK_EVERY)
        names = [spec.name for spec in fields(InputSettings)]
        reply = self._ask(self._connect(GetParameters, "~/get_parameters"), names=names)
        values = dict(zip(names, map(parameter_value_to_python, reply.values), strict=True))
        settings = parameters.read(InputSettings, values)
        playlist = read_playlist(bag, settings, self._resolve)
        if playlist.source != settings.source:
            setter = self._connect(SetParametersAtomically, "~/set_parameters_atomically")
            source = Parameter("source", value=playlist.source).to_parameter_msg()
            if not (result := self._ask(setter, parameters=[source]).result).successful:
                raise NodeError(result.reason)
        return playlist

    @contextmanager
    def _paused_player(
        self, bag: Path, playlist: Playlist, options: list[str]
    ) -> Iterator["subprocess.Popen[bytes]"]:
        with NamedTemporaryFile("w", suffix=".yaml") as qos:
            print(json.dumps(playlist.qos), file=qos, flush=True)
            remaps = [f"{topic}:={target}" for topic, target in playlist.targets.items()]
            command = [
                *("ros2", "bag", "play", str(bag.absolute()), *options),
                *("--clock", "--start-paused", "--disable-keyboard-controls"),
                *("--qos-profile-overrides-path", qos.name),
                *("--wait-for-all-acked", str(DELIVERY_TIMEOUT_MS)),
                *("--topics", *playlist.targets),
                *("--remap", f"__ns:={self._namespace}", *remaps),
            ]
            self._player = player = subprocess.Popen(command, stdin=subprocess.DEVNULL)
            try:
                yield player
            finally:
                player.terminate()
                with suppress(subprocess.TimeoutExpired):
                    player.wait(STOP_TIMEOUT)
                player.kill()

    def _wait_for_listener(self, topic: str) -> None:
        def of(node: str, endpoints: list[Any]) -> set[ReliabilityPolicy]:
            return {
                each.qos_profile.reliability
                for each in endpoints
                if (each.node_namespace, each.node_name) == (self._namespace, node)
            }

        def listens() -> bool:
            offers = of(NODE, self._probe.get_subscriptions_info_by_topic(topic))
            return offers == {ReliabilityPolicy.RELIABLE} or (not offers and topic in TF_TOPICS)

        what = f"the player to publish {topic}; install its messages"
        self._wait(lambda: of(PLAYER, self._probe.get_publishers_info_by_topic(topic)), what, 30.0)
        self._wait(listens, f"the node to listen to {topic}; stop its other publishers", 30.0)

    def _check_delivery(self, playlist: Playlist) -> None:
        """The player exits with status 0 even if it cannot read on. This also lets the node end."""
        reports: list[dict[str, str]] = []

        def on_diagnostics(message: DiagnosticArray) -> None:
            for status in message.status:
                if f"/{status.name}".startswith(f"{self._resolve('~')}:"):
                    reports.append({pair.key: pair.value for pair in status.values})

        def is_idle() -> bool:
            return len(reports) > 1 and reports[-1].get("received") == reports[-2].get("received")

        self._probe.create_subscription(DiagnosticArray, "/diagnostics", on_diagnostics, 100)
        self._wait(is_idle, "the node's input to end; stop its other publishers", 30.0)
        received = int(reports[-1].get("received", 0))
        outcome = f"The node received {received} of {playlist.people_messages} messages of people"
        if received < playlist.people_messages:
            raise NodeError(f"{outcome}; see the player's output, or lower the rate.")
        advice = " It was overloaded; lower the rate." * (reports[-1]["dropped in overload"] != "0")
        print(f"{outcome}, and dropped {reports[-1]['dropped']}.{advice}")

    def _connect(self, service: Any, name: str) -> Any:
        client = self._probe.create_client(service, self._resolve(name))
        self._wait(client.service_is_ready)
        return client

    def _ask(self, client: Any, **request: object) -> Any:
        while True:
            reply = client.call_async(client.srv_type.Request(**request))
            self._probe.spinner.spin_until_future_complete(reply, ASK_EVERY)
            if reply.done():
                return reply.result()
            self._check_player()
            if self._player and self._player.returncode == 0:  # A short bag has ended already.
                return None

    def _wait(self, condition: Callable[[], object], what: str = "", timeout: float = inf) -> None:
        def is_met() -> object:
            self._check_player()
            return condition()

        self._probe.spin_until(is_met, what, timeout)

    def _check_player(self) -> None:
        if self._player and (status := self._player.poll()):
            raise NodeError(f"ros2 bag play failed with status {status}.")


def main() -> int:
    parser = argparse.ArgumentParser(prog="replay", description=__doc__)
    parser.add_argument("bag", type=Path)
    parser.add_argument("--rate", default="1.0", help="Times real time. Default: 1.")
    parser.add_argument("--loop", action="store_true", help="Repeat the bag until Ctrl-C.")
    parser.add_argument("--namespace", default="", help="The node's namespace.")
    args = parser.parse_args(remove_ros_args(sys.argv)[1:])
    interrupt_on_signals()
    options = [f"--rate={args.rate}", *["--loop"] * args.loop]
    return run_command(
        parser.prog, lambda probe: Replay(probe, args.namespace).run(args.bag, options)
    )

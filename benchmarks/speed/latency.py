"""Delay from a message published to its decision received, against a bare rclpy echo.

The node and the echo are separate processes. Each gets 40 messages a second, half a period apart.
Name sources or models to run only those.
"""

import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from typing import Any

from rclpy.qos import qos_profile_sensor_data

from benchmarks.speed.crowd import through_node
from benchmarks.support import crowds
from group_bringup.isolation import private_domain
from group_bringup.node_process import NodeError, NodeProcess
from group_bringup.probe import open_probe
from group_models.inference import DEFAULT_MODEL, SHIPPED
from group_msgs.msg import GroupBehavior, SkeletonArray
from group_perception.intake.fields import stamp_of
from group_perception.intake.sources import SOURCES
from synthetic import scenes, sensors

PERIOD = 1 / 40
SECONDS = 12.0
CROWD = 20
MODELS = sorted(path.stem for path in SHIPPED.glob("*.npz"))


def measure(source: str, model: str) -> tuple[list[float], list[float]]:
    """Seconds for the node and for the echo, over the frames on which the model ran."""
    frames = scenes.approach(welcome=True, seconds=SECONDS)
    for_node = [sensors.encode(source, frame) for frame in frames]
    for_echo = [sensors.encode("skeletons", frame)[0].data for frame in frames]
    kinds = {wire.topic: sensors.ros_class(wire.type) for wire in for_node[0]}
    delays: dict[str, dict[int, float]] = defaultdict(dict)
    sent: dict[tuple[str, int], float] = {}

    def receive(path: str, message: Any) -> None:
        now, stamp = time.perf_counter(), stamp_of(message.header)
        if path == "echo" or message.influence:
            delays[path][stamp] = now - sent[path, stamp]

    with ExitStack() as stack:
        stack.enter_context(private_domain())
        echo = stack.enter_context(
            subprocess.Popen([sys.executable, "-m", "benchmarks.support.echo"])
        )
        stack.callback(echo.terminate)
        topics = list(sensors.people_topics(for_node[0]))
        node = stack.enter_context(
            NodeProcess({"source": source, "topics": topics, "model": model})
        )
        probe = stack.enter_context(open_probe())
        probe.watched.append(node)
        probe.create_subscription(GroupBehavior, "group_behavior", lambda m: receive("node", m), 10)
        probe.create_subscription(SkeletonArray, "echo_out", lambda m: receive("echo", m), 10)
        to_echo = probe.create_publisher(SkeletonArray, "echo_in", qos_profile_sensor_data)
        to_node = {topic: probe.create_publisher(kind, topic, 10) for topic, kind in kinds.items()}
        probe.connect(to_echo, *to_node.values(), topics=("group_behavior", "echo_out"))
        for frame, wires, data in zip(frames, for_node, for_echo, strict=True):
            sent["node", frame.stamp] = time.perf_counter()
            for wire in wires:
                to_node[wire.topic].publish(wire.data)
            probe.spin_for(PERIOD / 2)
            sent["echo", frame.stamp] = time.perf_counter()
            to_echo.publish(data)
            probe.spin_for(PERIOD / 2)
        probe.spin_for(0.1)
    both = delays["node"].keys() & delays["echo"].keys()
    return [delays["node"][stamp] for stamp in both], [delays["echo"][stamp] for stamp in both]


def delay_row(source: str, model: str) -> str:
    try:
        node, echo = measure(source, model)
    except ModuleNotFoundError as error:
        return f"not run: {error.name} is not installed"
    except NodeError as error:
        return f"not run: {str(error).splitlines()[-1]}"
    delay, baseline = statistics.median(node), statistics.median(echo)
    tail = statistics.quantiles(node, n=20)[-1]
    return (
        f"{len(node):>7}{1e3 * baseline:>10.2f}{1e3 * delay:>10.2f}"
        f"{1e3 * tail:>9.2f}{delay / baseline:>7.1f}x"
    )


def crowd_row(model: str) -> str:
    frames = list(crowds.crowd(crowds.party, CROWD, SECONDS))
    seconds, dropped, _ = through_node(frames, model)
    return f"{seconds / SECONDS:>17.0%}{dropped:>9}"


def main(names: list[str]) -> None:
    columns = f"{'frames':>7}{'echo, ms':>10}{'node, ms':>10}{'p95, ms':>9}{'ratio':>8}"
    print(f"Simulated: 4 people at 40 Hz, with {DEFAULT_MODEL}\n{'source':<15}{columns}")
    for source in filter(names.__contains__, SOURCES):
        print(f"{source:<15}{delay_row(source, DEFAULT_MODEL)}", flush=True)
    print(f"\nThe same from skeletons, and then the share of a core that {CROWD} people take")
    print(f"{'model':<15}{columns}{f'CPU, {CROWD} people':>17}{'dropped':>9}")
    for model in filter(names.__contains__, MODELS):
        print(f"{model:<15}{delay_row('skeletons', model)}{crowd_row(model)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [*SOURCES, *MODELS])

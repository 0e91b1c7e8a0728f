"""The installed node in a process of its own, and what it costs."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import qos_profile_sensor_data

from group_bringup.isolation import private_domain
from group_bringup.node_process import NodeProcess
from group_bringup.probe import QUEUE_DEPTH, Probe, open_probe
from group_models.inference import DEFAULT_MODEL
from group_msgs.msg import GroupArray, GroupBehavior, SkeletonArray
from group_perception.frames import Frame
from group_perception.intake.cdr import Cursor
from synthetic import sensors


def serialised(frame: Frame) -> bytes:
    return sensors.encode("skeletons", frame)[0].data


class Rig:
    """Subscribes to decisions and groups, since the node skips what nobody listens to."""

    def __init__(self, probe: Probe, node: NodeProcess, started: float) -> None:
        self.probe, self._process = probe, Path(f"/proc/{node.process.pid}")
        self.on_decision: Callable[[bytes], object] = len
        self.on_groups: Callable[[bytes], object] = len
        self.diagnostics = probe.collect(DiagnosticArray, "/diagnostics")
        probe.watched.append(node)
        probe.spin_until(lambda: self.diagnostics, "diagnostics")
        self.start_up = time.monotonic() - started
        self._listen(GroupBehavior, "group_behavior", lambda data: self.on_decision(data))
        self._listen(GroupArray, "groups", lambda data: self.on_groups(data))
        self.publisher = probe.create_publisher(SkeletonArray, "skeletons", qos_profile_sensor_data)
        probe.connect(self.publisher, topics=("group_behavior", "groups"))
        self.facts()  # The node has finished starting once it reports again.

    def _listen(self, kind: type, topic: str, hear: Callable[[bytes], object]) -> None:
        """Takes all that waits; one spin for each message would make this the slower process."""

        def drain(data: bytes) -> None:
            hear(data)
            while more := subscription.handle.take_message(kind, True):
                hear(more[0])

        subscription = self.probe.create_subscription(kind, topic, drain, QUEUE_DEPTH, raw=True)

    def facts(self) -> dict[str, str]:
        """Those of the next diagnostics."""
        self.diagnostics.clear()
        self.probe.spin_until(lambda: self.diagnostics, "diagnostics")
        return {pair.key: pair.value for pair in self.diagnostics[-1].status[0].values}

    def cpu_seconds(self) -> float:
        """Of all the node's threads, the middleware's included."""
        fields = (self._process / "stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, field: str = "VmRSS") -> float:
        return int((self._process / "status").read_text().split(f"{field}:")[1].split()[0]) / 1024


@contextmanager
def running_node(model: str = DEFAULT_MODEL) -> Iterator[Rig]:
    with private_domain(), open_probe() as probe:
        started = time.monotonic()
        with NodeProcess({"model": model}) as node:
            yield Rig(probe, node, started)


def stamp_in(data: bytes) -> int:
    return Cursor(data).header()[0]

"""The node at ten times the rate that it can handle, and afterwards."""

import math
import statistics
import struct
import time

from rclpy.serialization import deserialize_message

from benchmarks.support import crowds
from benchmarks.support.live import Rig, running_node, serialised, stamp_in
from group_msgs.msg import GroupBehavior
from group_perception.frames import SECOND
from group_perception.resampling import TICK

FLOOD, CALM = 5.0, 2.5
BURSTS, BURST_FRAMES = 10, 20
RECOVERED = 0.05
"""Seconds of delay below which the node has caught up. Seen on `groups`, so up to 0.2 s late."""


class Sender:
    """Plays a party for ever, and notes the delay of what comes back."""

    def __init__(self, rig: Rig, people: int) -> None:
        self._rig = rig
        self._messages = list(map(serialised, crowds.crowd(crowds.party, people, crowds.LAP)))
        self._stamp = len(self._messages) * TICK
        self.sent: dict[int, float] = {}
        self.delays: list[tuple[float, float]] = []
        """When each `groups` message came, and how long after its input was sent."""
        rig.on_groups = self._hear

    def _hear(self, data: bytes) -> None:
        now = time.monotonic()
        self.delays.append((now, now - self.sent[stamp_in(data)]))

    def send(self, step: int) -> None:
        """One frame, stamped `step` after the last."""
        self._stamp += step
        data = self._messages[self._stamp // TICK % len(self._messages)]
        self.sent[self._stamp] = time.monotonic()
        stamp = struct.pack("<iI", *divmod(self._stamp, SECOND))
        self._rig.publisher.publish(data[:4] + stamp + data[12:])

    def capacity(self, step: int) -> float:
        """The rate that would fill a core, from the CPU time of frames that come back to back."""
        before = self._rig.cpu_seconds()
        for _ in range(BURSTS):
            for _ in range(BURST_FRAMES):
                self.send(step)
            self._rig.probe.spin_for(0.2)
        return BURSTS * BURST_FRAMES / (self._rig.cpu_seconds() - before)

    def play(self, seconds: float, rate: float, step: int) -> float:
        """Returns the rate achieved."""
        start, sent = time.monotonic(), 0
        while (elapsed := time.monotonic() - start) < seconds:
            due = min(math.ceil(elapsed * rate) - sent, BURST_FRAMES)
            for _ in range(due):
                self.send(step)
            sent += due
            self._rig.probe.spin_once(max(start + sent / rate - time.monotonic(), 0.0))
        return sent / seconds


def measure(people: int, kind: str) -> str:
    """A fast `sensor` stamps in real time; a fast `bag` keeps its stamps 25 ms apart."""

    with running_node() as rig:
        sender = Sender(rig, people)
        sender.play(1.0, 120, TICK)  # Encounters begin.
        capacity = sender.capacity(TICK if kind == "bag" else TICK // BURST_FRAMES)
        decisions: list[bytes] = []
        began, rig.on_decision = time.monotonic(), decisions.append
        step = TICK if kind == "bag" else round(SECOND / (10 * capacity))
        rate = sender.play(FLOOD, 10 * capacity, step)
        ended, rig.on_decision = time.monotonic(), len
        sender.play(CALM, 40, TICK)
        facts, megabytes = rig.facts(), rig.megabytes("VmHWM")

    delays = [delay for when, delay in sender.delays if when > began]
    settled = [delay for when, delay in sender.delays if began + 1 < when < ended]
    prompt = [when - ended for when, delay in sender.delays if delay < min(RECOVERED, when - ended)]
    verdicts = {stamp_in(d) for d in decisions if deserialize_message(d, GroupBehavior).behavior}
    unseen = len(sender.sent) - int(facts["received"])
    return (
        f"{people:>6}{kind:>8}{capacity:>10.0f}{rate:>8.0f}"
        f"{1e3 * statistics.median(settled):>10.0f}{1e3 * max(delays):>9.0f}"
        f"{1e3 * min(prompt, default=math.inf):>11.0f}{len(verdicts) / FLOOD:>10.0f}"
        f"{facts['dropped']:>9}{unseen:>8}{megabytes:>9.0f}"
    )


def main() -> None:
    print("Simulated party. Rates in Hz, delays and recovery in ms.")
    print(
        "people  stamps  capacity    sent     delay  longest   recovery  verdicts  dropped"
        "  unseen  peak MB"
    )
    for people in (4, 40, 100):
        for kind in ("sensor", "bag"):
            print(measure(people, kind), flush=True)


if __name__ == "__main__":
    main()

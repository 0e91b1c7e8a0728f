"""Whether 100 Hz of Vicon segments arrive whole. Its driver repeats the markers in each segment."""

import struct
import time
from importlib.util import find_spec

from diagnostic_msgs.msg import DiagnosticArray

from benchmarks.support import crowds
from group_bringup.isolation import private_domain
from group_bringup.node_process import NodeProcess
from group_bringup.probe import open_probe
from group_perception.frames import SECOND
from synthetic import sensors

RATE, SECONDS = 100, 10
DRIVER_DEPTH = 1000
"""The driver's publisher is reliable, with this depth."""


def measure(people: int) -> str:
    frame = next(iter(crowds.crowd(crowds.party, people, crowds.LAP)))
    (wire,) = sensors.encode("mocap_bodies", frame)
    with private_domain(), NodeProcess({"source": "mocap_bodies"}) as node, open_probe() as probe:
        probe.watched.append(node)
        reports = probe.collect(DiagnosticArray, "/diagnostics")
        probe.spin_until(lambda: reports, "diagnostics")
        driver = probe.create_publisher(sensors.ros_class(wire.type), wire.topic, DRIVER_DEPTH)
        probe.connect(driver)
        start = time.monotonic()
        for number in range(RATE * SECONDS):
            probe.spin_for(start + number / RATE - time.monotonic())
            stamp = struct.pack("<iI", *divmod(time.time_ns(), SECOND))
            driver.publish(wire.data[:4] + stamp + wire.data[12:])
        rate = RATE * SECONDS / (time.monotonic() - start)
        statuses = [{pair.key: pair.value for pair in each.status[0].values} for each in reports]
        probe.spin_for(4.5)  # Fast DDS offers its last messages again after 3 s.
        facts = {pair.key: pair.value for pair in reports[-1].status[0].values}
    delay = max(float(each.get("delay since stamp (ms)", 0)) for each in statuses)
    return (
        f"{people:>6}{len(wire.data) / 1e6:>7.2f}{rate:>7.0f}{RATE * SECONDS:>7}"
        f"{facts['received']:>10}{facts['dropped']:>9}"
        f"{facts['late or duplicated']:>6}{delay:>15.0f}"
    )


def main() -> None:
    if not (find_spec("mocap4r2_msgs") or find_spec("mocap_interfaces")):
        print("not run: the Vicon driver's messages are not installed")
        return
    print("people     MB     Hz   sent  received  dropped  late  delay, ms (max)")
    for people in (4, 6):
        print(measure(people), flush=True)


if __name__ == "__main__":
    main()

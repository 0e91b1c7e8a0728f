"""CPU time per 40 Hz frame of a crowd, through `recognize` and through the node."""

import tempfile
import time
from pathlib import Path

from benchmarks import HAS_ROS
from benchmarks.speed.replay import decisions, measure
from benchmarks.support import crowds
from group_models.inference import DEFAULT_MODEL
from group_perception.frames import Frame
from group_perception.recordings import write_recording
from group_perception.recordings.bag_writer import write_bag

SECONDS, RATE = 10, 40
CASES = [("party", people) for people in (10, 20, 40, 100)] + [
    (kind, people) for kind in ("churn", "blob", "audience", "walking") for people in (40, 100)
]


def through_recognize(frames: list[Frame]) -> tuple[float, float, int]:
    """CPU seconds from a bag and from CSV, start-up included, and the number of decisions."""
    with tempfile.TemporaryDirectory() as folder:
        bag, table = Path(folder, "take"), Path(folder, "take.csv")
        write_bag(bag, frames)
        write_recording(table, frames)
        from_bag, from_table = (measure("recognize", path).cpu_seconds for path in (bag, table))
        return from_bag, from_table, len(decisions(bag))


def through_node(frames: list[Frame], model: str = DEFAULT_MODEL) -> tuple[float, int, float]:
    """CPU seconds in real time, frames dropped, and peak megabytes."""
    from benchmarks.support.live import running_node, serialised

    messages = list(map(serialised, frames))
    with running_node(model) as rig:
        before, start = rig.cpu_seconds(), time.monotonic()
        for number, data in enumerate(messages, 1):
            rig.publisher.publish(data)
            rig.probe.spin_for(start + number / RATE - time.monotonic())
        return rig.cpu_seconds() - before, int(rig.facts()["dropped"]), rig.megabytes("VmHWM")


def main() -> None:
    print(f"Simulated: coco17, {RATE} Hz, {SECONDS} s. CPU ms per frame; half a core is 12.5.")
    print(f"{'crowd':<9}{'people':>7}{'encounters':>12}{'bag':>7}{'CSV':>7}", end="")
    print(f"{'node':>7}{'dropped':>9}{'peak MB':>9}" if HAS_ROS else "  (the node needs ROS 2)")
    for kind, people in CASES:
        frames = list(crowds.crowd(crowds.KINDS[kind], people, SECONDS, rate=RATE))
        bag, table, count = through_recognize(frames)
        per_frame = 1e3 / len(frames)
        row = f"{kind:<9}{people:>7}{count / len(frames):>12.1f}"
        row += f"{bag * per_frame:>7.1f}{table * per_frame:>7.1f}"
        if HAS_ROS and (kind == "party" or people == 100):
            seconds, dropped, megabytes = through_node(frames)
            row += f"{1e3 * seconds / (len(frames) - dropped):>7.1f}{dropped:>9}{megabytes:>9.0f}"
        print(row, flush=True)


if __name__ == "__main__":
    main()

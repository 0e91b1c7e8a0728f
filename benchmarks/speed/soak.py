"""An hour of visitors through the node, as fast as it takes them, with gaps in the input.

`python -m benchmarks.speed.soak MINUTES` runs another length.
"""

import sys
from collections import Counter

from rclpy.serialization import deserialize_message

from benchmarks.support import crowds
from benchmarks.support.live import running_node, serialised, stamp_in
from group_msgs.msg import GroupBehavior
from group_perception.frames import SECOND
from group_perception.intake.fields import stamp_of
from synthetic.scenes import START

PEOPLE = 22
AHEAD = 2 * SECOND // 5
"""By how much the input's stamps may lead the output's."""
GAP_EVERY = 45 * SECOND
GAPS = tuple(round(seconds * SECOND) for seconds in (0.6, 1.0, 2.5, 4.0, 8.0))
WARM_UP = 9 * SECOND // 20
"""After a gap, no verdict may come sooner, and those of the next three seconds are set apart."""


def since_gap(stamp: int) -> int:
    """Negative during one."""
    number, elapsed = divmod(stamp - START, GAP_EVERY)
    return elapsed - GAPS[number % len(GAPS)]


def main(minutes: float) -> None:
    ids: set[str] = set()
    counts = Counter[str]()
    answered = sent = 0

    def on_groups(data: bytes) -> None:
        nonlocal answered
        answered = stamp_in(data)

    def on_decision(data: bytes) -> None:
        message = deserialize_message(data, GroupBehavior)
        if message.behavior:
            since = since_gap(stamp_of(message.header))
            when = "after a gap" if since < WARM_UP + 3 * SECOND else "otherwise"
            welcomed = message.behavior == GroupBehavior.ACCOMMODATE
            counts[when] += 1
            counts[f"false {when}"] += welcomed and not crowds.welcomes(message.member_ids[0])
            counts["early"] += since < WARM_UP

    with running_node() as rig:
        rig.on_groups, rig.on_decision = on_groups, on_decision
        print(f"Simulated: {PEOPLE} people at a time. First diagnostics: {rig.start_up:.2f} s.")
        print(f"{'minute':>6}{'ids':>8}{'MB':>8}{'of it heap':>12}")
        for number, frame in enumerate(crowds.crowd(crowds.visitors, PEOPLE, 60 * minutes), 1):
            if since_gap(frame.stamp) >= 0:
                ids.update(person.id for person in frame.people)
                rig.publisher.publish(serialised(frame))
                sent += 1
                rig.probe.spin_until(lambda s=frame.stamp: s - answered < AHEAD, "the node")
            if number % round(minutes * 240) == 0:
                memory = f"{rig.megabytes():>8.1f}{rig.megabytes('RssAnon'):>12.1f}"
                print(f"{number / 2400:>6.1f}{len(ids):>8}{memory}", flush=True)
        dropped, peak = rig.facts()["dropped"], rig.megabytes("VmHWM")
    print(f"Frames: {sent}, dropped: {dropped}. Peak: {peak:.0f} MB.")
    print(f"Verdicts within {WARM_UP / SECOND} s of a gap's end: {counts['early']}.")
    for when in ("after a gap", "otherwise"):
        print(f"False welcomes {when}: {counts[f'false {when}']} in {counts[when]} verdicts.")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 60.0)

"""Plays the bundled bag into the installed node and prints what a subscriber sees."""

import signal
import sys
from pathlib import Path

from group_bringup.isolation import private_domain
from group_bringup.node_process import NodeError, NodeProcess, interrupt_on_signals
from group_bringup.player import BagPlayer, demo_bag
from group_bringup.probe import QUEUE_DEPTH, open_probe
from group_models.errors import GroupBehaviorError
from group_msgs.msg import GroupBehavior
from group_perception.results import Behavior

TOPIC = "/group_behavior"
ROW = "{:>7}  {:<10}  {:<20}  {:<11}  {:>13}  {}"
HEADINGS = ("time", "newcomer", "group", "behavior", "p_accommodate", "reason")


class ChangeTable:
    """Prints a row whenever an encounter's behavior or reason changes."""

    def __init__(self) -> None:
        self.received = 0
        self.open_encounters: dict[tuple[str, str], tuple[int, str]] = {}
        self._start = 0.0

    def add(self, message: GroupBehavior) -> None:
        seconds = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
        if not self.received:
            self._start = seconds
            print(ROW.format(*HEADINGS))
        self.received += 1
        encounter = (message.group_id, message.newcomer_id)
        state = (message.behavior, message.reason)
        if self.open_encounters.pop(encounter, None) != state:
            row = ROW.format(
                f"{seconds - self._start:.2f} s",
                message.newcomer_id,
                ", ".join(message.member_ids),
                Behavior(message.behavior).name,
                f"{message.p_accommodate:.2f}",
                message.reason,
            )
            print(row.rstrip(), flush=True)
        if not message.ended:
            self.open_encounters[encounter] = state


def run(bag: Path) -> None:
    table = ChangeTable()
    with private_domain(), NodeProcess() as node, open_probe() as probe:
        probe.watched.append(node)
        probe.create_subscription(GroupBehavior, TOPIC, table.add, QUEUE_DEPTH)
        player = BagPlayer(probe)
        probe.connect(player.publisher, topics=(TOPIC,))
        player.play(bag, wait=probe.spin_once)
        probe.spin_until(lambda: not table.open_encounters, "each encounter's last message", 5.0)
        node.check_alive()
        if not table.received:
            raise NodeError(f"No decision arrived on {TOPIC}. The node said:\n{node.output}")
    print(f"\n{table.received} messages received.")


def main() -> int:
    interrupt_on_signals()
    print("Playing a simulated scene into recognition_node, over DDS and in real time.")
    print(f"Each row is a change that a subscriber to {TOPIC} sees.\n", flush=True)
    try:
        run(demo_bag())
    except GroupBehaviorError as error:
        print(f"The demo failed: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    sys.exit(main())

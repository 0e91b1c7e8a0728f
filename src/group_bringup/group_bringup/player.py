"""Plays the skeletons of a bag over DDS, without rosbag2."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ament_index_python import get_package_share_path
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from group_msgs.msg import SkeletonArray
from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_perception.recordings.bags.bag import open_bag

BAG_TOPIC = "/skeletons"
QUEUE_DEPTH = 100


def demo_bag() -> Path:
    """The bundled bag: a simulated welcome, then a simulated refusal."""
    return get_package_share_path("group_bringup") / "bags" / "demo"


class BagPlayer:
    """Publishes on the node's `skeletons` topic, best effort as a sensor does unless `reliable`."""

    def __init__(self, node: Node, *, reliable: bool = False) -> None:
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        self.publisher = node.create_publisher(
            SkeletonArray, "skeletons", QoSProfile(depth=QUEUE_DEPTH, reliability=reliability)
        )

    def play(
        self, bag: Path, *, rate: float = 1.0, wait: Callable[[float], object] = time.sleep
    ) -> None:
        """Publish the recorded bytes at `rate` times their recorded pace.

        `wait(seconds)` passes the time and may return early, as one spin of an executor does.
        It is called at least once per message.
        """
        start = time.monotonic()
        for offset, data in _messages(bag):
            due = start + offset / rate
            wait(0.0)
            while (remaining := due - time.monotonic()) > 0:
                wait(remaining)
            self.publisher.publish(data)


def _messages(path: Path) -> Iterator[tuple[float, bytes]]:
    """Seconds into the bag, and the serialised message."""
    with open_bag(path) as bag:
        if BAG_TOPIC not in bag.types:
            raise RecordingError(f"The bag {path} has no topic {BAG_TOPIC}.")
        for _, received, data in bag.messages([BAG_TOPIC]):
            yield (received - bag.start) / SECOND, data

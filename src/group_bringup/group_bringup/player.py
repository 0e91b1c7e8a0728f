"""Plays the skeletons of a bag over DDS, without rosbag2."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ament_index_python import get_package_share_path
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosbags.rosbag2 import Reader, ReaderError

from group_msgs.msg import SkeletonArray
from group_perception.errors import RecordingError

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


def _messages(bag: Path) -> Iterator[tuple[float, bytes]]:
    """Seconds into the bag, and the serialised message."""
    try:
        with Reader(bag) as reader:
            connections = [c for c in reader.connections if c.topic == BAG_TOPIC]
            if not connections:
                raise RecordingError(f"The bag {bag} has no topic {BAG_TOPIC}.")
            for _, stamp, data in reader.messages(connections):
                yield (stamp - reader.start_time) / 1e9, bytes(data)
    except (ReaderError, OSError) as error:
        raise RecordingError(f"Cannot read the bag {bag}: {error}") from error

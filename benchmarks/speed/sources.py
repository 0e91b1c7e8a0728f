"""CPU time from one serialised instant of four people to a Frame, for each source."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from group_perception.intake import InputSettings
from group_perception.intake.sources import SOURCES
from group_perception.intake.stream import Intake
from group_perception.intake.tf.buffer import TransformBuffer
from group_perception.recordings.bags.reader import read_bag
from synthetic import scenes, sensors

ROUNDS = 5


def microseconds(work: Callable[[], Any], repeats: int) -> float:
    """The best of several rounds."""
    costs = []
    for _ in range(ROUNDS):
        start = time.process_time()
        for _ in range(repeats):
            work()
        costs.append((time.process_time() - start) / repeats * 1e6)
    return min(costs)


def from_bag(source: str) -> float:
    """Includes reading the file, but not opening it."""
    frames = scenes.approach(welcome=True, seconds=25.0 if source == "skeletons" else 1.5)
    wires = sensors.encode_all(source, frames)
    settings = InputSettings(source=source, topics=sensors.people_topics(wires))
    with tempfile.TemporaryDirectory() as folder:
        replay = read_bag(
            sensors.write_bag(Path(folder, "bag"), wires, storage="sqlite3"), settings
        )
        next(replay)
        cost = microseconds(partial(next, replay), (len(frames) - 1) // ROUNDS)
        for _ in replay:
            pass
    return cost


def live(source: str) -> tuple[float, float] | None:
    """rclpy's deserialisation alone, and all that the node does. None without the messages."""
    (sent, *others) = sensors.encode(source, scenes.approach(welcome=True, seconds=0.01)[0])
    if others:
        return None
    try:
        from rclpy.serialization import deserialize_message

        deserialize = partial(deserialize_message, message_type=sensors.ros_class(sent.type))
    except ImportError:
        return None
    intake = Intake(InputSettings(source=source), [sent.topic], TransformBuffer, print)
    take = partial(intake.add, sent.topic, sent.data, deserialize)
    return microseconds(partial(deserialize, sent.data), 5), microseconds(take, 20)


def main() -> None:
    print(f"{'source':<15}{'bag, µs':>10}{'live, µs':>10}{'rclpy deserialising alone, µs':>32}")
    for source in SOURCES:
        costs = live(source)
        rclpy, ours = (f"{cost:.0f}" for cost in costs) if costs else ("-", "-")
        print(f"{source:<15}{from_bag(source):>10.0f}{ours:>10}{rclpy:>32}")
    print("-: the message package is missing, or an instant takes several messages.")


if __name__ == "__main__":
    main()

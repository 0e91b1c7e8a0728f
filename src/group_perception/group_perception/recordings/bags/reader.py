"""Reads people from a bag, through the same intake as the live node. Needs no ROS."""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from group_perception.errors import InputError
from group_perception.frames import Frame
from group_perception.intake import InputSettings
from group_perception.intake.stream import Intake
from group_perception.intake.tf.buffer import TransformBuffer
from group_perception.intake.tf.links import read_links
from group_perception.recordings.bags.bag import Bag, open_bag
from group_perception.recordings.bags.topics import (
    CAMERA_INFO,
    ODOMETRY,
    TF,
    choose_topics,
    input_topics,
)

_log = logging.getLogger(__name__)
_TF_BACKLOG = 2000
_PROGRESS_EVERY = 64


def read_bag(
    path: str | Path, settings: InputSettings, progress: Callable[[int, int], object] | None = None
) -> Iterator[Frame]:
    """Frames from a bag's folder, or from one storage file. `progress` gets (done, total)."""
    with open_bag(Path(path)) as bag:
        replay = _Replay(bag, settings, lambda text: _log.warning("%s: %s", path, text))
        total, usable = sum(bag.topics[topic].count for topic in replay.types), False
        for done, (topic, _, data) in enumerate(bag.messages(replay.types), 1):
            for frame in replay.take(topic, data):
                usable = usable or frame.stamp != 0
                yield frame
            if progress and done % _PROGRESS_EVERY == 0:
                progress(done, total)
        last = replay.intake.release(flush=True)
        faults = replay.intake.faults
        if faults.dropped and not (usable or any(frame.stamp for frame in last)):
            raise InputError(f"no message on {replay.topics} is usable: {faults.last_drop}")
        yield from last
        if faults.dropped:
            _log.warning("%s: Dropped %d of %d messages.", path, faults.dropped, total)
        if progress:
            progress(total, total)


class _Replay:
    """Hands each recorded message to the intake, as the node's subscriptions would."""

    def __init__(self, bag: Bag, settings: InputSettings, log: Callable[[str], object]) -> None:
        settings = choose_topics(bag.types, settings)
        self.topics = ", ".join(settings.topics)
        self.types = {topic: bag.types[topic] for topic in input_topics(bag.types, settings)}
        self._tf_topics = [topic for topic, kind in self.types.items() if kind == TF]
        self._deserializers = {topic: bag.deserializer(topic) for topic in self.types}
        for topic in self._tf_topics:
            self._deserializers[topic] = partial(read_links, deserialize=self._deserializers[topic])
        # TF stays serialised until a sample needs it.
        self._static: dict[bytes, str] = {}
        self._moving: deque[tuple[bytes, str]] = deque(maxlen=_TF_BACKLOG)
        self._listening = False
        self.intake = Intake(settings, settings.topics, self._listen, log)

    def take(self, topic: str, data: bytes) -> list[Frame]:
        kind = self.types[topic]
        if kind == ODOMETRY:
            message = self._message(topic, data)
            return self.intake.add_odometry(topic, message) if message else []
        if kind == CAMERA_INFO:
            if message := self._message(topic, data):
                self.intake.add_camera_info(message)
            return []
        if kind != TF:
            frames = self.intake.add(topic, data, self._deserializers[topic])
        else:
            frames = []
            if topic.endswith("_static"):
                self._static[data] = topic
            else:
                self._moving.append((data, topic))
        if self._listening and (self._static or self._moving):
            self._feed_tf()
            frames += self.intake.release()
        return frames

    def _listen(self) -> TransformBuffer:
        if not self._tf_topics:
            raise InputError("the bag has no /tf or /tf_static")
        self._listening = True
        return TransformBuffer()

    def _feed_tf(self) -> None:
        for data, topic in (*self._static.items(), *self._moving):
            if links := self._message(topic, data):
                self.intake.tree.add(links, static=topic.endswith("_static"))
        self._static.clear()
        self._moving.clear()

    def _message(self, topic: str, data: bytes) -> Any:
        try:
            return self._deserializers[topic](data)
        except Exception as error:
            self.intake.faults.drop(topic, error)
            return None

"""Reads people from a ROS 2 bag, through the same intake as the live node. Needs no ROS."""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from rosbags.interfaces import Connection
from rosbags.rosbag2 import Reader

from group_models.errors import GroupBehaviorError, clause
from group_perception.errors import InputError, RecordingError, SettingsError
from group_perception.frames import Frame
from group_perception.intake import InputSettings
from group_perception.intake.stream import Intake
from group_perception.intake.tf.buffer import TransformBuffer
from group_perception.intake.tf.links import read_links
from group_perception.recordings.bags.definitions import deserializer
from group_perception.recordings.bags.topics import choose_topics, find_topic

_log = logging.getLogger(__name__)
TF = "tf2_msgs/msg/TFMessage"
ODOMETRY = "nav_msgs/msg/Odometry"
_CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
_TF_BACKLOG = 2000
_PROGRESS_EVERY = 64


def read_bag(
    path: str | Path, settings: InputSettings, progress: Callable[[int, int], object] | None = None
) -> Iterator[Frame]:
    """Frames from a bag folder, or a bare .mcap or .db3 file. `progress` gets (done, total)."""
    path = Path(path)
    if not path.exists():
        raise RecordingError(f"The bag {path} does not exist.")
    if path.is_dir() and not (path / "metadata.yaml").exists():
        raise RecordingError(
            f"The folder {path} has no metadata.yaml; name a bag, or its .mcap or .db3 file."
        )
    with naming_faults(path), Reader(path) as reader:
        replay = _Replay(
            reader.connections, settings, lambda text: _log.warning("%s: %s", path, text)
        )
        total, done, usable = sum(each.msgcount for each in replay.connections), 0, False
        with closing(reader.messages(replay.connections)) as messages:
            for done, (connection, _, data) in enumerate(messages, 1):
                for frame in replay.take(connection, data):
                    usable = usable or frame.stamp != 0
                    yield frame
                if progress and done % _PROGRESS_EVERY == 0:
                    progress(done, total)
        if done < total:
            if not done:
                raise ValueError(f"none of the {total} messages that it lists can be read")
            _log.warning("%s is truncated: it lists %d messages but holds %d.", path, total, done)
        last = replay.intake.release(flush=True)
        faults = replay.intake.faults
        if faults.dropped and not (usable or any(frame.stamp for frame in last)):
            raise InputError(f"no message on {replay.topics} is usable: {faults.last_drop}")
        yield from last
        if faults.dropped:
            _log.warning("%s: Dropped %d of %d messages.", path, faults.dropped, total)
        if progress:
            progress(total, total)


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, SettingsError) as error:
        raise RecordingError(f"Cannot use the bag {path}: {clause(error)}.") from error
    except GroupBehaviorError:
        raise
    except OSError as error:
        raise RecordingError(f"Cannot read the bag {path}: {clause(error)}.") from error
    except Exception as error:  # rosbags passes on the errors of sqlite, zstd, lz4 and struct.
        raise RecordingError(
            f"The bag {path} is truncated or corrupt: {clause(error):.200}."
        ) from error


class _Replay:
    """Hands each recorded message to the intake, as the node's subscriptions would."""

    def __init__(
        self, recorded: list[Connection], settings: InputSettings, log: Callable[[str], object]
    ) -> None:
        types = {each.topic: each.msgtype for each in recorded if each.msgcount}
        settings = choose_topics(types, settings)
        self.topics = ", ".join(settings.topics)
        used = list(settings.topics)
        if settings.robot_odometry:
            used.append(find_topic(types, settings.robot_odometry, [ODOMETRY]))
        if settings.camera_info:
            used.append(find_topic(types, settings.camera_info, [_CAMERA_INFO]))
        self._tf_topics = _tf_topics(types, settings.topics[0])
        self.connections = [
            each
            for each in recorded
            if each.topic in used + self._tf_topics and each.msgtype == types[each.topic]
        ]
        self._deserializers = {each.topic: deserializer(each) for each in self.connections}
        for topic in self._deserializers.keys() & self._tf_topics:
            self._deserializers[topic] = partial(read_links, deserialize=self._deserializers[topic])
        # TF stays serialised until a sample needs it.
        self._static: dict[bytes, str] = {}
        self._moving: deque[tuple[bytes, str]] = deque(maxlen=_TF_BACKLOG)
        self._listening = False
        self.intake = Intake(settings, settings.topics, self._listen, log)

    def take(self, connection: Connection, data: bytes) -> list[Frame]:
        topic = connection.topic
        if connection.msgtype == ODOMETRY:
            message = self._message(topic, data)
            return self.intake.add_odometry(topic, message) if message else []
        if connection.msgtype == _CAMERA_INFO:
            if message := self._message(topic, data):
                self.intake.add_camera_info(message)
            return []
        if connection.msgtype != TF:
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


def _tf_topics(types: dict[str, str], people_topic: str) -> list[str]:
    """The global TF topics, and those of the namespace that the people are published in."""
    return [
        topic
        for topic, kind in types.items()
        for namespace, _, name in [topic.rpartition("/")]
        if kind == TF
        and name in ("tf", "tf_static")
        and (not namespace or people_topic.startswith(f"{namespace}/"))
    ]

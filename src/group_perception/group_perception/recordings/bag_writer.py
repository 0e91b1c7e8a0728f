"""Writes ROS 2 bags that carry their own type definitions, with no ROS installed."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np
from rosbags.interfaces import Connection
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from group_models.atomic import atomic_path
from group_models.layouts import POSE
from group_perception.errors import RecordingError
from group_perception.frames import MAX_STAMP, SECOND, Frame, Person
from group_perception.outputs.messages import DEFAULT_FRAME_ID
from group_perception.recordings import BAG_SUFFIXES
from group_perception.recordings.bags.definitions import typestore
from group_perception.recordings.csv_writer import heading
from group_perception.recordings.tables.cells import format_time

Storage = Literal["mcap", "sqlite3"]


class BagWriter:
    """Takes messages built from `types`, on any topics."""

    def __init__(self, path: Path, writer: Writer) -> None:
        self.types: dict[str, Any] = typestore().types
        self._path = path
        self._writer = writer
        self._connections: dict[str, Connection] = {}

    def header(self, stamp: int, frame_id: str) -> Any:
        time = self.types["builtin_interfaces/msg/Time"](*divmod(stamp, SECOND))
        return self.types["std_msgs/msg/Header"](time, frame_id or DEFAULT_FRAME_ID)

    def write(self, topic: str, stamp: int, message: Any) -> None:
        """Record `message` as received at `stamp` nanoseconds."""
        if not 0 <= stamp <= MAX_STAMP:
            raise RecordingError(
                f"Cannot write {self._path}: a bag holds times from 0 to {MAX_STAMP // SECOND} s, "
                f"not {format_time(stamp)}; shift the times or write a CSV file."
            )
        kind = message.__msgtype__
        if topic not in self._connections:
            connection = self._writer.add_connection(topic, kind, typestore=typestore())
            self._connections[topic] = connection
        data = typestore().serialize_cdr(message, kind)
        self._writer.write(self._connections[topic], stamp, data)

    def write_frame(self, frame: Frame) -> None:
        message = self.types["group_msgs/msg/SkeletonArray"](
            header=self.header(frame.stamp, frame.frame_id),
            skeletons=[self._skeleton(person) for person in frame.people],
        )
        self.write("/skeletons", frame.stamp, message)

    def _skeleton(self, person: Person) -> Any:
        points, yaw = person.points, math.nan
        if person.layout.name == POSE.name:
            points, yaw = points[:1], heading(person)
        return self.types["group_msgs/msg/Skeleton"](
            id=person.id,
            layout=person.layout.name,
            positions=points.astype(np.float32).ravel(),
            yaw=np.array([yaw] if math.isfinite(yaw) else [], np.float32),
        )


@contextmanager
def bag_writer(
    path: Path | str, *, storage: Storage = "mcap", compress: bool = False
) -> Iterator[BagWriter]:
    """Write the bag folder `path`, replacing an older bag only once the new one is whole."""
    path = Path(path)
    if path.exists() and not _is_replaceable(path):
        raise RecordingError(f"{path} exists and is not just a bag; choose another path.")
    with atomic_path(path, replace_folder=True) as partial:
        writer = Writer(partial, version=8, storage_plugin=StoragePlugin[storage.upper()])
        if compress:
            mode = CompressionMode.STORAGE if storage == "mcap" else CompressionMode.FILE
            writer.set_compression(mode, CompressionFormat.ZSTD)
        with writer:
            yield BagWriter(path, writer)


def write_bag(
    path: Path | str, frames: Iterable[Frame], *, storage: Storage = "mcap", compress: bool = False
) -> None:
    """Write frames to /skeletons as group_msgs/SkeletonArray."""
    with bag_writer(path, storage=storage, compress=compress) as bag:
        for frame in frames:
            bag.write_frame(frame)


def _is_replaceable(path: Path) -> bool:
    """True for an empty folder, or one bag with nothing else in its folder."""
    if not path.is_dir():
        return False
    names = {entry.name for entry in path.iterdir()}
    others = {entry.name for entry in path.iterdir() if entry.suffix not in BAG_SUFFIXES}
    return not names or others == {"metadata.yaml"}

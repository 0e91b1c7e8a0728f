"""Files that `rosbags` reads by their index: ROS 1 bags, and MCAP files as usually written."""

from collections.abc import Collection, Iterator
from pathlib import Path

from rosbags import rosbag1
from rosbags.rosbag2.storage_mcap import McapReader

from group_models.errors import clause
from group_perception.errors import InputError
from group_perception.recordings.bags.storage import Row, Topic


class IndexedFile:
    cut_short = False

    def __init__(
        self, reader: McapReader | rosbag1.Reader, encoding: str, start: int, stop: int
    ) -> None:
        self._reader = reader
        self.start, self.end = start, stop - 1
        self.channels = {
            each.id: Topic(each.topic, each.msgtype, each.msgdef, encoding, each.msgcount)
            for each in reader.connections
        }

    def rows(self, channels: Collection[int], start: int, stop: int) -> Iterator[Row]:
        connections = [each for each in self._reader.connections if each.id in channels]
        for connection, received, data in self._reader.messages(connections, start, stop):
            yield connection.id, received, data

    def close(self) -> None:
        self._reader.close()


def open_ros1(path: Path) -> IndexedFile:
    reader = rosbag1.Reader(path)
    try:
        reader.open()
    except rosbag1.ReaderError as error:
        cause = f"the ROS 1 bag {path.name} cannot be opened ({clause(error):.200})"
        raise InputError(f"{cause}; if it was not closed, run rosbag reindex on it") from error
    return IndexedFile(reader, "ros1", reader.start_time, reader.end_time)


def open_indexed_mcap(path: Path) -> IndexedFile | None:
    """None unless `rosbags` would give every message."""
    reader = McapReader(path)
    try:
        reader.open()
    except Exception:  # It has no one error for a file that is unclosed or of an unusual kind.
        return None
    indexed = sum(sum(chunk.channel_count.values()) for chunk in reader.chunks)
    if not 0 < indexed == sum(each.msgcount for each in reader.connections):
        reader.close()
        return None
    return IndexedFile(reader, "cdr", reader.metadata.start_time, reader.metadata.end_time)

"""Opens a bag by its storage files, and gives the serialised messages of chosen topics."""

import logging
import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from rosbags.typesys.store import Typestore

from group_models.errors import GroupBehaviorError, clause, some_of
from group_perception.errors import InputError, RecordingError, SettingsError
from group_perception.frames import SECOND
from group_perception.intake.cdr import Deserializer
from group_perception.recordings.bags.definitions import type_store
from group_perception.recordings.bags.indexed_file import open_indexed_mcap, open_ros1
from group_perception.recordings.bags.parts import find_parts
from group_perception.recordings.bags.sqlite_file import SqliteFile
from group_perception.recordings.bags.storage import Storage, Topic

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_log = logging.getLogger(__name__)
_ZSTD = b"\x28\xb5\x2f\xfd"
"""Starts a compressed file or message. No CDR message starts so."""
_LATEST = 2**63 - 1
_ROS1_SEQ = re.compile(r"(^MSG: std_msgs/Header$.*?)^uint32 seq\b", re.MULTILINE | re.DOTALL)
_ROS1_MATRIX = re.compile(r"^float64\[\d*\] +[DKRP]\b", re.MULTILINE)


class Bag:
    """Times are those of receipt, in nanoseconds."""

    def __init__(self, path: Path, storages: dict[Path, Storage]) -> None:
        self.path = path
        self.files = list(storages)
        self._storages = [each for each in storages.values() if _message_count(each)]
        self.start = min((each.start for each in self._storages), default=0)
        self.end = max((each.end for each in self._storages), default=0)
        channels = [topic for each in storages.values() for topic in each.channels.values()]
        counts: Counter[tuple[str, str]] = Counter()
        for topic in channels:
            counts[topic.name, topic.type] += topic.count
        merged = [topic._replace(count=counts[topic.name, topic.type]) for topic in channels]
        merged.sort(key=lambda topic: (topic.count, bool(topic.definition.data)))
        self.topics = {topic.name: topic for topic in merged}
        """A topic that was recorded with several types has its most frequent one."""
        self.types = {name: each.type for name, each in sorted(self.topics.items()) if each.count}
        """Of the topics that have messages."""

    def messages(
        self, topics: Collection[str], start: int = 0, stop: int = _LATEST
    ) -> Iterator[tuple[str, int, bytes]]:
        """Topic, time and CDR bytes of each message with start <= time < stop, lazily."""
        start, stop = max(start, 0), min(stop, _LATEST)
        for storage in self._storages:
            chosen = {
                key: (topic.name, self._ros1_converter(topic))
                for key, topic in storage.channels.items()
                if topic.name in topics and topic.type == self.topics[topic.name].type
            }
            if not (chosen and start <= storage.end and storage.start < stop):
                continue
            with _naming_faults(self.path), _naming_damage(self.path):
                for channel, received, data in storage.rows(chosen, start, stop):
                    name, convert = chosen[channel]
                    if convert:
                        data = bytes(convert(data))
                    elif data.startswith(_ZSTD):
                        data = zstd.decompress(data)
                    yield name, received, data

    def deserializer(self, topic: str) -> Deserializer:
        """Reads a topic by the bag's own definition of its type, or else by ours."""
        recorded = self.topics[topic]
        return partial(self._store(recorded).deserialize_cdr, typename=recorded.type)

    def _ros1_converter(self, topic: Topic) -> Callable[[bytes], memoryview] | None:
        if topic.encoding != "ros1":
            return None
        return partial(self._store(topic).ros1_to_cdr, typename=topic.type)

    def _store(self, topic: Topic) -> Typestore:
        definition = topic.definition
        if topic.encoding == "ros1":  # ROS 2 has no Header.seq, and CameraInfo.k for K.
            text = _ROS1_MATRIX.sub(lambda line: line[0].lower(), definition.data)
            definition = definition._replace(data=_ROS1_SEQ.sub(r"\1", text))
        try:
            return type_store(topic.type, definition)
        except Exception as error:  # The parsers have no one error.
            raise RecordingError(
                f"Cannot use the bag {self.path}: it has no usable definition of {topic.type},"
                f" the type of {topic.name}: {clause(error):.200}."
            ) from error


@contextmanager
def open_bag(path: Path, *, quiet: bool = False) -> Iterator[Bag]:
    """Open a folder or one storage file. Unless `quiet`, warn of what it has lost.

    An InputError or SettingsError within the block becomes a RecordingError that names the bag.
    """
    if not path.exists():
        raise RecordingError(f"The bag {path} does not exist.")
    with ExitStack() as stack:
        with _naming_faults(path):
            bag, losses = _open_parts(path, stack)
        if losses and not bag.types:
            raise RecordingError(f"The bag {path} has no whole message: {some_of(losses, 3)}.")
        if losses and not quiet:
            _log.warning("The bag %s is read in part: %s.", path, "; ".join(losses))
        with _naming_bad_input(path):
            yield bag


def _open_parts(path: Path, stack: ExitStack) -> tuple[Bag, list[str]]:
    parts = find_parts(path)
    losses = [f"{some_of(parts.missing, 3)} is missing"] if parts.missing else []
    storages: dict[Path, Storage] = {}
    for file in parts.files:
        try:
            with _naming_damage(file):
                storages[file] = stack.enter_context(closing(_open_file(file, stack)))
        except _DamageError as error:
            if not storages and file == parts.files[-1]:
                raise
            losses.append(f"{file.name} cannot be read ({clause(error.__cause__):.200})")
    bag = Bag(path, storages)
    for file, storage in storages.items():
        if storage.cut_short:
            losses.append(f"{file.name} is cut short{_extent(storage, bag.start)}")
    held = sum(map(_message_count, storages.values()))
    if held < parts.listed_messages:
        losses.append(f"metadata.yaml lists {parts.listed_messages} messages, and {held} are there")
    return bag, losses


def _extent(storage: Storage, start: int) -> str:
    if not (count := _message_count(storage)):
        return " before its first message"
    seconds = (storage.end - start) / SECOND
    return f" after {count} messages, so what it recorded beyond {seconds:.1f} s is lost"


def _message_count(storage: Storage) -> int:
    return sum(topic.count for topic in storage.channels.values())


def _open_file(path: Path, stack: ExitStack) -> Storage:
    if _first_bytes(path).startswith(_ZSTD):
        path = _unpack(path, Path(stack.enter_context(TemporaryDirectory())) / path.stem)
    first = _first_bytes(path)
    if first.startswith(b"SQLite format 3"):
        return SqliteFile(path)
    if first.startswith(b"#ROSBAG"):
        return open_ros1(path)
    if first.startswith(b"\x89MCAP"):
        return open_indexed_mcap(path) or _open_any_mcap(path)
    raise ValueError("it is no MCAP, SQLite or ROS 1 file" if any(first) else "it is empty")


def _open_any_mcap(path: Path) -> Storage:
    try:  # rosdep has no key for mcap, so ordinary files must do without it.
        from group_perception.recordings.bags.mcap_file import McapFile
    except ModuleNotFoundError as error:
        raise InputError(
            f"{path.name} needs the mcap library; run {sys.executable} -m pip install mcap"
        ) from error
    return McapFile(path)


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _unpack(source: Path, target: Path) -> Path:
    """As much as is there. The storage file's reader notices if its end is missing."""
    with zstd.open(source) as packed, target.open("wb") as file, suppress(EOFError):
        while data := packed.read1(1 << 20):
            file.write(data)
    return target


class _DamageError(RecordingError):
    """The file itself is at fault, so the bag's other parts may still be read."""


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (GroupBehaviorError, OSError):
        raise
    except Exception as error:  # Those of SQLite, rosbags, mcap, zstd, lz4 and struct.
        raise _DamageError(
            f"The bag {path} is truncated or corrupt: {clause(error):.200}."
        ) from error


@contextmanager
def _naming_bad_input(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, SettingsError) as error:
        raise RecordingError(f"Cannot use the bag {path}: {clause(error)}.") from error


@contextmanager
def _naming_faults(path: Path) -> Iterator[None]:
    try:
        with _naming_bad_input(path):
            yield
    except OSError as error:
        raise RecordingError(f"Cannot read the bag {path}: {clause(error)}.") from error

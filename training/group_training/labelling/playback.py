"""What the page plays: the people and images of a dataset's recordings, a few open at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any, Generic, TypeVar

from group_perception.errors import RecordingError
from group_perception.intake import InputSettings
from group_perception.recordings import bag_path
from group_perception.settings import PipelineSettings
from group_training.labelling.cameras import Cameras
from group_training.labelling.tracks import CACHE, TrackLog

MAX_OPEN = 4
READING_SECONDS = 0.5
"""After this long, a request gets a note of progress, and the page asks again."""

T = TypeVar("T", TrackLog, Cameras)


class _Readers(Generic[T]):
    """The most recently used, for one thread at a time. One that fails is opened anew."""

    def __init__(self, open_reader: Callable[[Path], T]) -> None:
        self._open: Callable[[Path], T] = open_reader
        self._readers: dict[Path, T] = {}
        self._lock = Lock()

    @contextmanager
    def of(self, path: Path) -> Iterator[T]:
        if not path.exists():
            raise RecordingError(f"{path} does not exist.")
        with self._lock:
            reader = self._readers.pop(path, None) or self._open(path)
            try:
                yield reader
            except BaseException:
                reader.close()
                raise
            self._readers[path] = reader
            if len(self._readers) > MAX_OPEN:
                self._readers.pop(next(iter(self._readers))).close()

    def close(self) -> None:
        with self._lock:
            while self._readers:
                self._readers.popitem()[1].close()


class Playback:
    def __init__(self, inputs: InputSettings, settings: PipelineSettings, folder: Path) -> None:
        self._logs = _Readers(lambda path: TrackLog(path, inputs, settings, folder / CACHE))
        self._cameras = _Readers(lambda path: Cameras(path, inputs))

    def close(self) -> None:
        self._logs.close()
        self._cameras.close()

    def origin(self, path: Path) -> int:
        with self._logs.of(path) as log:
            return log.origin()

    def people(self, path: Path, start: int, end: int) -> dict[str, Any]:
        with self._logs.of(path) as log:
            if not log.read_until(end, READING_SECONDS):
                return {"progress": log.share_read}
            return log.snapshots.clip(start, end)

    def cameras(self, path: Path) -> list[str]:
        if not (bag := bag_path(path)):
            return []
        with self._cameras.of(bag) as cameras:
            return cameras.topics

    def images(self, path: Path, topic: str, second: int) -> dict[str, Any]:
        if topic not in self.cameras(path):
            raise RecordingError(f"{path.name} has no images on {topic!r:.80}.")
        with self._cameras.of(bag_path(path) or path) as cameras:
            return cameras.second(topic, second)

"""Where a recording's people stood, looked and held their arms. No model runs.

Labels name people by the tracker's lasting ids, which only reading from the start can give. So
`encounters`, which does that anyway, leaves its snapshots in a cache.
"""

import cmath
import json
import math
import os
import time
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from group_perception import __version__
from group_perception.bodies import joint_map
from group_perception.errors import RecordingError
from group_perception.frames import SECOND, Frame, nanoseconds
from group_perception.intake import InputSettings
from group_perception.recordings import bag_path, read_recording
from group_perception.recordings.tables.cells import format_time
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings
from group_perception.tracking import Track
from group_training.encounters.evaluation.checks import Span
from group_training.labelling.sheet import digest
from group_training.metrics import Values
from group_training.reports.page import packed

CACHE = ".label-cache"
PERIOD = SECOND // 10
MAX_ROWS = 30_000
"""People times snapshots in one clip. A longer clip has fewer snapshots a second."""
_ARMS = tuple(
    f"{side}_{joint}" for side in ("left", "right") for joint in ("shoulder", "elbow", "wrist")
)
_COLUMNS = 6 + 3 * len(_ARMS)
"""Snapshot, person, x, y, the yaw of body and head, and the arms' joints."""


class Snapshots:
    """Kept in a file, so that memory does not grow with a recording's length."""

    def __init__(self, name: str, file: IO[bytes]) -> None:
        self.span, self._name, self._file = Span(name), name, file
        self.is_whole = False
        self._ids: dict[str, int] = {}
        self._due = -(2**63)

    def watch(self, frames: Iterable[Frame], scene: Scene) -> Iterator[Frame]:
        """The caller gives each frame to `scene` before asking for the next."""
        for frame in frames:
            self._take(scene, frame.stamp)
            self.span.extend(frame.stamp)
            self._due = max(self._due, -(-frame.stamp // PERIOD))
            yield frame
        self._take(scene, self.span.last + PERIOD)
        self.is_whole = True

    def as_json(self) -> str:
        """What the file lacks."""
        return json.dumps([self.span.first, self.span.last, self._ids])

    def restore(self, text: str) -> None:
        self.span.first, self.span.last, self._ids = json.loads(text)
        self.is_whole = True

    def clip(self, start: int, end: int) -> dict[str, Any]:
        """What floor.js draws, from `start` to `end` as far as there is any; or a note."""
        origin, last = self.span.first or 0, self.span.last
        if start >= last:
            return {"note": f"{self._name} ends before this, at {format_time(last)} s."}
        if end <= origin:
            return {"note": f"{self._name} starts later, at {format_time(origin)} s."}
        start, end = max(start, origin), min(end, last)
        first, rows = -(-start // PERIOD), self._rows()
        low, high = (bisect_left(rows, n, key=itemgetter(0)) for n in (first, end // PERIOD + 2))
        stride = max(1, math.ceil((high - low) / MAX_ROWS))
        rows = rows[low:high][(rows[low:high, 0] - first) % stride == 0]
        names, drawn = list(self._ids), _as_drawn((rows[:, 0] - first) / stride, rows)
        return {
            "origin": origin / SECOND,
            "start": start / SECOND,
            "end": end / SECOND,
            "isLast": self.is_whole and end == last,
            "firstSnapshot": first * PERIOD / SECOND,
            "period": stride * PERIOD / SECOND,
            "people": [
                [names[int(code)], packed(drawn[rows[:, 1] == code], (0.0,))]
                for code in np.unique(rows[:, 1])
            ],
        }

    def _take(self, scene: Scene, before: int) -> None:
        if self.span.first is None:
            return
        stale_after = nanoseconds(scene.settings.stale_after)
        while (stamp := self._due * PERIOD) < min(before, self.span.last + stale_after):
            for track in scene.tracks.values():
                if track.last_seen >= stamp - stale_after:
                    self._file.write(self._row(track))
            self._due += 1

    def _row(self, track: Track) -> "array[float]":
        sighting, place = track.sighting, track.position
        yaws = (cmath.phase(way) if way else math.nan for way in (sighting.facing, sighting.gaze))
        arms = joint_map(sighting.person.layout, _ARMS)(sighting.person.points).ravel().tolist()
        code = self._ids.setdefault(track.id, len(self._ids))
        return array("d", [self._due, code, place.real, place.imag, *yaws, *arms])

    def _rows(self) -> Values:
        if count := self._file.seek(0, os.SEEK_END) // (8 * _COLUMNS):
            return np.memmap(self._file, np.float64, "r", shape=(count, _COLUMNS))
        return np.empty((0, _COLUMNS))


class TrackLog:
    """A recording's snapshots: from the cache, or else read only as far as they are needed."""

    def __init__(
        self, path: Path, inputs: InputSettings, settings: PipelineSettings, cache: Path
    ) -> None:
        self.share_read, self._path = 0.0, path
        self._file: IO[bytes]
        rows, facts = _cache_files(path, inputs, settings, cache)
        try:
            text, self._file = facts.read_text(), rows.open("rb")
            self.snapshots = Snapshots(path.name, self._file)
            self.snapshots.restore(text)
        except (OSError, ValueError):
            self._file = TemporaryFile()  # noqa: SIM115
            self.snapshots, scene = Snapshots(path.name, self._file), Scene(settings)
            frames = self.snapshots.watch(read_recording(path, inputs, self._progress), scene)
            self._steps = map(scene.update, frames)

    def close(self) -> None:
        self._file.close()

    def origin(self) -> int:
        """The first frame's stamp."""
        while self.snapshots.span.first is None:
            if self.snapshots.is_whole:
                raise RecordingError(f"{self._path} has no frame of people.")
            next(self._steps, None)
        return self.snapshots.span.first

    def read_until(self, stamp: int, seconds: float) -> bool:
        """Read for about `seconds` at most, and return whether that was enough."""
        self.origin()
        deadline = time.monotonic() + seconds
        while not self.snapshots.is_whole and self.snapshots.span.last <= stamp + PERIOD:
            if time.monotonic() > deadline:
                return False
            next(self._steps, None)
        return True

    def _progress(self, done: int, total: int) -> None:
        self.share_read = done / max(total, 1)


def caching(
    frames: Iterable[Frame], path: Path, inputs: InputSettings, scene: Scene, cache: Path
) -> Iterator[Frame]:
    """Pass on the `frames` of `path` for the caller to give to `scene`, and cache what it sees."""
    rows, facts = _cache_files(path, inputs, scene.settings, cache)
    with rows.open("wb") as file:
        snapshots = Snapshots(str(path), file)
        yield from snapshots.watch(frames, scene)
    facts.write_text(snapshots.as_json())


def _cache_files(
    path: Path, inputs: InputSettings, settings: PipelineSettings, cache: Path
) -> tuple[Path, Path]:
    """Named after all that the snapshots depend on, so that stale ones are never found."""
    path = (bag_path(path) or path).resolve()
    files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
    states = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    name = digest((__version__, inputs, settings, str(path), states))
    return cache / f"{name}.rows", cache / f"{name}.json"


def _as_drawn(numbers: Values, rows: Values) -> Values:
    """Without the person, and with each wrist's height in place of the joints' z."""
    arms = rows[:, 6:].reshape(-1, 2, 3, 3)
    rises = arms[:, :, 2, 2:] - arms[:, :, 0, 2:]
    flat = np.concatenate([arms[..., :2].reshape(-1, 2, 6), rises], axis=2).reshape(-1, 14)
    return np.column_stack([numbers, rows[:, 2:6], flat])

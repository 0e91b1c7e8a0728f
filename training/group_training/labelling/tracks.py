"""Where a recording's people stood, looked and held their arms, read only as far as needed."""

import cmath
import math
import time
from array import array
from bisect import bisect_left
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from group_perception.bodies import joint_map
from group_perception.errors import RecordingError
from group_perception.frames import SECOND, nanoseconds
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording
from group_perception.recordings.tables.cells import format_time
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings
from group_perception.tracking import Track
from group_training.encounters.evaluation.checks import Span
from group_training.metrics import Values
from group_training.reports.page import packed

PERIOD = SECOND // 10
MAX_ROWS = 30_000
"""People times snapshots in one clip. A longer clip has fewer snapshots a second."""
_ARMS = tuple(
    f"{side}_{joint}" for side in ("left", "right") for joint in ("shoulder", "elbow", "wrist")
)
_COLUMNS = 5 + 3 * len(_ARMS)
_ROW_BYTES = 8 * _COLUMNS


class TrackLog:
    """Labels name people by the tracker's lasting ids, so reading must begin at the start.

    No model runs. Snapshots go to a temporary file, so that memory hardly grows with length.
    """

    def __init__(self, path: Path, inputs: InputSettings, settings: PipelineSettings) -> None:
        self.share_read = 0.0
        self._path, self._span = path, Span(str(path))
        self._frames = read_recording(path, inputs, self._progress)
        self._scene = Scene(settings)
        self._stale_after = nanoseconds(settings.stale_after)
        self._is_whole = False
        self._ids: dict[str, int] = {}
        self._file = TemporaryFile()  # noqa: SIM115
        self._due = 0
        self._snapshots, self._first_rows = array("q"), array("q", [0])

    def close(self) -> None:
        self._file.close()

    def origin(self) -> int:
        """The first frame's stamp."""
        while self._span.first is None:
            if self._is_whole:
                raise RecordingError(f"{self._path} has no frame of people.")
            self._read_frame()
        return self._span.first

    def read_until(self, stamp: int, seconds: float) -> bool:
        """Read for about `seconds` at most, and return whether that was enough."""
        self.origin()
        deadline = time.monotonic() + seconds
        while not self._is_whole and self._span.last <= stamp + PERIOD:
            if time.monotonic() > deadline:
                return False
            self._read_frame()
        return True

    def clip(self, start: int, end: int) -> dict[str, Any]:
        """What floor.js draws, from `start` to `end` as far as there is any; or a note."""
        origin, last = self.origin(), self._span.last
        if start >= last:
            return {"note": f"{self._path.name} ends before this, at {format_time(last)} s."}
        if end <= origin:
            return {"note": f"{self._path.name} starts later, at {format_time(origin)} s."}
        start, end = max(start, origin), min(end, last)
        first = -(-start // PERIOD)
        low, high = (bisect_left(self._snapshots, n) for n in (first, end // PERIOD + 2))
        stride = max(1, math.ceil((self._first_rows[high] - self._first_rows[low]) / MAX_ROWS))
        shown = (at for at in range(low, high) if (self._snapshots[at] - first) % stride == 0)
        rows = np.concatenate(
            [np.empty((0, _COLUMNS + 1))]
            + [self._rows(at, (self._snapshots[at] - first) // stride) for at in shown]
        )
        names, drawn = list(self._ids), _as_drawn(rows)
        return {
            "origin": origin / SECOND,
            "start": start / SECOND,
            "end": end / SECOND,
            "isLast": self._is_whole and end == last,
            "firstSnapshot": first * PERIOD / SECOND,
            "period": stride * PERIOD / SECOND,
            "people": [
                [names[int(code)], packed(drawn[rows[:, 1] == code], (0.0,))]
                for code in np.unique(rows[:, 1])
            ],
        }

    def _progress(self, done: int, total: int) -> None:
        self.share_read = done / max(total, 1)

    def _read_frame(self) -> None:
        frame = next(self._frames, None)
        if frame is None:
            self._is_whole = True
            self._take_snapshots(self._span.last + PERIOD)
            return
        if self._span.first is not None:
            self._take_snapshots(frame.stamp)
        self._span.extend(frame.stamp)
        self._scene.update(frame)
        next_due = -(-frame.stamp // PERIOD)
        self._due = max(next_due, self._snapshots[-1] + 1) if self._snapshots else next_due

    def _take_snapshots(self, before: int) -> None:
        while (stamp := self._due * PERIOD) < min(before, self._span.last + self._stale_after):
            since = stamp - self._stale_after
            seen = [track for track in self._scene.tracks.values() if track.last_seen >= since]
            self._file.seek(self._first_rows[-1] * _ROW_BYTES)
            self._file.write(array("d", [value for track in seen for value in self._row(track)]))
            self._snapshots.append(self._due)
            self._first_rows.append(self._first_rows[-1] + len(seen))
            self._due += 1

    def _row(self, track: Track) -> list[float]:
        person, _, _, facing, gaze, *_ = track.sighting
        yaws = (cmath.phase(each) if each else math.nan for each in (facing, gaze))
        arms = joint_map(person.layout, _ARMS)(person.points).ravel().tolist()
        code = self._ids.setdefault(track.id, len(self._ids))
        return [code, track.position.real, track.position.imag, *yaws, *arms]

    def _rows(self, at: int, number: int) -> Values:
        first, stop = self._first_rows[at : at + 2]
        self._file.seek(first * _ROW_BYTES)
        rows = np.frombuffer(self._file.read((stop - first) * _ROW_BYTES)).reshape(-1, _COLUMNS)
        return np.insert(rows, 0, number, axis=1)


def _as_drawn(rows: Values) -> Values:
    """Without the person's code, and with each wrist's height in place of the joints' z."""
    arms = rows[:, 6:].reshape(-1, 2, 3, 3)
    rises = arms[:, :, 2, 2:] - arms[:, :, 0, 2:]
    flat = np.concatenate([arms[..., :2].reshape(-1, 2, 6), rises], axis=2).reshape(-1, 14)
    return np.column_stack([rows[:, 0], rows[:, 2:6], flat])

"""The rows of a CSV recording, checked once and then served in order of time."""

import math
import tempfile
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from group_models.layouts import POSE
from group_perception.errors import RecordingError
from group_perception.frames import MAX_ID_LENGTH, MAX_JOINTS, MAX_PEOPLE, plain_name
from group_perception.intake.names import joint_key
from group_perception.recordings.tables.cells import format_time, unprotect
from group_perception.recordings.tables.table import Block, Table

SKELETON_COLUMNS = ("time", "person", "joint", "x", "y", "z")
POSE_COLUMNS = ("time", "person", "x", "y", "yaw")
MAX_YAW = 4 * math.pi
BATCH_ROWS = 1 << 14

SAMPLE = np.dtype(
    [("stamp", "i8"), ("line", "i8"), ("person", "i4"), ("joint", "i4"), ("point", "f8", 3)]
)
Rows = NDArray[Any]


class Samples:
    """Rows as SAMPLE records in a scratch file, so that memory does not grow with their number.

    A pose row becomes the two joints of the pose layout. `people` and `joints` give the codes.
    """

    def __init__(self, table: Table, scratch: IO[bytes]) -> None:
        self.table = table
        self.count = 0
        self.people = {"": 0}
        self.joints = {key: code for code, key in enumerate(POSE.joints)}
        self.spellings = list(POSE.joints)
        self.first_lines: dict[tuple[int, int], int] = {}
        """Where each (person, joint) first has a position."""
        self.listed: set[tuple[int, int]] = set()
        """Each (person, joint) that has a row, even an empty one."""
        self._noted: set[int] = set()
        self._scratch = scratch
        self._start = 0
        self._in_order = True
        self._last_stamp = -math.inf

    def add(self, block: Block) -> None:
        rows = np.zeros(len(block.lines), SAMPLE)
        rows["stamp"], rows["line"] = block.stamps("time"), block.lines
        rows["person"] = block.convert("person", self._person_code, np.int32)
        rows["point"][:, 0], rows["point"][:, 1] = block.numbers("x"), block.numbers("y")
        if self.table.columns == SKELETON_COLUMNS:
            rows["joint"] = block.convert("joint", self._joint_code, np.int32)
            rows["point"][:, 2] = block.numbers("z")
        else:
            rows = self._with_heading(rows, block.numbers("yaw"))
        placed = has_position(rows)
        unnamed = placed & ((rows["person"] == 0) | (rows["joint"] == self.joints.get("", -1)))
        if unnamed.any():
            row = rows[unnamed][0]
            column = "joint" if row["person"] else "person"
            raise self.table.fault(row["line"], f"{column} is empty; fill it in or remove the row")
        self._note_joints(rows, placed)
        stamps = rows["stamp"]
        self._in_order &= bool(stamps[0] >= self._last_stamp and (np.diff(stamps) >= 0).all())
        self._last_stamp = stamps[-1]
        self._store(rows)
        self.count += len(rows)

    def sort(self) -> None:
        """Call after the last `add`. Rows out of order are appended again, in order."""
        if not self._in_order:
            self._start = self._scratch.tell()
            rows = np.memmap(self._scratch, SAMPLE, "r")  # Paged in, so it may exceed memory.
            order = np.argsort(rows["stamp"], kind="stable")
            self._scratch.seek(self._start)
            for start in range(0, len(rows), BATCH_ROWS):
                self._store(rows.take(order[start : start + BATCH_ROWS]))

    def batches(self) -> Iterator[Rows]:
        """Yield all rows in order of time, never splitting those of one time."""
        self._scratch.seek(self._start)
        held = b""
        while data := self._scratch.read(BATCH_ROWS * SAMPLE.itemsize):
            rows = np.frombuffer(held + data, SAMPLE)
            cut = np.searchsorted(rows["stamp"], rows["stamp"][-1])
            if len(rows) - cut > MAX_PEOPLE * MAX_JOINTS:
                raise self.table.fault(
                    rows["line"][cut],
                    f"over {MAX_PEOPLE * MAX_JOINTS} rows have the time "
                    f"{format_time(int(rows['stamp'][cut]))}; give each sample its own time",
                )
            held = rows[cut:].tobytes()
            if cut:
                yield rows[:cut]
        yield np.frombuffer(held, SAMPLE)

    def _store(self, rows: Rows) -> None:
        try:
            self._scratch.write(rows.tobytes())
            self._scratch.flush()
        except OSError as error:  # It would otherwise pass for a fault of the recording.
            raise RecordingError(
                f"Cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror}; "
                "set TMPDIR to a folder with room."
            ) from error

    def _person_code(self, cell: str) -> int:
        if len(name := unprotect(cell)) > MAX_ID_LENGTH:
            raise ValueError(f"is over {MAX_ID_LENGTH} characters; check quotes, or shorten it")
        return self.people.setdefault(plain_name(name), len(self.people))

    def _joint_code(self, cell: str) -> int:
        key = joint_key(cell)
        if key not in self.joints:
            if len(self.joints) == MAX_JOINTS:
                raise ValueError(f"is past the limit of {MAX_JOINTS} names; remove strays")
            self.joints[key] = len(self.joints)
            self.spellings.append(cell)
        return self.joints[key]

    def _with_heading(self, rows: Rows, yaw: NDArray[np.float64]) -> Rows:
        if (too_large := np.abs(yaw) > MAX_YAW).any():
            raise self.table.fault(
                rows["line"][too_large][0],
                f"yaw {yaw[too_large][0]:g} looks like degrees; write radians, from -pi to pi",
            )
        rows = rows.repeat(2)
        ahead = rows[1::2]
        ahead["joint"] = self.joints["ahead"]
        ahead["point"][:, 0] += np.cos(yaw)
        ahead["point"][:, 1] += np.sin(yaw)
        return rows

    def _note_joints(self, rows: Rows, placed: NDArray[np.bool_]) -> None:
        pairs = rows["person"].astype(np.int64) * MAX_JOINTS + rows["joint"]
        values = pairs * 2 + placed
        if self._noted.issuperset(values.tolist()):
            return
        distinct, first = np.unique(values, return_index=True)
        self._noted.update(distinct.tolist())
        for value, line in zip(distinct.tolist(), rows["line"][first].tolist(), strict=True):
            pair = divmod(value // 2, MAX_JOINTS)
            self.listed.add(pair)
            if value % 2:
                self.first_lines.setdefault(pair, line)


def has_position(rows: Rows) -> NDArray[np.bool_]:
    point = rows["point"]
    return ~(np.isnan(point[:, 0]) | np.isnan(point[:, 1]) | np.isnan(point[:, 2]))

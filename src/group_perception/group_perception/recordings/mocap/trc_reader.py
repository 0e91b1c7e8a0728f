"""TRC marker files, as frames."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from group_perception.errors import RecordingError
from group_perception.frames import Frame
from group_perception.intake import InputSettings
from group_perception.intake.names import joint_key
from group_perception.recordings.mocap import capture
from group_perception.recordings.mocap.wide_table import TIME_COLUMN, WideTable
from group_perception.recordings.tables.text import open_text


def read_trc(
    path: Path, settings: InputSettings, progress: Callable[[int, int], None]
) -> Iterator[Frame]:
    with open_text(path) as file:
        table = WideTable(path, file, "PathFileType")
        # Keys are on one row and their values on the next.
        facts = {
            joint_key(key): value
            for keys, values in pairwise(table.header)
            for key, value in zip(keys, values, strict=False)
        }
        # Writers differ in how many tabs they put between names, so count the names.
        names = list(filter(None, table.header[-1][TIME_COLUMN + 1 :]))
        x_columns = range(TIME_COLUMN + 1, TIME_COLUMN + 1 + 3 * len(names), 3)
        skeletons = capture.find_skeletons(path, zip(names, x_columns, strict=True), settings)
        if not skeletons:
            raise capture.nobody(path, capture.listed("markers", names))
        if (count := facts.get("nummarkers", "")).isdecimal() and float(count) != len(names):
            raise RecordingError(
                f"{path} has {len(names)} marker names, but NumMarkers is {count:.20}; "
                "name every marker, or correct the count."
            )
        settings = capture.with_stated_units(path, facts.get("units", ""), settings)
        columns = [column for skeleton in skeletons for column in skeleton.columns()]
        blocks = table.blocks(columns, x_columns.stop, progress)
        readers = [each.track for each in skeletons]
        yield from capture.upright_frames(path, blocks, readers, settings, usual_up="y")

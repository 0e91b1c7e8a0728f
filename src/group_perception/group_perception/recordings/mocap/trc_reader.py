"""TRC marker files, as frames."""

from collections.abc import Callable, Iterator
from itertools import dropwhile, pairwise
from operator import not_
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
        # Keys are on one row and their values on the next, at times with doubled tabs.
        facts = {
            joint_key(key): value
            for keys, values in pairwise(table.header)
            for key, value in zip(filter(None, keys), filter(None, values), strict=False)
        }
        names = _marker_names(table)
        x_columns = range(TIME_COLUMN + 1, TIME_COLUMN + 1 + 3 * len(names), 3)
        skeletons = capture.find_skeletons(path, zip(names, x_columns, strict=True), settings)
        if not skeletons:
            raise capture.nobody(path, capture.listed("markers", list(filter(None, names))))
        count = facts.get("nummarkers", "")
        has_more = count.isdecimal() and float(count) > len(names)
        if has_more and 3 * float(count) == len(table.axes):
            raise RecordingError(
                f"{path} has {len(names)} marker names for {count:.20} markers; name every marker."
            )
        settings = capture.with_stated_units(path, facts.get("units", ""), settings)
        columns = [column for skeleton in skeletons for column in skeleton.columns()]
        # Cortex counts unidentified markers, and appends them without names or axes.
        is_open = has_more and len(table.axes) == 3 * len(names)
        blocks = table.blocks(columns, x_columns.stop, progress, is_open=is_open)
        readers = [each.track for each in skeletons]
        yield from capture.upright_frames(path, blocks, readers, settings, usual_up="y")


def _marker_names(table: WideTable) -> list[str]:
    """One for each three columns. NumMarkers is often wrong, and so are the tabs between names."""
    _, *cells = dropwhile(not_, table.header[-1][TIME_COLUMN:])
    names, placed = list(filter(None, cells)), cells[::3][: len(table.axes) // 3]
    return placed if list(filter(None, placed)) == names else names  # Some may be unnamed.

"""DotA 2 heroes' positions: a CSV with `tick`, then `xi,yi,vec_xi,vec_yi` for heroes 0 to 9."""

from pathlib import Path

import numpy as np

from group_perception.activity.events import Events
from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_perception.recordings.events import sorted_names
from group_perception.recordings.tables.table import open_table
from group_training.activity.importers.dota import CELL, SLOTS, TEAMS, TICKS_PER_SECOND
from group_training.activity.importers.match import Imported, match_name

COLUMNS = ("tick", *(f"{part}{slot}" for slot in SLOTS for part in ("x", "y", "vec_x", "vec_y")))
MAX_TICK = 10**9


def read_dota_positions(path: Path) -> Imported:
    """Times count from the replay's first tick. Any other column, such as a count, is left out."""
    blocks = []
    with open_table(path, COLUMNS) as table:
        for block in table.blocks():
            blocks.append(np.column_stack([block.numbers(name) for name in COLUMNS]))
            if (wrong := ~(abs(blocks[-1][:, 0]) <= MAX_TICK)).any():
                raise table.fault(block.lines[wrong][0], f"tick is empty or past {MAX_TICK:,}")
    rows = np.concatenate([np.empty((0, len(COLUMNS))), *blocks])
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    heroes = rows[:, 1:].reshape(len(rows), len(SLOTS), 4)
    # A hero that does not exist yet is written at 0.
    row, slot = np.nonzero((heroes[..., :2] > 0).all(-1) & np.isfinite(heroes).all(-1))
    if not len(row):
        raise RecordingError(f"{path} holds no position of any hero.")
    x, y = (heroes[row, slot, :2] + heroes[row, slot, 2:] / CELL).T
    events = Events(
        np.rint(rows[row, 0] * SECOND / TICKS_PER_SECOND).astype(np.int64),
        sorted_names(slot, list(map(str, SLOTS))),
        {"x": x, "y": y},
        {"team": sorted_names(slot // 5, list(TEAMS))},
    )
    return Imported({match_name(path).removeprefix("coord_") or "coord": events})

"""Readers of other tools' match files, which may be compressed."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from group_perception.activity.events import Events
from group_perception.errors import RecordingError
from group_perception.recordings.events import KEYS, read_events
from group_perception.recordings.tables.compression import unpacked_name
from group_perception.recordings.tables.table import open_table
from group_training.activity.dataset import EVENTS
from group_training.activity.importers import dota_positions
from group_training.activity.importers.caviar import read_caviar
from group_training.activity.importers.dem import read_dem
from group_training.activity.importers.json_records import json_records
from group_training.activity.importers.match import Imported
from group_training.activity.importers.opendota import read_opendota
from group_training.activity.importers.stratmapper import read_stratmapper, with_items


class Format(NamedTuple):
    read: Callable[[Path], Imported]
    suffixes: tuple[str, ...]
    description: str


_JSON = (".json", ".jsonl", ".ndjson")
FORMATS = {
    "json": Format(read_stratmapper, _JSON, "events and labels as StratMapper holds them"),
    "opendota": Format(read_opendota, _JSON, "logs of OpenDota's replay parser"),
    "dem": Format(read_dem, (".dem",), "DotA 2 replays"),
    "dota-positions": Format(dota_positions.read_dota_positions, (".csv",), "DotA 2 positions"),
    "caviar": Format(read_caviar, (".xml",), "the CAVIAR project's tracks and labels"),
}


def read_matches(
    path: Path | str, categorical: Collection[str] = (), numeric: Collection[str] = ()
) -> dict[str, Events]:
    """The events of a dataset folder, an events.csv or a file in any of `FORMATS`.

    `categorical` and `numeric` name the columns of the model that is to label them.
    """
    path = Path(path)
    if path.is_dir():
        path = path / EVENTS
    name = _format_of(path)
    if name is None:
        return read_events(path, categorical, numeric)
    matches = FORMATS[name].read(path).events
    if not matches:
        raise RecordingError(f"{path} holds labels but no events.")
    return {
        match: with_items(events, (*events.numbers, *numeric)) for match, events in matches.items()
    }


def suffix_of(path: Path) -> str:
    return unpacked_name(path).suffix.lower()


def _format_of(path: Path) -> str | None:
    if suffix_of(path) in _JSON:
        first, _ = next(json_records(path))
        return "opendota" if "type" in first and "timestamp" not in first else "json"
    if suffix_of(path) == ".csv" and path.is_file():  # Looking into a pipe would use up its start.
        with open_table(path, KEYS, dota_positions.COLUMNS) as table:
            return None if table.columns == KEYS else "dota-positions"
    return {".dem": "dem", ".xml": "caviar"}.get(suffix_of(path))

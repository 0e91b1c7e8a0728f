"""Events and labels as JSON, as the StratMapper labelling tool holds them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from group_perception.activity.events import Events
from group_perception.frames import plain_name
from group_perception.recordings.events import KEYS, looks_numeric
from group_perception.recordings.tables.text import MISSING
from group_training.activity.importers.json_records import (
    Record,
    brief,
    json_records,
    number,
    stamp,
)
from group_training.activity.importers.match import EventLog, Imported, Value, match_name
from group_training.activity.labels import ActivityLabel
from group_training.datasets.intervals import Place

MAX_ITEMS = 48
"""Of one list. DotA 2 has hundreds, which would be more features than a model may have."""

_RENAMED = {"posx": "x", "posy": "y", "pos_x": "x", "pos_y": "y", "match_id": "match"}
_NOT_FEATURES = frozenset({"timestamp", "unit", "match", "id", "v", "node_id", "linked_node_id"})
_UNWRITABLE = re.compile(r"[\0\ud800-\udfff]")
_ALWAYS_TEXT = frozenset({"event_type", "linked_unit"})


def read_stratmapper(path: Path) -> Imported:
    """A file may hold events, labels or both. A label's level is empty unless it states one."""
    logs: dict[str, EventLog] = {}
    imported, unnamed = Imported(), match_name(path)
    for record, place in _records(path):
        fields = {_RENAMED.get(_key(key), _key(key)): value for key, value in record.items()}
        try:
            if "timestamp" not in fields and ("title" in fields or "timestamp_range" in fields):
                imported.labels.append((_label(fields), place))
                continue
            match = unnamed
            if fields.get("match") is not None:
                match, imported.names_its_matches = _name(fields["match"], "match"), True
            log = logs.get(match) or logs.setdefault(match, EventLog(path))
            when = stamp(fields.get("timestamp"), "timestamp")
            log.add(when, _name(fields.get("unit"), "unit"), _features(fields))
        except ValueError as error:
            raise place.fault(str(error)) from None
        except RecursionError:
            raise place.fault("the record is nested too deeply") from None
    imported.events = {match: log.events() for match, log in logs.items()}
    return imported


def commonest_items(matches: Iterable[Events]) -> list[str]:
    """The `LIST.NAME` columns that most events fill, at most MAX_ITEMS for each list."""
    held: dict[str, Counter[str]] = defaultdict(Counter)
    for events in matches:
        for column in filter(_is_item, sorted(events.numbers)):
            held[column.partition(".")[0]][column] += int((events.numbers[column] > 0).sum())
    return [column for items in held.values() for column, _ in items.most_common(MAX_ITEMS)]


def with_items(events: Events, columns: Iterable[str]) -> Events:
    """Keep only these `LIST.NAME` columns. An event that gives a list has 0 of all it omits."""
    numbers = {name: values for name, values in events.numbers.items() if not _is_item(name)}
    for column in filter(_is_item, columns):
        if (length := numbers.get(column.partition(".")[0])) is not None:
            counts = np.nan_to_num(events.numbers.get(column, 0.0))
            numbers[column] = np.where(np.isnan(length), np.nan, counts)
    return replace(events, numbers=numbers)


def _is_item(column: str) -> bool:
    return "." in column


def _records(path: Path) -> Iterator[tuple[Record, Place]]:
    for record, place in json_records(path):
        is_wrapper = not record.keys() & {"timestamp", "title"}
        parts = [key for key in ("events", "labels") if isinstance(record.get(key), list)]
        if not (is_wrapper and parts):
            yield record, place
            continue
        shared = {key: record[key] for key in ("match", "match_id") if key in record}
        for part in parts:
            for count, inner in enumerate(record[part], 1):
                inner_place = Place(path, f"record {count} of {part}")
                if not isinstance(inner, dict):
                    raise inner_place.fault(f"expected an object in braces, found {brief(inner)}")
                yield shared | inner, inner_place


@lru_cache(maxsize=4096)
def _key(key: str) -> str:
    return re.sub(r"[\W_]+", "_", plain_name(key).lower()).strip("_") or "unnamed"


def _name(value: Any, field: str) -> str:
    if value is None:
        raise ValueError(f"{field} is missing")
    name = plain_name(" ".join(str(value).split()))
    if isinstance(value, dict | list) or not name or _UNWRITABLE.search(name):
        raise ValueError(f"{field} is {brief(value)}, not a name")
    return name


def _label(fields: Record) -> ActivityLabel:
    times, units = fields.get("timestamp_range"), fields.get("units")
    if isinstance(times, dict):
        times = [times.get("start"), times.get("end")]
    if not isinstance(times, list) or len(times) != 2:
        raise ValueError(f"timestamp_range is {brief(times)}, not [start, end]")
    return ActivityLabel(
        _name(fields.get("match"), "match"),
        stamp(times[0], "the start of timestamp_range"),
        stamp(times[1], "the end of timestamp_range"),
        tuple(_name(unit, "units") for unit in (units if isinstance(units, list) else [units])),
        _name(fields["level"], "level").lower() if fields.get("level") else "",
        _name(fields.get("title"), "title"),
    )


def _features(fields: Record) -> dict[str, Value]:
    """One flat row. The fields of `node_context` keep their own names where those are free."""
    row: dict[str, Value] = {}
    context = fields.get("node_context")
    for key, value in fields.items():
        if key not in _NOT_FEATURES and not (key == "node_context" and isinstance(context, dict)):
            _flatten(f"event_{key}" if key in KEYS else key, value, row)
    for raw, value in context.items() if isinstance(context, dict) else ():
        key = _key(raw)
        _flatten(f"context_{key}" if key in KEYS or key in fields else key, value, row)
    return row


def _flatten(name: str, value: Any, row: dict[str, Value]) -> None:
    if isinstance(value, dict):
        for key, inner in value.items():
            _flatten(f"{name}_{_key(key)}", inner, row)
    elif isinstance(value, list):
        items = [item for item in value if item not in (None, "")]
        _flatten(name, len(items), row)
        if all(isinstance(item, str) for item in items):
            for item, count in Counter(map(_key, items)).items():
                row[f"{name}.{item}"] = count
        else:
            _flatten(name, {str(index): item for index, item in enumerate(value)}, row)
    elif name in row:
        raise ValueError(f"two fields would both become the column {name}; rename one")
    else:
        row[name] = _cell(name, value)


def _cell(name: str, value: Any) -> Value:
    if isinstance(value, str):
        value = " ".join(value.split())
        if value in MISSING:
            return None
        if name not in _ALWAYS_TEXT and not looks_numeric(value):
            return _name(value, name)
    if name in _ALWAYS_TEXT and value is not None:
        # events.csv would take a bare 3 for a number.
        text = _name(value, name)
        return f"#{text}" if looks_numeric(text) else text
    return number(value, name)

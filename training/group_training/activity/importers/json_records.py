"""JSON objects from a file that holds an array of them, or one on each line."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from group_perception.errors import RecordingError
from group_perception.recordings.tables.cells import parse_time
from group_perception.recordings.tables.text import open_text
from group_training.datasets.intervals import Place

MAX_CHARACTERS = 1 << 30

Record = dict[str, Any]

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
_MONGO_NUMBERS = ("$numberInt", "$numberLong", "$numberDouble")


def json_records(path: Path) -> Iterator[tuple[Record, Place]]:
    """Yield one object at a time, so that a long array is never held as objects."""
    with open_text(path) as file:
        text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise RecordingError(f"{path} passes the limit of 1 GiB; split it into matches.")
    decode = json.JSONDecoder(object_hook=_unwrap_number).raw_decode
    start = end = count = open_arrays = 0
    line = 1
    while between := _BETWEEN_RECORDS.match(text, end):
        open_arrays += between[0].count("[") - between[0].count("]")
        if between.end() == len(text):
            break
        line += text.count("\n", start, between.end())
        start, count = between.end(), count + 1
        place = Place(path, f"line {line}" if line == count else f"line {line} (record {count})")
        try:
            record, end = decode(text, start)
        except json.JSONDecodeError as error:
            raise Place(path, f"line {error.lineno}").fault(f"not JSON ({error.msg})") from None
        except (RecursionError, ValueError):
            raise place.fault("the record is nested too deeply or has an endless number") from None
        if not isinstance(record, dict):
            raise place.fault(f"expected an object in braces, found {brief(record)}")
        yield record, place
    if open_arrays:
        raise RecordingError(f"{path} is cut short: its brackets do not match. Export it again.")
    if not count:
        raise RecordingError(f"{path} is empty.")


def number(value: Any, name: str) -> float | None:
    """A finite number, which may be in quotes, or None for null and NaN."""
    if value is None:
        return None
    try:
        converted = float(value)
    except (TypeError, ValueError, OverflowError):
        converted = math.inf
    if math.isinf(converted):
        raise ValueError(f"{name} is {brief(value)}, not a number")
    return None if math.isnan(converted) else converted


def stamp(value: Any, name: str) -> int:
    """Seconds as nanoseconds."""
    try:
        return parse_time(str(value))
    except ValueError as error:
        cause = "is missing" if value is None else f"{brief(value)} {error}"
        raise ValueError(f"{name} {cause}") from None


def brief(value: Any) -> str:
    return json.dumps(value)[:40]


def _unwrap_number(record: Record) -> Any:
    """mongoexport's canonical mode writes 5 as {"$numberInt": "5"}."""
    if len(record) == 1 and next(iter(record)) in _MONGO_NUMBERS:
        return next(iter(record.values()))
    return record

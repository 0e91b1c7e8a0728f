"""Finds the storage files of a bag. Its metadata.yaml may be missing, stale or damaged."""

import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import yaml

from group_models.errors import some_of
from group_perception.errors import InputError

_PART = re.compile(r"([^.].*?)(?:_([0-9]+))?\.(mcap|db3|bag)(\.zstd?|\.active)?", re.IGNORECASE)


class Parts(NamedTuple):
    files: list[Path]
    """In the order of recording."""
    missing: list[str]
    listed_messages: int


class _Name(NamedTuple):
    series: str
    number: int


def find_parts(path: Path) -> Parts:
    if not path.is_dir():
        return Parts([path], [], 0)
    listed, listed_messages = _read_metadata(path / "metadata.yaml")
    # A part sorts after its compressed copy and replaces it, since that may be unfinished.
    entries = sorted(path.iterdir(), reverse=True)
    found = {name: file for file in entries if (name := _parse(file.name)) and file.is_file()}
    if not found:
        raise InputError(
            "the folder holds no .mcap, .db3 or .bag file; if it holds recordings, name each one"
        )
    present = {name.series for name in found}
    series = list(dict.fromkeys(name.series for name in listed if name.series in present))
    if not series:
        if len(present) > 1:
            names = some_of(sorted(file.name for file in found.values()), 6)
            raise InputError(f"the folder holds several recordings; name one of {names}")
        series, listed, listed_messages = [*present], [], 0
    parts = [name for name in found if name.series in series]
    parts.sort(key=lambda name: (series.index(name.series), name.number))
    following = [name._replace(number=name.number + 1) for name in parts[:-1]]
    absent = [name for name in listed or following if name not in found]
    missing = [name.series.replace("/", f"_{name.number}") for name in absent]
    return Parts([found[name] for name in parts], missing, listed_messages)


def _parse(file_name: str) -> _Name | None:
    """The series of walk_3.mcap is walk/.mcap."""
    if not (match := _PART.fullmatch(file_name)):
        return None
    stem, number, suffix, _ = match.groups()
    return _Name(f"{stem}{'/' if number else ''}.{suffix}", int(number or 0))


def _read_metadata(path: Path) -> tuple[list[_Name], int]:
    with suppress(OSError, yaml.YAMLError, LookupError, TypeError, ValueError):
        facts = yaml.load(path.read_bytes(), yaml.BaseLoader)["rosbag2_bagfile_information"]
        names = (_parse(PureWindowsPath(each).name) for each in facts["relative_file_paths"])
        return list(filter(None, names)), int(facts["message_count"])
    return [], 0

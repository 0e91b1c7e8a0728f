"""What every importer returns, and how it gets there from rows of named values."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from group_perception.activity.events import Events
from group_perception.errors import RecordingError
from group_perception.recordings.compression import unpacked_name
from group_perception.recordings.events import MAX_CELLS, MAX_COLUMNS, sorted_names
from group_training.activity.labels import ActivityLabel, Place


@dataclass
class Imported:
    """What one file holds. Its labels may belong to another file's match."""

    events: dict[str, Events] = field(default_factory=dict)
    labels: list[tuple[ActivityLabel, Place]] = field(default_factory=list)
    split_group: str | None = None


def match_name(path: Path) -> str:
    return unpacked_name(path).stem.strip()


class EventLog:
    """Collects one match's events in any order. Each may fill other columns."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamps: list[int] = []
        self._agents: list[str] = []
        self._columns: dict[str, tuple[list[int], list]] = defaultdict(lambda: ([], []))

    def add(self, stamp: int, agent: str, values: Mapping[str, str | float | None]) -> None:
        """A column must get only text or only numbers. None leaves its cell empty."""
        row = len(self._stamps)
        self._stamps.append(stamp)
        self._agents.append(agent)
        for name, value in values.items():
            if value is not None and value != "":
                rows, cells = self._columns[name]
                rows.append(row)
                cells.append(value)
        if len(self._columns) > MAX_COLUMNS or row * len(self._columns) > MAX_CELLS:
            raise RecordingError(
                f"{self._path} passes the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells."
            )

    def events(self) -> Events:
        if not self._stamps:
            raise RecordingError(f"{self._path} holds no event of any agent.")
        stamps = np.array(self._stamps, np.int64)
        order = np.argsort(stamps, kind="stable")
        columns = {**self._columns, "agent": (list(range(len(order))), self._agents)}
        numbers, texts = {}, {}
        for name, (rows, cells) in columns.items():
            if isinstance(cells[0], str):
                seen: dict[str, int] = {}
                codes = np.full(len(order), -1)
                codes[rows] = [seen.setdefault(cell, len(seen)) for cell in cells]
                texts[name] = sorted_names(codes[order], list(seen))
            else:
                values = np.full(len(order), math.nan)
                values[rows] = cells
                numbers[name] = values[order]
        return Events(stamps[order], texts.pop("agent"), numbers, texts)

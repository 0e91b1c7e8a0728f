"""An even draw from streams of any length, kept on disk."""

import heapq
import pickle
from pathlib import Path
from typing import Any, NamedTuple

from numpy.random import Generator

from group_models.layouts import POSE


class Kept(NamedTuple):
    lot: float
    stream: int
    number: int
    path: Path

    def take(self) -> Any:
        """The item, whose file is then removed."""
        with self.path.open("rb") as file:
            item = _Unpickler(file).load()
        self.path.unlink()
        return item


class Reservoir:
    """Each stream fills its own, in any process. Merged, they are a draw from all streams."""

    def __init__(self, folder: Path, size: int) -> None:
        self._folder, self._size = folder, size
        self._kept: list[Kept] = []
        self.offered = 0

    def __len__(self) -> int:
        return len(self._kept)

    def offer(self, item: object, stream: int, random: Generator) -> None:
        self.offered += 1
        path = self._folder / f".kept-{stream}-{self.offered}"
        if self._admit(Kept(random.random(), stream, self.offered, path)):
            with path.open("wb") as file:
                _Pickler(file, pickle.HIGHEST_PROTOCOL).dump(item)

    def merge(self, other: "Reservoir") -> None:
        self.offered += other.offered
        for kept in other._kept:
            self._admit(kept)

    def in_order(self) -> list[Kept]:
        """As they were offered."""
        return sorted(self._kept, key=lambda kept: (kept.stream, kept.number))

    def _admit(self, kept: Kept) -> bool:
        heapq.heappush(self._kept, kept)
        if len(self) <= self._size:
            return True
        dropped = heapq.heappop(self._kept)
        dropped.path.unlink(missing_ok=True)
        return dropped is not kept


class _Pickler(pickle.Pickler):
    def persistent_id(self, obj: object) -> str | None:
        return POSE.name if obj is POSE else None  # It is known by its identity.


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: str) -> object:
        return POSE

"""An even draw from a stream of any length, kept on disk."""

import heapq
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Generic, TypeVar

from numpy.random import Generator

from group_models.layouts import Layout

T = TypeVar("T")


class Reservoir(Generic[T]):
    def __init__(self, folder: Path, size: int, random: Generator) -> None:
        self._folder, self._size, self._random = folder, size, random
        self._lots: list[tuple[float, int]] = []
        self._layouts: dict[str, Layout] = {}
        """They stay in memory, since a layout is known by its identity."""
        self.offered = 0

    def __len__(self) -> int:
        return len(self._lots)

    def offer(self, item: T) -> None:
        self.offered += 1
        lot = self._random.random(), self.offered
        if len(self) == self._size:
            if lot < self._lots[0]:
                return
            self._path(heapq.heappop(self._lots)[1]).unlink()
        heapq.heappush(self._lots, lot)
        with self._path(self.offered).open("wb") as file:
            _Pickler(file, self._layouts).dump(item)

    def drain(self) -> Iterator[T]:
        """Yield what was kept, in the order offered, and leave the folder as it was."""
        for number in sorted(number for _, number in self._lots):
            with self._path(number).open("rb") as file:
                item = _Unpickler(file, self._layouts).load()
            self._path(number).unlink()
            yield item

    def _path(self, number: int) -> Path:
        return self._folder / f".kept-{number}"


class _Pickler(pickle.Pickler):
    def __init__(self, file: IO[bytes], layouts: dict[str, Layout]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._layouts = layouts

    def persistent_id(self, obj: object) -> str | None:
        if not isinstance(obj, Layout):
            return None
        return self._layouts.setdefault(obj.name, obj).name


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], layouts: dict[str, Layout]) -> None:
        super().__init__(file)
        self._layouts = layouts

    def persistent_load(self, name: str) -> Layout:
        return self._layouts[name]

"""A queue that loses nothing in a burst, and its oldest items under lasting overload."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

MAX_WAIT = 0.4
"""Seconds that anything may wait. A longer wait is overload."""
OVERLOADED_WAIT = 0.05
"""In its place during overload, since a queue that never empties only adds delay."""
SPACING = 0.05
"""Seconds between the items that each topic keeps all the same, so that none is starved."""
CALM = 0.5
"""Seconds without a drop that end overload."""
MAX_BYTES = 32 << 20


class Item(NamedTuple):
    arrival: float
    """Seconds on a steady clock. Stamps play no part, as sim time may run at any speed."""
    topic: str
    handler: Callable[[Any], object]
    content: Any
    size: int = 0


class Backlog:
    def __init__(self, on_drop: Callable[[Item], object]) -> None:
        self._on_drop = on_drop
        self._items: deque[Item] = deque()
        self._bytes = 0
        self._last_kept: dict[str, float] = {}
        self._last_drop = -math.inf

    def __len__(self) -> int:
        return len(self._items)

    def add(self, item: Item) -> None:
        self._items.append(item)
        self._bytes += item.size
        while self._bytes > MAX_BYTES and len(self._items) > 1:
            self._on_drop(self._pop())

    def take(self, now: float) -> Item:
        """The oldest item that is still worth handling. The newest always is."""
        item = self._pop()
        while self._items and self._is_too_old(item, now):
            self._last_drop = now
            self._on_drop(item)
            item = self._pop()
        self._last_kept[item.topic] = item.arrival
        return item

    def rest(self, seconds: float) -> None:
        """Note time without work. It ends overload, or bursts would keep each other in it."""
        if seconds > OVERLOADED_WAIT:
            self._last_drop = -math.inf

    def _pop(self) -> Item:
        item = self._items.popleft()
        self._bytes -= item.size
        return item

    def _is_too_old(self, item: Item, now: float) -> bool:
        is_overloaded = now - self._last_drop < CALM
        is_spare = item.arrival - self._last_kept.get(item.topic, -math.inf) < SPACING
        return now - item.arrival > (OVERLOADED_WAIT if is_overloaded and is_spare else MAX_WAIT)

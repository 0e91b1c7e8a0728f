"""What has gone wrong with the input lately: counted, logged at a throttled rate, and kept."""

import math
import time
from collections.abc import Callable

from group_models.errors import clause
from group_perception.frames import SECOND

_LOG_EVERY = 10.0
_CURRENT_FOR = 5.0
_YEAR_2001 = 1_000_000_000 * SECOND


def is_wall_time(stamp: int) -> bool:
    """Simulated time starts near zero."""
    return stamp > _YEAR_2001


def mixed_clocks(stamp: int, other: int) -> str:
    """A clause to append if two stamps come from different kinds of clock."""
    if is_wall_time(stamp) == is_wall_time(other):
        return ""
    return "; sim time and wall time are mixed, so set use_sim_time alike on every node"


class Faults:
    def __init__(self, log: Callable[[str], object]) -> None:
        self.log = log
        self.dropped = 0
        self.last_drop = ""
        self._noted: dict[str, tuple[float, str]] = {}
        self._logged: dict[str, float] = {}

    def note(self, kind: str, sentence: str) -> None:
        """Keep the newest sentence of each kind."""
        now = time.monotonic()
        self._noted[kind] = now, sentence
        if now - self._logged.get(kind, -math.inf) >= _LOG_EVERY:
            self._logged[kind] = now
            self.log(sentence)

    def drop(self, topic: str, cause: object) -> None:
        self.dropped += 1
        self.last_drop = clause(cause)[:500]
        self.note(topic, f"Dropped a message on {topic}: {self.last_drop}.")

    def current(self) -> list[str]:
        now = time.monotonic()
        return [sentence for when, sentence in self._noted.values() if now - when < _CURRENT_FOR]

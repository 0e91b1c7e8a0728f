"""How long a node has listened in vain."""

import time

WATCH_PERIOD = 0.1


class Silence:
    def __init__(self) -> None:
        self.since: float | None = None
        """When input was last heard, on a steady clock. None while nothing is awaited."""
        self._watched = time.monotonic()

    def hear(self) -> None:
        self.since = time.monotonic()

    def watch(self) -> float:
        """Its length in seconds, or 0 while nothing is awaited. Call every WATCH_PERIOD."""
        now = time.monotonic()
        stalled, self._watched = now - self._watched - 2 * WATCH_PERIOD, now
        if self.since is None:
            return 0.0
        if stalled > 0:  # Input may be waiting; a node that could not listen has heard no silence.
            self.since = min(now, self.since + stalled)
        return now - self.since

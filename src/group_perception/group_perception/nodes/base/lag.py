"""How far a node is behind a topic, and which messages it then skips.

Humble tells a callback nothing of when its message came, and stamps may run at any speed. But no
message is older than the time for which its queue has not been empty.
"""

import math

MAX_WAIT = 0.4
"""Seconds for which a queue may fail to empty. Any longer is overload."""
OVERLOADED_WAIT = 0.05
"""In its place during overload, since a queue that never empties only adds delay."""
SPACING = 0.05
"""Seconds between the messages that are handled all the same, so that no topic is starved."""
CALM = 0.5
"""Seconds without a skip that end overload."""
STALL = 0.1
"""The most that one pause counts for, so that the node catches up after it."""


class Lag:
    """Times are seconds on a steady clock."""

    def __init__(self) -> None:
        self.is_behind = False
        """Whether messages may be waiting."""
        self._waited = self._counted = 0.0
        self._handled = self._skipped = -math.inf

    def is_overloaded(self, now: float) -> bool:
        return now - self._skipped < CALM

    def is_starved(self, now: float) -> bool:
        return now - self._handled >= SPACING

    def fall_behind(self, now: float) -> None:
        if not self.is_behind:
            self.is_behind, self._waited, self._counted = True, 0.0, now

    def catch_up(self) -> None:
        self.is_behind = False

    def admits(self, now: float) -> bool:
        """Whether to handle the message that has just been taken."""
        if not self.is_behind:
            if now - self._handled > 2 * SPACING:  # Or bursts would keep each other in overload.
                self._skipped = -math.inf
            return True
        self._waited += min(now - self._counted, STALL)
        self._counted = now
        limit = OVERLOADED_WAIT if self.is_overloaded(now) else MAX_WAIT
        if self._waited <= limit or self.is_starved(now):
            return True
        self._skipped = now
        return False

    def note_handled(self, now: float) -> None:
        self._handled = now

"""Judges each stamp against those before it."""

from enum import Enum, auto

from group_perception.frames import SECOND
from group_perception.problems import Problems

MAX_LATENESS = SECOND
"""A stamp further back than this is a new start, such as a looping bag."""
STUCK_FRAMES = 10
STEADY_FRAMES = 10


class Arrival(Enum):
    IN_ORDER = auto()
    LATE = auto()
    """A duplicate, or overtaken by a newer frame."""
    RESTART = auto()
    """Time has jumped back, or the coordinates are another frame's."""


class Timeline:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self.stamp: int | None = None
        """Of the newest frame in order."""
        self.frame_id = ""
        self.late_frames = 0
        self._late_in_a_row = 0
        self._since_restart = STEADY_FRAMES

    def admit(self, stamp: int, frame_id: str) -> Arrival:
        if self.stamp is not None and frame_id != self.frame_id:
            self.stamp, self.frame_id = stamp, frame_id
            return Arrival.RESTART
        self.frame_id = frame_id
        behind = -1 if self.stamp is None else self.stamp - stamp
        if 0 <= behind <= MAX_LATENESS:
            self.late_frames += 1
            self._late_in_a_row += 1
            if self._late_in_a_row == STUCK_FRAMES:
                self._problems.report(
                    "stamps",
                    f"Stamps do not advance past {(stamp + behind) / SECOND:.3f} s;"
                    " the publisher must stamp each message with the time of its measurement.",
                )
            return Arrival.LATE

        self.stamp, self._late_in_a_row = stamp, 0
        if behind < 0:
            self._since_restart += 1
            if self._since_restart >= STEADY_FRAMES:
                self._problems.clear("stamps")
            return Arrival.IN_ORDER
        if self._since_restart < STEADY_FRAMES:
            self._problems.report(
                "stamps",
                f"Stamps keep jumping back by {behind / SECOND:.4g} s;"
                " publishers are using different clocks, such as sim time and wall time.",
            )
        self._since_restart = 0
        return Arrival.RESTART

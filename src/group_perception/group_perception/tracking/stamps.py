"""Judges each stamp against those before it."""

from enum import Enum, auto

from group_perception.frames import MAX_RATE, SECOND
from group_perception.problems import Problems

MAX_LATENESS = SECOND
"""A stamp further back than this is a new start, such as a looping bag."""
STUCK_FRAMES = 10
STEADY_FRAMES = 10
RATE_SLOTS = 40
"""The rate is counted in this many parts of a second, so that a refusal leaves no long gap."""


class Arrival(Enum):
    IN_ORDER = auto()
    LATE = auto()
    """A duplicate, overtaken by a newer frame, or past the limit on rate."""
    RESTART = auto()
    """Time has jumped back, or the coordinates are another frame's."""


class StampFilter:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self.stamp: int | None = None
        """Of the newest frame in order."""
        self.frame_id = ""
        self.late_frames = self.excess_frames = 0
        self._slot = self._frames_in_slot = 0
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

        if self._is_excess(stamp):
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

    def _is_excess(self, stamp: int) -> bool:
        slot, allowed = stamp * RATE_SLOTS // SECOND, MAX_RATE // RATE_SLOTS
        if slot != self._slot:
            if self._frames_in_slot <= allowed:
                self._problems.clear("excess")
            self._slot, self._frames_in_slot = slot, 0
        self._frames_in_slot += 1
        if self._frames_in_slot <= allowed:
            return False
        self.excess_frames += 1
        self._problems.report(
            "excess",
            f"The input rate is over the limit of {MAX_RATE} Hz, so some frames are refused;"
            " lower it, or check the unit of time.",
        )
        return True

"""What joining reports, and is told. The numbers are those of `group_msgs/action/JoinGroup`."""

from enum import Enum, IntEnum, auto


class State(IntEnum):
    SEARCHING = 1
    APPROACHING = 2
    WAITING = 3
    ENTERING = 4
    BACKING_OFF = 5
    STOPPED = 6


class Outcome(IntEnum):
    UNKNOWN = 0
    JOINED = 1
    REFUSED = 2
    NO_VERDICT = 3
    UNREACHABLE = 4
    NO_GROUP = 5
    TIMED_OUT = 6
    STALE_INPUT = 7
    NO_NAVIGATION = 8
    CANCELED = 9
    PREEMPTED = 10
    INVALID_GOAL = 11


class Navigation(Enum):
    """How the navigator fares with the newest goal."""

    UNDER_WAY = auto()
    ARRIVED = auto()
    FAILED = auto()

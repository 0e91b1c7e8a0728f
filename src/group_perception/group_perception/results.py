"""What the pipeline gives out. Points and directions on the floor are complex numbers, x + yj."""

from enum import Enum, IntEnum
from typing import NamedTuple


class Behavior(IntEnum):
    UNKNOWN = 0
    ACCOMMODATE = 1
    IGNORE = 2


class Reason(Enum):
    """Why a decision is UNKNOWN."""

    NONE = ""
    WARMING_UP = "warming up"
    UNCERTAIN = "uncertain"
    MEMBER_LOST = "member lost"
    NEWCOMER_LOST = "newcomer lost"
    TOO_FEW_JOINTS = "too few joints"
    IMPLAUSIBLE_BODY = "implausible body"
    GROUP_TOO_LARGE = "group too large"
    STALE_INPUT = "stale input"
    NEWCOMER_JOINED = "newcomer joined"
    NEWCOMER_LEFT = "newcomer left"
    GROUP_DISSOLVED = "group dissolved"
    RECONFIGURED = "reconfigured"


class Pose(NamedTuple):
    position: complex
    yaw: float


class Group(NamedTuple):
    """People who stand together, and the ring on which they stand."""

    id: str
    member_ids: tuple[str, ...]
    center: complex
    radius: float


class Opening(NamedTuple):
    """Where a group has room for a newcomer, whether or not it would welcome one."""

    group: Group
    openness: float
    """From 0 for no way in to 1 for a wide one that the members can see."""
    entry: Pose | None
    """None if every way is blocked."""


class Decision(NamedTuple):
    """How one group treats one newcomer, as of the input stamped `stamp`."""

    stamp: int
    group: Group
    newcomer_id: str
    behavior: Behavior
    p_accommodate: float
    """0.5 while there is no estimate."""
    reason: Reason
    ended: bool = False
    """True on an encounter's last decision, which is always UNKNOWN."""
    influence: tuple[float, ...] = ()
    """Each member's share in the estimate; empty without one."""
    approach: Pose | None = None
    """Where to join (ACCOMMODATE) or wait (IGNORE)."""
    blocked_by: tuple[str, ...] = ()
    """The people whom `reason` is about, if it is about anyone."""


def explain(decision: Decision) -> str:
    """Why there is no verdict, such as "member lost (p2, p3)"."""
    who = f" ({', '.join(decision.blocked_by)})" if decision.blocked_by else ""
    return decision.reason.value + who

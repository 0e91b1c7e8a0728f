"""What a group is asked to do, and the terms on which it counts as a welcome."""

from typing import NamedTuple


class Cues(NamedTuple):
    """What the sensor gives of every member. No label rests on anything else."""

    headings: bool = True
    heads: bool = False
    arms: bool = False


class Reaction(NamedTuple):
    style: str
    time: float
    """Seconds into the scene at which it begins."""
    toward: complex
    """A place outside the ring, x + iy, from which the group expects the newcomer."""
    gap: float = 0.0
    """Metres between members' centres that a style with a step clears along that way in."""
    under_way: bool = False
    """Whether nobody saw it begin, so that a welcome must show at any one moment."""
    cues: Cues = Cues()
    other: complex | None = None
    """From where it expects a second newcomer, if there is one in the scene."""

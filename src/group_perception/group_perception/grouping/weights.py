"""What the detector trades off. docs/groups.md has the method."""

from typing import NamedTuple


class Weights(NamedTuple):
    stride: float = 0.5
    """Metres from a person to their focus, the place in front that they attend to."""
    stretch: float = 0.2
    """How readily two people's strides lengthen together, as in a wide ring."""
    spacing: float = 1.4
    """Metres between the foci of a pair who only just belong together, in an empty room."""
    crowding: float = 0.75
    """How fast stride and spacing shrink to half with neighbours who face elsewhere."""
    walking_speed: float = 0.47
    """Metres per second at which nobody stands with anyone."""
    doorstep: float = 0.9
    """Metres outside the ring of the others at which nobody is a member."""
    inertia: float = 0.33
    """How much nearer settled company counts, and how much farther anyone else."""
    memory: float = 4.5
    """Seconds over which headings and company are remembered."""

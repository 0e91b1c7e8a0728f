"""What the detector trades off. Costs read as negative log odds; docs/groups.md has the model."""

from typing import NamedTuple


class Weights(NamedTuple):
    company: float = 1.2
    """Gain for each member after the first."""
    stride: float = 0.5
    """Metres by which the members' mean heading moves the centre off their mean position."""
    radius: float = 0.75
    """Metres of ring radius that cost 1."""
    roundness: float = 1.3
    """Weight of members standing outside the ring."""
    facing: float = 3.0
    """Cost of a member who faces at right angles to the centre."""
    blocked: float = 1.5
    """Cost of a member who stands right behind another."""
    walking_speed: float = 0.65
    """Metres per second that cost 1."""
    inertia: float = 2.0
    """Cost of splitting a settled group, or of merging two."""
    heading_time: float = 3.0
    """Seconds over which headings are averaged."""
    settling_time: float = 8.0
    """Seconds in which a group's inertia builds up."""

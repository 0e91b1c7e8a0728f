"""The settings of a robot's head camera."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from numpy.random import Generator

from group_training.simulation.motion import SimulationError, one_of, pick, skewed
from group_training.simulation.sensors import Sensor

HiddenJoints = Literal["omitted", "guessed", "on_occluder"]

WIDE, NARROW = (87.0, 58.0), (69.0, 42.0)
"""The fields of view of a RealSense D435's depth and colour images."""
_FIELDS = {WIDE: 0.35, NARROW: 0.3, (58.0, 45.0): 0.08, (75.0, 65.0): 0.12, (110.0, 70.0): 0.15}
_HIDDEN_JOINTS: dict[HiddenJoints, float] = {"omitted": 0.6, "guessed": 0.28, "on_occluder": 0.12}


@dataclass(frozen=True)
class HeadCamera:
    """A depth camera that looks along a robot's heading, with a tracker of coco17 skeletons."""

    field_of_view: tuple[float, float] = WIDE
    """Degrees, across and from top to bottom."""
    height: float = 1.2
    tilt: float = 0.0
    """Degrees above the horizon."""
    rate: float = 15.0
    dropped_frames: float = 0.0
    depth_noise: float = 0.02
    """Metres of deviation along the ray at a range of 2 m. It grows as the range to the 1.5."""
    missing_joints: float = 0.02
    """The share of joints that are lost for no reason."""
    least_joints: int = 5
    """With fewer visible, a person is not detected."""
    hidden_joints: HiddenJoints = "omitted"
    """`guessed` fits a body at rest; `on_occluder` gives some the depth of whoever hides them."""
    brief_mirroring: float = 0.05
    """The share of the time in which a back has left and right swapped, in spells of up to 1 s."""
    lasting_mirroring: float = 0.1
    """The chance that a person's back is mirrored for good, from the start or from some moment."""
    forgets_after: float = 1.0
    """Seconds undetected after which a person gets a new id."""

    def __post_init__(self) -> None:
        if not all(0 < angle < 180 for angle in self.field_of_view):
            raise SimulationError(
                f"A field of view must lie between 0 and 180 degrees, not {self.field_of_view}."
            )
        if self.hidden_joints not in get_args(HiddenJoints):
            raise SimulationError(
                f"hidden_joints must be one of {', '.join(get_args(HiddenJoints))},"
                f" not {self.hidden_joints!r}."
            )

    @property
    def sensor(self) -> Sensor:
        """The faults that do not depend on where people stand."""
        return Sensor(
            self.rate, dropped_frames=self.dropped_frames, missing_joints=self.missing_joints
        )

    @property
    def image_edges(self) -> tuple[float, float]:
        """The greatest x / z and y / z that the image shows, in the optical frame."""
        across, upright = (math.tan(math.radians(angle) / 2) for angle in self.field_of_view)
        return across, upright


def draw_camera(rng: Generator) -> HeadCamera:
    """Any camera that a lab might mount: the lower it sits, the more it is tilted up."""
    height = rng.triangular(0.6, 1.2, 1.7)
    return HeadCamera(
        field_of_view=pick(rng, _FIELDS),
        height=height,
        tilt=math.degrees(math.atan2(1.2 - height, 2.0)) + one_of(rng, (0.0, rng.normal(0, 5))),
        rate=pick(rng, {6.0: 0.05, 10.0: 0.2, 15.0: 0.4, 20.0: 0.1, 30.0: 0.25}),
        dropped_frames=one_of(rng, (0.0, skewed(rng, 0, 0.08))),
        depth_noise=skewed(rng, 0.005, 0.05),
        missing_joints=one_of(rng, (0.0, skewed(rng, 0, 0.12))),
        least_joints=int(rng.integers(3, 9)),
        hidden_joints=pick(rng, _HIDDEN_JOINTS),
        brief_mirroring=one_of(rng, (0.0, skewed(rng, 0, 0.25))),
        lasting_mirroring=one_of(rng, (0.0, 0.0, 0.15, 0.5)),
        forgets_after=one_of(rng, (0.3, 1.0, 1.0, 2.0, math.inf)),
    )

"""What a tracker makes of the true motion."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from group_models.layouts import Layout
from group_training.simulation.motion import (
    Array,
    Motion,
    SimulationError,
    one_of,
    pick,
    skewed,
    unit,
)
from group_training.simulation.reactions.reaction import Cues

_RATES = {5: 3, 8: 3, 10: 14, 12.5: 5, 15: 20, 20: 15, 25: 10, 30: 17, 40: 9, 60: 3, 120: 1}
_FACE = ("nose", "eye", "ear")
_UNSEEN = {
    (): 0.68,
    _FACE: 0.07,
    ("eye",): 0.04,
    ("ear",): 0.04,
    ("eye", "ear"): 0.06,
    ("knee", "ankle"): 0.05,
    ("hip", "knee", "ankle"): 0.02,
    (*_FACE, "elbow", "wrist", "knee", "ankle"): 0.04,
}


@dataclass(frozen=True)
class Sensor:
    """A tracker. With the defaults it is ideal: skeletons at 40 Hz, and no faults."""

    rate: float = 40.0
    jitter: float = 0.0
    """How far a stamp may be off, as a share of the frame interval, below 0.5."""
    dropped_frames: float = 0.0
    joint_noise: float = 0.0
    """Metres of deviation, on each axis."""
    position_noise: float = 0.0
    """The same, for a whole person."""
    heading_noise: float = 0.0
    """Radians of deviation, for pose-only people."""
    correlated: float = 0.0
    """The share of the noise's variance that lasts about a second."""
    missing_joints: float = 0.0
    unseen: tuple[str, ...] = ()
    """Endings of the names of joints that it never gives, such as "ear"."""
    occlusions: int = 0
    """How many times someone vanishes, for up to 0.4 s."""
    pose_only: float = 0.0
    """The chance that a person has no skeleton."""
    head_share: float | None = 0.0
    """A pose's yaw: 0 for the torso's, 1 for the head's, None for no heading."""
    flips: int = 0
    """How many times someone's heading is reversed, for a moment, a few seconds or for good."""
    depth_jumps: int = 0
    """How many times someone is put up to 0.55 m too near or too far, for up to 4 s."""
    scene_shifts: int = 0
    """How many times localisation moves everyone by up to 1 m."""

    def __post_init__(self) -> None:
        if not 1 <= self.rate <= 1000:
            raise SimulationError(f"The rate must lie between 1 and 1000 Hz, not {self.rate}.")

    def cues(self, *, has_joints: bool = True) -> Cues:
        """What it gives of everyone, in a layout with joints or without."""
        skeletons, poses = has_joints and self.pose_only < 1, not has_joints or self.pose_only > 0
        faces = not {"ear", "eye"} <= set(self.unseen)
        return Cues(
            headings=self.head_share is not None,
            heads=(faces or not skeletons) and ((self.head_share or 0.0) > 0.8 or not poses),
            arms=not poses and not {"elbow", "wrist"} & set(self.unseen),
        )

    def sample(self, rng: Generator, duration: float) -> tuple[Array, Array]:
        """The true times of the frames, and the times that their stamps claim."""
        times = np.arange(np.ceil(duration * self.rate) + 1) / self.rate
        kept = rng.random(len(times)) >= self.dropped_frames
        error = rng.uniform(-1, 1, len(times)) * self.jitter / self.rate
        kept[[0, -1]], error[[0, -1]] = True, 0.0
        return times[kept], (times + error)[kept]

    def joints(self, rng: Generator, times: Array, points: Array, layout: Layout) -> Array:
        """Noise and gaps in (times, people, joints, 3)."""
        people, joints = points.shape[1:3]
        points = points + self._noise(rng, times, (people, joints, 3), self.joint_noise)
        points[..., :2] += self._noise(rng, times, (people, 1, 2), self.position_noise / 2)
        if self.missing_joints:
            points[self.lost_joints(rng, times, (people, joints))] = np.nan
        points[:, :, [name.endswith(self.unseen) for name in layout.joints]] = np.nan
        return points

    def lost_joints(self, rng: Generator, times: Array, shape: tuple[int, int]) -> Array:
        """(times, people, joints): those that go missing, for a frame or for a moment."""
        spell = (times / one_of(rng, (1 / self.rate, 0.3))).round().astype(int)
        return (rng.random((spell[-1] + 1, *shape)) < self.missing_joints)[spell]

    def poses(self, rng: Generator, times: Array, motion: Motion) -> Array:
        """(times, people, 2, 3) in the pose layout."""
        people = motion.torso.shape[1]
        x, y = np.moveaxis(self._noise(rng, times, (2, people), self.position_noise), 1, 0)
        head_share = np.nan if self.head_share is None else self.head_share
        yaw = motion.torso + head_share * motion.neck
        error = self._noise(rng, times, (people,), self.heading_noise)
        if self.heading_noise > 0.3:  # A poor head tracker is now and then far off.
            error *= 0.8 + 0.12 * np.minimum((error / self.heading_noise) ** 2, 9)
        position = motion.position + x + 1j * y
        ends = np.stack([position, position + unit(yaw + error)], axis=-1)
        return np.stack([ends.real, ends.imag, 0 * ends.real], axis=-1)

    def visibility(self, rng: Generator, times: Array, people: int) -> Array:
        """(times, people): who is in each frame."""
        visible = np.ones((len(times), people), dtype=bool)
        # Far enough apart that two never join into a longer one.
        seconds = rng.permutation(np.arange(1, int(times[-1])))
        for start in seconds[: self.occlusions] + rng.uniform(0, 0.3):
            hidden = (times > start) & (times < start + rng.uniform(0.05, 0.4) - 1 / self.rate)
            visible[hidden, rng.integers(people)] = False
        return visible

    def _noise(self, rng: Generator, times: Array, shape: tuple[int, ...], scale: float) -> Array:
        return noise(rng, times, shape, scale, self.correlated)


def noise(
    rng: Generator, times: Array, shape: tuple[int, ...], scale: float, correlated: float
) -> Array:
    """(times, *shape) of deviation `scale`. A share of its variance lasts about a second."""
    if not scale:
        return np.zeros((len(times), *shape))
    ticks = times / rng.uniform(0.3, 1.0)
    knot = ticks.astype(int)
    knots = rng.standard_normal((knot[-1] + 2, *shape), dtype=np.float32)
    # A quarter turn from knot to knot keeps the variance constant.
    angle = (np.pi / 2 * (ticks - knot)).reshape(-1, *[1] * len(shape)).astype(np.float32)
    slow = knots[knot] * np.cos(angle) + knots[knot + 1] * np.sin(angle)
    white = rng.standard_normal(slow.shape, dtype=np.float32)
    return scale * (correlated**0.5 * slow + (1 - correlated) ** 0.5 * white)


def draw_sensor(rng: Generator) -> Sensor:
    pose_only = pick(rng, {0.0: 0.52, 0.4: 0.08, 1.0: 0.4})
    sensor = Sensor(
        rate=pick(rng, {float(rate): weight for rate, weight in _RATES.items()}),
        pose_only=pose_only,
        head_share=one_of(rng, (0.0, 0.0, 1.0, 1.0, rng.random())),
    )
    if pose_only == 1 and rng.random() < 0.15:
        sensor = replace(sensor, head_share=None)
    quality = pick(rng, {"ideal": 0.17, "fair": 0.58, "poor": 0.25})
    if quality == "ideal":
        return sensor
    poor = quality == "poor"
    return replace(
        sensor,
        jitter=one_of(rng, (0.0, rng.uniform(0, 0.35))),
        dropped_frames=one_of(rng, (0.0, skewed(rng, 0, min(0.15, sensor.rate / 150)))),
        joint_noise=rng.uniform(0.015, 0.04) if poor else skewed(rng, 0.001, 0.02),
        position_noise=skewed(rng, 0.02, 0.08) if poor else skewed(rng, 0, 0.025),
        heading_noise=np.radians(rng.uniform(14, 30) if poor else skewed(rng, 0.5, 12)),
        correlated=rng.uniform(0.8, 0.98) if poor else one_of(rng, (0.0, rng.random())),
        missing_joints=one_of(rng, (0.0, skewed(rng, 0, 0.25))),
        unseen=pick(rng, _UNSEEN),
        occlusions=one_of(rng, (0, 0, 0, 1, 3)),
        flips=pick(rng, {0: 0.85, 1: 0.11, 3: 0.04}),
        depth_jumps=pick(rng, {0: 0.85, 1: 0.11, 3: 0.04}),
        scene_shifts=pick(rng, {0: 0.92, 1: 0.08}),
    )

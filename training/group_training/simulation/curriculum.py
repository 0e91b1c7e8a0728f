"""The scenes that train the default model, and the styles that it never sees."""

import numpy as np

from group_training.simulation.motion import Stream, one_of, pick, skewed
from group_training.simulation.recorded import MotionLibrary
from group_training.simulation.scene import Trial, simulate
from group_training.simulation.sensors import Sensor
from group_training.simulation.styles import STYLES

HELD_OUT = ("redistribute", "unfold", "two_steps", "drift", "huddle", "look_elsewhere")
_TRAINED = [style for style in STYLES if style not in HELD_OUT]
_PARTY_SHARE = 0.3
_QUIET = {"approach": 0.76, "under_way": 0.06, "passer_by": 0.1, "bystander": 0.08}
# At a party people come from a few steps away, so a reaction often precedes its encounter.
_PARTY = {"approach": 0.25, "under_way": 0.4, "passer_by": 0.15, "bystander": 0.2}


def training_scene(
    seed: int,
    *,
    layout: str = "coco17",
    motion: MotionLibrary | None = None,
    reactions: bool = True,
) -> Trial:
    rng = Stream.CURRICULUM.of(seed)
    party = rng.random() < _PARTY_SHARE and layout == "coco17"
    head_tracker = Sensor(
        rate=one_of(rng, (10.0, 15.0)),
        pose_only=1.0,
        head_share=rng.uniform(0.7, 1.0),
        position_noise=skewed(rng, 0.015, 0.06),
        heading_noise=np.radians(rng.uniform(10, 30)),
        correlated=rng.uniform(0.85, 0.98),
    )
    return simulate(
        seed,
        styles=_TRAINED,
        situation=pick(rng, _PARTY if party else _QUIET),
        liveliness=rng.uniform(1.5, 3.0) if party else None,
        sensor=head_tracker if party else None,
        layout=layout,
        motion=motion,
        reactions=reactions,
    )

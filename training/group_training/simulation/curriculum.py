"""The scenes that train the default model, and the styles that it never sees."""

import numpy as np

from group_training.simulation.bodies.recorded import MotionLibrary
from group_training.simulation.motion import Stream, one_of, pick, skewed
from group_training.simulation.reactions.styles import STYLES, WALKING_OFF
from group_training.simulation.scene import Trial, simulate
from group_training.simulation.sensors import Sensor

HELD_OUT = ("redistribute", "unfold", "two_steps", "drift", "huddle", "look_elsewhere")
_TRAINED = [style for style in STYLES if style not in HELD_OUT]
# At a party, who walks off says nothing of who is welcome.
_AT_HAND = [style for style in _TRAINED if style not in (*WALKING_OFF, "far_step")]
_PARTY_SHARE = 0.35
_QUIET = {
    "approach": 0.72,
    "under_way": 0.05,
    "at_hand": 0.08,
    "passer_by": 0.09,
    "bystander": 0.06,
}
_PARTY = {"at_hand": 0.8, "passer_by": 0.08, "bystander": 0.12}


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
        position_noise=skewed(rng, 0.01, 0.05),
        heading_noise=np.radians(rng.uniform(8, 26)),
        correlated=rng.uniform(0.85, 0.98),
    )
    situation = pick(rng, _PARTY if party else _QUIET)
    return simulate(
        seed,
        styles=_AT_HAND if situation == "at_hand" else _TRAINED,
        situation=situation,
        liveliness=rng.triangular(0.3, 2.0, 3.0) if party else None,
        sensor=head_tracker if party else None,
        layout=layout,
        motion=motion,
        reactions=reactions,
    )

"""The scenes that train the shipped models, and the styles that they never see."""

from numpy.random import Generator

from group_training.simulation.bodies.gestures import HELD_OUT_FORMS
from group_training.simulation.bodies.recorded import MotionLibrary
from group_training.simulation.camera.head_camera import draw_camera
from group_training.simulation.motion import Stream, one_of, pick, skewed
from group_training.simulation.reactions.styles import NEED_ARMS, STYLES
from group_training.simulation.scene import Trial, simulate
from group_training.simulation.sensors import Sensor

HELD_OUT = ("redistribute", "unfold", "two_steps", "drift", "huddle", "look_elsewhere")
_TRAINED = [style for style in STYLES if style not in HELD_OUT]
_KINDS = {"usual": 0.55, "party": 0.27, "signs": 0.18}
_CAMERA_SHARE = 0.45
# A reaction whose start nobody saw is left out: it cannot be told from how the group stood.
_SITUATIONS = {
    "approach": 0.7,
    "at_hand": 0.18,
    "passer_by": 0.03,
    "bystander": 0.04,
    "two_newcomers": 0.05,
}
_LEAD_INS = {(0, 0): 0.45, (0, 10): 0.45, (10, 20): 0.1}


def training_scene(
    seed: int,
    *,
    layout: str = "coco17",
    motion: MotionLibrary | None = None,
    reactions: bool = True,
) -> Trial:
    rng = Stream.CURRICULUM.of(seed)
    kind = pick(rng, _KINDS) if layout == "coco17" else "usual"
    filmed = rng.random() < _CAMERA_SHARE and kind != "party" and layout == "coco17"
    situation = pick(rng, _SITUATIONS)
    if filmed and situation in ("passer_by", "bystander"):
        situation = "approach"  # Such a robot would look elsewhere.
    label = one_of(rng, ("accommodate", "ignore"))
    # A style keeps an ignoring group from making room by chance. Nothing keeps real people from it.
    unbridled = kind == "party" and label == "ignore" and rng.random() < 0.5
    styles = NEED_ARMS if kind == "signs" else _TRAINED
    return simulate(
        seed,
        label=label,
        styles=["carry_on"] if unbridled else styles,
        situation=situation,
        liveliness=rng.triangular(1.0, 2.0, 3.0) if kind == "party" else None,
        sensor=_party_tracker(rng) if kind == "party" else None,
        camera=draw_camera(rng) if filmed else None,
        layout=layout,
        motion=motion,
        reactions=reactions and not unbridled,
        without_forms=HELD_OUT_FORMS,
        lead_in=rng.uniform(*pick(rng, _LEAD_INS)),
    )


def _party_tracker(rng: Generator) -> Sensor:
    """Positions and one noisy heading, most often the head's."""
    return Sensor(
        rate=one_of(rng, (10.0, 15.0)),
        pose_only=1.0,
        head_share=one_of(rng, (0.0, 1.0, rng.uniform(0.5, 1.0))),
        position_noise=skewed(rng, 0.005, 0.04),
        heading_noise=rng.uniform(0.05, 0.3),
        correlated=rng.uniform(0.6, 0.95),
        flips=pick(rng, {0: 0.9, 1: 0.1}),
        depth_jumps=pick(rng, {0: 0.85, 1: 0.15}),
    )

"""Whether two ways of running one model reach the same decisions, on simulated scenes."""

from collections.abc import Sequence
from itertools import count, groupby, islice
from typing import NamedTuple

from group_models.inference import Model
from group_models.layouts import POSE
from group_perception.frames import Frame
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior, Decision
from group_training.simulation import training_scene

FIRST_SEED = 7_000_000
"""Beyond every seed that training uses."""

Scenes = Sequence[Sequence[Frame]]


class Agreement(NamedTuple):
    verdicts: int
    """Ticks at which the reference said accommodate or ignore."""
    changed_ticks: int
    changed_scenes: int
    """In which the verdicts came in another order, and not just a tick sooner or later."""
    probability_error: float


def scenes_with_joints(layout: str, scenes: int) -> Scenes:
    drawn = (training_scene(seed, layout=layout).frames for seed in count(FIRST_SEED))
    embodied = (f for f in drawn if any(person.layout is not POSE for person in f[0].people))
    return list(islice(embodied, scenes))


def decide(model: Model, scenes: Scenes) -> list[list[Decision]]:
    return [list(Pipeline(model).run(frames)) for frames in scenes]


def agreement(found: list[list[Decision]], reference: list[list[Decision]]) -> Agreement:
    scenes = list(zip(found, reference, strict=True))
    pairs = [pair for ours, theirs in scenes for pair in zip(ours, theirs, strict=False)]
    return Agreement(
        sum(theirs.behavior is not Behavior.UNKNOWN for _, theirs in pairs),
        sum(ours.behavior is not theirs.behavior for ours, theirs in pairs),
        sum(_story(ours) != _story(theirs) for ours, theirs in scenes),
        max((abs(ours.p_accommodate - theirs.p_accommodate) for ours, theirs in pairs), default=0),
    )


def _story(decisions: list[Decision]) -> list[tuple[str, Behavior]]:
    by_newcomer = sorted(decisions, key=lambda decision: decision.newcomer_id)
    return [state for state, _ in groupby((d.newcomer_id, d.behavior) for d in by_newcomer)]

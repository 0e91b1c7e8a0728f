import numpy as np
import pytest

from benchmarks.accuracy.phantoms import linear
from benchmarks.accuracy.phantoms.scoring import PARTS, replay, table
from group_models.geometric import GeometricRule
from group_perception.frames import SECOND, Frame
from group_training.encounters.phantom import PLAIN, PhantomSettings, SceneFinder
from synthetic.scenes import people_at, pose


class Constant(GeometricRule):
    def __init__(self, probability):
        self.probability = probability

    def classify(self, history, present, embeddings):
        return np.full(len(present), self.probability, np.float32), present


@pytest.fixture(scope="module")
def scenes():
    members = people_at(0, welcome=False, figure=pose)[1:]
    frames = (Frame(number * SECOND // 5, members) for number in range(5 * 22))
    return list(SceneFinder("still", PhantomSettings()).find(frames))


def test_a_model_that_never_decides_finds_nothing_and_reaches_nothing(scenes):
    models = {"always": Constant(1.0), "never": Constant(0.5), "rule": GeometricRule()}
    outcomes = {(name, s): [] for name in models for s in ("small", "single", "step", "turn")}
    for style in (None, PLAIN):
        for name, outcome in zip(models, replay(scenes[0], style, [*models.values()]), strict=True):
            outcomes[name, style] = [outcome]
    rows = {row.split("  ")[0]: row.count("(1/1)") for row in table("", outcomes)}
    assert rows["Real: false welcome of 1 s or more"] == rows["Real: IGNORE reached"] == 1
    assert rows["Real: no verdict"] == 1
    assert rows["Simulated: plain welcome found"] == 2
    assert outcomes["always", PLAIN][0].delay >= 0


def test_the_linear_baseline_learns_a_plain_welcome(scenes):
    *known, unseen = scenes
    runs = [
        linear.sample("motion", scene, style, number % linear.FOLDS)
        for number, scene in enumerate(known)
        for style in (None, PLAIN)
    ]
    model, _ = linear.fit("motion", runs)
    assert replay(unseen, None, [model])[0].welcomed == 0
    assert replay(unseen, PLAIN, [model])[0].welcomed > 1


def test_the_parts_share_no_moment():
    for one in PARTS["development"]:
        for other in PARTS["test"]:
            assert set(one.files).isdisjoint(other.files) or one.end <= other.start

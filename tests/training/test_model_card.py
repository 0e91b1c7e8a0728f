"""The shipped weights are those that docs/model-card.md describes, and behave as it says."""

import cmath
import hashlib
import math
from collections import defaultdict
from pathlib import Path

import pytest
from scipy.stats import binomtest

from group_models.architecture import SHIPPED_PRESETS
from group_models.inference import DEFAULT_MODEL, find_model_file, load_model
from group_models.model_file import read_model_file
from group_perception.bodies import sight
from group_perception.intake import InputSettings
from group_perception.pipeline import Pipeline
from group_perception.recordings import read_recording
from group_perception.results import Behavior
from group_training.simulation import ACCOMMODATING, STYLES, Sensor, simulate
from synthetic.scenes import REACTION, approach, ease, edit, pose, skeleton, verdicts

ROOT = Path(__file__).parents[2]
CARD = " ".join((ROOT / "docs/model-card.md").read_text().split())
FIRST_SEED = 9_000_000


@pytest.fixture(scope="module", params=SHIPPED_PRESETS)
def model(request):
    return load_model(request.param, "cpu")


def decide(model, frames):
    return list(Pipeline(model, batched=True).run(frames))


def is_welcomed(model, seed, **options):
    trial = simulate(seed, **options)
    own = (d for d in decide(model, trial.frames) if d.newcomer_id == trial.labels[0].newcomer)
    return Behavior.ACCOMMODATE in verdicts(own)


@pytest.mark.parametrize("name", SHIPPED_PRESETS)
def test_the_card_names_these_weights_of_the_presets_network(name):
    path = find_model_file(name)
    assert read_model_file(path).info.architecture == SHIPPED_PRESETS[name]
    assert hashlib.sha256(path.read_bytes()).hexdigest()[:12] in CARD
    assert f"{int(read_model_file(path).info.trained_on.split()[0]):,} [simulated" in CARD
    assert path.stat().st_size < 3e6


def test_the_demo_is_a_welcome_and_then_a_refusal(model):
    encounters = defaultdict(list)
    for each in decide(
        model, read_recording(ROOT / "src/group_bringup/bags/demo", InputSettings())
    ):
        encounters[each.group.id].append(each)
    welcome, refusal = map(verdicts, encounters.values())
    assert (welcome[-1], refusal) == (Behavior.ACCOMMODATE, [Behavior.IGNORE])


@pytest.mark.parametrize("model", [DEFAULT_MODEL], indirect=True)
@pytest.mark.parametrize(
    ("words", "welcome", "worse"),
    [("the rate was about", False, "greater"), ("| Welcomes found |", True, "less")],
)
def test_other_scenes_bear_out_the_cards_rates(model, words, welcome, worse):
    stated = float(CARD.split(words)[1].split()[0]) / 100
    styles = [style for style in STYLES if (style in ACCOMMODATING) == welcome] * 2
    count = sum(is_welcomed(model, FIRST_SEED + n, styles=[s]) for n, s in enumerate(styles))
    assert binomtest(count, len(styles), stated, worse).pvalue > 0.005


@pytest.mark.parametrize(("style", "least", "most"), [("wave_in", 6, 12), ("raised_palm", 0, 1)])
def test_arms_alone_decide(model, style, least, most):
    options = {"styles": [style], "sensor": Sensor(rate=15.0), "liveliness": 0.5}
    assert least <= sum(is_welcomed(model, FIRST_SEED + n, **options) for n in range(12)) <= most


def moved(figure, who, step, facing=None):
    """A still group, of which `who` take a step and turn to face a direction, for good."""

    def change(time, person):
        (seen,), done = sight([person]), ease(time, REACTION + 1, 1.0)
        if person.id not in who:
            return person
        turn = 0 if facing is None else cmath.phase(cmath.rect(1, facing) / seen.facing)
        yaw = cmath.phase(seen.facing) + done * turn
        return figure(person.id, seen.position + done * step, yaw)

    return edit(approach(welcome=False, seconds=9, rate=15.0, figure=figure), change)


EVERYONE = "m0", "m1", "m2"


@pytest.mark.parametrize("figure", [pose, skeleton])
@pytest.mark.parametrize(
    "move",
    [
        pytest.param(((), 0), id="nobody moves at all"),
        pytest.param((["m0"], 0.2j), id="a shuffle"),
        pytest.param((["m0"], -0.36 + 0.17j), id="a recoil"),
        pytest.param((EVERYONE, -0.6), id="all back away"),
        pytest.param((["m0"], 0.7j, 2.0), id="stepping out"),
        pytest.param((EVERYONE, 0, math.pi / 4), id="turning to something beside"),
    ],
)
def test_what_only_looks_like_a_welcome_is_ignoring(model, figure, move):
    assert verdicts(decide(model, moved(figure, *move))) == [Behavior.IGNORE]


@pytest.mark.parametrize("figure", [pose, skeleton])
def test_a_silent_step_that_clears_the_way_is_a_welcome_by_whoever_made_it(model, figure):
    last = decide(model, moved(figure, ["m0"], 0.6j))[-2]
    shares = dict(zip(last.group.member_ids, last.influence, strict=True))
    assert last.behavior is Behavior.ACCOMMODATE
    assert 0.7 < shares["m0"] < 0.99

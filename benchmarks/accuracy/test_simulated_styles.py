"""The benchmarks of simulated styles and gestures."""

import math

import numpy as np
import pytest

from benchmarks.accuracy import gestures, held_out
from benchmarks.support.simulated_scenes import Outcome, found, judge, welcomed
from group_perception.frames import SECOND
from group_perception.results import Behavior, Decision, Group, Reason
from group_training.datasets.labels import Label
from group_training.simulation import Trial

TRIAL = Trial("t", [], [Label("t", 2, 5 * SECOND, "n", ("a", "b"), "ignore", "t")], "", 2 * SECOND)
BEHAVIORS = {"A": Behavior.ACCOMMODATE, "I": Behavior.IGNORE, "-": Behavior.UNKNOWN}
FEW = ["--scenes", "1", "--first-seed", "5000000", "--model", "geometric", "--camera", "any-sensor"]


def said(letters, newcomer="n"):
    """One decision a second."""
    group = Group("g", ("a", "b"), 0j, 0.5)
    return [
        Decision(second * SECOND, group, newcomer, BEHAVIORS[letter], 0.5, Reason.NONE)
        for second, letter in enumerate(letters)
    ]


@pytest.mark.parametrize(
    ("decisions", "outcome"),
    [
        (said("-IIAA"), (True, True, 1.0)),
        (said("-AAAA"), (True, False, math.inf)),
        (said("A---A"), (True, False, 2.0)),
        (said("------A"), (True, False, math.inf)),
        (said("--AAA", newcomer="other"), (False, False, math.inf)),
    ],
)
def test_a_welcome_is_found_if_it_begins_between_the_reaction_and_the_labels_end(
    decisions, outcome
):
    assert judge(TRIAL, decisions) == outcome


def test_cells_count_every_scene():
    outcomes = [Outcome(True, False, 0.5), Outcome(True, True, 1.0), Outcome(False, True, math.inf)]
    assert found(outcomes).split() == ["66.7", "0.75"]
    assert welcomed(outcomes).split() == ["66.7", "67"]


def test_without_the_encoder_a_model_gets_zeros():
    class Echo:
        name = "echo"

        def classify(self, *inputs):
            return inputs

    blind = gestures.WithoutEncoder(Echo())
    assert (blind.name, blind.classify(1, 2, np.ones(1))) == ("echo", (1, 2, 0))


def test_the_tables_say_that_they_are_simulated_and_mark_what_is_held_out(capsys):
    held_out.main([*FEW, "--styles", "door", "drift", "flips"])
    gestures.main([*FEW, "--forms", "beckon_high", "palm_bent"])
    lines = capsys.readouterr().out.splitlines()
    assert sum(line.startswith("Simulated scenes") for line in lines) == 2
    rows = [line[:46].strip() for line in lines if line.startswith("  ")]
    assert rows == [
        *("drift †", "flips", "held-out styles †", "all styles"),
        *("door", "all styles", "beckon_high †", "palm_bent"),
    ]

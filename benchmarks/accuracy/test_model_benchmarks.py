"""The benchmarks behind the model card, on input small enough to work out by hand."""

import cmath
import math

import numpy as np
import pytest

from benchmarks.accuracy import held_out, real_approaches
from benchmarks.accuracy.group_detection import read_groups
from benchmarks.accuracy.real_approaches import Case, Party, auc
from group_models.inference import load_model
from group_perception.frames import SECOND, Frame, pose_person
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording

PAIR = frozenset("ab")


def frame(tenths):
    """a and b face +x from x = 0; "in" walks up to them at 0.5 m/s, and "far" stays away."""
    walker = pose_person("in", max(3.02 - tenths / 20, 0.8), 0.5, math.pi)
    pair = pose_person("a", 0, 0.5, 0), pose_person("b", 0, -0.5, 0)
    return Frame(tenths * SECOND // 10, (*pair, walker, pose_person("far", 9, 9, 0)))


PARTY = Party([frame(tenths) for tenths in range(200)])


@pytest.mark.parametrize(("joins_at", "joined"), [(5, True), (10, True), (15, False)])
def test_a_case_begins_at_the_crossing_and_looks_two_labels_ahead(joins_at, joined):
    labels = {s * SECOND: [PAIR | {"in"} if s >= joins_at else PAIR] for s in (0, 5, 10, 15)}
    assert list(PARTY.cases(labels)) == [Case(31 * SECOND // 10, "in", PAIR, joined)]


def test_the_gaze_rule_and_a_case_without_decisions():
    case = Case(10 * SECOND, "in", PAIR, True)
    assert PARTY.gaze(case) == pytest.approx((1 + math.cos(cmath.phase(0.8 + 1j))) / 2)
    cases = [case, case._replace(newcomer="far")]
    near, far = real_approaches.with_given_roles(PARTY, cases, load_model("geometric"))
    assert near < 0.1
    assert math.isnan(far)


def test_auc_counts_ties_as_half():
    cases = [Case(i * 60 * SECOND, "in", PAIR, i < 2) for i in range(4)]
    assert auc(cases, np.array([0.9, 0.5, 0.5, 0.1])).value == 3.5 / 4


def test_the_real_cases_are_those_of_the_model_card(shared_data):
    folder = shared_data / "cocktail_party"
    party = Party(list(read_recording(folder / "tracks.csv", InputSettings())))
    cases = list(party.cases(read_groups(folder / "groups.csv")))
    assert (len(cases), sum(case.joined for case in cases)) == (45, 28)
    gaze = np.array([party.gaze(case) for case in cases])
    assert auc(cases, gaze).value == pytest.approx(0.68, abs=0.005)


def test_the_held_out_benchmark_says_that_it_is_simulated_and_scores_each_model(capsys):
    held_out.main(["--scenes", "4"])
    output = capsys.readouterr().out
    assert output.startswith("Simulated scenes")
    assert output.count("per_moment macro_f1") == output.count("median seconds") == 2

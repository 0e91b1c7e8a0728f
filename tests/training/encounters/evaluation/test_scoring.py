"""Scripted decisions against labels, so that every figure can be worked out by hand."""

import math
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

from group_perception.frames import SECOND, nanoseconds
from group_perception.resampling import TICK
from group_perception.results import Behavior, Decision, Group, Reason
from group_training.datasets.labels import Label
from group_training.encounters.evaluation.moments import (
    LEAD_IN,
    Answer,
    Listener,
    UnlabelledWelcomes,
)
from group_training.encounters.evaluation.position_log import Clip
from group_training.encounters.evaluation.replay import Case
from group_training.encounters.evaluation.scores import judge, score

A, N, U = Behavior.ACCOMMODATE, Behavior.IGNORE, Behavior.UNKNOWN
PROBABILITY = {A: 0.875, N: 0.125, U: 0.5}


def label(name="accommodate", start=10, end=14, members="abc"):
    return Label("r", nanoseconds(start), nanoseconds(end), "n", tuple(members), name, "r")


def decision(time, behavior, members="abc", newcomer="n", ended=False):
    group = Group(members, tuple(members), 0j, 1.0)
    probability = PROBABILITY[behavior]
    return Decision(nanoseconds(time), group, newcomer, behavior, probability, Reason.NONE, ended)


def saying(behavior, start, end, rate=40, **who):
    count = round((end - start) * rate)
    return [decision(start + step / rate, behavior, **who) for step in range(count)]


def listen(labels, decisions):
    unlabelled = UnlabelledWelcomes()
    listener = Listener(labels, SECOND // 2, unlabelled)
    for each in sorted(decisions, key=lambda each: each.stamp):
        listener.hear(each)
    listener.finish()
    cases = [
        Case(trace.label, slice(LEAD_IN, len(trace.answers)), Clip(), {"m": trace})
        for trace in listener.traces
    ]
    return cases, unlabelled


def course(decisions, **options):
    (case,), _ = listen([label(**options)], decisions)
    answers = case.traces["m"].answers[case.scored]
    return [(Answer(answer).name, len(list(run))) for answer, run in groupby(answers)]


def figures(*scripts, model="m"):
    outcomes = [judge(listen([label(name)], said)[0][0], model) for name, said in scripts]
    return score(outcomes, [str(number) for number in range(len(outcomes))])


@pytest.mark.parametrize("rate", [4, 10, 40, 120])
def test_the_rate_of_decisions_does_not_weigh(rate):
    said = saying(N, 9, 11, rate) + saying(A, 11, 15)
    assert course(said) == [("IGNORE", 40), ("ACCOMMODATE", 120)]


def test_a_decision_holds_until_it_is_stale_or_ended():
    assert course([decision(11, A)]) == [("MISSED", 40), ("ACCOMMODATE", 21), ("MISSED", 99)]
    ended = [decision(10, A), decision(10.1, U, ended=True)]
    assert course(ended) == [("ACCOMMODATE", 4), ("MISSED", 156)]


@given(st.lists(st.tuples(st.integers(9000, 15000), st.sampled_from([A, N, U]), st.booleans())))
def test_each_moment_has_the_newest_fresh_decision(script):
    script.sort(key=lambda step: step[0])
    said = [decision(ms / 1000, behavior, ended=ended) for ms, behavior, ended in script]
    expected = []
    for now in range(10 * SECOND, 14 * SECOND, TICK):
        newest = [each for each in said if now - SECOND // 2 <= each.stamp <= now][-1:]
        expected.append(newest[0].behavior.name if newest and not newest[0].ended else "MISSED")
    assert course(said) == [(name, len(list(run))) for name, run in groupby(expected)]


@pytest.mark.parametrize(
    ("who", "answer"),
    [
        ({"members": "ab"}, "IGNORE"),
        ({"members": "abcde"}, "IGNORE"),
        ({"members": "ax"}, "IGNORE"),
        ({"members": "axy"}, "MISSED"),
        ({"members": "xy"}, "MISSED"),
        ({"newcomer": "other"}, "MISSED"),
    ],
)
def test_a_match_needs_the_newcomer_and_half_of_the_smaller_group(who, answer):
    assert course(saying(N, 10, 14, **who)) == [(answer, 160)]


def test_the_closest_group_answers():
    assert course(saying(N, 10, 14) + saying(A, 10, 14, members="ax")) == [("IGNORE", 160)]


def test_welcomes_outside_labels_are_counted_apart():
    said = saying(A, 9, 15) + saying(A, 11, 13, newcomer="other")
    said += [decision(15, U, ended=True), decision(13, N, newcomer="other")]
    _, unlabelled = listen([label()], said)
    assert (unlabelled.count, unlabelled.ticks) == (3, 160)
    assert unlabelled.longest[0] == (80, "r", 440, "other", tuple("abc"))


def test_labels_far_apart_and_out_of_order_each_get_their_own_moments():
    late, early = label(start=1.7e9, end=1.7e9 + 1), label(start=-5, end=-4)
    cases, _ = listen([late, early], [decision(-5, N), decision(1.7e9, A)])
    assert [judge(case, "m").confusion[0].tolist() for case in cases] == [
        [21, 0, 0, 19],
        [0, 21, 0, 19],
    ]


def test_every_figure_of_a_worked_example():
    result = figures(
        ("accommodate", saying(N, 10, 11) + saying(U, 11, 12) + saying(A, 12, 14)),
        ("ignore", saying(A, 10, 11) + saying(N, 11, 13) + saying(U, 13, 14)),
        ("accommodate", []),
    )
    moments, encounters = result["per_moment"], result["per_encounter"]
    assert moments.pop("confusion") == {
        "accommodate": {"accommodate": 80, "ignore": 40, "unknown": 40, "missed": 160},
        "ignore": {"accommodate": 40, "ignore": 80, "unknown": 40, "missed": 0},
    }
    assert moments.pop("reliability") == [
        {"moments": 120, "predicted": 0.125, "observed": 1 / 3},
        {"moments": 120, "predicted": 0.875, "observed": 2 / 3},
    ]
    assert {name: estimate.value for name, estimate in moments.items()} == pytest.approx(
        {
            "macro_f1": (4 / 11 + 4 / 7) / 2,
            "accommodate_f1": 4 / 11,
            "accuracy": 1 / 3,
            "false_welcome_rate": 1 / 4,
            "coverage": 1 / 2,
            "ece": 1 / 3 - 0.125,
        }
    )
    assert encounters.pop("confusion")["accommodate"]["missed"] == 1
    assert {name: estimate.value for name, estimate in encounters.items()} == pytest.approx(
        {
            "macro_f1": (2 / 3 + 1) / 2,
            "accommodate_f1": 2 / 3,
            "accuracy": 2 / 3,
            "false_welcome_rate": 0,
            "coverage": 2 / 3,
            "ever_false_welcome": 1,
            "time_to_decision": 2.0,
            "never_right": 1 / 3,
            "flips": 2 / 3,
        }
    )


def test_never_being_right_does_not_shorten_the_time_to_decision():
    quick, wrong = ("ignore", saying(N, 10, 14)), ("ignore", saying(A, 10, 14))
    assert figures(quick, wrong)["per_encounter"]["time_to_decision"] == (math.inf, 0, math.inf)


def test_a_constant_answers_even_where_the_pipeline_missed():
    moments = figures(("accommodate", []), ("ignore", []), model="always-accommodate")["per_moment"]
    names = "macro_f1", "accommodate_f1", "false_welcome_rate", "coverage", "ece"
    assert [moments[name].value for name in names] == pytest.approx([1 / 3, 2 / 3, 1, 1, 1 / 2])

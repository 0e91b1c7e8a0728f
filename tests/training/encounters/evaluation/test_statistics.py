"""The paired comparison, the causes of no verdict, the robot's outcomes and the check of ids."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score

from group_perception.recordings import write_recording
from group_perception.recordings.bag_writer import write_bag
from group_training import metrics
from group_training.encounters.evaluation import replay
from synthetic.scenes import approach, edit, pose

RULE = ["--model", "geometric"]


def macro_f1(confusion):
    return {"": metrics.macro_f1(confusion)}


def scipy_p(first, second, **options):
    """Of each group's counts for two models."""
    both = np.concatenate([first, second])

    def difference(ones, others, axis):
        one, other = (metrics.macro_f1(both[each].sum(axis=-3)) for each in (ones, others))
        return one - other

    samples = np.split(np.arange(len(both)), 2)
    return stats.permutation_test(samples, difference, permutation_type="samples", **options).pvalue


@given(st.integers(0, 1000), st.integers(2, 8))
def test_the_exact_paired_test_is_scipys(seed, groups):
    random = np.random.default_rng(seed)
    first, second = random.integers(0, 4, (2, groups, 3, 2, 4)).astype(float)
    second[0] = first[0]
    names = np.repeat([*"abcdefgh"[:groups]], 3)
    ours = metrics.paired_test(macro_f1, *(x.reshape(-1, 2, 4) for x in (first, second)), names)
    assert ours[""] == pytest.approx(scipy_p(first.sum(axis=1), second.sum(axis=1)))


def test_the_sampled_paired_test_is_near_scipys():
    first, second = np.random.default_rng(0).integers(0, 50, (2, 40, 2, 4)).astype(float)
    ours = metrics.paired_test(macro_f1, first, second, [*map(str, range(40))])
    assert ours[""] == pytest.approx(scipy_p(first, second, random_state=0), abs=0.03)


def test_many_labels_of_two_split_groups_prove_nothing():
    right, wrong = np.tile(np.eye(2), (100, 1, 1)), np.tile(1 - np.eye(2), (100, 1, 1))
    assert metrics.paired_test(macro_f1, right, wrong, ["a", "b"] * 50) == {"": 0.5}
    assert metrics.paired_test(macro_f1, right, right, ["a", "b"] * 50) == {"": 1.0}


def test_holms_correction():
    assert metrics.holm([0.04, 0.01, 0.9, 0.03]) == pytest.approx([0.09, 0.04, 0.9, 0.09])


def test_models_are_compared_and_every_moment_without_a_verdict_has_a_reason(
    dataset, evaluate, write_labels, tmp_path
):
    rows = ("yes.csv,100,106,new,m0|m1|m2,accommodate,", "no.csv,100,106,new,m0|m1|m2,ignore,")
    write_labels(dataset, *rows)
    result = evaluate(dataset)
    (pair,) = result["comparisons"]
    scores = []
    for name in (pair["first"], pair["second"]):
        moments = [
            (each["label"], answer)
            for each in result["encounters"]
            for answer, count in each["models"][name]["moments"].items()
            for _ in range(count)
        ]
        labels = ["accommodate", "ignore"]
        scores.append(f1_score(*zip(*moments, strict=True), labels=labels, average="macro"))
        model = result["models"][name]
        reasons = model["without_verdict"]
        assert {"warming up", "missed"} <= reasons.keys()
        share = sum(each["share"] for each in reasons.values())
        assert share == pytest.approx(1 - model["per_moment"]["coverage"]["value"])
    assert pair["macro_f1"]["difference"]["value"] == pytest.approx(scores[0] - scores[1])
    assert pair["macro_f1"]["p_value"] in (0.5, 1)
    assert (result["robot"], result["own_training_data"]) == ({}, None)
    page = (tmp_path / "out/report.html").read_text()
    assert "ag-gcn minus geometric" in page
    assert "No verdict, by reason" in page


@pytest.mark.parametrize("roles", [[], ["--members", "m0,m1,m2", "--newcomers", "robot"]])
def test_the_robots_outcomes_come_from_the_bag(dataset, evaluate, write_labels, roles):
    def rename(_, person):
        return person._replace(id="robot") if person.id == "new" else person

    for name, stop in (("in", -0.3), ("out", 1.0)):
        frames = approach(welcome=False, figure=pose, rate=10, seconds=12, stop=stop)
        write_bag(dataset / name, edit(frames, rename))
    people = "robot,m0|m1|m2"
    write_labels(dataset, f"in,101,103,{people},ignore,", f"out,101,103,{people},accommodate,")
    result = evaluate(dataset, *RULE, *roles)
    went_in, waited = (each["robot"] for each in result["encounters"])
    # It stops 4.25 s after the label begins, between members who stand at 0.355 ± 0.615j.
    assert went_in["joined"]
    assert 4.25 < went_in["time_to_join"] < 7
    assert went_in["nearest_approach"] == pytest.approx(0.568, abs=0.02)
    assert went_in["intrusion"] == pytest.approx(0.3, abs=0.02)
    assert (waited["joined"], waited["time_to_join"], waited["intrusion"]) == (False, None, 0)
    assert result["robot"]["ignore"] == went_in | {"encounters": 1}
    assert result["robot"]["accommodate"]["joined"] == 0


def test_every_wrong_id_is_named_before_any_replay(dataset, refusal, write_labels, monkeypatch):
    def rename(time, person):
        return person._replace(id="later") if person.id == "new" and time > 2 else person

    monkeypatch.delattr(replay, "Pipeline")
    write_recording(dataset / "yes.csv", edit(approach(welcome=True, figure=pose, rate=10), rename))
    write_labels(
        dataset,
        "yes.csv,104,106,later,m0|m7,accommodate,",
        "no.csv,102,103,new,m0|m8|m9,ignore,",
        "no.csv,104,106,new,m0|m9,ignore,",
    )
    error = refusal("evaluate", dataset, *RULE)
    assert [error.count(f"names '{name}'") for name in ("later", "m7", "m8", "m9")] == [1] * 4

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import calibration
from sklearn import metrics as reference

from group_training import metrics

TABLE_1 = {
    "AGNet": ([[3940, 1226], [1345, 2156]], 0.754),
    "AGTransformer": ([[4825, 341], [1473, 2028]], 0.842),
    "ST-GCN + Group Attention": ([[4713, 453], [688, 2813]], 0.892),
    "ST-GCN + Group GCN": ([[4763, 403], [438, 3063]], 0.919),
    "MST-GCN + Group Attention": ([[4806, 360], [411, 3090]], 0.926),
    "AG-GCN": ([[4822, 344], [389, 3112]], 0.930),
    "AG-GCN (dis & ori)": ([[4839, 327], [276, 3225]], 0.941),
}


@pytest.mark.parametrize("row", TABLE_1)
def test_the_papers_f1_is_that_of_the_accommodate_class(row):
    counts, published = TABLE_1[row]
    # The AG-GCN row's own counts give 0.9294, which the paper prints as 0.930.
    tolerance = 0.0007 if row == "AG-GCN" else 0.0005
    assert metrics.f1_scores(counts)[0] == pytest.approx(published, abs=tolerance)


def test_the_papers_best_row_and_a_constant_answer():
    assert metrics.macro_f1(TABLE_1["AG-GCN (dis & ori)"][0]) == pytest.approx(0.928, abs=5e-4)
    assert metrics.f1_scores([[5166, 0], [3501, 0]])[0] == pytest.approx(0.747, abs=5e-4)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1, max_size=40))
def test_four_classes_and_an_abstention_agree_with_scikit_learn(pairs):
    truth, predicted = zip(*pairs, strict=True)
    counts = metrics.confusion_matrix(truth, predicted, 4, abstentions=1)
    assert (counts == reference.confusion_matrix(truth, predicted, labels=range(5))[:4]).all()
    assert metrics.accuracy(counts) == pytest.approx(reference.accuracy_score(truth, predicted))
    occurring = sorted({*truth, *predicted} - {4})
    scores = reference.f1_score(truth, predicted, labels=occurring, average=None)
    assert metrics.f1_scores(counts)[occurring] == pytest.approx(scores)
    assert metrics.macro_f1(counts) == pytest.approx(scores.mean())


def test_calibration_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    probability = np.append(random.random(500), [0.0, 0.1, 0.5, 1.0])
    happened = random.random(504) < probability**2
    observed, predicted = calibration.calibration_curve(happened, probability, n_bins=metrics.BINS)
    bins = metrics.reliability(probability, happened)
    assert bins[1:] / bins[0] == pytest.approx(np.array([predicted, observed]))
    expected = np.average(abs(observed - predicted), weights=bins[0])
    assert metrics.calibration_error(bins) == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
def test_no_items_give_nan_without_a_warning():
    counts = metrics.confusion_matrix([], [], 2)
    bins = metrics.reliability([], [])
    values = metrics.accuracy(counts), metrics.macro_f1(counts), metrics.calibration_error(bins)
    assert np.isnan(values).all()


def mean(values, groups, seed=0):
    def statistic(weights):
        return {"mean": weights @ values / weights.sum(axis=1)}

    return metrics.bootstrap(statistic, list(map(str, groups)), seed)["mean"]


def test_the_interval_of_a_mean_is_the_textbook_one_and_is_seeded():
    values = np.random.default_rng(0).normal(size=200)
    estimate, margin = mean(values, range(200)), 1.96 * values.std() / math.sqrt(200)
    assert estimate == pytest.approx(values.mean() + np.array([0, -margin, margin]), abs=0.015)
    assert estimate == mean(values, range(200)) != mean(values, range(200), seed=1)


def test_copies_within_a_group_do_not_narrow_the_interval():
    values = np.random.default_rng(0).normal(size=20)
    assert mean(values.repeat(30), np.arange(20).repeat(30)) == pytest.approx(
        mean(values, range(20))
    )


def test_one_group_has_no_interval():
    assert mean(np.array([1.0, 3.0]), "aa") == pytest.approx((2, math.nan, math.nan), nan_ok=True)

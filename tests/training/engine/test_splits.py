from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from group_training.datasets.labels import Label
from group_training.encounters.learning.trainer import hold_out_examples
from group_training.engine.errors import TrainingError
from group_training.engine.splits import assign_folds, one_hot


def labels_in(groups, classes="xy", recording="{group}{number}"):
    return [
        Label(recording.format(group=group, number=n), n, n + 1, "a", ("b",), name, str(group))
        for n, group in enumerate(groups)
        for name in classes
    ]


def folds_of(labels, count, seed):
    counts = one_hot([label.label for label in labels])
    return assign_folds([label.split_group for label in labels], counts, count, seed)


def split_of(labels, seed=0):
    examples = [SimpleNamespace(label=label) for label in labels]
    return hold_out_examples(examples, 0.1, np.random.default_rng(seed))


groups = st.lists(st.integers(0, 20), min_size=2).filter(lambda names: len(set(names)) > 1)


@given(groups, st.integers(2, 6), st.integers(0, 9))
def test_each_group_is_in_one_fold_and_no_fold_is_empty(names, count, seed):
    folds = folds_of(labels_in(names), count, seed)
    assert sorted(group for fold in folds for group in fold) == sorted(set(map(str, names)))
    assert len(folds) == min(count, len(set(names)))
    assert all(folds)


def test_folds_share_out_each_class():
    labels = labels_in(range(10), "x") + labels_in(range(10, 15), "y")
    for fold in folds_of(labels, 5, 0):
        assert sorted(int(group) >= 10 for group in fold) == [False, False, True]
    with pytest.raises(TrainingError, match="Every label is in the split group '3'"):
        folds_of(labels_in([3, 3]), 5, 0)


@given(groups, st.integers(0, 9))
def test_no_split_group_is_on_both_sides(names, seed):
    training, validation, unit = split_of(labels_in(names), seed)
    assert {e.label.split_group for e in training}.isdisjoint(
        e.label.split_group for e in validation
    )
    assert (len(training) + len(validation), unit) == (2 * len(names), "split groups")


def test_a_rare_class_stays_in_training_and_a_lone_group_is_split_further():
    training, *_ = split_of(labels_in(range(3)) + labels_in([1], "z"))
    assert {example.label.label for example in training} == set("xyz")
    assert split_of(labels_in([0, 0])).unit == "recordings"
    assert split_of(labels_in([0, 0], recording="one")).unit == "labels"
    with pytest.raises(TrainingError, match="two or more labels"):
        split_of(labels_in([0]))

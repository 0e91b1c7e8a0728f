"""Holds the scores in docs/groups.md, and the scoring behind them."""

import pytest

from benchmarks.accuracy import group_detection
from group_perception.grouping import Weights


def judged(folder):
    frames, labels = group_detection.load(folder)
    return group_detection.judge(group_detection.track(frames), labels, Weights())


def test_cocktail_party_keeps_its_score(shared_data):
    assert group_detection.held_out_f1(judged(shared_data / "cocktail_party")) >= 0.64


def test_salsa_keeps_its_score(shared_data):
    assert group_detection.f1(judged(shared_data / "salsa")) >= 0.82


def test_f1_averages_precision_and_recall_over_times():
    abc, ab, de = map(frozenset, ("abc", "ab", "de"))
    times = [({abc, de}, {de}), ({abc}, {ab}), (set(), set()), ({de}, set())]
    assert group_detection.f1(times) == pytest.approx(2 / (4 / 2 + 4 / 1.5))
    assert group_detection.f1(times, 2 / 3) == pytest.approx(2 / (4 / 3 + 4 / 2.5))


def test_the_benchmark_says_when_the_data_is_absent(tmp_path, capsys):
    group_detection.main(tmp_path)
    assert f"{tmp_path} lacks cocktail_party or salsa" in capsys.readouterr().out

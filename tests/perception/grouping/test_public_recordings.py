"""Holds the scores in docs/groups.md, and the scoring behind them."""

import importlib
from pathlib import Path

import pytest

from group_perception.grouping import Weights


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3])
    return importlib.import_module("benchmarks.accuracy.group_detection")


def judged(benchmark, folder):
    frames, labels = benchmark.load(folder)
    return benchmark.judge(benchmark.track(frames), labels, Weights())


def test_cocktail_party_keeps_its_score(benchmark, shared_data):
    # The measured level. The project's aim of 0.78 is not met.
    assert benchmark.held_out_f1(judged(benchmark, shared_data / "cocktail_party")) >= 0.64


def test_salsa_keeps_its_score(benchmark, shared_data):
    assert benchmark.f1(judged(benchmark, shared_data / "salsa")) >= 0.82


def test_f1_averages_precision_and_recall_over_times(benchmark):
    abc, ab, de = map(frozenset, ("abc", "ab", "de"))
    times = [({abc, de}, {de}), ({abc}, {ab}), (set(), set()), ({de}, set())]
    assert benchmark.f1(times) == pytest.approx(2 / (4 / 2 + 4 / 1.5))
    assert benchmark.f1(times, 2 / 3) == pytest.approx(2 / (4 / 3 + 4 / 2.5))


def test_the_benchmark_says_when_the_data_is_absent(benchmark, tmp_path, capsys):
    benchmark.main(tmp_path)
    assert f"{tmp_path} lacks cocktail_party or salsa" in capsys.readouterr().out

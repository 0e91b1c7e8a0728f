"""Holds the scores in docs/groups.md, and the scoring behind them."""

import math

import pytest

from benchmarks.accuracy import group_detection
from group_perception.frames import Frame, pose_person

ABC, AB, DE = map(frozenset, ("abc", "ab", "de"))


@pytest.mark.parametrize(
    ("name", "least"), [("CocktailParty, body headings", 0.65), ("SALSA", 0.77), ("ConfLab", 0.72)]
)
def test_a_recording_keeps_its_score(shared_data, name, least):
    folder, file, development = group_detection.RECORDINGS[name]
    labels = group_detection.load(shared_data / folder, file).labels
    judged = group_detection.detected(shared_data / folder / file, labels)
    assert group_detection.held_out_f1(judged, development) >= least


def test_f1_averages_precision_and_recall_over_times():
    times = [({ABC, DE}, {DE}), ({ABC}, {AB}), (set(), set()), ({DE}, set())]
    assert group_detection.f1(times) == pytest.approx(2 / (4 / 2 + 4 / 1.5))
    assert group_detection.f1(times, 2 / 3) == pytest.approx(2 / (4 / 3 + 4 / 2.5))


def test_flicker_counts_only_changes_that_the_labels_do_not_make():
    assert group_detection.flicker([({ABC, DE}, {ABC, DE}), ({AB, DE}, {AB, DE})]) == 0
    assert group_detection.flicker([({ABC, DE}, {ABC, DE}), ({ABC, DE}, {AB, DE})]) == 0.5


def test_clustering_is_tuned_to_part_pairs_that_stand_back_to_back():
    places = zip("abde", (0.0, 1.0, 1.5, 2.5), (0.0, math.pi, 0.0, math.pi), strict=True)
    people = tuple(pose_person(name, x, 0.0, yaw) for name, x, yaw in places)
    data = group_detection.Dataset([Frame(0, people)], {stamp: {AB, DE} for stamp in range(5)})
    assert group_detection.f1(group_detection.clustered(data, development=0)) == 1


def test_the_benchmark_says_when_the_data_is_absent(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(group_detection, "print_cost", lambda people, size: None)
    group_detection.main(tmp_path)
    assert f"{tmp_path} lacks salsa" in capsys.readouterr().out

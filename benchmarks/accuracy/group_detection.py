"""F1 of group detection on CocktailParty and SALSA, through the reader and the tracker."""

import argparse
import csv
import math
import time
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from benchmarks import SHARED_DATA
from group_perception.frames import SECOND, Frame, nanoseconds
from group_perception.grouping import GroupDetector, Weights
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording
from group_perception.results import Group
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings

TEST_FOLDS = (0, 2, 3, 4)
LABEL_ROUNDING = SECOND // 100

Groups = set[frozenset[str]]
Call = tuple[Any, ...]
Judged = list[tuple[Groups, Groups]]
"""(labelled, found) at each labelled time."""


class Dataset(NamedTuple):
    frames: list[Frame]
    labels: dict[int, Groups]


def read_groups(path: Path) -> dict[int, list[frozenset[str]]]:
    labels: dict[int, list[frozenset[str]]] = {}
    with path.open(newline="", encoding="utf-8") as stream:
        for row in csv.DictReader(stream):
            groups = labels.setdefault(nanoseconds(float(row["time"])), [])
            if row["member_ids"]:
                groups.append(frozenset(row["member_ids"].split("|")))
    return labels


def load(folder: Path) -> Dataset:
    labels = {stamp: set(groups) for stamp, groups in read_groups(folder / "groups.csv").items()}
    return Dataset(list(read_recording(folder / "tracks.csv", InputSettings())), labels)


class Recorder(GroupDetector):
    """Keeps the tracker's output, so that other weights can be tried without tracking again."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Call] = []

    def update(self, *call: Any) -> list[Group]:
        self.calls.append(call)
        return []


def track(frames: Sequence[Frame], period: float = 0.0) -> list[Call]:
    """The detector's input when only the first frame in each `period` seconds is kept."""
    recorder, slot = Recorder(), None
    scene = Scene(PipelineSettings(), lambda: recorder)
    for frame in frames:
        previous, slot = slot, frame.stamp // max(1, nanoseconds(period))
        if slot != previous:
            scene.update(frame)
    return recorder.calls


def judge(calls: Sequence[Call], labels: dict[int, Groups], weights: Weights) -> Judged:
    """Pair each label with the newest answer at its time."""
    detector = GroupDetector(weights)
    answers: list[list[Group]] = [[], *(detector.update(*call) for call in calls)]
    stamps = [call[0] for call in calls]
    return [
        (
            groups,
            {frozenset(g.member_ids) for g in answers[bisect_right(stamps, at + LABEL_ROUNDING)]},
        )
        for at, groups in sorted(labels.items())
    ]


def f1(judged: Judged, tolerance: float = 1.0) -> float:
    """From precision and recall, each averaged over times. A miss or false alarm zeroes both."""
    precision, recall = [], []
    for labelled, found in judged:
        hits = sum(
            any(len(group & other) >= tolerance * max(len(group), len(other)) for other in found)
            for group in labelled
        )
        precision.append(hits / len(found) if found else not labelled)
        recall.append(hits / len(labelled) if labelled else not found)
    p, r = fmean(precision), fmean(recall)
    return 2 * p * r / (p + r) if p + r else 0.0


def fold(judged: Judged, index: int) -> Judged:
    return judged[index * len(judged) // 5 : (index + 1) * len(judged) // 5]


def held_out_f1(judged: Judged, tolerance: float = 1.0) -> float:
    return fmean(f1(fold(judged, index), tolerance) for index in TEST_FOLDS)


def fit(calls: Sequence[Call], labels: dict[int, Groups]) -> Weights:
    """Coordinate search from all weights at 1, so that it owes nothing to the defaults."""
    best = Weights(*[1.0] * len(Weights._fields))
    best_score = f1(judge(calls, labels, best))
    for step in (2.0, 2.0, 2.0, math.sqrt(2), math.sqrt(2)):
        for name in Weights._fields:
            for factor in (step, 1 / step):
                trial = best._replace(**{name: round(getattr(best, name) * factor, 2)})
                if (score := f1(judge(calls, labels, trial))) > best_score:
                    best, best_score = trial, score
                    break
    return best


def print_cocktail(title: str, judged: Judged) -> None:
    folds = " ".join(f"{f1(fold(judged, index)):.3f}" for index in TEST_FOLDS)
    print(
        f"CocktailParty, {title}: folds 0, 2, 3, 4 {held_out_f1(judged):.3f} ({folds});"
        f" at T=2/3 {held_out_f1(judged, 2 / 3):.3f}; validation fold {f1(fold(judged, 1)):.3f}"
    )


def print_salsa(title: str, judged: Judged) -> None:
    first = fold(judged, 0)
    rest = judged[len(first) :]
    print(
        f"SALSA, {title}: whole {f1(judged):.3f}, last four fifths {f1(rest):.3f};"
        f" at T=2/3 {f1(judged, 2 / 3):.3f}, {f1(rest, 2 / 3):.3f}; first fifth {f1(first):.3f}"
    )


def print_cost(people: int, size: int) -> None:
    """Process time per call, for rings of `size` people on a grid of 2.5 m."""
    random, index = np.random.default_rng(0), np.arange(people)
    outward = np.exp(2j * np.pi * index / size)
    position = 2.5 * (index // size % 7 + 1j * (index // size // 7)) + 0.7 * outward
    facings = -outward * np.exp(1j * random.normal(0, 0.2, (100, people)))
    ids, detector, start = list(map(str, index)), GroupDetector(), time.process_time()
    for call, facing in enumerate(facings):
        detector.update(call * SECOND // 5, ids, position.astype(complex), facing)
    milliseconds = 1e3 * (time.process_time() - start) / len(facings)
    print(f"Group detection, {people} people in rings of {size}: {milliseconds:.2f} ms a call")


def main(data: Path = SHARED_DATA, *, cross_fit: bool = False) -> None:
    if not all((data / name).is_dir() for name in ("cocktail_party", "salsa")):
        print(f"Group detection is not scored: {data} lacks cocktail_party or salsa.")
        return
    cocktail, salsa = load(data / "cocktail_party"), load(data / "salsa")
    rates = {"15 Hz": 0.0, "5 Hz": 0.2, "1 Hz": 1.0, "one sample in 3 s": 3.0}
    cocktail_calls = {rate: track(cocktail.frames, period) for rate, period in rates.items()}
    salsa_calls = track(salsa.frames)
    for rate, calls in cocktail_calls.items():
        print_cocktail(rate, judge(calls, cocktail.labels, Weights()))
    print_salsa("one sample in 3 s", judge(salsa_calls, salsa.labels, Weights()))
    for people, size in ((6, 3), (6, 6), (40, 4), (200, 4)):
        print_cost(people, size)
    if cross_fit:
        weights = fit(salsa_calls, salsa.labels)
        print(f"Fitted on SALSA: {weights}")
        print_cocktail("fitted on SALSA", judge(cocktail_calls["15 Hz"], cocktail.labels, weights))
        weights = fit(cocktail_calls["15 Hz"][::5], cocktail.labels)  # Every fifth, for speed.
        print(f"Fitted on CocktailParty: {weights}")
        print_salsa("fitted on CocktailParty", judge(salsa_calls, salsa.labels, weights))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", nargs="?", type=Path, default=SHARED_DATA, help="holds the two sets"
    )
    parser.add_argument("--cross-fit", action="store_true", help="also fit each set on the other")
    main(**vars(parser.parse_args()))

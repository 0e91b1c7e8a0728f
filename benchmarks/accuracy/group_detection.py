"""F1 and flicker of what `group-behavior groups` writes for real recordings, beside clustering."""

import argparse
import csv
import tempfile
import time
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise, product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from benchmarks import SHARED_DATA
from group_perception import cli
from group_perception.bodies import sight
from group_perception.frames import SECOND, Frame, nanoseconds
from group_perception.grouping import GroupDetector
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording

LABEL_ROUNDING = SECOND // 100
STRIDES, CUTS = np.arange(0.0, 0.85, 0.1), np.arange(0.4, 2.05, 0.1)
"""Metres tried for clustering: how far ahead of a person their point lies, and where to cut."""

Groups = set[frozenset[str]]
Judged = list[tuple[Groups, Groups]]
"""(labelled, found) at each labelled time."""


class Recording(NamedTuple):
    folder: str
    file: str
    development: int
    """The fifth on which settings were chosen. The other four are scored."""


RECORDINGS = {
    "CocktailParty, body headings": Recording("cocktail_party", "tracks_body_headings.csv", 1),
    "CocktailParty, head headings": Recording("cocktail_party", "tracks.csv", 1),
    "SALSA": Recording("salsa", "tracks.csv", 0),
    "ConfLab": Recording("conflab", "tracks.csv", 0),
}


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


def load(folder: Path, file: str = "tracks.csv") -> Dataset:
    labels = {stamp: set(groups) for stamp, groups in read_groups(folder / "groups.csv").items()}
    return Dataset(list(read_recording(folder / file, InputSettings())), labels)


def detected(tracks: Path, labels: dict[int, Groups]) -> Judged:
    """Pair each label with the command's newest answer at its time."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "groups.csv"
        cli.main(["groups", str(tracks), "--out", str(out)])
        answers = read_groups(out)
    stamps = list(answers)
    return [
        (groups, set(answers[stamps[_newest(stamps, at)]])) for at, groups in sorted(labels.items())
    ]


def clustered(data: Dataset, development: int) -> Judged:
    """Average linkage of points ahead of people, at the best settings for the scored fifths."""
    stamps, times = [frame.stamp for frame in data.frames], sorted(data.labels)
    scenes = [sight(data.frames[_newest(stamps, at)].people) for at in times]
    trials: dict[tuple[float, float], Judged] = {each: [] for each in product(STRIDES, CUTS)}
    for at, people in zip(times, scenes, strict=True):
        ids = [each.person.id for each in people]
        for stride in STRIDES:
            points = np.array([each.position + stride * each.facing for each in people], complex)
            tree = linkage(np.c_[points.real, points.imag], "average") if len(ids) > 1 else None
            for cut in CUTS:
                found = set() if tree is None else _groups(ids, fcluster(tree, cut, "distance"))
                trials[stride, cut].append((data.labels[at], found))
    return max(trials.values(), key=lambda judged: held_out_f1(judged, development))


def _groups(ids: Sequence[str], labels: Sequence[int]) -> Groups:
    members: dict[int, list[str]] = {}
    for name, label in zip(ids, labels, strict=True):
        members.setdefault(label, []).append(name)
    return {frozenset(group) for group in members.values() if len(group) > 1}


def _newest(stamps: Sequence[int], at: int) -> int:
    return max(bisect_right(stamps, at + LABEL_ROUNDING) - 1, 0)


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


def flicker(judged: Judged) -> float:
    """The share of found groups that are gone at the next time, though their labels stayed."""
    changes = [
        group not in found_next
        for (labelled, found), (labelled_next, found_next) in pairwise(judged)
        for group in found
        if all(group.isdisjoint(changed) for changed in labelled ^ labelled_next)
    ]
    return fmean(changes) if changes else 0.0


def held_out(times: int, development: int) -> list[range]:
    return [range(k * times // 5, (k + 1) * times // 5) for k in range(5) if k != development]


def held_out_f1(judged: Judged, development: int, tolerance: float = 1.0) -> float:
    """The mean over the four other fifths."""
    fifths = held_out(len(judged), development)
    return fmean(f1(judged[fifth.start : fifth.stop], tolerance) for fifth in fifths)


def summary(judged: Judged, development: int) -> str:
    fifths = [judged[fifth.start : fifth.stop] for fifth in held_out(len(judged), development)]
    return (
        f"F1 {held_out_f1(judged, development):.3f} ({' '.join(f'{f1(x):.2f}' for x in fifths)}),"
        f" tolerant {held_out_f1(judged, development, 2 / 3):.3f},"
        f" flicker {fmean(map(flicker, fifths)):.1%}"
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


def main(data: Path = SHARED_DATA) -> None:
    for title, (folder, file, development) in RECORDINGS.items():
        if not (data / folder).is_dir():
            print(f"{title} is not scored: {data} lacks {folder}.")
            continue
        dataset = load(data / folder, file)
        print(f"{title}: {summary(detected(data / folder / file, dataset.labels), development)}")
        print(f"  Clustering tuned on it: {summary(clustered(dataset, development), development)}")
    for people, size in ((6, 3), (40, 4), (200, 4)):
        print_cost(people, size)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=SHARED_DATA, help="holds the sets")
    main(**vars(parser.parse_args()))

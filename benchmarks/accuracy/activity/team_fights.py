"""Learns DotA 2 team fights from heroes' positions, and scores them against OpenDota's.

All labels are machine-made. Those of the 29 training matches come from `import --team-fights`, and
the test match's are OpenDota's own. A dead hero stays where it died, so positions do show deaths.
Validation matches choose the checkpoints and thresholds. The test match chooses nothing.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np

from benchmarks import SHARED_DATA
from benchmarks.accuracy.activity import detectors
from group_perception.activity.events import Events
from group_perception.frames import SECOND
from group_perception.recordings.tables.text import open_text
from group_training.activity.dataset import ActivityDataset
from group_training.activity.importers import read_matches
from group_training.activity.learning.matches import labelled_matches
from group_training.activity.team_fights import MIN_DEATHS, label_team_fights
from group_training.engine.settings import BOOSTED_TREES, ActivitySettings, TrainingSettings
from group_training.engine.splits import Split

DATA = SHARED_DATA / "dota2_pro_positions"
TEST_MATCH, HORN = "4080856812", 952
VALIDATION_MATCHES = 6
MODELS = (BOOSTED_TREES, "deep-lstm", "hierarchical-attention-lstm")
DELAYS = (0, 20)
SMOOTHING, CONTACT = 5, 8
"""Seconds over which every score is averaged, and cells within which enemies are in contact."""

Fights = list[tuple[int, int]]


def seconds_of(events: Events) -> np.ndarray:
    return np.arange(events.stamps[0] // SECOND, events.stamps[-1] // SECOND + 1)


def by_hero(events: Events, values: np.ndarray, empty: complex) -> np.ndarray:
    """(seconds, heroes)."""
    seconds = seconds_of(events)
    table = np.full((len(seconds), len(events.agents.names)), empty, values.dtype)
    table[events.stamps // SECOND - seconds[0], events.agents.codes] = values
    return table


def smoothed(scores: np.ndarray) -> np.ndarray:
    return np.convolve(scores, np.ones(SMOOTHING) / SMOOTHING)[: len(scores)]


def during(fights: Fights, events: Events) -> np.ndarray:
    seconds, inside = seconds_of(events), np.zeros(len(seconds_of(events)), bool)
    for start, end in fights:
        inside |= (seconds >= start) & (seconds <= end)
    return inside


def rule_fights(events: Events) -> Fights:
    return [(x.start // SECOND, x.end // SECOND) for x in label_team_fights("", events)]


def crowding(events: Events) -> np.ndarray:
    """The share of the heroes that have an enemy close by."""
    places = by_hero(events, events.numbers["x"] + 1j * events.numbers["y"], np.nan)
    close = abs(places[:, :5, None] - places[:, None, 5:]) <= CONTACT
    return smoothed((close.any(axis=1).sum(axis=1) + close.any(axis=2).sum(axis=1)) / 10)


def learnt_scores(
    known: dict[str, Events],
    held: list[str],
    scored: list[Events],
    delay: int,
    model: str,
    settings: TrainingSettings,
    activity: ActivitySettings,
) -> list[np.ndarray]:
    """For each second of the `scored` matches, the mean probability of the likeliest heroes."""
    # With labels this late, a causal model learns to answer for `delay` seconds ago.
    labels = [
        label._replace(start=label.start + delay * SECOND, end=label.end + delay * SECOND)
        for name, events in known.items()
        for label in label_team_fights(name, events)
    ]
    groups = {name: name for name in known}
    matches, classes = labelled_matches(ActivityDataset(known, labels, groups, ""))
    split = Split(
        [match for match in matches if match.name not in held],
        [match for match in matches if match.name in held],
    )
    chances = detectors.train(split, classes, model, settings, activity)
    scores = []
    for events in scored:
        heroes = np.sort(by_hero(events, chances(events), 0.0), axis=1)
        likeliest = smoothed(heroes[:, -MIN_DEATHS:].mean(axis=1))
        scores.append(np.r_[likeliest[delay:], np.zeros(delay)])
    return scores


def against(fights: Fights, events: Events, answers: np.ndarray) -> str:
    """A fight is found if half its seconds are. A false alarm is a run that touches no fight."""
    truth = during(fights, events)
    found = sum(answers[during([fight], events)].mean() >= 0.5 for fight in fights)
    runs = np.flatnonzero(np.diff(np.r_[0, answers, 0])).reshape(-1, 2)
    false_alarms = sum(not truth[start:end].any() for start, end in runs)
    return f"{detectors.describe(truth, answers)}{f'{found} of {len(fights)}':>8}{false_alarms:>7}"


def opendota_fights(folder: Path) -> Fights:
    with open_text(folder / f"opendota_{TEST_MATCH}.json.xz") as file:
        return [(x["start"] + HORN, x["end"] + HORN) for x in json.load(file)["teamfights"]]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    detectors.add_options(parser, DATA, width=0.25, epochs=4)
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument(
        "--delays", nargs="+", type=int, default=DELAYS, help="Seconds of hindsight."
    )
    parser.add_argument("--window", type=int, default=48)
    args = parser.parse_args(argv or [])
    if not args.data.is_dir():
        print(f"Skipped: the DotA 2 positions are not in {args.data}.")
        return
    known = {}
    for path in sorted(args.data.glob("coord_*")):
        known |= read_matches(path)
    test = known.pop(TEST_MATCH)
    held = np.random.default_rng(0).choice([*known], VALIDATION_MATCHES, replace=False).tolist()
    scored = [*(known[name] for name in held), test]
    truth = np.concatenate([during(rule_fights(events), events) for events in scored[:-1]])

    scores = {
        "always a fight": [np.ones(len(seconds_of(events))) for events in scored],
        "enemies in contact": [*map(crowding, scored)],
        "the labelling rule": [during(rule_fights(events), events) for events in scored],
    }
    activity = ActivitySettings(window=args.window)
    designs = {
        f"{model}, {delay} s late": (delay, model, detectors.settings_from(args), activity)
        for model in args.models
        for delay in args.delays
    }
    cases = [(known, held, scored, *design) for design in designs.values()]
    scores |= zip(designs, detectors.in_parallel(learnt_scores, cases, args.jobs), strict=True)

    titles = f"{'precision':>10}{'recall':>10}{'F1':>10}{'found':>8}{'false':>7}"
    print(f"{'':<40}{'validation F1':>14}{titles * (not args.validation_only)}")
    for name, (*validation, tested) in scores.items():
        joined = np.concatenate(validation)
        threshold = detectors.best_threshold(truth, joined, np.arange(0.05, 1, 0.025))
        row = f"{name:<40}{detectors.f1(truth, joined >= threshold):>14.3f}"
        if not args.validation_only:
            row += against(opendota_fights(args.data), test, tested >= threshold)
        print(row)


if __name__ == "__main__":
    main(sys.argv[1:])

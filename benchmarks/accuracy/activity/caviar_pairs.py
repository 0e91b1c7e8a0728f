"""CAVIAR's published ten-fold benchmark: do two people meet, and do they move together?

The inputs are the published facts and no more: each person's true low-level activity, whether the
two are within 24, 25, 30 or 34 pixels, and whether they face the same way. One more column says
whether they have been that close before. A pair is a match, whose two agents are its two orders.
Inside each fold, the training pairs are split again. One model is trained without each
inner part. Their answers on those parts choose the threshold, and the test gets their average.
"""

import argparse
import re
import sys
from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import SHARED_DATA
from benchmarks.accuracy.activity import detectors
from group_perception.activity.events import Events
from group_perception.recordings.tables.text import open_text
from group_training.activity.dataset import ActivityDataset
from group_training.activity.importers.caviar import FRAME
from group_training.activity.importers.match import EventLog
from group_training.activity.labels import GROUP, ActivityLabel
from group_training.activity.learning.matches import class_counts, labelled_matches
from group_training.engine.settings import BOOSTED_TREES, ActivitySettings, TrainingSettings
from group_training.engine.splits import Split, assign_folds

DATA = SHARED_DATA / "caviar" / "mln_fragment"
BEST_PUBLISHED = {"move": 0.890, "meet": 0.863}
MODELS = (BOOSTED_TREES, "deep-lstm")
DISTANCES = (24, 25, 30, 34)
THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7)


class Pair(NamedTuple):
    fold: str
    events: Events
    frames: np.ndarray
    """Those that are scored."""
    truth: np.ndarray
    """(frames, the two orders)."""


def read_pairs(folder: Path) -> dict[str, Pair]:
    pairs = {}
    for path in sorted(folder.glob("fold_*/testing/*.db.xz")):
        name = path.name.removesuffix(".db.xz")
        people = tuple(re.findall(r"ID\d+", name.upper()))
        orders = people, people[::-1]
        with open_text(folder / "annotation" / f"{name}.annotation.xz") as file:
            holds = re.findall(r"HoldsAt\(\w+_(ID\d+)_(ID\d+), ?(\d+)\) ([01])", file.read())
        answers = {(int(frame), (one, two)): value == "1" for one, two, frame, value in holds}
        frames = sorted({frame for frame, order in answers if order == people})
        truth = np.array([[answers[frame, order] for order in orders] for frame in frames])
        events = _read_facts(path, orders, range(frames[0], frames[-1] + 1))
        pairs[name] = Pair(path.parts[-3], events, np.array(frames), truth)
    return pairs


def _read_facts(path: Path, orders: tuple[tuple[str, ...], ...], frames: range) -> Events:
    with open_text(path) as file:
        facts = file.read().replace(" ", "")
    doing = defaultdict(lambda: "absent")
    for act, person, frame in re.findall(r"Happens\((\w+)_(ID\d+),(\d+)\)", facts):
        if act not in ("Enter", "Exit"):  # The change from or to absent says as much.
            doing[person, int(frame)] = act.lower()
    close = set(re.findall(r"Close\((\w+),(\w+),(\d+),(\d+)\)", facts))
    aligned = set(re.findall(r"OrientationMove\((\w+),(\w+),(\d+)\)", facts))
    log, have_met = EventLog(path), False
    for frame in frames:
        for agent, (one, two) in enumerate(orders):
            near = [limit for limit in DISTANCES if (one, two, str(limit), str(frame)) in close]
            have_met |= bool(near)
            row = {
                "first": doing[one, frame],
                "second": doing[two, frame],
                "both": "+".join(sorted([doing[one, frame], doing[two, frame]])),
                "distance": f"within {near[0]}" if near else "far",
                "facing": "alike" if (one, two, str(frame)) in aligned else "apart",
                "past": "have been close" if have_met else "strangers",
            }
            log.add(frame * FRAME, str(agent), row)
    return log.events()


def as_dataset(pairs: dict[str, Pair]) -> ActivityDataset:
    labels = [
        ActivityLabel(name, frame * FRAME, frame * FRAME, (str(agent),), GROUP, "together")
        for name, pair in pairs.items()
        for agent in (0, 1)
        for frame in pair.frames[pair.truth[:, agent]].tolist()
    ]
    events = {name: pair.events for name, pair in pairs.items()}
    groups = {name: name for name in pairs}
    return ActivityDataset(events, labels, groups, "")


def run_fold(
    pairs: dict[str, Pair],
    fold: str,
    parts: int,
    model: str,
    settings: TrainingSettings,
    activity: ActivitySettings,
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """The truth and the answers, for the validation pairs and for the test pairs."""
    known = {name: pair for name, pair in pairs.items() if pair.fold != fold}
    matches, classes = labelled_matches(as_dataset(known))
    scores = defaultdict(list)
    groups = [match.split_group for match in matches]
    for held in assign_folds(groups, class_counts(matches, classes), parts, settings.seed):
        # Four or five pairs are too few to choose a checkpoint, so the best fit is taken.
        training = [match for match in matches if match.name not in held]
        chances = detectors.train(Split(training, training), classes, model, settings, activity)
        for name in (*held, *(pairs.keys() - known)):
            pair = pairs[name]
            either_order = chances(pair.events).reshape(-1, 2).mean(axis=1)
            scores[name].append(either_order[pair.frames - pair.frames[0]])

    def gathered(names: list[str]) -> tuple[np.ndarray, np.ndarray]:
        truth = np.concatenate([pairs[name].truth.ravel() for name in names])
        return truth, np.concatenate([np.mean(scores[name], axis=0).repeat(2) for name in names])

    sets = {"validation": gathered([*known]), "test": gathered(sorted(pairs.keys() - known))}
    threshold = detectors.best_threshold(*sets["validation"], THRESHOLDS)
    return {name: (truth, score >= threshold) for name, (truth, score) in sets.items()}


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    detectors.add_options(parser, DATA, width=0.125, epochs=4)
    parser.add_argument("--tasks", nargs="+", choices=BEST_PUBLISHED, default=[*BEST_PUBLISHED])
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--step", type=float, default=0.16)
    parser.add_argument("--window", type=int, default=24)
    parser.add_argument("--parts", type=int, default=4, help="Inner splits of each fold.")
    parser.add_argument("--folds", type=int, default=10, help="Run only the first so many.")
    args = parser.parse_args(argv or [])
    if not args.data.is_dir():
        print(f"Skipped: the CAVIAR fragment is not in {args.data}.")
        return
    design = detectors.settings_from(args), ActivitySettings(step=args.step, window=args.window)
    print(f"{'':<48}{'pair-frames':>12}{'precision':>10}{'recall':>10}{'F1':>10}")
    for task, model in product(args.tasks, args.models):
        pairs = read_pairs(args.data / task)
        folds = sorted({pair.fold for pair in pairs.values()})[: args.folds]
        cases = [(pairs, fold, args.parts, model, *design) for fold in folds]
        results = detectors.in_parallel(run_fold, cases, args.jobs)
        for part in ("validation", "test")[: 2 - args.validation_only]:
            truth, answers = np.concatenate([result[part] for result in results], axis=1)
            target = f"  best published {BEST_PUBLISHED[task]:.3f}" * (part == "test")
            figures = detectors.describe(truth, answers)
            print(f"{f'{task}, {model}, {part}':<48}{len(truth):>12,}{figures}{target}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

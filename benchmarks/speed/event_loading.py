"""Time and peak memory of loading an activity dataset, each size in a fresh process.

The events are random: ten agents, irregular times, eight numeric and three categorical columns, a
fifth of whose cells are empty. Every agent has a label for each half minute.
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.support.child import cost_of
from group_perception.activity.events import Coded, Events
from group_perception.frames import SECOND
from group_training.activity.dataset import ActivityDataset, write_activity_dataset
from group_training.activity.labels import INDIVIDUAL, ActivityLabel

MATCH_EVENTS, MATCH_SECONDS = 50_000, 2400
SIZES = (250_000, 1_000_000, 2_000_000)
AGENTS = tuple(map(str, range(10)))
LOAD = """
from group_training.activity.dataset import read_activity_dataset
read_activity_dataset(sys.argv[1])
"""


def random_match(generator: np.random.Generator) -> Events:
    def with_gaps(values: np.ndarray, empty: float) -> np.ndarray:
        return np.where(generator.random(MATCH_EVENTS) < 0.2, empty, values)

    def codes(count: int) -> np.ndarray:
        return generator.integers(count, size=MATCH_EVENTS)

    words = tuple(f"word{index}" for index in range(30))
    return Events(
        np.sort(codes(MATCH_SECONDS * 1000)) * (SECOND // 1000),
        Coded(codes(len(AGENTS)), AGENTS),
        {f"number{index}": with_gaps(codes(10**6) / 100, np.nan) for index in range(8)},
        {f"text{index}": Coded(with_gaps(codes(len(words)), -1), words) for index in range(3)},
    )


def main() -> None:
    print(f"{'events':>10}{'file MB':>9}{'CPU s':>7}{'µs/event':>10}{'peak MB':>9}")
    events = random_match(np.random.default_rng(0))
    for size in SIZES:
        matches = {f"match{index}": events for index in range(size // MATCH_EVENTS)}
        labels = [
            ActivityLabel(match, at * SECOND, (at + 20) * SECOND, (agent,), INDIVIDUAL, "Farm")
            for match in matches
            for agent in AGENTS
            for at in range(0, MATCH_SECONDS, 30)
        ]
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "dataset")
            write_activity_dataset(folder, ActivityDataset(matches, labels, {}, "Random."))
            megabytes = (folder / "events.csv").stat().st_size / 1e6
            _, seconds, peak = cost_of(LOAD, folder)
        cost = f"{seconds:>7.1f}{seconds / size * 1e6:>10.1f}{peak:>9.0f}"
        print(f"{size:>10,}{megabytes:>9.0f}{cost}", flush=True)


if __name__ == "__main__":
    main()

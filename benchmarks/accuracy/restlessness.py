"""Compares how standing people move in real recordings and in the simulator."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks import SHARED_DATA
from benchmarks.accuracy.group_detection import read_groups
from group_perception.bodies import sight
from group_perception.frames import SECOND, Frame
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording
from group_training.simulation import Sensor, StandingGroup
from group_training.simulation.motion import Array, wrap

RATE = 10
LAGS = (0.5, 1.0, 2.0, 5.0, 10.0, 20.0)
SPELL = 25.0
"""Seconds for which a person is followed."""
STANDING = 1.0
"""Metres from their median place within which they stay throughout a spell."""
STEP = 0.15
"""Metres between the mean places of one second and of the next but one."""
SKELETON_TRACKER = Sensor(position_noise=0.007, heading_noise=0.05, correlated=0.5)
HEAD_TRACKER = Sensor(position_noise=0.015, heading_noise=0.17, correlated=0.7, head_share=1.0)


class Spells(NamedTuple):
    """(spells, times) at `RATE`, each of one standing person."""

    position: Array
    heading: Array


class Statistics(NamedTuple):
    displacement: Array
    """(lags, 2): the median and the 90th percentile, in metres."""
    turn: Array
    """The same, in degrees."""
    steps_a_minute: float
    step_size: Array
    spread: Array
    """The 10th and 90th percentile over spells of the mean displacement in 2 s."""


def measure(spells: Spells) -> Statistics:
    position, heading = spells
    lags = [round(lag * RATE) for lag in LAGS]
    moved = [np.abs(position[:, lag:] - position[:, :-lag]) for lag in lags]
    turned = [np.degrees(np.abs(wrap(heading[:, lag:] - heading[:, :-lag]))) for lag in lags]
    settled = sliding_window_view(position, RATE, axis=1).mean(axis=2)
    change = np.abs(settled[:, 2 * RATE :] - settled[:, : -2 * RATE])
    around = sliding_window_view(change, 2 * RATE + 1, axis=1)
    middle = around[..., RATE]
    steps = middle[(middle == around.max(axis=2)) & (middle >= STEP)]
    return Statistics(
        np.array([np.percentile(each, (50, 90)) for each in moved]),
        np.array([np.percentile(each, (50, 90)) for each in turned]),
        len(steps) / (middle.size / RATE / 60),
        np.percentile(steps, (50, 90)) if len(steps) else np.zeros(2),
        np.percentile(moved[LAGS.index(2.0)].mean(axis=1), (10, 90)),
    )


def cocktail_party(folder: Path) -> Spells:
    """The first half, and only people who are labelled into a group throughout the spell."""
    frames = list(read_recording(folder / "tracks.csv", InputSettings()))
    half = (frames[0].stamp + frames[-1].stamp) // 2
    labels = read_groups(folder / "groups.csv")

    def grouped(person: str, start: float) -> bool:
        during = [g for at, g in labels.items() if -3 <= at / SECOND - start <= SPELL + 3]
        return bool(during) and all(any(person in group for group in g) for g in during)

    cut = _cut(frame for frame in frames if frame.stamp < half)
    return _standing([spell for person, start, spell in cut if grouped(person, start)])


def talking_pairs(folder: Path) -> Spells:
    return recorded(sorted(folder.glob("talk_*"))[:2])


def recorded(paths: Iterable[Path]) -> Spells:
    cuts = (_cut(read_recording(path, InputSettings())) for path in paths)
    return _standing([spell for cut in cuts for _, _, spell in cut])


def simulated(groups: int, liveliness: float | None, sensor: Sensor) -> Spells:
    times = np.arange(SPELL * RATE) / RATE
    spells: list[tuple[Array, Array]] = []
    for seed in range(groups):
        motion = StandingGroup(seed, liveliness=liveliness).motion(times, 100.0)
        poses = sensor.poses(np.random.default_rng(seed), times, motion)
        place, ahead = (poses[..., 0] + 1j * poses[..., 1]).T
        spells += zip(place, np.angle(ahead - place), strict=True)
    return _standing(spells)


def _cut(frames: Iterable[Frame]) -> Iterator[tuple[str, float, tuple[Array, Array]]]:
    """Each person's unbroken spells, which overlap by four fifths, with their first times."""
    tracks = defaultdict(list)
    for frame in frames:
        for seen in sight(frame.people):
            if seen.facing:
                tracks[seen.person.id].append((frame.stamp / SECOND, seen.position, seen.facing))
    for person, rows in tracks.items():
        seconds, position, facing = map(np.array, zip(*rows, strict=True))
        for start in np.arange(seconds[0], seconds[-1] - SPELL, SPELL / 5):
            times = start + np.arange(SPELL * RATE) / RATE
            row = np.searchsorted(seconds, times)
            if (seconds[row] - times).max() < 0.5:
                yield person, start, (position[row], np.angle(facing[row]))


def _standing(spells: Sequence[tuple[Array, Array]]) -> Spells:
    position, heading = map(np.array, zip(*spells, strict=True))
    home = np.median(position.real, axis=1) + 1j * np.median(position.imag, axis=1)
    stays = np.abs(position - home[:, None]).max(axis=1) < STANDING
    return Spells(position[stays], heading[stays])


def report(name: str, spells: Spells) -> None:
    found = measure(spells)
    print(f"{name}, {len(spells.position)} spells")
    print("  cm     ", *(f"{a:5.1f}/{b:<5.1f}" for a, b in 100 * found.displacement))
    print("  degrees", *(f"{a:5.1f}/{b:<5.1f}" for a, b in found.turn))
    print(f"  {found.steps_a_minute:.1f} steps a minute", end=", ")
    print("of {:.0f}/{:.0f} cm".format(*100 * found.step_size), end="; ")
    print("people move {:.1f} to {:.1f} cm in 2 s".format(*100 * found.spread))


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED_DATA)
    parser.add_argument("--groups", type=int, default=200, help="Simulated ones, for each row.")
    args = parser.parse_args(argv)
    print(f"Median/90th percentile of the change over {', '.join(map(str, LAGS))} s.")
    print("The simulator was fitted to these parts of the recordings.")
    report("Talking pairs 1 and 2", talking_pairs(args.data / "uol_social"))
    report("Simulated, liveliness 1", simulated(args.groups, 1, SKELETON_TRACKER))
    report("CocktailParty, first half", cocktail_party(args.data / "cocktail_party"))
    report("Simulated, liveliness 2", simulated(args.groups, 2, HEAD_TRACKER))
    report("UCY students", recorded(sorted((args.data / "ucy_students").glob("*.csv.xz"))))
    report("Simulated, any liveliness", simulated(args.groups, None, Sensor()))


if __name__ == "__main__":
    main(sys.argv[1:])

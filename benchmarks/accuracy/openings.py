"""On real people: do joiners come in where the group's entry pose was before they came?"""

import argparse
import cmath
import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import SHARED_DATA
from benchmarks.accuracy.group_detection import LABEL_ROUNDING, Dataset, load
from benchmarks.accuracy.joiners import Joining, joinings
from group_perception.bodies import sight
from group_perception.grouping import ring
from group_perception.grouping.openings import find_openings
from group_perception.results import Opening, Pose
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings

RECORDINGS = ("cocktail_party", "salsa", "conflab")
TOLERANCE = math.radians(45)
CHANCE = TOLERANCE / math.pi


class Arrival(NamedTuple):
    """Radians by which three guesses miss the side on which someone joined."""

    entry: float | None
    """None if the group was not found, or had no entry pose."""
    unseen: float | None
    """The same if the joiner had not been seen at all."""
    own_side: float
    """The side on which the joiner stood before."""


def arrivals(data: Dataset) -> Iterator[Arrival]:
    stamps = [frame.stamp for frame in data.frames]
    starting: dict[int, list[Joining]] = {}
    for case in joinings(data):
        starting.setdefault(bisect_right(stamps, case.start + LABEL_ROUNDING) - 1, []).append(case)
    scene = Scene(PipelineSettings())
    for index, frame in enumerate(data.frames):
        scene.update(frame)
        published = scene.openings
        for _, labelled, person, members in starting.get(index, ()):
            later = data.frames[bisect_right(stamps, labelled + LABEL_ROUNDING) - 1]
            before, after = (
                {each.person.id: each.position for each in sight(f.people)} for f in (frame, later)
            )
            center, _ = ring([before[member] for member in members])
            others = {name: track for name, track in scene.tracks.items() if name != person}
            groups = [group for group in scene.groups if person not in group.member_ids]
            without = find_openings(groups, others, scene.settings.robot_radius)
            entries = [_entry(members, person, each) for each in (published, without)]
            side = after[person] - center
            entry, unseen = (_angle(e.position - center, side) if e else None for e in entries)
            yield Arrival(entry, unseen, _angle(before[person] - center, side))


def _entry(members: frozenset[str], joiner: str, openings: Sequence[Opening]) -> Pose | None:
    """That of the group with most of `members`, unless the joiner is counted in already."""

    def shared(opening: Opening) -> int:
        return len(members.intersection(opening.group.member_ids))

    found = max((each for each in openings if shared(each) > 1), key=shared, default=None)
    return found.entry if found and joiner not in found.group.member_ids else None


def _angle(one: complex, other: complex) -> float:
    return abs(cmath.phase(one * other.conjugate()))


def summary(cases: Sequence[Arrival]) -> str:
    entry, unseen, own_side = (
        sum(miss <= TOLERANCE for case in cases if (miss := case[guess]) is not None)
        for guess in range(3)
    )
    answered = sum(case.entry is not None for case in cases)
    return (
        f"of {len(cases)} joiners, {entry} came in within 45 degrees of the entry pose, and"
        f" {unseen} if it is found without them; {answered} had one, so chance gives"
        f" {CHANCE * answered:.1f}. {own_side} came in on the side they came from."
    )


def main(data: Path = SHARED_DATA) -> None:
    everyone: list[Arrival] = []
    for name in RECORDINGS:
        if not (data / name).is_dir():
            print(f"{name} is not scored: {data} lacks it.")
            continue
        cases = list(arrivals(load(data / name)))
        everyone += cases
        print(f"{name}: {summary(cases)}")
    if everyone:
        print(f"In all: {summary(everyone)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=SHARED_DATA, help="holds the sets")
    main(**vars(parser.parse_args()))

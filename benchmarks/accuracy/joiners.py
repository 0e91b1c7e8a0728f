"""On real people: do those who walk up and join have an encounter, and do right ids stay right?"""

import argparse
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from benchmarks import SHARED_DATA
from benchmarks.accuracy.group_detection import LABEL_ROUNDING, Dataset, f1, load
from group_perception.bodies import sight
from group_perception.frames import SECOND
from group_perception.grouping import ring
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings

RECORDINGS = ("cocktail_party", "conflab")
BEFORE = 10 * SECOND
"""How long before the label that counts someone in their walk may begin."""
WALKED, STAYED = 1.0, 0.5
"""Metres: the least that a joiner comes nearer, and the most that the group moves meanwhile."""


class Joining(NamedTuple):
    start: int
    labelled: int
    person: str
    members: frozenset[str]


def joinings(data: Dataset) -> Iterator[Joining]:
    """From the labels and the recorded positions alone."""
    stamps = [frame.stamp for frame in data.frames]

    def places(stamp: int) -> dict[str, complex]:
        frame = data.frames[max(bisect_right(stamps, stamp + LABEL_ROUNDING) - 1, 0)]
        return {each.person.id: each.position for each in sight(frame.people)}

    last: dict[str, int] = {}
    for (_, earlier), (labelled, groups) in pairwise(sorted(data.labels.items())):
        for group, old in ((g, o) for g in groups for o in earlier if len(g & o) >= 2):
            members, now = group & old, places(labelled)
            for person in sorted(group - old):
                if not now.keys() >= {person, *members} or labelled < last.get(person, 0):
                    continue
                center, _ = ring([now[member] for member in members])
                for start in range(labelled - SECOND, labelled - BEFORE - 1, -SECOND):
                    then = places(start)
                    if not then.keys() >= {person, *members}:
                        break
                    if abs(ring([then[member] for member in members])[0] - center) > STAYED:
                        break
                    if abs(then[person] - center) - abs(now[person] - center) >= WALKED:
                        last[person] = labelled + BEFORE
                        yield Joining(start, labelled, person, members)
                        break


def score(name: str, data: Dataset) -> None:
    scene, cases = Scene(PipelineSettings()), list(joinings(data))
    noticed, rows, renamed, started, found = set(), 0, 0, set(), []
    for frame in data.frames:
        scene.update(frame)
        rows += len(frame.people)
        seen = (track for track in scene.tracks.values() if track.last_seen == frame.stamp)
        renamed += sum(track.id != track.source_id for track in seen)
        found.append({frozenset(group.member_ids) for group in scene.groups})
        for encounter in scene.register.near if scene.regrouped else ():
            started.add(encounter)
            noticed.update(
                case
                for case in cases
                if case.start <= frame.stamp <= case.labelled
                and case.person == encounter.newcomer.id
                and not case.members.isdisjoint(encounter.group.member_ids)
            )

    stamps = [frame.stamp for frame in data.frames]
    late = [case for case in cases if 2 * case.labelled > stamps[0] + stamps[-1]]
    judged = [
        (groups, found[max(bisect_right(stamps, stamp + LABEL_ROUNDING) - 1, 0)])
        for stamp, groups in data.labels.items()
    ]
    print(
        f"{name}: {len(noticed)} of {len(cases)} joiners have an encounter as they arrive"
        f" ({len(noticed.intersection(late))} of {len(late)} in the second half);"
        f" {len(started)} encounters in all; {renamed / rows:.2%} of rows are renamed;"
        f" exact-group F1 of the published groups {f1(judged):.3f}."
    )


def main(data: Path = SHARED_DATA, names: Sequence[str] = RECORDINGS) -> None:
    for name in names:
        if (data / name).is_dir():
            score(name, load(data / name))
        else:
            print(f"{name} is not scored: {data} lacks it.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=SHARED_DATA, help="holds the sets")
    main(**vars(parser.parse_args()))

"""Brings a recording to a rate at which it gives verdicts and stays small."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from group_perception.frames import SECOND, Frame, Person
from group_perception.tracking.track import MAX_SPEED

SLOW, TOO_SLOW = 3 * SECOND // 10, 3 * SECOND // 2
"""Intervals above which input is interpolated, and above which a step falls between samples."""
FILLED_RATE = 10
LONGEST_FILL = 2.5
"""In usual intervals. A longer gap is a dropout, and stays."""
FAST = 15 * SECOND // 1000
"""A person's samples closer than this are thinned. The pipeline reads 40 a second."""


def usual_interval(frames: Sequence[Frame]) -> int:
    steps = np.diff(np.unique([frame.stamp for frame in frames]))
    return int(np.median(steps)) if len(steps) else 0


def thinned(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Person by person, since each may have frames of their own."""
    kept: dict[str, int] = {}
    for frame in frames:
        kept = {person: stamp for person, stamp in kept.items() if frame.stamp - stamp < FAST}
        people = tuple(person for person in frame.people if person.id not in kept)
        kept.update((person.id, frame.stamp) for person in people)
        if people or not frame.people:
            yield frame._replace(people=people)


def interpolated(frames: Iterable[Frame], interval: int) -> Iterator[Frame]:
    """The frames, and others between them. `interval` is their usual one."""
    for number, (before, after) in enumerate(pairwise(frames)):
        if number == 0:
            yield before
        gap = after.stamp - before.stamp
        if gap <= LONGEST_FILL * interval and before.frame_id == after.frame_id:
            later = {person.id: person for person in after.people}
            steps = round(gap * FILLED_RATE / SECOND)
            for step in range(1, steps):
                people = (_between(p, later.get(p.id), step / steps, gap) for p in before.people)
                stamp = before.stamp + gap * step // steps
                yield before._replace(stamp=stamp, people=tuple(filter(None, people)))
        yield after


def _between(before: Person, after: Person | None, share: float, gap: int) -> Person | None:
    if after is None or after.layout is not before.layout:
        return None
    moves = after.points - before.points
    known = np.isfinite(moves.sum(axis=1))
    if not known.any():
        return None
    shift = moves[known].mean(axis=0)
    if np.linalg.norm(shift) > MAX_SPEED * gap / SECOND:  # The id has passed to someone else.
        return None
    # A joint that one frame lacks is carried along from the nearer frame.
    nearer = before.points + share * shift if share < 0.5 else after.points - (1 - share) * shift
    return before._replace(points=np.where(known[:, None], before.points + share * moves, nearer))

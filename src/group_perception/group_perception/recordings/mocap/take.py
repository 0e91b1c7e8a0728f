"""Several files as one take, such as Pose2Sim's, which has a file for each person."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path

from group_perception.bodies import sight
from group_perception.errors import RecordingError
from group_perception.frames import SECOND, Frame, Person
from group_perception.recordings.mocap.capture import UNNAMED
from group_perception.recordings.tables.compression import unpacked_name

SAME_INSTANT = SECOND // 1000
"""Writers round times to as little as three decimals."""
SAME_PERSON = 0.1
"""Metres between two torsos."""


def join_files(files: Mapping[Path, Iterator[Frame]]) -> Iterator[Frame]:
    """Frames in order of time. Someone without a name is called after their file."""
    names = dict(zip(files, _short_names(list(files)), strict=True))
    heads = {path: frame for path, frames in files.items() if (frame := next(frames, None))}
    latest_start = max(heads, key=lambda path: heads[path].stamp, default=None)
    origins: dict[str, Path] = {}
    while heads:
        first = min(heads.values(), key=lambda frame: frame.stamp)
        due = [path for path, frame in heads.items() if frame.stamp - first.stamp < SAME_INSTANT]
        people = [
            (path, person._replace(id=names[path]) if person.id == UNNAMED else person)
            for path in due
            for person in heads[path].people
        ]
        if any(origins.get(person.id) != path for path, person in people):
            _check_distinct(people, origins)
        doubt = max(heads[path].doubt for path in due)
        yield first._replace(people=tuple(person for _, person in people), doubt=doubt)
        latest_start = None if latest_start in due else latest_start
        for path in due:
            if frame := next(files[path], None):
                heads[path] = frame
            elif latest_start:
                raise RecordingError(
                    f"{path} ends before {latest_start} starts, so they are not one take; "
                    "give them one at a time."
                )
            else:
                del heads[path]


def _short_names(paths: Sequence[Path]) -> list[str]:
    """The words that set each path apart, such as P1 in walk_P1_filtered.trc."""
    bare = (path.absolute().with_name(unpacked_name(path).stem) for path in paths)
    words = [re.split(r"[/_\s|,]+", str(path)) for path in bare]
    shared = set(words[0]).intersection(*words)
    names = ["_".join(word for word in own if word not in shared) for own in words]
    is_clear = all(names) and len(set(names)) == len(names)
    return names if is_clear else [path.name for path in paths]


def _check_distinct(people: Sequence[tuple[Path, Person]], origins: dict[str, Path]) -> None:
    """Refuse other takes of the same people, and a filtered copy beside its original."""
    twice = [
        (origins[person.id], path)
        for path, person in people
        if origins.setdefault(person.id, path) != path
    ]
    places = [(path, seen.position) for path, person in people for seen in sight([person])]
    twice += [
        (one, other)
        for (one, here), (other, there) in combinations(places, 2)
        if one != other and abs(here - there) < SAME_PERSON
    ]
    if twice:
        raise RecordingError(
            f"{twice[0][0]} and {twice[0][1]} hold the same person, by name or by place; "
            "the files of one take must each hold other people."
        )

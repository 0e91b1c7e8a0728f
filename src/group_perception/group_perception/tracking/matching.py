"""Which sighting is whom. The source's ids are trusted unless motion rules them out."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from group_perception.bodies import Sighting
from group_perception.frames import SECOND
from group_perception.results import Reason
from group_perception.tracking.track import MAX_SPEED, Track

SAME_PLACE = 0.3
"""Metres within which two sightings are one person."""
ACCELERATION = 4.0
RENEWAL, RENEWAL_AFTER_HIDING = 0.45, 0.65
"""Metres from someone missed for a while, or hidden, within which a new id is theirs."""
ID_CHANGE_COST = 0.3
"""Metres by which another id must fit better than the source's own."""
_IMPOSSIBLE = 1e6

Matches = list[tuple[Track, Sighting]]


def match(
    stamp: int, previous: int | None, sightings: Sequence[Sighting], tracks: Sequence[Track]
) -> tuple[Matches, list[Sighting]]:
    """The matches, and the sightings of nobody known. `previous` is the last frame's stamp."""
    free = {track.source_id: track for track in tracks}
    seconds = 0.0 if previous is None else (stamp - previous) / SECOND
    stride = min(ACCELERATION * seconds / 2, MAX_SPEED) * seconds
    matches, doubtful = [], []
    for sighting in sightings:
        track = free.get(sighting.person.id)
        reach = SAME_PLACE + (stride if track and track.last_seen == previous else 0.0)
        if track and abs(sighting.position - track.expected(stamp)) < reach:
            del free[track.source_id]
            matches.append((track, sighting))
        else:
            doubtful.append(sighting)
    if not doubtful or len(matches) == len(tracks):
        return matches, doubtful

    taken = {track for track, _ in matches}
    unseen = [track for track in tracks if track not in taken]
    pairs = dict(_cheapest_pairs(_costs(stamp, previous, doubtful, unseen)))
    matches += [(unseen[column], doubtful[row]) for row, column in pairs.items()]
    return matches, [sighting for row, sighting in enumerate(doubtful) if row not in pairs]


def _costs(
    stamp: int, previous: int | None, sightings: Sequence[Sighting], tracks: Sequence[Track]
) -> NDArray[np.float64]:
    """(sightings, tracks), in metres."""
    places = np.array([sighting.position for sighting in sightings])[:, None]
    distance = np.abs(places - [track.expected(stamp) for track in tracks])
    unseen = np.array([stamp - track.last_seen for track in tracks], np.float64) / SECOND
    speed = np.minimum([abs(track.velocity) for track in tracks], MAX_SPEED)
    just_seen = np.array([track.last_seen == previous for track in tracks])
    reach = np.where([track.is_hidden for track in tracks], RENEWAL_AFTER_HIDING, RENEWAL)
    reach[just_seen] = SAME_PLACE
    within_reach = distance < reach + 0.5 * speed * np.minimum(unseen, 2.0)
    # A position that is only rough cannot say whose it is.
    within_reach[[s.person.is_robot or s.fault is not Reason.NONE for s in sightings]] = False
    within_reach[:, [track.is_robot for track in tracks]] = False
    costs = np.where(within_reach, distance + ID_CHANGE_COST, _IMPOSSIBLE)

    namesakes: dict[tuple[str, bool], list[int]] = {}
    for column, track in enumerate(tracks):
        namesakes.setdefault((track.source_id, track.is_robot), []).append(column)
    for row, (person, *_) in enumerate(sightings):
        for column in namesakes.get((person.id, person.is_robot), ()):
            step = 0.0 if person.is_robot else distance[row, column]
            if step < 1.0 + MAX_SPEED * unseen[column]:
                costs[row, ~just_seen] = _IMPOSSIBLE
                costs[row, column] = step
    return costs


def _cheapest_pairs(costs: NDArray[np.float64]) -> list[tuple[int, int]]:
    rows, columns = (indices.tolist() for indices in np.nonzero(costs < _IMPOSSIBLE))
    if len(set(rows)) == len(rows) == len(set(columns)):
        return list(zip(rows, columns, strict=True))
    # Imported on use: it takes a third of a command's start-up, and only rivals need it.
    from scipy.optimize import linear_sum_assignment

    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return [(row, column) for row, column in pairs if costs[row, column] < _IMPOSSIBLE]

"""Lasting identities, through swapped and renewed ids, short occlusions and ghosts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from group_perception.bodies import Sighting
from group_perception.frames import SECOND
from group_perception.results import Reason

MEMORY = 2 * SECOND
"""How long an unseen person keeps their identity."""
RECALL = 10 * SECOND
"""How soon an id must come back to show that it was not renewed, and is not being reused."""
PROBATION = SECOND // 4
"""How long a new person must be seen before they count."""
SAME_PLACE = 0.3
"""Metres within which two sightings are one person."""
JITTER = 0.15
ID_CHANGE_COST = 0.3
"""Metres by which another id must fit better than the source's own."""
VELOCITY_TIME = 0.3
MIN_SPEED, WALKING_SPEED, MAX_SPEED = 0.1, 0.4, 3.0
"""Metres a second at which someone moves at all, walks, and cannot keep up."""
_IMPOSSIBLE = 1e6


@dataclass(eq=False, slots=True)
class Track:
    id: str
    """The source's id when first seen. It stays, whatever the source calls them later."""
    sighting: Sighting
    """The newest usable one, if there has been any."""
    source_id: str
    position: complex
    first_seen: int
    last_seen: int
    last_called_by_id: int
    """When the source last used `id` for this person."""
    last_usable: int | None = None
    fault: Reason = Reason.NONE
    """That of the newest sighting."""
    velocity: complex = 0j
    confirmed: bool = False
    doubted: bool = False
    """A sighting since `last_seen` was set aside as a leap."""

    since: int = 0
    """Poses from before this stamp cannot be compared with later ones."""

    @property
    def pose(self) -> tuple[complex, complex, complex]:
        """Position, facing and gaze, as the model reads them."""
        return self.sighting.position, self.sighting.facing, self.sighting.gaze

    def is_usable(self, since: int) -> bool:
        return self.last_usable is not None and self.last_usable >= since

    def expected(self, stamp: int) -> complex:
        return self.position + self.velocity * min((stamp - self.last_seen) / SECOND, 1.0)

    def leaps_to(self, stamp: int, sighting: Sighting) -> bool:
        reach = JITTER + MAX_SPEED * (stamp - self.last_seen) / SECOND
        return abs(sighting.position - self.position) > reach and not sighting.person.is_robot

    def see(self, stamp: int, sighting: Sighting) -> None:
        if elapsed := (stamp - self.last_seen) / SECOND:
            step = (sighting.position - self.position) / elapsed
            self.velocity += (step - self.velocity) * -math.expm1(-elapsed / VELOCITY_TIME)
        self.position, self.last_seen, self.doubted = sighting.position, stamp, False
        self.source_id, self.fault = sighting.person.id, sighting.fault
        if self.source_id == self.id:
            self.last_called_by_id = stamp
        if sighting.fault is Reason.NONE:
            self.sighting, self.last_usable = sighting, stamp


class Tracker:
    def __init__(self) -> None:
        self.tracks: dict[str, Track] = {}
        """Confirmed people by lasting id."""
        self._all: list[Track] = []
        self._stamp: int | None = None

    def update(self, stamp: int, sightings: Sequence[Sighting]) -> None:
        previous, self._stamp = self._stamp, stamp
        # Slow input cannot wait out a probation, and neither can the very first frame.
        at_once = previous is None or stamp - previous > PROBATION
        # Ageing is counted to the previous frame, so that slow input forgets nobody who is there.
        self._forget(stamp if previous is None else previous)

        free = {track.source_id: track for track in self._all}
        seen, doubtful = [], []
        for sighting in sightings:
            track = free.get(sighting.person.id)
            if track and abs(sighting.position - track.expected(stamp)) < SAME_PLACE:
                del free[track.source_id]
                track.see(stamp, sighting)
                seen.append(track)
            else:
                doubtful.append(sighting)

        if doubtful:
            unseen = [track for track in self._all if track.last_seen != stamp]
            unmatched = self._assign(stamp, doubtful, unseen, seen)
            taken = {track.id for track in self._all}
            for sighting in unmatched:
                if sighting.fault is not Reason.IMPLAUSIBLE_BODY and not _doubles(sighting, seen):
                    seen.append(self._start(stamp, sighting, taken))
                    taken.add(seen[-1].id)

        for track in seen:
            if not track.confirmed and (at_once or stamp - track.first_seen >= PROBATION):
                self._confirm(track, at_once=at_once)

    def _confirm(self, track: Track, *, at_once: bool) -> None:
        holder = self.tracks.get(track.source_id)
        if holder and self._yields_id(holder, track):
            self._drop(holder)
            track.id, track.first_seen = holder.id, track.last_seen
            if not at_once:
                return  # A second probation lets later stages notice that the holder has gone.
        track.confirmed = True
        self.tracks[track.id] = track

    def _yields_id(self, holder: Track, claimant: Track) -> bool:
        """Whether the id goes back to the source's choice of person. History does not go along."""
        if holder.source_id == claimant.source_id:  # The source has jumped elsewhere, and stayed.
            return holder.last_seen < claimant.first_seen
        # The id is back so soon that what passed for its renewal was another person.
        recalled = claimant.first_seen - holder.last_called_by_id <= RECALL
        return recalled and holder.source_id not in self.tracks

    def _drop(self, track: Track) -> None:
        self._all.remove(track)
        self.tracks.pop(track.id, None)

    def _forget(self, stamp: int) -> None:
        gone = [
            track
            for track in self._all
            if stamp - track.last_seen > (MEMORY if track.confirmed else PROBATION)
        ]
        for track in gone:
            self._drop(track)

    def _assign(
        self, stamp: int, sightings: list[Sighting], tracks: list[Track], seen: list[Track]
    ) -> list[Sighting]:
        """Match by least total distance, add the matched to `seen`, and return the rest."""
        if not tracks:
            return sightings
        unmatched = dict(enumerate(sightings))
        for row, column in _cheapest_pairs(_costs(stamp, sightings, tracks)):
            track, sighting = tracks[column], sightings[row]
            if track.leaps_to(stamp, sighting) and not track.doubted:
                track.doubted = True  # One stray sample would pass for making room.
            elif track.doubted and track.last_seen - track.first_seen < PROBATION:
                self._drop(track)  # It was the first samples that strayed.
                continue
            else:
                track.see(stamp, sighting)
                seen.append(track)
            del unmatched[row]
        return list(unmatched.values())

    def _start(self, stamp: int, sighting: Sighting, taken: set[str]) -> Track:
        source_id = sighting.person.id
        names = (source_id if n == 1 else f"{source_id}#{n}" for n in count(1))
        name = next(name for name in names if name not in taken)
        track = Track(name, sighting, source_id, sighting.position, stamp, stamp, stamp)
        track.since = stamp
        track.see(stamp, sighting)
        self._all.append(track)
        return track


def _costs(
    stamp: int, sightings: Sequence[Sighting], tracks: Sequence[Track]
) -> NDArray[np.float64]:
    """(sightings, tracks), in metres."""
    places = np.array([sighting.position for sighting in sightings])[:, None]
    distance = np.abs(places - [track.expected(stamp) for track in tracks])
    unseen = np.array([stamp - track.last_seen for track in tracks], np.float64) / SECOND
    speed = np.minimum([abs(track.velocity) for track in tracks], MAX_SPEED)
    within_reach = (distance < 0.45 + (0.1 + 0.5 * speed) * unseen) & (unseen <= MEMORY / SECOND)
    within_reach[[sighting.person.is_robot for sighting in sightings]] = False
    within_reach[:, [track.sighting.person.is_robot for track in tracks]] = False
    costs = np.where(within_reach, distance + ID_CHANGE_COST, _IMPOSSIBLE)

    namesakes: dict[tuple[str, bool], list[int]] = {}
    for column, track in enumerate(tracks):
        namesakes.setdefault((track.source_id, track.sighting.person.is_robot), []).append(column)
    for row, (person, *_) in enumerate(sightings):
        for column in namesakes.get((person.id, person.is_robot), ()):
            step = 0.0 if person.is_robot else distance[row, column]
            costs[row, column] = step if step < 1.0 + MAX_SPEED * unseen[column] else _IMPOSSIBLE
    return costs


def _cheapest_pairs(costs: NDArray[np.float64]) -> list[tuple[int, int]]:
    rows, columns = (indices.tolist() for indices in np.nonzero(costs < _IMPOSSIBLE))
    if len(set(rows)) == len(rows) == len(set(columns)):
        return list(zip(rows, columns, strict=True))
    # Imported on use: it takes a third of a command's start-up, and only rivals need it.
    from scipy.optimize import linear_sum_assignment

    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return [(row, column) for row, column in pairs if costs[row, column] < _IMPOSSIBLE]


def _doubles(sighting: Sighting, seen: Sequence[Track]) -> bool:
    """Whether this is a second sighting of someone already tracked."""
    return not sighting.person.is_robot and any(
        abs(sighting.position - track.position) < SAME_PLACE for track in seen
    )

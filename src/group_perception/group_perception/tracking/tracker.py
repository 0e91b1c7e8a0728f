"""Everyone who is there: through wrong ids, ghosts, shifts of the scene and time out of view."""

from collections.abc import Sequence
from itertools import count

from group_perception.bodies import Sighting
from group_perception.frames import SECOND, View
from group_perception.results import Reason
from group_perception.tracking.matching import SAME_PLACE, Matches, match
from group_perception.tracking.posture import PostureCheck
from group_perception.tracking.shift import Shift, explains, fit_shift
from group_perception.tracking.track import BRIEFLY, Track
from group_perception.tracking.visibility import Visibility

REVIEW_PERIOD = SECOND // 5
PROBATION = SECOND // 4
"""How long a new person must be seen before they count."""
GONE, MEMORY = 6 * SECOND // 5, 2 * SECOND
"""How long someone's place is seen empty before they have gone, and before they are forgotten."""
HOLD = 60 * SECOND
"""How long someone is held while their place, and the rest of their group, cannot be seen."""
RECALL = 10 * SECOND
"""How soon an id must come back to show that it was not renewed, and is not being reused."""
MOVED_UNSEEN, MOVED_UNSEEN_AND_RENAMED = 0.8, 0.35
"""Metres from their place past which someone who comes back may be another person."""
ODOMETRY_JUMP, ODOMETRY_JUMP_PER_SECOND = 0.04, 0.7
"""Metres by which a robot, or the point a metre ahead of it, strays from its predicted path."""


class Tracker:
    def __init__(self) -> None:
        self.tracks: dict[str, Track] = {}
        """Confirmed people by lasting id, those held out of view included."""
        self.shift = Shift()
        """From the coordinates of `Track.pose` to the newest frame's."""
        self.postures = PostureCheck()
        self._visibility = Visibility()
        self._all: list[Track] = []
        self._stamp: int | None = None
        self._reviewed: int | None = None

    def update(self, stamp: int, sightings: Sequence[Sighting], view: View | None = None) -> None:
        previous, self._stamp = self._stamp, stamp
        if step := self._find_shift(stamp, previous, sightings):
            self.shift = self.shift.then(step)
            for track in self._all:
                track.move(step, self.shift)

        matches, unknown = match(stamp, previous, sightings, self._all)
        for track, sighting in matches:
            is_in_doubt = track.last_seen != previous and _came_back_elsewhere(
                stamp, track, sighting
            )
            track.see(stamp, sighting)
            if is_in_doubt:
                track.restart(stamp)
        seen = [track for track, _ in matches]
        for sighting in unknown:
            if sighting.fault is not Reason.IMPLAUSIBLE_BODY and not _doubles(sighting, seen):
                seen.append(self._start(stamp, sighting))

        # Slow input cannot wait out a probation, and neither can the very first frame.
        at_once = previous is None or stamp - previous > PROBATION
        for track in seen:
            if not track.confirmed and (at_once or stamp - track.first_seen >= PROBATION):
                self._confirm(track, at_once=at_once)
        if self._reviewed is None or stamp // REVIEW_PERIOD != self._reviewed // REVIEW_PERIOD:
            self._review(stamp, seen, view)

    def _find_shift(
        self, stamp: int, previous: int | None, sightings: Sequence[Sighting]
    ) -> Shift | None:
        """A jump that everyone shares. With a robot in the scene, it must have jumped too."""
        known = {track.source_id: track for track in self._all if track.last_usable == previous}
        people: Matches = []
        robot: list[tuple[complex, complex]] = []
        for sighting in sightings:
            track = known.get(sighting.person.id)
            if track and track.is_robot:
                position, facing = track.predicted(stamp)
                ahead = sighting.position + sighting.facing
                robot = [(position, sighting.position), (position + facing, ahead)]
            elif track and sighting.fault is Reason.NONE:
                people.append((track, sighting))
        if robot and previous is not None:
            slack = ODOMETRY_JUMP + ODOMETRY_JUMP_PER_SECOND * (stamp - previous) / SECOND
            if all(abs(new - old) < slack for old, new in robot):
                return None
            if not people:  # With nobody to bear it out, a turn may be the robot's own.
                move = robot[0][1] - robot[0][0]
                return Shift(move=move) if abs(move) > 2 * slack else None
        elif len(people) < 2 or not all(t.jumps_to(stamp, s.position) for t, s in people):
            return None
        pairs = [(track.expected(stamp), sighting.position) for track, sighting in people]
        shift = fit_shift(pairs + robot)
        # Two people who swap ids look like half a turn of the scene.
        return shift if explains(shift, pairs) and (robot or shift.turn.real > 0.7) else None

    def _review(self, stamp: int, seen: Sequence[Track], view: View | None) -> None:
        """What need not be done for every frame."""
        elapsed = min(stamp - (stamp if self._reviewed is None else self._reviewed), SECOND)
        self._reviewed = stamp
        robot = next((track for track in self._all if track.is_robot), None)
        people = [track for track in seen if track.last_usable == stamp and not track.is_robot]
        self._visibility.update(stamp, view, robot, people)
        self.postures.update(stamp, elapsed / SECOND, people, self._visibility.viewpoint)
        for track in people:
            track.review_jumps(stamp)

        unseen = [track for track in self._all if track.last_seen != stamp]
        standing = [t for t in unseen if t.confirmed and not (t.is_robot or t.is_walking)]
        hidden = self._visibility.hidden(standing, [t for t in seen if not t.is_robot])
        for track in unseen:
            away, track.last_missed = stamp - track.last_seen, stamp
            track.is_hidden = track in hidden and track.missing <= GONE
            if track.is_hidden:
                track.missing = max(track.missing - elapsed, 0)
                if away > BRIEFLY:
                    track.hold()
            else:
                track.missing += min(elapsed, away)
            is_stale = min(away, stamp - track.company_seen) > HOLD
            if is_stale or track.missing > (MEMORY if track.confirmed else PROBATION):
                self._drop(track)

    def _start(self, stamp: int, sighting: Sighting) -> Track:
        source_id, taken = sighting.person.id, {track.id for track in self._all}
        names = (source_id if n == 1 else f"{source_id}#{n}" for n in count(1))
        track = Track(next(n for n in names if n not in taken), stamp, sighting, self.shift)
        track.see(stamp, sighting)
        self._all.append(track)
        return track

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
        if track.confirmed:
            del self.tracks[track.id]


def _came_back_elsewhere(stamp: int, track: Track, sighting: Sighting) -> bool:
    is_renamed = sighting.person.id != track.source_id
    reach = MOVED_UNSEEN_AND_RENAMED if is_renamed else MOVED_UNSEEN
    return stamp - track.last_seen > BRIEFLY and abs(sighting.position - track.position) > reach


def _doubles(sighting: Sighting, seen: Sequence[Track]) -> bool:
    """Whether this is a second sighting of someone already tracked."""
    return not sighting.person.is_robot and any(
        abs(sighting.position - track.position) < SAME_PLACE for track in seen
    )

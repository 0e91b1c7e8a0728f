"""Who is where, and who stands with whom. Needs no model."""

from collections.abc import Callable, Sequence

import numpy as np

from group_perception.bodies import sight
from group_perception.frames import MAX_JOINTS, MAX_PEOPLE, SECOND, Frame, Person, nanoseconds
from group_perception.grouping import GroupDetector, ring
from group_perception.problems import Problems
from group_perception.results import Group
from group_perception.settings import PipelineSettings
from group_perception.tracking import Track, Tracker
from group_perception.tracking.plausibility import PlausibilityCheck
from group_perception.tracking.stamps import Arrival, StampFilter

GROUPING_PERIOD = SECOND // 5
FIXED_GROUP = "fixed"


class Scene:
    def __init__(
        self, settings: PipelineSettings, new_detector: Callable[[], GroupDetector] = GroupDetector
    ) -> None:
        self._new_detector = new_detector
        self.settings = settings
        self.log = Problems()
        self.stamps = StampFilter(self.log)
        self.arrival = Arrival.LATE
        """How the last frame came."""
        self.previous_stamp: int | None = None
        """The stamps's, before the last frame."""
        self._restart()

    def _restart(self) -> None:
        self._tracker = Tracker()
        self._detector = self._new_detector()
        self._plausibility = PlausibilityCheck(self.log)
        self._grouping_slot: int | None = None
        self.groups: list[Group] = []
        self.regrouped = False
        """Whether the newest frame renewed `groups`, as one does every 0.2 s."""

    @property
    def tracks(self) -> dict[str, Track]:
        return self._tracker.tracks

    @property
    def problems(self) -> list[str]:
        return list(self.log.current.values())

    @property
    def problems_seen(self) -> list[str]:
        return list(self.log.seen.values())

    def update(self, frame: Frame) -> Arrival:
        """Take in a frame, unless it is late. One that restarts time restarts everything."""
        self.previous_stamp = self.stamps.stamp
        self.arrival = arrival = self.stamps.admit(frame.stamp, frame.frame_id)
        self.regrouped = False
        if arrival is Arrival.LATE:
            return arrival
        if arrival is Arrival.RESTART:
            self._restart()

        sightings = sight(self._within_limits(frame.people))
        self._tracker.update(frame.stamp, sightings)
        slot = frame.stamp // GROUPING_PERIOD
        if slot != self._grouping_slot:
            self._grouping_slot, self.regrouped = slot, True
            self._plausibility.update(frame.stamp, sightings)
            self.groups = self._find_groups(frame.stamp)
        return arrival

    def _within_limits(self, people: Sequence[Person]) -> Sequence[Person]:
        joints = max([len(person.points) for person in people], default=0)
        if len(people) > MAX_PEOPLE:
            excess = f"A frame holds {len(people)} people; the limit is {MAX_PEOPLE}."
        elif joints > MAX_JOINTS:
            excess = f"A skeleton has {joints} joints; the limit is {MAX_JOINTS}."
        else:
            self.log.clear("size")
            return people
        self.log.report("size", excess)
        return ()

    def _find_groups(self, stamp: int) -> list[Group]:
        if self.settings.members:
            return self._fixed_group(sorted(set(self.settings.members)))
        self.log.clear("members")
        oldest = stamp - nanoseconds(self.settings.stale_after)
        people = [
            track
            for _, track in sorted(self.tracks.items())
            if track.last_seen >= oldest and not track.sighting.person.is_robot
        ]
        return self._detector.update(
            stamp,
            [track.id for track in people],
            np.array([track.position for track in people], np.complex128),
            np.array([track.sighting.facing for track in people], np.complex128),
        )

    def _fixed_group(self, members: Sequence[str]) -> list[Group]:
        if absent := [member for member in members if member not in self.tracks]:
            in_view = ", ".join(sorted(self.tracks)) or "nobody"
            self.log.report(
                "members", f"The fixed member {absent[0]!r} is not seen; in view: {in_view}."
            )
            return []
        self.log.clear("members")
        positions = [self.tracks[member].position for member in members]
        return [Group(FIXED_GROUP, tuple(members), *ring(positions))]

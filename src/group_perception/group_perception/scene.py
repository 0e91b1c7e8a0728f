"""Who is where, who stands with whom, and who approaches them. Needs no model."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from group_perception.bodies import Sighting, sight_frames
from group_perception.encounters.encounter import RESUME_WITHIN
from group_perception.encounters.register import EncounterRegister
from group_perception.frames import MAX_JOINTS, MAX_PEOPLE, SECOND, Frame, Person, nanoseconds
from group_perception.grouping import GroupDetector
from group_perception.grouping.membership import Membership, group_of
from group_perception.grouping.openings import find_openings
from group_perception.problems import Problems
from group_perception.results import Group, Opening, Reason
from group_perception.settings import PipelineSettings
from group_perception.tracking import Track, Tracker
from group_perception.tracking.plausibility import PlausibilityCheck
from group_perception.tracking.stamps import Arrival, StampFilter
from group_perception.tracking.tracker import GONE, MEMORY, REVIEW_PERIOD

GROUPING_PERIOD = REVIEW_PERIOD
FIXED_GROUP = "fixed"
SLOW_FRAMES = 3
"""Stale gaps in a row that mean a low rate and not a dropout."""
READ_AHEAD = 32


class Scene:
    def __init__(self, settings: PipelineSettings) -> None:
        self.settings = settings
        self.log = Problems()
        self.stamps = StampFilter(self.log)
        self.frame: Frame | None = None
        """The newest that was admitted."""
        self.stamp = 0
        self.gap_from: int | None = None
        """The stamp before it, if the input broke off in between."""
        self.is_slow = False
        """Whether the rate is too low for verdicts, yet high enough to follow encounters."""
        self.regrouped = False
        """Whether the newest frame renewed `groups` and encounters, as one does every 0.2 s."""
        self._arrival, self._doubt = Arrival.LATE, ""
        self._interval = self._slow_frames = 0
        self._sighted: tuple[Frame | None, list[Sighting]] = None, []
        self._restart()

    def _restart(self) -> None:
        self.tracker, self.register = Tracker(), EncounterRegister()
        self.groups: list[Group] = []
        self._detector, self._membership = GroupDetector(), Membership()
        self._plausibility = PlausibilityCheck(self.log)
        self._grouping_slot: int | None = None
        self._people: dict[str, Track] = {}
        self._openings: list[Opening] = []
        self._opened: list[Group] | None = None

    @property
    def tracks(self) -> dict[str, Track]:
        return self.tracker.tracks

    @property
    def openings(self) -> list[Opening]:
        """One for each of `groups`, found only when asked for."""
        if self._opened is not self.groups:
            self._opened, radius = self.groups, self.settings.robot_radius
            self._openings = find_openings(self.groups, self._people, radius, self._openings)
        return self._openings

    @property
    def obstacle(self) -> Reason:
        """What rules out every verdict, if anything does."""
        if self.tracker.postures.is_left_handed or self._doubt:
            return Reason.IMPLAUSIBLE_BODY
        return Reason.STALE_INPUT if self.is_slow else Reason.NONE

    @property
    def problems(self) -> list[str]:
        return list(self.log.current.values())

    @property
    def problems_seen(self) -> list[str]:
        return list(self.log.seen.values())

    def update(self, frame: Frame) -> Arrival:
        """The stages of `Pipeline.step` that need no model."""
        if self.admit(frame):
            self.track_people(frame)
            self.notice_newcomers()
            self.find_groups()
            self.advance_encounters()
        return self._arrival

    def read_ahead(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """The same frames, for a recording: its bodies are read faster many at a time."""
        frames = iter(frames)
        while batch := list(islice(frames, READ_AHEAD)):
            for frame, sightings in zip(batch, _sight(batch), strict=True):
                self._sighted = frame, sightings
                yield frame

    def reconfigure(self, settings: PipelineSettings) -> None:
        old, self.settings = self.settings, settings
        if (old.members, old.newcomers) != (settings.members, settings.newcomers):
            self.register.keep_to_roles(settings)

    def admit(self, frame: Frame) -> bool:
        """Whether the frame is new and in order. One that restarts time restarts everything."""
        if frame is self.frame:
            return False
        previous = self.stamps.stamp
        self._arrival = arrival = self.stamps.admit(frame.stamp, frame.frame_id)
        if arrival is Arrival.LATE:
            self.regrouped = False
            return False
        if frame.doubt != self._doubt:
            self._doubt = frame.doubt
            if frame.doubt:
                self.log.report("coordinates", frame.doubt)
            else:  # Nothing seen meanwhile can be compared with what follows.
                self.log.clear("coordinates")
                self._arrival = arrival = Arrival.RESTART
        self.frame, self.stamp = frame, frame.stamp
        self._interval = 0 if previous is None else frame.stamp - previous
        is_gap = self._check_rate()
        self.gap_from = previous if is_gap or arrival is Arrival.RESTART else None
        if arrival is Arrival.RESTART:
            self._restart()
        elif self._interval > (MEMORY if self._slow_frames >= SLOW_FRAMES else RESUME_WITHIN):
            self.register = EncounterRegister()
        return True

    def track_people(self, frame: Frame) -> None:
        sighted, sightings = self._sighted
        if sighted is not frame:
            (sightings,) = _sight([frame])
        if not sightings and (excess := _excess(frame.people)):
            self.log.report("size", excess)
        else:
            self.log.clear("size")
        shift = self.tracker.shift
        self.tracker.update(frame.stamp, sightings, frame.view)
        slot = frame.stamp // GROUPING_PERIOD
        self.regrouped = slot != self._grouping_slot or self.tracker.shift is not shift
        if self.regrouped:
            self._grouping_slot = slot
            self._people = {name: t for name, t in self.tracks.items() if t.missing <= GONE}
            self._plausibility.update(frame.stamp, sightings, self.tracker.postures.is_left_handed)

    def notice_newcomers(self) -> None:
        """Before groups are renewed, or detection might count a newcomer in first."""
        if self.regrouped and self._interval <= MEMORY:
            groups, arrivals = self._placed(self.groups), self._membership.arrivals
            self.register.start(self.stamp, self._people, groups, arrivals, self.settings)

    def find_groups(self) -> None:
        if not self.regrouped:
            return
        if self.settings.members:
            self.groups = self._fixed_group(set(self.settings.members))
            return
        self.log.clear("members")
        self.groups = self._membership.update(
            self.stamp,
            {name: track for name, track in self._people.items() if not track.is_robot},
            self._detect(),
            self.register.approached,
            self.register.newcomers(self.settings),
            self.settings.min_members,
        )

    def advance_encounters(self) -> None:
        if self.regrouped:
            company = self._membership.company
            self.register.advance(self.stamp, self._people, self.groups, company, self.settings)
            # Forgetting the near members would leave a smaller ring, and a pose among them.
            for group in self.register.approached:
                members = [self._people[member] for member in group.member_ids]
                last_seen = max(member.last_seen for member in members)
                for member in members:
                    member.company_seen = last_seen

    def _placed(self, groups: Sequence[Group]) -> list[Group]:
        """Those whose members are all still there, where they stand now."""
        there = (g for g in groups if all(member in self._people for member in g.member_ids))
        return [group_of(group.member_ids, self._people, group.id) for group in there]

    def _detect(self) -> list[Group]:
        oldest, shift = self.stamp - nanoseconds(self.settings.stale_after), self.tracker.shift
        people = [
            track
            for _, track in sorted(self._people.items())
            if (track.last_seen >= oldest or track.is_hidden) and not track.is_robot
        ]
        return self._detector.update(
            self.stamp,
            [track.id for track in people],
            np.array([shift.undo(track.position) for track in people], np.complex128),
            np.array([track.pose[1] for track in people], np.complex128),
        )

    def _fixed_group(self, members: set[str]) -> list[Group]:
        if absent := sorted(members - self._people.keys()):
            in_view = ", ".join(sorted(self._people)) or "nobody"
            self.log.report(
                "members", f"The fixed member {absent[0]!r} is not seen; in view: {in_view}."
            )
            return []
        self.log.clear("members")
        return [group_of(members, self._people, FIXED_GROUP)]

    def _check_rate(self) -> bool:
        """Whether the newest interval is a break in the input."""
        if self._interval <= nanoseconds(self.settings.stale_after):
            self._slow_frames, self.is_slow = 0, False
            self.log.clear("rate")
            return False
        self._slow_frames += 1
        if self._slow_frames >= SLOW_FRAMES:
            self.log.report(
                "rate",
                f"The input rate of {SECOND / self._interval:.2g} Hz is too low for a verdict;"
                f" it must be above {1 / self.settings.stale_after:.2g} Hz.",
            )
        self.is_slow = self._slow_frames >= SLOW_FRAMES and self._interval <= MEMORY
        return not self.is_slow


def _sight(frames: Sequence[Frame]) -> list[list[Sighting]]:
    return sight_frames([() if _excess(frame.people) else frame.people for frame in frames])


def _excess(people: Sequence[Person]) -> str:
    """Which limit they pass, if any."""
    if len(people) > MAX_PEOPLE:
        return f"A frame holds {len(people)} people; the limit is {MAX_PEOPLE}."
    for person in people:
        if len(person.points) > MAX_JOINTS:
            return f"A skeleton has {len(person.points)} joints; the limit is {MAX_JOINTS}."
    return ""

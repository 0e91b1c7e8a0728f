"""What a recorded robot did about each label of which it is the newcomer."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from group_perception.encounters.encounter import Encounter, Phase
from group_perception.frames import SECOND
from group_perception.grouping.membership import group_of
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings
from group_perception.tracking import Track
from group_training.datasets.labels import Label
from group_training.proximity import Proximity


class RobotOutcome(NamedTuple):
    joined: bool
    time_to_join: float
    """Seconds from the label's start; infinite if it did not join."""
    nearest_approach: float
    """Metres from the robot's centre to the nearest person's."""
    intrusion: float
    """The most that its centre was inside the members' ring, in metres."""


class RobotLog:
    """Follows the robot from each label's start until it has joined or left after the label's
    end, or its next label begins. It joins by the node's own rule, applied to the labelled members.
    """

    def __init__(self, labels: Sequence[Label], settings: PipelineSettings) -> None:
        settings = replace(settings, members=(), newcomers=())  # With fixed roles, nobody joins.
        self._visits = [_Visit(label, settings) for label in labels]
        self._waiting = sorted(self._visits, key=lambda visit: -visit.label.start)
        self._open: list[_Visit] = []

    def advance(self, scene: Scene) -> None:
        while self._waiting and self._waiting[-1].label.start <= scene.stamp:
            begun = self._waiting.pop()
            self._open = [*(each for each in self._open if not each.gives_way(begun.label)), begun]
        if self._open:
            self._open = [visit for visit in self._open if visit.follow(scene)]

    def outcomes(self) -> list[RobotOutcome | None]:
        """None where the newcomer is no robot, or was never seen with the members."""
        return [visit.outcome() for visit in self._visits]


class _Visit:
    def __init__(self, label: Label, settings: PipelineSettings) -> None:
        self.label, self._settings = label, settings
        self._proximity = Proximity()
        self._encounter: Encounter | None = None
        self._joined: float = math.inf

    def gives_way(self, later: Label) -> bool:
        return later.newcomer == self.label.newcomer and later.start >= self.label.end

    def follow(self, scene: Scene) -> bool:
        """Returns whether to go on."""
        robot, is_labelled = scene.tracks.get(self.label.newcomer), scene.stamp < self.label.end
        if robot and not robot.is_robot:
            return False
        if robot and scene.regrouped:
            self._advance(scene, robot)
        if not (robot and self._encounter):
            return is_labelled or self._encounter is not None
        people = (track.position for track in scene.tracks.values() if not track.is_robot)
        group = self._encounter.group
        self._proximity.add(robot.position, people, group.center, group.radius)
        return is_labelled or self._encounter.phase is Phase.NEAR

    def outcome(self) -> RobotOutcome | None:
        if self._encounter is None:
            return None
        seconds, near = (self._joined - self.label.start) / SECOND, self._proximity
        return RobotOutcome(
            math.isfinite(seconds), seconds, near.to_person, max(-near.to_ring, 0.0)
        )

    def _advance(self, scene: Scene, robot: Track) -> None:
        members = [member for member in self.label.members if member in scene.tracks]
        encounter = self._encounter
        # A ring through fewer members would be smaller, so the last full one stands.
        if len(members) >= (len(encounter.group.member_ids) if encounter else 1):
            group = group_of(members, scene.tracks)
            encounter = encounter or Encounter(scene.stamp, group, robot, asks=True)
            encounter.measure(group, scene.tracks, self._settings.robot_radius)
        if encounter:
            self._encounter, encounter.newcomer = encounter, robot
            if encounter.phase in (Phase.FAR, Phase.LEFT):
                encounter.begin(scene.stamp)
            encounter.advance(scene.stamp, (), self._settings)
            if encounter.phase is Phase.JOINED:
                self._joined = min(self._joined, scene.stamp)

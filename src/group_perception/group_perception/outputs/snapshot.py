"""What a pipeline holds at one instant, for the outputs that draw it."""

from collections.abc import Iterable
from typing import NamedTuple

from group_perception.frames import nanoseconds
from group_perception.results import Decision, Group
from group_perception.scene import Scene
from group_perception.tracking import Track


class Snapshot(NamedTuple):
    stamp: int
    frame_id: str
    people: dict[str, Track]
    groups: list[Group]
    decisions: list[Decision]
    """The newest of each running encounter."""


class OpenEncounters:
    def __init__(self) -> None:
        self._newest: dict[tuple[str, str], Decision] = {}

    def follow(self, decisions: Iterable[Decision]) -> None:
        for decision in decisions:
            key = decision.group.id, decision.newcomer_id
            if decision.ended:
                self._newest.pop(key, None)
            else:
                self._newest[key] = decision

    def snapshot(self, scene: Scene, frame_id: str) -> Snapshot:
        stamp, decisions = scene.stamps.stamp or 0, list(self._newest.values())
        oldest = stamp - nanoseconds(scene.settings.stale_after)
        people = {name: track for name, track in scene.tracks.items() if track.last_seen >= oldest}
        # An encounter holds its group together where detection splits it or counts a newcomer in.
        groups = {decision.group.member_ids: decision.group for decision in decisions}
        casts = [{decision.newcomer_id, *decision.group.member_ids} for decision in decisions]
        for group in scene.groups:
            if not any(cast.issuperset(group.member_ids) for cast in casts):
                groups[group.member_ids] = group
        return Snapshot(stamp, frame_id, people, [groups[k] for k in sorted(groups)], decisions)

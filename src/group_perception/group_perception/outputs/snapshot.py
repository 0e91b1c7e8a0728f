"""What a pipeline holds at one instant, for the outputs that draw it."""

from collections.abc import Sequence
from typing import NamedTuple

from group_perception.frames import nanoseconds
from group_perception.pipeline import Pipeline
from group_perception.results import Decision, Group, Opening
from group_perception.tracking import Track


class Snapshot(NamedTuple):
    stamp: int
    frame_id: str
    people: dict[str, Track]
    """Those in view, and those held out of it."""
    groups: list[Group]
    decisions: list[Decision]
    """The newest of each running encounter."""
    openings: Sequence[Opening] = ()


def take_snapshot(pipeline: Pipeline, frame_id: str) -> Snapshot:
    scene = pipeline.scene
    oldest = scene.stamp - nanoseconds(scene.settings.stale_after)
    people = {name: t for name, t in scene.tracks.items() if t.last_seen >= oldest or t.is_hidden}
    return Snapshot(scene.stamp, frame_id, people, scene.groups, pipeline.decisions, scene.openings)

"""Draws a snapshot as visualization_msgs markers, rclpy's or a bag library's alike."""

import cmath
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from group_models.layouts import Layout, builtin_layout
from group_perception.bodies import joint_map
from group_perception.frames import SECOND
from group_perception.outputs.messages import DEFAULT_FRAME_ID, fill_header, fill_pose
from group_perception.outputs.snapshot import Snapshot
from group_perception.results import Behavior, Decision, Group, Opening, Pose, Reason
from group_perception.tracking import Track

MARKER_TOPIC = "group_markers"
MARKER_PERIOD = SECOND // 10
LIFETIME = 3
"""Seconds after which a viewer drops the markers of a node that has died."""

ARROW, CYLINDER, LINE_STRIP, LINE_LIST, TEXT = 0, 3, 4, 5, 9
DELETE_ALL = 3

Color = tuple[float, float, float]
Point = Sequence[float]

# Blue and orange, which stay apart for colour-blind viewers.
VERDICT_COLORS = {
    Behavior.ACCOMMODATE: (0.2, 0.65, 1.0),
    Behavior.IGNORE: (1.0, 0.5, 0.1),
    Behavior.UNKNOWN: (0.6, 0.6, 0.6),
}
PERSON, ROBOT, GROUP = (0.85, 0.85, 0.85), (0.8, 0.5, 0.9), (0.95, 0.85, 0.3)
_FLOOR, _OVERHEAD = 0.02, 2.0
_CIRCLE = [cmath.rect(1.0, math.tau * step / 24) for step in range(25)]


class Shape(NamedTuple):
    namespace: str
    kind: int
    color: Color
    scale: tuple[float, float, float]
    pose: Pose = Pose(0j, 0.0)
    height: float = 0.0
    points: Sequence[Point] = ()
    text: str = ""


def marker_messages(
    snapshot: Snapshot, new_marker: Callable[[], Any], new_point: Callable[..., Any]
) -> list[Any]:
    """A whole picture. Its first marker erases the last one, so a viewer may start anywhere."""
    frame_id = snapshot.frame_id or DEFAULT_FRAME_ID
    erase = new_marker()
    fill_header(erase.header, snapshot.stamp, frame_id)
    erase.action = DELETE_ALL
    markers, ids = [erase], Counter[str]()
    for shape in shapes(snapshot):
        marker = new_marker()
        fill_header(marker.header, snapshot.stamp, frame_id)
        marker.ns, marker.id, marker.type = shape.namespace, ids[shape.namespace], shape.kind
        ids[shape.namespace] += 1
        fill_pose(marker.pose, shape.pose)
        marker.pose.position.z = shape.height
        marker.scale.x, marker.scale.y, marker.scale.z = shape.scale
        marker.color.r, marker.color.g, marker.color.b, marker.color.a = *shape.color, 1.0
        marker.lifetime.sec = LIFETIME
        marker.frame_locked = True  # A viewer's TF may not have reached this stamp yet.
        marker.points = [new_point(x=x, y=y, z=z) for x, y, z in shape.points]
        marker.text = shape.text
        markers.append(marker)
    return markers


def shapes(snapshot: Snapshot) -> Iterator[Shape]:
    for track in snapshot.people.values():
        yield from _person(track)
    for group in snapshot.groups:
        yield _ring(group)
    for opening in snapshot.openings:
        yield from _entry(opening)
    verdicts = Counter[str]()
    for decision in snapshot.decisions:
        yield from _encounter(decision, snapshot.people, verdicts[decision.newcomer_id])
        verdicts[decision.newcomer_id] += 1


def _person(track: Track) -> Iterator[Shape]:
    sighting = track.sighting
    color = ROBOT if sighting.person.is_robot else PERSON
    place = Pose(track.position, cmath.phase(sighting.facing))
    yield Shape("names", TEXT, color, (0.0, 0.0, 0.15), place, _OVERHEAD, text=track.id)
    if track.fault is Reason.NONE and not track.is_hidden and (bones := _bone_ends(track)):
        yield Shape("skeletons", LINE_LIST, color, (0.03, 0.0, 0.0), points=bones)
        return
    yield Shape("poses", CYLINDER, color, (0.35, 0.35, 0.9), place, 0.45)
    if track.fault is Reason.NONE and sighting.facing:
        yield Shape("poses", ARROW, color, (0.45, 0.05, 0.05), place, 0.8)


def _bone_ends(track: Track) -> Sequence[Point]:
    person = track.sighting.person
    if not (joints := _bone_joints(person.layout)):
        return []
    bones = joint_map(person.layout, joints)(person.points).reshape(-1, 2, 3)
    return bones[np.isfinite(bones).all(axis=(1, 2))].reshape(-1, 3).tolist()


@lru_cache(maxsize=64)
def _bone_joints(layout: Layout) -> tuple[str, ...]:
    """Two names a bone: the layout's own edges, or else COCO's as far as it has the joints."""
    edges = layout.edges or builtin_layout("coco17").edges
    return tuple(joint for edge in edges if all(map(layout.sources, edge)) for joint in edge)


def _ring(group: Group) -> Shape:
    points = [_on_floor(group.center + group.radius * spoke) for spoke in _CIRCLE]
    return Shape("groups", LINE_STRIP, GROUP, (0.03, 0.0, 0.0), points=points)


def _entry(opening: Opening) -> Iterator[Shape]:
    if entry := opening.entry:
        width = 0.02 + 0.06 * opening.openness
        yield Shape("openings", ARROW, GROUP, (0.35, width, width), entry, _FLOOR)
        text = f"{opening.openness:.2f}"
        yield Shape("openings", TEXT, GROUP, (0.0, 0.0, 0.12), entry, 0.25, text=text)


def _encounter(decision: Decision, people: dict[str, Track], line: int) -> Iterator[Shape]:
    color, newcomer = VERDICT_COLORS[decision.behavior], people.get(decision.newcomer_id)
    start = newcomer.position if newcomer else decision.group.center
    detail = decision.reason.value or f"p={decision.p_accommodate:.2f}"
    text = f"{decision.behavior.name}\n{detail}"
    height = _OVERHEAD + 0.35 + 0.45 * line
    yield Shape("verdicts", TEXT, color, (0.0, 0.0, 0.2), Pose(start, 0.0), height, text=text)
    for member, share in zip(decision.group.member_ids, decision.influence, strict=False):
        if member in people:
            ends = [_on_floor(start), _on_floor(people[member].position)]
            yield Shape(
                "influence", LINE_LIST, color, (0.005 + 0.12 * share, 0.0, 0.0), points=ends
            )
    if decision.approach:
        yield Shape("approach", ARROW, color, (0.5, 0.1, 0.1), decision.approach, 0.1)


def _on_floor(place: complex) -> Point:
    return place.real, place.imag, _FLOOR

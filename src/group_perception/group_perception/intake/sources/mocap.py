"""mocap4ros2: named markers, Vicon segments and rigid bodies. Everything is matched by name."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import Any

import numpy as np

from group_perception.frames import Frame, Person
from group_perception.intake.cdr import UNREADABLE, Cursor
from group_perception.intake.fields import placement_of, rigid_person, stamp_of, xyz
from group_perception.intake.names import (
    body_layout,
    joint_key,
    joint_keys,
    split_subject,
)
from group_perception.intake.sources.adapter import Adapter, Context
from group_perception.intake.sources.marker_lists import MarkerLists, Named
from group_perception.quaternions import rigid_matrix

_MISSING = (np.nan,) * 3

Joints = dict[str, Sequence[float]]
"""Positions by joint key."""
_segment_key = lru_cache(1024)(joint_key)


class _Mocap(Adapter):
    install = "build mocap_interfaces or mocap4r2_msgs from github.com/MOCAP4ROS2-Project"
    reads_bytes = True

    def __init__(self, context: Context, topic: str) -> None:
        super().__init__(context, topic)
        layouts = context.layouts.values()
        keys = set().union(*map(joint_keys, layouts))
        self._split = lru_cache(4096)(partial(split_subject, keys=keys))
        self._layout = lru_cache(256)(partial(body_layout, layouts=layouts))
        self._markers = MarkerLists(has_headers=True)

    def read_bytes(self, cursor: Cursor) -> Frame:
        """Bytes do not name their package, but only one package's fields add up to their length."""
        stamp, frame_id = cursor.header()
        cursor.skip(4)  # seq, or frame_number
        start = cursor.at
        try:
            named = self._read_list(cursor)
            cursor.finish()
        except UNREADABLE:
            self._markers = MarkerLists(has_headers=not self._markers.has_headers)
            cursor.at = start
            named = self._read_list(cursor)
            cursor.finish()
        return self._frame(stamp, frame_id, named)

    @abstractmethod
    def _read_list(self, cursor: Cursor) -> list[Named]: ...

    @abstractmethod
    def _frame(self, stamp: int, frame_id: str, named: Sequence[Named], /) -> Frame: ...

    def _skeleton(self, subject: str, joints: Joints) -> Person | None:
        """None unless the names include a pair of shoulders or hips."""
        layout = self._layout(frozenset(joints))
        if layout is None:
            return None
        found = map(joints.get, joint_keys(layout))
        # The drivers send an occluded point as zeros.
        rows = (point if point and point != (0, 0, 0) else _MISSING for point in found)
        points = np.fromiter(chain.from_iterable(rows), np.float64).reshape(-1, 3)
        return Person(subject, layout, points)


class MocapMarkers(_Mocap):
    types = ("mocap_interfaces/msg/MarkerArray", "mocap4r2_msgs/msg/Markers")
    default_topic = "markers"

    def decode(self, message: Any) -> Frame:
        markers = [(marker.marker_name, xyz(marker.translation)) for marker in message.markers]
        return self._frame(stamp_of(message.header), message.header.frame_id, markers)

    def _read_list(self, cursor: Cursor) -> list[Named]:
        return self._markers.read(cursor)

    def _frame(self, stamp: int, frame_id: str, markers: Sequence[Named]) -> Frame:
        subjects: dict[str, list[Joints]] = {}
        for name, position in markers:
            if named := self._split(name):
                subject, joint = named
                bodies = subjects.setdefault(subject, [{}])
                # Vicon leaves the subject out, and lists one whole subject after another.
                if joint in bodies[-1]:
                    bodies.append({})
                bodies[-1][joint] = position
        people = tuple(
            person
            for subject, bodies in subjects.items()
            for joints in bodies
            if (person := self._skeleton(subject, joints))
        )
        if markers and not people:
            self.context.faults.note(
                "markers",
                f"No marker names on {self.topic} make up a body; "
                "add their layout to `layouts`, or use the source mocap_bodies.",
            )
        return Frame(stamp, people, frame_id)


class MocapBodies(_Mocap):
    """Bodies named `Subject.Segment` make up a skeleton; a lone body is a position and heading."""

    types = ("mocap_interfaces/msg/RigidBodyArray", "mocap4r2_msgs/msg/RigidBodies")
    default_topic = "rigid_bodies"

    def decode(self, message: Any) -> Frame:
        listed = message.rigidbodies if hasattr(message, "rigidbodies") else message.rigid_bodies
        bodies = [
            (body.rigid_body_name, placement_of(body.pose.position, body.pose.orientation))
            for body in listed
        ]
        return self._frame(stamp_of(message.header), message.header.frame_id, bodies)

    def _read_list(self, cursor: Cursor) -> list[Named]:
        """Skips the markers, which Vicon's driver repeats by the hundred inside every segment."""
        bodies: list[Named] = []
        repeated: dict[int, bytes] = {}
        for _ in range(cursor.count()):
            if self._markers.has_headers:
                cursor.header()  # The drivers leave it empty.
            name = cursor.text()
            start = cursor.skip(0)
            # The same bytes at the same alignment are the same list, so its length is known.
            if (markers := repeated.get(start % 8)) and cursor.data.startswith(markers, start):
                cursor.skip(len(markers))
            else:
                self._markers.read(cursor)
                repeated[start % 8] = cursor.data[start : cursor.at]
            bodies.append((name, cursor.read("<7d", 8)))
        return bodies

    def _frame(self, stamp: int, frame_id: str, bodies: Sequence[Named]) -> Frame:
        subjects: dict[str, list[Named]] = {}
        chosen = self.context.people_by_rigid_body
        for name, pose in bodies:
            subject, _, segment = (name, "", "") if name in chosen else name.partition(".")
            subjects.setdefault(subject, []).append((segment, pose))
        if chosen:
            subjects = {name: subjects[name] for name in chosen if name in subjects}
            if bodies and not subjects:
                self.context.faults.note(
                    "rigid bodies",
                    f"{self.topic} has none of the names in `rigid_bodies`, "
                    f"but others such as {bodies[0][0]!r:.40}.",
                )
        people = (self._person(subject, segments) for subject, segments in subjects.items())
        return Frame(stamp, tuple(filter(None, people)), frame_id)

    def _person(self, subject: str, segments: list[Named]) -> Person | None:
        person_id = self.context.people_by_rigid_body.get(subject, subject)
        if len(segments) == 1:
            pose = segments[0][1]
            if not any(pose[:3]):  # Occluded.
                return None
            is_robot = person_id == self.context.robot_id
            return rigid_person(person_id, rigid_matrix(pose), is_robot=is_robot)
        person = self._skeleton(
            person_id, {_segment_key(name): pose[:3] for name, pose in segments}
        )
        if person is None:
            self.context.faults.note(
                "segments",
                f"The segments of {subject!r:.40}, such as {segments[0][0]!r:.40}, fit no layout; "
                "add one to `layouts`.",
            )
        return person

"""mocap4ros2: named markers, Vicon segments and rigid bodies. Everything is matched by name."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_models.layouts import Layout
from group_perception.frames import Frame, Person, plain_name
from group_perception.intake.cdr import Cursor, NamedNumbers, Tracer
from group_perception.intake.fields import placement_of, rigid_person, stamp_of, xyz
from group_perception.intake.names import (
    body_layout,
    joint_key,
    joint_keys,
    split_subject,
)
from group_perception.intake.sources.adapter import Adapter, Context
from group_perception.quaternions import rigid_rows

Names = tuple[str, ...]
"""Of a message's markers or bodies, in order."""


class _Subject(NamedTuple):
    id: str
    layout: Layout | None
    rows: NDArray[np.intp]
    """Which marker or body each joint is; -1 for none. With no layout, all of the subject's."""


class _Mocap(Adapter):
    install = "build mocap_interfaces or mocap4r2_msgs from github.com/MOCAP4ROS2-Project"
    reads_bytes = True

    def __init__(self, context: Context, topic: str) -> None:
        super().__init__(context, topic)
        self._layout = lru_cache(256)(partial(body_layout, layouts=context.layouts.values()))
        self._subjects = lru_cache(16)(self._find_subjects)
        # Bytes do not name their package, but only one package's fields add up to their length.
        self._lists = NamedNumbers(*(partial(self._trace, has_headers=h) for h in (True, False)))

    def read_bytes(self, cursor: Cursor) -> Frame:
        stamp, frame_id = cursor.header()
        cursor.skip(4)  # seq, or frame_number
        return Frame(stamp, self._people(*self._lists.read(cursor)), frame_id)

    @abstractmethod
    def _trace(self, tracer: Tracer, *, has_headers: bool) -> Names:
        """mocap_interfaces starts each marker and body with a header; mocap4r2_msgs does not."""

    @abstractmethod
    def _find_subjects(self, names: Names) -> list[_Subject]: ...

    @abstractmethod
    def _people(self, names: Names, numbers: Sequence[float]) -> tuple[Person, ...]: ...

    def _subject(self, name: str, parts: Collection[tuple[str, int]]) -> _Subject:
        """From joint keys and their rows. A layout needs a pair of shoulders or hips."""
        rows = dict(parts)
        if len(parts) > 1 and (layout := self._layout(frozenset(rows))):
            return _Subject(name, layout, np.array([rows.get(k, -1) for k in joint_keys(layout)]))
        return _Subject(name, None, np.array([row for _, row in parts]))


class MocapMarkers(_Mocap):
    types = ("mocap_interfaces/msg/MarkerArray", "mocap4r2_msgs/msg/Markers")
    default_topic = "markers"

    def __init__(self, context: Context, topic: str) -> None:
        super().__init__(context, topic)
        keys = set().union(*map(joint_keys, context.layouts.values()))
        self._split = lru_cache(4096)(partial(split_subject, keys=keys))

    def decode(self, message: Any) -> Frame:
        names = tuple(marker.marker_name for marker in message.markers)
        numbers = [number for marker in message.markers for number in xyz(marker.translation)]
        header = message.header
        return Frame(stamp_of(header), self._people(names, numbers), header.frame_id)

    def _trace(self, tracer: Tracer, *, has_headers: bool) -> Names:
        names = []
        for _ in range(tracer.count()):
            names.append(_marker_name(tracer, has_headers=has_headers))
            tracer.keep("3d", 8)
        return tuple(names)

    def _find_subjects(self, names: Names) -> list[_Subject]:
        subjects: dict[str, list[dict[str, int]]] = {}
        for row, name in enumerate(names):
            if named := self._split(name):
                subject, joint = named
                bodies = subjects.setdefault(subject, [{}])
                # Vicon leaves the subject out, and lists one whole subject after another.
                if joint in bodies[-1]:
                    bodies.append({})
                bodies[-1][joint] = row
        return [self._subject(name, rows.items()) for name in subjects for rows in subjects[name]]

    def _people(self, names: Names, numbers: Sequence[float]) -> tuple[Person, ...]:
        points = _points(numbers, 3)
        people = tuple(
            Person(name, layout, points.take(rows, axis=0))
            for name, layout, rows in self._subjects(names)
            if layout
        )
        if names and not people:
            self.context.faults.note(
                "markers",
                f"No marker names on {self.topic} make up a body; "
                "add their layout to `layouts`, or use the source mocap_bodies.",
            )
        return people


class MocapBodies(_Mocap):
    """Bodies named `Subject.Segment` make up a skeleton; a lone body is a position and heading."""

    types = ("mocap_interfaces/msg/RigidBodyArray", "mocap4r2_msgs/msg/RigidBodies")
    default_topic = "rigid_bodies"

    def decode(self, message: Any) -> Frame:
        listed = message.rigidbodies if hasattr(message, "rigidbodies") else message.rigid_bodies
        names = tuple(body.rigid_body_name for body in listed)
        poses = (placement_of(body.pose.position, body.pose.orientation) for body in listed)
        people = self._people(names, [number for pose in poses for number in pose])
        return Frame(stamp_of(message.header), people, message.header.frame_id)

    def _trace(self, tracer: Tracer, *, has_headers: bool) -> Names:
        """Vicon's driver repeats markers by the hundred inside every segment. They are not traced,
        since a pose ends where the next body's name, or the message, is found."""
        names, markers = [], Cursor(tracer.data)
        repeated: dict[int, bytes] = {}
        for _ in range(tracer.count()):
            if has_headers:
                tracer.header()
            names.append(tracer.text())
            markers.at = start = tracer.skip(0)
            # The same bytes at the same alignment are the same list, so its length is known.
            if not (start % 8 in repeated and tracer.data.startswith(repeated[start % 8], start)):
                for _ in range(markers.count()):
                    _marker_name(markers, has_headers=has_headers)
                    markers.skip(24, 8)
                repeated[start % 8] = tracer.data[start : markers.at]
            tracer.skip(len(repeated[start % 8]))
            tracer.keep("7d", 8)
        return tuple(names)

    def _find_subjects(self, names: Names) -> list[_Subject]:
        segments: dict[str, list[tuple[str, int]]] = {}
        chosen = self.context.people_by_rigid_body
        for row, name in enumerate(map(plain_name, names)):
            subject, _, segment = (name, "", "") if name in chosen else name.partition(".")
            segments.setdefault(subject, []).append((joint_key(segment), row))
        wanted = (subject for subject in chosen or segments if subject in segments)
        return [self._subject(subject, segments[subject]) for subject in wanted]

    def _people(self, names: Names, numbers: Sequence[float]) -> tuple[Person, ...]:
        context, subjects, points = self.context, self._subjects(names), _points(numbers, 7)
        if names and not subjects:
            context.faults.note(
                "rigid bodies",
                f"{self.topic} has none of the names in `rigid_bodies`, "
                f"but others such as {names[0]!r:.40}.",
            )
        people = []
        for subject, layout, rows in subjects:
            name = context.people_by_rigid_body.get(subject, subject)
            if layout:
                people.append(Person(name, layout, points.take(rows, axis=0)))
            elif len(rows) > 1:
                segment = names[rows[0]].partition(".")[2]
                context.faults.note(
                    "segments",
                    f"The segments of {subject!r:.40}, such as {segment!r:.40}, fit no layout; "
                    "add one to `layouts`.",
                )
            elif any((pose := numbers[7 * rows[0] : 7 * rows[0] + 7])[:3]):  # Else it is occluded.
                is_robot = name == context.robot_id
                people.append(rigid_person(name, rigid_rows(pose), is_robot=is_robot))
        return tuple(people)


def _marker_name(cursor: Cursor, *, has_headers: bool) -> str:
    """Reads a marker up to its position."""
    if has_headers:
        cursor.header()
    cursor.skip(1, 1)  # id_type
    cursor.skip(4)  # marker_index
    return cursor.text()


def _points(numbers: Sequence[float], width: int) -> NDArray[np.float64]:
    """The first three of every `width` numbers, and then a row for a joint that has none."""
    points = np.array([*numbers, *[0.0] * width]).reshape(-1, width)[:, :3]
    points[~points.any(axis=1)] = np.nan  # The drivers send an occluded point as zeros.
    return points

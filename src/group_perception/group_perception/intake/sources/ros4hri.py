"""ROS4HRI (REP 155): a list of body ids, whose joints are TF frames."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from group_models.layouts import Layout
from group_perception.errors import InputError
from group_perception.frames import MAX_PEOPLE, SECOND, Frame, Person
from group_perception.intake.cdr import Cursor
from group_perception.intake.fields import stamp_of
from group_perception.intake.sources.adapter import Adapter, Context
from group_perception.quaternions import IDENTITY, Placement, compose, rigid_rows

# The layout lists the joints that are TF links, then these, as offsets along the face's axes.
_FACE_POINTS = [(x, y, *IDENTITY[2:]) for x, y in ((0.1, 0.0), (0.0, 0.075), (0.0, -0.075))]
_NOWHERE = [math.nan] * 3
_FACE_AGE = SECOND * 3 // 10
_FACE_RANGE = 0.4


class _Body(NamedTuple):
    id: str
    root: Placement
    numbers: list[float]
    """x, y and z of one joint after another."""


class Ros4Hri(Adapter):
    types = ("hri_msgs/msg/IdsList",)
    default_topic = "humans/bodies/tracked"
    install = "build hri_msgs from github.com/ros4hri/hri_msgs"
    general_type = True
    reads_bytes = needs_tf = True

    def __init__(self, context: Context, topic: str) -> None:
        super().__init__(context, topic)
        self._layout = context.layouts["ros4hri"]
        self._unknown = np.full((len(self._layout.joints), 3), np.nan)
        self._sensor = ""
        self._placed: dict[str, Placement] = {}
        """In the sensor's frame, the links that TF has given so far for the oldest sample."""

    def decode(self, message: Any) -> Frame:
        return self._listed(stamp_of(message.header), message.ids)

    def read_bytes(self, cursor: Cursor) -> Frame:
        stamp, _ = cursor.header()
        ids = cursor.texts()
        cursor.finish()
        return self._listed(stamp, ids)

    def _listed(self, stamp: int, ids: Sequence[str]) -> Frame:
        people = [Person(body, self._layout, self._unknown) for body in dict.fromkeys(ids)]
        return Frame(stamp, tuple(people))

    def awaits_tf(self, frame: Frame) -> bool:
        tree = self.context.tree
        return any(tree.is_due(self._sensor, link, frame.stamp) for link in self._place(frame))

    def complete(self, frame: Frame) -> Frame:
        list(self._place(frame))  # `_body` looks up, and reports, those that it gives.
        bodies = [body for person in frame.people if (body := self._body(person.id, frame.stamp))]
        layout, self._placed = self._layout, {}
        if bodies:
            _turn_heads(bodies, self._faces(frame.stamp), 3 * layout.joints.index("head"))
        people = [Person(name, layout, np.array(each).reshape(-1, 3)) for name, _, each in bodies]
        return Frame(frame.stamp, tuple(people), self._sensor)

    def _place(self, frame: Frame) -> Iterator[str]:
        """Work down from the sensor, each link once, and give the links that are not reached."""
        tree = self.context.tree
        parents = (tree.parents.get(f"body_{person.id}") for person in frame.people)
        sensor = min(filter(None, parents), default="")
        if sensor != self._sensor or not self._placed:
            self._sensor, self._placed = sensor, {sensor: IDENTITY}
        placed, place = self._placed, tree.poses.place
        for person in frame.people:
            for link in _links(person.id, self._layout):
                if link not in placed and not place(link, frame.stamp, placed):
                    yield link

    def _body(self, name: str, stamp: int) -> _Body | None:
        """None if TF lacks its root or all its limbs."""
        tree, links = self.context.tree, _links(name, self._layout)
        numbers: list[float] = []
        missing = {}
        for row, link in enumerate(links):
            if pose := self._placed.get(link):
                numbers += pose[:3]
                continue
            try:  # It may hang on another camera.
                numbers += tree.lookup(self._sensor, link, stamp)[:3, 3].tolist()
            except InputError as error:
                numbers += _NOWHERE
                missing[row] = error
        if missing:
            cause = missing[min(missing)]
            self.context.faults.note("body", f"Body {name!r:.40} is incomplete: {cause}.")
        # A body that the detector could not locate is published at the camera's origin.
        if 0 in missing or not any(numbers[:3]) or len(missing) == len(links) - 1:
            return None
        root = self._placed.get(links[0]) or tree.poses.locate(self._sensor, links[0], stamp)
        assert root
        return _Body(name, root, numbers + _NOWHERE * len(_FACE_POINTS))

    def _faces(self, stamp: int) -> list[Placement]:
        """Faces come and go all the time, so nothing waits for one: its newest pose serves."""
        tree, oldest = self.context.tree, stamp - _FACE_AGE
        poses = [
            tree.poses.locate(self._sensor, name, int(min(stamp, newest)))
            for name, newest in tree.newest.items()
            if name.startswith("face_") and newest >= oldest
        ]
        return [pose for pose in poses if pose]


@lru_cache(2 * MAX_PEOPLE)
def _links(body: str, layout: Layout) -> tuple[str, ...]:
    return tuple(f"{joint}_{body}" for joint in layout.joints[: -len(_FACE_POINTS)])


def _turn_heads(bodies: Sequence[_Body], faces: Sequence[Placement], head: int) -> None:
    """Give each head the direction of the nearest face. The `head` link only follows the torso."""
    pairs = []
    for row, (_, root, numbers) in enumerate(bodies):
        # Along the floor only: the detector does not keep a body's height.
        per_x, per_y, per_z = [complex(ahead, left) for ahead, left, _, _ in rigid_rows(root)]
        x, y, z = numbers[head : head + 3]
        for column, face in enumerate(faces):
            distance = abs((face[0] - x) * per_x + (face[1] - y) * per_y + (face[2] - z) * per_z)
            if distance < _FACE_RANGE:
                pairs.append((distance, row, column))
    face_of: dict[int, int] = {}
    for _, row, column in sorted(pairs):
        if row not in face_of and column not in face_of.values():
            face_of[row], numbers = column, bodies[row].numbers
            turned = *numbers[head : head + 3], *faces[column][3:]
            points = [number for each in _FACE_POINTS for number in compose(turned, each)[:3]]
            numbers[-len(points) :] = points

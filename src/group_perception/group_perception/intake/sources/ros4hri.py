"""ROS4HRI (REP 155): a list of body ids, whose joints are TF frames."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from group_models.layouts import Layout
from group_perception.errors import InputError
from group_perception.frames import MAX_PEOPLE, SECOND, Frame, Person
from group_perception.intake.cdr import Cursor
from group_perception.intake.fields import stamp_of
from group_perception.intake.sources.adapter import Adapter, Context
from group_perception.quaternions import IDENTITY, Array, Placement, rigid_matrix

# The layout lists the joints that are TF links, then these, as offsets along the face's axes.
_FACE_POINTS = np.array([(0.1, 0.0, 0.0), (0.0, 0.075, 0.0), (0.0, -0.075, 0.0)])
_NOWHERE = [math.nan] * 3
_FACE_AGE = SECOND * 3 // 10
_FACE_RANGE = 0.4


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
        ids = [cursor.text() for _ in range(cursor.count())]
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
        bodies = [body for person in frame.people if (body := self._body(person, frame.stamp))]
        if bodies and (faces := self._faces(frame.stamp)):
            _turn_heads(bodies, np.array(faces))
        self._placed = {}
        return Frame(frame.stamp, tuple(person for person, _ in bodies), self._sensor)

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

    def _body(self, person: Person, stamp: int) -> tuple[Person, Array] | None:
        """The person's joints and the pose of their root, unless TF lacks them."""
        tree, links = self.context.tree, _links(person.id, self._layout)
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
            self.context.faults.note("body", f"Body {person.id!r:.40} is incomplete: {cause}.")
        # A body that the detector could not locate is published at the camera's origin.
        if 0 in missing or not any(numbers[:3]) or len(missing) == len(links) - 1:
            return None
        root = self._placed.get(links[0])
        matrix = rigid_matrix(root) if root else tree.lookup(self._sensor, links[0], stamp)
        points = np.array(numbers + _NOWHERE * len(_FACE_POINTS)).reshape(-1, 3)
        return Person(person.id, person.layout, points), matrix

    def _faces(self, stamp: int) -> list[Array]:
        """Faces come and go all the time, so nothing waits for one: its newest pose serves."""
        tree, oldest = self.context.tree, stamp - _FACE_AGE
        poses = [
            tree.poses.locate(self._sensor, name, int(min(stamp, newest)))
            for name, newest in tree.newest.items()
            if name.startswith("face_") and newest >= oldest
        ]
        return [rigid_matrix(pose) for pose in poses if pose]


@lru_cache(2 * MAX_PEOPLE)
def _links(body: str, layout: Layout) -> tuple[str, ...]:
    return tuple(f"{joint}_{body}" for joint in layout.joints[: -len(_FACE_POINTS)])


def _turn_heads(bodies: list[tuple[Person, Array]], faces: Array) -> None:
    """Give each head the direction of the nearest face. The `head` link only follows the torso."""
    head = bodies[0][0].layout.joints.index("head")
    heads = np.array([person.points[head] for person, _ in bodies])
    # Along the floor only: the detector does not keep a body's height.
    offsets = (faces[:, :3, 3] - heads[:, None]) @ np.array([root[:3, :2] for _, root in bodies])
    distances = np.hypot(offsets[..., 0], offsets[..., 1])
    rows, columns = (distances < _FACE_RANGE).nonzero()
    pairs = zip(distances[rows, columns].tolist(), rows.tolist(), columns.tolist(), strict=True)
    turned = _FACE_POINTS @ faces[:, :3, :3].transpose(0, 2, 1)
    face_of: dict[int, int] = {}
    for _, body, face in sorted(pairs):
        if body not in face_of and face not in face_of.values():
            face_of[body] = face
            bodies[body][0].points[-len(_FACE_POINTS) :] = heads[body] + turned[face]

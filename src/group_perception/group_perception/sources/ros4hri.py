"""ROS4HRI (REP 155): a list of body ids, whose joints are TF frames."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from group_perception.errors import InputError
from group_perception.frames import SECOND, Frame, Person
from group_perception.sources.adapter import Adapter
from group_perception.sources.wire import Array, stamp_of

# The layout lists the joints that are TF links, then these, as offsets along the face's axes.
_FACE_POINTS = np.array([(0.1, 0.0, 0.0), (0.0, 0.075, 0.0), (0.0, -0.075, 0.0)])
_FACE_AGE = SECOND * 3 // 10
_FACE_RANGE = 0.4


class Ros4Hri(Adapter):
    types = ("hri_msgs/msg/IdsList",)
    default_topic = "humans/bodies/tracked"
    install = "build hri_msgs from github.com/ros4hri/hri_msgs"
    general_type = True
    needs_tf = True

    def decode(self, message: Any) -> Frame:
        layout = self.context.layouts["ros4hri"]
        unknown = np.full((len(layout.joints), 3), np.nan)
        people = (Person(body, layout, unknown) for body in dict.fromkeys(message.ids))
        return Frame(stamp_of(message.header), tuple(people))

    def awaits_tf(self, frame: Frame) -> bool:
        tree, sensor = self.context.tree, self._sensor_frame(frame)
        links = (link for person in frame.people for link in _links(person))
        return any(tree.is_due(sensor, link, frame.stamp) for link in links)

    def complete(self, frame: Frame) -> Frame:
        sensor = self._sensor_frame(frame)
        bodies = [body for person in frame.people if (body := self._body(person, sensor, frame))]
        if bodies:
            _turn_heads(bodies, self._faces(sensor, frame.stamp))
        return Frame(frame.stamp, tuple(person for person, _ in bodies), sensor)

    def _sensor_frame(self, frame: Frame) -> str:
        parents = (self.context.tree.parents.get(f"body_{person.id}") for person in frame.people)
        return min(filter(None, parents), default="")

    def _body(self, person: Person, sensor: str, frame: Frame) -> tuple[Person, Array] | None:
        """The person's joints and the pose of their root, unless TF lacks them."""
        tree, points, missing = self.context.tree, person.points.copy(), []
        root = np.eye(4)
        for row, link in enumerate(_links(person)):
            try:
                pose = tree.lookup(sensor, link, frame.stamp)
            except InputError as error:
                missing.append(error)
            else:
                points[row] = pose[:3, 3]
                root = root if row else pose
        if missing:
            self.context.faults.note("body", f"Body {person.id!r:.40} is incomplete: {missing[0]}.")
        # A body that the detector could not locate is published at the camera's origin.
        if not root[:3, 3].any() or np.isnan(points[1:]).all():
            return None
        return person._replace(points=points), root

    def _faces(self, sensor: str, stamp: int) -> list[Array]:
        """Faces come and go all the time, so nothing waits for one: its newest pose serves."""
        tree, faces = self.context.tree, []
        for name, newest in tree.newest.items():
            if name.startswith("face_") and newest >= stamp - _FACE_AGE:
                with suppress(InputError):
                    faces.append(tree.lookup(sensor, name, int(min(stamp, newest))))
        return faces


def _links(person: Person) -> list[str]:
    return [f"{joint}_{person.id}" for joint in person.layout.joints[: -len(_FACE_POINTS)]]


def _turn_heads(bodies: list[tuple[Person, Array]], faces: list[Array]) -> None:
    """Give each head the direction of the nearest face. The `head` link only follows the torso."""
    head = bodies[0][0].layout.joints.index("head")
    pairs = []
    for body, (person, root) in enumerate(bodies):
        for face, pose in enumerate(faces):
            # Along the floor only: the detector does not keep a body's height.
            distance = math.hypot(*(pose[:3, 3] - person.points[head]) @ root[:3, :2])
            if distance < _FACE_RANGE:
                pairs.append((distance, body, face))
    while pairs:
        _, body, face = min(pairs)
        points = bodies[body][0].points
        points[-len(_FACE_POINTS) :] = points[head] + _FACE_POINTS @ faces[face][:3, :3].T
        pairs = [pair for pair in pairs if pair[1] != body and pair[2] != face]

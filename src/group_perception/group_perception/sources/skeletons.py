"""This project's own SkeletonArray."""

import math
from typing import Any

import numpy as np

from group_models.layouts import POSE
from group_perception.errors import InputError
from group_perception.frames import Frame, Person, pose_person
from group_perception.sources.adapter import Adapter, Context
from group_perception.sources.wire import stamp_of


class Skeletons(Adapter):
    types = ("group_msgs/msg/SkeletonArray",)
    default_topic = "skeletons"
    install = "build this workspace with colcon and source it"

    def __init__(self, context: Context, topic: str) -> None:
        super().__init__(context, topic)
        self._layouts = {name.lower(): layout for name, layout in context.layouts.items()}
        self._layouts[POSE.name] = POSE

    def decode(self, message: Any) -> Frame:
        header = message.header
        return Frame(stamp_of(header), tuple(map(self._person, message.skeletons)), header.frame_id)

    def _person(self, skeleton: Any) -> Person:
        layout = self._layouts.get(skeleton.layout.lower())
        if layout is None:
            raise InputError(
                f"skeleton {skeleton.id!r:.40} has the unknown layout {skeleton.layout!r:.40}; "
                f"use one of {', '.join(self._layouts)}, or add a file to `layouts`"
            )
        positions = skeleton.positions
        expected = 3 if layout is POSE else 3 * len(layout.joints)
        if len(positions) != expected:
            raise InputError(
                f"skeleton {skeleton.id!r:.40} has {len(positions)} positions, "
                f"but the layout {layout.name} needs {expected}"
            )
        if layout is POSE:
            x, y, z = map(float, positions)
            yaw = getattr(skeleton, "yaw", [])  # A bag's definition may lack the optional field.
            person = pose_person(skeleton.id, x, y, float(yaw[0]) if len(yaw) else math.nan, z=z)
            return person._replace(is_robot=person.id == self.context.settings.robot_id)
        return Person(skeleton.id, layout, np.array(positions, np.float64).reshape(-1, 3))

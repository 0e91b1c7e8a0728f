"""This project's own SkeletonArray."""

import math
from itertools import starmap
from typing import Any

import numpy as np

from group_models.layouts import POSE
from group_perception.errors import InputError
from group_perception.frames import Frame, Person, plain_name, pose_person
from group_perception.intake.cdr import Cursor
from group_perception.intake.fields import stamp_of
from group_perception.intake.sources.adapter import Adapter, Context, check_head_count


class Skeletons(Adapter):
    types = ("group_msgs/msg/SkeletonArray",)
    default_topic = "skeletons"
    install = "build this workspace with colcon and source it"
    reads_bytes = True

    def __init__(self, context: Context, topic: str) -> None:
        super().__init__(context, topic)
        self._layouts = {name.lower(): layout for name, layout in context.layouts.items()}
        self._layouts[POSE.name] = POSE

    def decode(self, message: Any) -> Frame:
        # A bag's definition may lack the optional yaw.
        people = (
            self._person(each.id, each.layout, each.positions, getattr(each, "yaw", []))
            for each in message.skeletons
        )
        return Frame(stamp_of(message.header), tuple(people), message.header.frame_id)

    def read_bytes(self, cursor: Cursor) -> Frame:
        stamp, frame_id = cursor.header()
        check_head_count(count := cursor.count())
        found = [
            (cursor.text(), cursor.text(), cursor.floats(), cursor.floats()) for _ in range(count)
        ]
        cursor.finish()
        return Frame(stamp, tuple(starmap(self._person, found)), frame_id)

    def _person(self, name: str, layout_name: str, positions: Any, yaw: Any) -> Person:
        layout = self._layouts.get(layout_name.lower())
        if layout is None:
            raise InputError(
                f"skeleton {name!r:.40} has the unknown layout {layout_name!r:.40}; "
                f"use one of {', '.join(self._layouts)}, or add a file to `layouts`"
            )
        expected = 3 if layout is POSE else 3 * len(layout.joints)
        if len(positions) != expected:
            raise InputError(
                f"skeleton {name!r:.40} has {len(positions)} positions, "
                f"but the layout {layout.name} needs {expected}"
            )
        if layout is POSE:
            x, y, z = map(float, positions)
            person = pose_person(name, x, y, float(yaw[0]) if len(yaw) else math.nan, z=z)
            return person._replace(is_robot=plain_name(name) == self.context.robot_id)
        return Person(name, layout, np.array(positions, np.float64).reshape(-1, 3))

"""The ZED wrapper's body tracking."""

from typing import Any

import numpy as np

from group_perception.errors import InputError
from group_perception.frames import Frame, Person
from group_perception.intake.cdr import Cursor
from group_perception.intake.fields import stamp_of
from group_perception.intake.sources.adapter import Adapter

_LAYOUT_OF_FORMAT = {0: "zed18", 1: "zed34", 2: "zed38"}
_LOST = (2, 3)  # Tracking states "searching" and "terminate".
_SLOTS = 70
# An Object from `confidence` to `skeleton_2d`: tracking_state, skeleton_available and body_format.
_STATE_AND_FORMAT = "<53x b 142x ? b 702x"


class Zed(Adapter):
    types = ("zed_msgs/msg/ObjectsStamped", "zed_interfaces/msg/ObjectsStamped")
    default_topic = "zed/zed_node/body_trk/skeletons"
    install = "install ros-$ROS_DISTRO-zed-msgs"
    reads_bytes = True

    def decode(self, message: Any) -> Frame:
        people = (
            self._person(
                body.label_id, body.body_format, [k.kp for k in body.skeleton_3d.keypoints]
            )
            for body in message.objects
            if body.skeleton_available and body.tracking_state not in _LOST
        )
        return Frame(stamp_of(message.header), tuple(people), message.header.frame_id)

    def read_bytes(self, cursor: Cursor) -> Frame:
        stamp, frame_id = cursor.header()
        bodies = []
        for _ in range(cursor.count()):
            cursor.text()  # label
            (label_id,) = cursor.read("<h", 2)
            cursor.text()  # sublabel
            state, available, body_format = cursor.read(_STATE_AND_FORMAT)
            keypoints = np.frombuffer(cursor.data, "<f4", 3 * _SLOTS, cursor.skip(12 * _SLOTS))
            if available and state not in _LOST:
                bodies.append((label_id, body_format, keypoints.reshape(_SLOTS, 3)))
        cursor.finish()
        with np.errstate(invalid="ignore"):  # Widening a signalling NaN would warn.
            return Frame(stamp, tuple(self._person(*body) for body in bodies), frame_id)

    def _person(self, label_id: int, body_format: int, keypoints: Any) -> Person:
        if body_format not in _LAYOUT_OF_FORMAT:
            raise InputError(
                f"body {label_id} has body_format {body_format}; "
                "set the wrapper to BODY_18, BODY_34 or BODY_38"
            )
        layout = self.context.layouts[_LAYOUT_OF_FORMAT[body_format]]
        points = np.array(keypoints[: len(layout.joints)], np.float64)
        return Person(str(label_id), layout, points.reshape(len(layout.joints), 3))

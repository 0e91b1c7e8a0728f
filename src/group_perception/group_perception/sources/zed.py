"""The ZED wrapper's body tracking."""

from typing import Any

import numpy as np

from group_perception.errors import InputError
from group_perception.frames import Frame, Person
from group_perception.sources.adapter import Adapter
from group_perception.sources.wire import stamp_of

_LAYOUT_OF_FORMAT = {0: "zed18", 1: "zed34", 2: "zed38"}
_LOST = (2, 3)  # Tracking states "searching" and "terminate".


class Zed(Adapter):
    types = ("zed_msgs/msg/ObjectsStamped", "zed_interfaces/msg/ObjectsStamped")
    default_topic = "zed/zed_node/body_trk/skeletons"
    install = "install ros-$ROS_DISTRO-zed-msgs"

    def decode(self, message: Any) -> Frame:
        people = (
            self._person(body)
            for body in message.objects
            if body.skeleton_available and body.tracking_state not in _LOST
        )
        return Frame(stamp_of(message.header), tuple(people), message.header.frame_id)

    def _person(self, body: Any) -> Person:
        if body.body_format not in _LAYOUT_OF_FORMAT:
            raise InputError(
                f"body {body.label_id} has body_format {body.body_format}; "
                "set the wrapper to BODY_18, BODY_34 or BODY_38"
            )
        layout = self.context.layouts[_LAYOUT_OF_FORMAT[body.body_format]]
        keypoints = body.skeleton_3d.keypoints[: len(layout.joints)]
        points = np.array([keypoint.kp for keypoint in keypoints], np.float64)
        return Person(str(body.label_id), layout, points.reshape(len(layout.joints), 3))

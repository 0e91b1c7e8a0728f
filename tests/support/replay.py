"""Runs serialised messages through the intake, without a bag or ROS."""

from functools import partial

import numpy as np

from group_models.layouts import POSE, JointMap
from group_perception.errors import InputError
from group_perception.intake import InputSettings
from group_perception.intake.stream import Intake
from group_perception.intake.tf.buffer import TransformBuffer
from group_perception.intake.tf.links import read_links
from group_perception.recordings.bags.definitions import typestore
from synthetic import sensors


class Replay:
    """`frames` is what came out; `delays` has, for each, how many messages had gone in."""

    def __init__(self, wires, *, flush=True, **settings):
        self.frames, self.delays, self.log = [], [], []
        self._has_tf = any(each.topic.startswith("/tf") for each in wires)
        topics = settings.setdefault("topics", sensors.people_topics(wires))
        self.intake = Intake(InputSettings(**settings), topics, self._listen, self.log.append)
        self.intake.tree.open()
        for sent, each in enumerate(wires, 1):
            ready = self._take(*each)
            self.frames += ready
            self.delays += [sent] * len(ready)
        if flush:
            self.frames += self.intake.release(flush=True)
        self.dropped = self.intake.faults.dropped
        self.problems = " ".join(self.intake.faults.current())

    def _listen(self):
        if not self._has_tf:
            raise InputError("there is no TF")
        return TransformBuffer()

    def _take(self, topic, kind, data):
        deserialize = partial(typestore().deserialize_cdr, typename=kind)
        if topic.startswith("/tf"):
            self.intake.tree.add(read_links(data, deserialize), static=topic == "/tf_static")
            return self.intake.release()
        if topic == "/camera_info":
            self.intake.add_camera_info(deserialize(data))
            return []
        if topic == "/odom":
            return self.intake.add_odometry(topic, deserialize(data))
        return self.intake.add(topic, data, deserialize)


def coco(person):
    return JointMap(person.layout, sensors.COCO.joints)(person.points)


def ids(frame):
    return [person.id for person in frame.people]


def assert_same_frames(found, expected, tolerance=1e-5):
    assert [frame.stamp for frame in found] == [frame.stamp for frame in expected]
    for one, other in zip(found, expected, strict=True):
        assert ids(one) == ids(other)
        for a, b in zip(one.people, other.people, strict=True):
            points = (a.points, b.points) if a.layout is POSE else (coco(a), coco(b))
            np.testing.assert_allclose(*points, atol=tolerance)

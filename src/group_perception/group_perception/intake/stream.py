"""The one path from messages to frames, for the node and for bags alike."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np

from group_models.layouts import known_layouts
from group_perception.errors import InputError, SettingsError
from group_perception.frames import MAX_ID_LENGTH, MAX_STAMP, Frame, plain_name
from group_perception.intake.camera import Camera
from group_perception.intake.cdr import Deserializer
from group_perception.intake.checks.camera_pose import CameraPoseCheck
from group_perception.intake.checks.interleaving import InterleavingCheck
from group_perception.intake.faults import Faults, is_wall_time, mixed_clocks
from group_perception.intake.fixed_frame import FixedFrame
from group_perception.intake.merge import Merger
from group_perception.intake.robot import Robot
from group_perception.intake.settings import InputSettings
from group_perception.intake.sources import SOURCES
from group_perception.intake.sources.adapter import Context, check_head_count
from group_perception.intake.tf.tree import Buffer, TransformTree


class Intake:
    """Decode, move to the fixed frame, merge, add view and robot. Calls return what is ready."""

    def __init__(
        self,
        settings: InputSettings,
        topics: Sequence[str],
        listen_to_tf: Callable[[], Buffer],
        log: Callable[[str], object],
    ) -> None:
        self.faults = Faults(log)
        self.tree = TransformTree(listen_to_tf)
        self.stamps: dict[str, int] = {}
        """The last stamp on each topic."""
        context = Context(
            known_layouts(settings.layouts),
            topics,
            self.tree,
            self.faults,
            settings.robot_id,
            settings.metres_per_unit,
            settings.people_by_rigid_body,
        )
        source = SOURCES[settings.source]
        self._inputs = {topic: (source(context, topic), deque[Frame]()) for topic in topics}
        self._fixed_frame = FixedFrame(settings, self.tree, self.faults)
        self._merger = Merger(topics) if len(topics) > 1 else None
        has_robot = settings.robot_frame or settings.robot_odometry
        self._robot = Robot(settings, self.tree, self.faults) if has_robot else None
        info = settings.camera_info
        self._camera = Camera(info, self.tree, self.faults) if info else None
        self._camera_pose = None if settings.source.startswith("mocap") else CameraPoseCheck()
        self._interleavings = {topic: InterleavingCheck(topic) for topic in topics}
        self._doubts: dict[str, str] = {}
        needs_tf = f"The source {settings.source}" if source.needs_tf else ""
        if (needs_tf or settings.robot_frame) and not self.tree.open():
            raise SettingsError(f"{needs_tf or 'robot_frame'} needs TF: {self.tree.unavailable}.")

    def add(self, topic: str, data: bytes, deserialize: Deserializer) -> list[Frame]:
        """Take a serialised message of people."""
        adapter, queue = self._inputs[topic]
        try:
            frame = adapter.decode_bytes(data, deserialize)
            if frame is None:
                return []
            self._check(topic, frame)
        except Exception as error:  # Whatever a publisher sends, the node lives on.
            self.faults.drop(topic, error)
            return []
        queue.append(frame)
        return self.release()

    def add_odometry(self, topic: str, message: Any) -> list[Frame]:
        assert self._robot
        try:
            self._robot.add_odometry(message)
        except InputError as error:
            self.faults.drop(topic, error)
        return self.release()

    def add_camera_info(self, message: Any) -> None:
        assert self._camera
        self._camera.add_info(message)

    def release(self, *, flush: bool = False) -> list[Frame]:
        """Call after adding to `tree`. With `flush`, nothing is waited for any longer."""
        frames: list[Frame] = []
        for topic, (adapter, queue) in self._inputs.items():
            if queue:
                for frame in self._fixed_frame.release(adapter, queue, flush=flush):
                    checked = self._interleavings[topic].check(frame)
                    self._doubts[topic] = checked.doubt
                    frames += self._merge(topic, checked)
        if flush and self._merger:
            frames += self._merger.flush()
        if self._camera:
            frames = list(self._camera.add_views(frames, flush=flush))
        if self._robot:
            frames = list(self._robot.join(frames, flush=flush))
        return [self._checked(_with_distinct_ids(frame)) for frame in frames if self._fits(frame)]

    def _checked(self, frame: Frame) -> Frame:
        if doubt := self._fixed_frame.doubt or max(self._doubts.values(), default=""):
            frame = frame._replace(doubt=doubt)
        return self._camera_pose.check(frame) if self._camera_pose else frame

    def _merge(self, topic: str, frame: Frame) -> list[Frame]:
        try:
            return self._merger.add(topic, _with_distinct_ids(frame)) if self._merger else [frame]
        except InputError as error:
            self.faults.drop(topic, error)
            return []

    def _fits(self, frame: Frame) -> bool:
        try:
            check_head_count(len(frame.people))
        except InputError as error:
            self.faults.drop(", ".join(self._inputs), error)
            return False
        return True

    def _check(self, topic: str, frame: Frame) -> None:
        check_head_count(len(frame.people))
        for person in frame.people:
            if len(person.id) > MAX_ID_LENGTH:
                raise InputError(f"the id {person.id!r:.40} is over {MAX_ID_LENGTH} characters")
            if "\0" in person.id:
                raise InputError(f"the id {person.id!r:.40} holds a NUL, where ROS would cut it")
        if frame.stamp > MAX_STAMP:
            raise InputError("its stamp is out of range; nanosec must be below 1,000,000,000")
        stamp, last = frame.stamp, self.stamps.get(topic)
        if last is not None:
            # Simulated time may start at zero, but does not stay there.
            if stamp == 0 and (last == 0 or is_wall_time(last)):
                raise InputError("its stamp is zero; the publisher must set header.stamp")
            if last and (clocks := mixed_clocks(stamp, last)):
                self.faults.note("clocks", f"The stamps on {topic} jump by decades{clocks}.")
        self.stamps[topic] = stamp


def _with_distinct_ids(frame: Frame) -> Frame:
    """Number those whose id is empty or shared. The tracker then follows them by position."""
    ids = {person.id for person in frame.people}
    if not "".join(ids).isascii():  # Not before, since TF knows a body by its id as it was sent.
        plain = (person._replace(id=plain_name(person.id)) for person in frame.people)
        frame = frame._replace(people=tuple(plain))
        ids = {person.id for person in frame.people}
    if len(ids) == len(frame.people) and "" not in ids:
        return frame
    uses = Counter(person.id for person in frame.people)
    people, numbers = [], count(1)
    # By position, so that the order within a message changes nothing.
    for person in sorted(
        frame.people, key=lambda each: np.fmax.reduce(each.points[:, 0], initial=-np.inf)
    ):
        if not person.is_robot and (uses[person.id] > 1 or not person.id):
            names = (f"{person.id or 'person'}#{number}" for number in numbers)
            person = person._replace(id=next(name for name in names if name not in ids))
        people.append(person)
    return frame._replace(people=tuple(people))

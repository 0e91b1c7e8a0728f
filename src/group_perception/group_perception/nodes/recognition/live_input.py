"""Subscribes to a source of people and hands on frames in the fixed frame."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.expand_topic_name import expand_topic_name
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message

from group_perception.errors import InputError, SettingsError
from group_perception.frames import SECOND, Frame
from group_perception.intake import InputSettings
from group_perception.intake.faults import mixed_clocks
from group_perception.intake.sources import SOURCES
from group_perception.intake.stream import Intake
from group_perception.intake.tf.buffer import TransformBuffer
from group_perception.intake.tf.links import Link, read_links
from group_perception.intake.tf.tree import Buffer
from group_perception.nodes.base.inbox import Inbox, decoding
from group_perception.nodes.base.matched_subscription import MatchedSubscription
from group_perception.nodes.recognition.ros_packages import message_classes, optional_imports

_SILENT_AFTER = 1.5
_FLUSH_AFTER = 0.3
_TF_DEPTH = 1000
_LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class LiveInput:
    """Raises a GroupBehaviorError if a setting is unusable or a needed package is missing."""

    def __init__(
        self, node: Node, settings: InputSettings, on_frame: Callable[[Frame], object]
    ) -> None:
        self._node, self._on_frame = node, on_frame
        self._static_tf: Any = None
        self._timer: Any = None
        source = SOURCES[settings.source]
        if not (settings.topics or source.default_topic):
            raise SettingsError(f"The source {settings.source} needs `topics`, one per person.")
        names = {self._resolve(name): name for name in settings.topics or [source.default_topic]}
        self.topics = list(names)
        self._heard = dict.fromkeys(self.topics, time.monotonic())
        self._source, kinds = settings.source, message_classes(source)
        self._people: dict[str, MatchedSubscription] = {}
        self._inbox = Inbox(node)
        try:
            listen = partial(self._listen_to_tf, holds_people=source.needs_tf)
            self._intake = Intake(settings, self.topics, listen, self._warn)
            self._subscribe(kinds, names)
            if settings.robot_odometry:
                self._subscribe_to_odometry(settings.robot_odometry)
            if settings.camera_info:
                self._subscribe_to_camera_info(settings.camera_info)
            if settings.fixed_frame:
                self._intake.tree.open()
        except BaseException:
            self.destroy()
            raise

    def facts(self) -> dict[str, object]:
        """Of the people's topics alone."""
        return self._inbox.facts(self.topics, self._intake.faults.dropped)

    def problems(self) -> list[str]:
        """What is wrong with the input now, one sentence each."""
        now, clock = time.monotonic(), self._node.get_clock().now().nanoseconds
        sentences = []
        for topic, heard in self._heard.items():
            stamp = self._intake.stamps.get(topic)
            if now - heard > _SILENT_AFTER:
                sentences.append(f"No messages on {topic} for {now - heard:.0f} s.")
            elif stamp and (cause := mixed_clocks(stamp, clock)):
                sentences.append(
                    f"{topic} is stamped {stamp / SECOND:.0f} s, "
                    f"but this node's clock reads {clock / SECOND:.0f} s{cause}."
                )
        for topic, subscription in self._people.items():
            sentences += [self._describe_type(topic, each) for each in subscription.other_types]
            if len(nodes := subscription.publishers) > 1:
                sentences.append(
                    f"{topic} has {len(nodes)} publishers ({', '.join(nodes):.200}); "
                    "give each its own topic, and list those in `topics`."
                )
        return sentences + self._inbox.problems() + self._intake.faults.current()

    def destroy(self) -> None:
        self._inbox.destroy()
        self._node.destroy_subscription(self._static_tf)
        self._node.destroy_timer(self._timer)

    def _describe_type(self, topic: str, kind: str) -> str:
        source = SOURCES[self._source]
        if kind in source.types:
            return f"{topic} carries {kind}; install its package, and let all publishers use it."
        return f"{topic} carries {kind}, but the source {self._source} reads {source.types[0]}."

    def _resolve(self, topic: str) -> str:
        try:
            expand_topic_name(topic, self._node.get_name(), self._node.get_namespace())
            return self._node.resolve_topic_name(topic)
        except (InvalidTopicNameException, ValueError, RuntimeError) as error:
            raise SettingsError(f"{topic!r} is not a valid topic name.") from error

    def _subscribe(self, kinds: list[Any], names: dict[str, str]) -> None:
        """`names` gives each resolved topic as the user wrote it, so remapping applies once."""
        add = self._synchronize() if len(names) > 1 else self._on_people
        for topic, name in names.items():
            self._people[topic] = self._inbox.subscribe(kinds, name, partial(add, topic))

    def _synchronize(self) -> Callable[[str, bytes], None]:
        try:
            with optional_imports():
                from group_perception.nodes.recognition.synchronizer import PeopleSynchronizer
        except SettingsError as error:
            raise SettingsError(f"Several topics need synchronising, but {error}.") from error
        synchronizer = PeopleSynchronizer(self._take)
        synchronizer.registerCallback(lambda frame: self._emit([frame]))
        self._watch_held_samples()
        return synchronizer.add

    def _subscribe_to_odometry(self, name: str) -> None:
        from nav_msgs.msg import Odometry

        topic = self._resolve(name)

        def on_odometry(message: Any) -> None:
            self._emit(self._intake.add_odometry(topic, message))

        read = partial(deserialize_message, message_type=Odometry)
        self._inbox.subscribe([Odometry], name, decoding(read, on_odometry), goes_first=True)
        self._watch_held_samples()

    def _subscribe_to_camera_info(self, name: str) -> None:
        from sensor_msgs.msg import CameraInfo

        self._resolve(name)  # Refuses a bad name.
        read = partial(deserialize_message, message_type=CameraInfo)
        on_info = decoding(read, self._intake.add_camera_info)
        self._inbox.subscribe([CameraInfo], name, on_info, latched=True)

    def _listen_to_tf(self, *, holds_people: bool) -> Buffer:
        """Unlike tf2_ros's listener, this hears of each message, so held samples leave at once."""
        # tf2 builds a message for each look-up, which is too slow for everybody's every joint.
        buffer: Buffer = TransformBuffer()
        try:
            with optional_imports():
                if not holds_people:
                    from group_perception.nodes.recognition.tf_buffer import TfBuffer

                    buffer = TfBuffer()
                from tf2_msgs.msg import TFMessage
        except SettingsError as error:
            raise InputError(str(error)) from error
        read = partial(read_links, deserialize=partial(deserialize_message, message_type=TFMessage))
        on_moving = decoding(read, partial(self._on_tf, static=False))
        # Only a replay latches it, for this subscription may come after the first people.
        self._inbox.subscribe(
            [TFMessage], "/tf", on_moving, depth=_TF_DEPTH, goes_first=True, latched=True
        )
        # Not through the inbox: it is sent once, so it must never be dropped.
        on_static = decoding(read, partial(self._on_tf, static=True))
        self._static_tf = self._node.create_subscription(
            TFMessage, "/tf_static", on_static, _LATCHED, raw=True
        )
        self._watch_held_samples()
        return buffer

    def _watch_held_samples(self) -> None:
        """Later stamps end a sample's wait, so once the input stops a timer has to."""
        if self._timer is None:
            steady = Clock(clock_type=ClockType.STEADY_TIME)
            self._timer = self._node.create_timer(_FLUSH_AFTER, self._flush_if_idle, clock=steady)

    def _flush_if_idle(self) -> None:
        if time.monotonic() - max(self._heard.values()) > _FLUSH_AFTER:
            self._emit(self._intake.release(flush=True))

    def _on_people(self, topic: str, data: bytes) -> None:
        self._emit(self._take(topic, data))

    def _take(self, topic: str, data: bytes) -> list[Frame]:
        frames = self._intake.add(topic, data, self._people[topic].deserialize)
        self._heard[topic] = time.monotonic()
        return frames

    def _on_tf(self, links: list[Link], *, static: bool) -> None:
        self._intake.tree.add(links, static=static)
        self._emit(self._intake.release())

    def _emit(self, frames: Iterable[Frame]) -> None:
        for frame in frames:
            self._on_frame(frame)

    def _warn(self, sentence: str) -> None:
        self._node.get_logger().warning(sentence)

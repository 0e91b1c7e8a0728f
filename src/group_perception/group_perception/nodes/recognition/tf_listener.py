"""Subscribes to TF."""

from collections.abc import Callable
from functools import partial

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from tf2_msgs.msg import TFMessage

from group_perception.intake.tf.links import read_links
from group_perception.nodes.base.inbox import Inbox, decoding

_STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_MOVING = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
_read = partial(read_links, deserialize=partial(deserialize_message, message_type=TFMessage))


class TfListener:
    """Unlike tf2_ros.TransformListener, it reports each message, so held samples leave at once."""

    def __init__(self, node: Node, inbox: Inbox, on_links: Callable[..., None]) -> None:
        self._node = node
        inbox.subscribe(TFMessage, "/tf", decoding(_read, partial(on_links, static=False)), _MOVING)
        # Not through the inbox: it is sent once, so it must never be dropped.
        on_static = decoding(_read, partial(on_links, static=True))
        self._subscription = node.create_subscription(
            TFMessage, "/tf_static", on_static, _STATIC, raw=True
        )

    def destroy(self) -> None:
        self._node.destroy_subscription(self._subscription)

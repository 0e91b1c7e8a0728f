"""A subscription whose QoS and type follow the topic's publishers.

Best effort hears every publisher, but loses most messages of over 0.5 MB. Reliable loses none, but
is deaf to a best-effort publisher. Humble has no policy that picks for us, and Jazzy's picks once.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message


def _type_name(kind: Any) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


class MatchedSubscription:
    """`on_bytes` gets each message once, serialised. With `latched`, also one that was latched."""

    def __init__(
        self,
        node: Node,
        kinds: Sequence[Any],
        name: str,
        on_bytes: Callable[[bytes], None],
        group: CallbackGroup,
        *,
        depth: int,
        latched: bool,
    ) -> None:
        self.publishers: list[str] = []
        """The node of each that can be heard."""
        self.other_types: list[str] = []
        """Of those that cannot."""
        self._node, self._name, self._on_bytes, self._group = node, name, on_bytes, group
        self._kinds = {_type_name(kind): kind for kind in kinds}
        self._kind, self._latched = kinds[0], latched
        self._qos = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._new: Any = None
        self._old: Any = None
        """The subscription before, which listens on for as long as it alone delivers."""
        self._number = self._delivered = 0
        """Of the newest subscription, and of the newest that has delivered."""
        self._unpaired: list[tuple[int, int]] = []
        """What only one of the two has delivered so far, by its number and the message's hash."""
        self.match()

    def deserialize(self, data: bytes) -> Any:
        return deserialize_message(data, self._kind)

    def match(self) -> None:
        """Call regularly."""
        kind, qos = self._wanted()
        if self._old is None:
            self._unpaired.clear()
        if kind is not self._kind:  # Fast DDS lets a process hold one type on a topic.
            self.destroy()
        elif self._delivered == self._number or not self._unpaired or qos != self._qos:
            self._node.destroy_subscription(self._old)
            self._old = None
        if self._new is None or qos != self._qos:
            self._number += 1
            self._old, self._kind, self._qos = self._new, kind, qos
            on_message = partial(self._on_message, self._number)
            self._new = self._node.create_subscription(
                kind, self._name, on_message, qos, callback_group=self._group, raw=True
            )

    def destroy(self) -> None:
        self._node.destroy_subscription(self._old)
        self._node.destroy_subscription(self._new)
        self._old = self._new = None

    def _wanted(self) -> tuple[Any, QoSProfile]:
        """A type that is published, and the most that all its publishers offer."""
        found = self._node.get_publishers_info_by_topic(self._name)
        types = {each.topic_type for each in found}
        kind = next((kind for name, kind in self._kinds.items() if name in types), self._kind)
        self.other_types = sorted(types - {_type_name(kind)})
        found = [each for each in found if each.topic_type not in self.other_types]
        self.publishers = [f"{each.node_namespace.rstrip('/')}/{each.node_name}" for each in found]
        if not found:
            return kind, self._qos
        qos = QoSProfile(depth=self._qos.depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        if all(each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in found):
            qos.reliability = ReliabilityPolicy.RELIABLE
        kept = DurabilityPolicy.TRANSIENT_LOCAL
        if self._latched and all(each.qos_profile.durability == kept for each in found):
            qos.durability = kept
        return kind, qos

    def _on_message(self, number: int, data: bytes) -> None:
        self._delivered = max(self._delivered, number)
        if self._old or self._unpaired:
            twin = (number - 1 if number == self._number else self._number, hash(data))
            if twin in self._unpaired:
                del self._unpaired[: self._unpaired.index(twin) + 1]
                return
            self._unpaired.append((number, hash(data)))
        self._on_bytes(data)

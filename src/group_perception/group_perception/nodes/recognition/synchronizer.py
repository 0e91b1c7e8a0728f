"""People on several topics, as a message_filters filter."""

from collections.abc import Callable

from message_filters import SimpleFilter

from group_perception.frames import Frame


class PeopleSynchronizer(SimpleFilter):
    """Signals one Frame per instant.

    ApproximateTimeSynchronizer would stop when any topic does, and stay silent after a bag loops.
    """

    def __init__(self, merge: Callable[[str, bytes], list[Frame]]) -> None:
        super().__init__()
        self._merge = merge

    def add(self, topic: str, data: bytes) -> None:
        for frame in self._merge(topic, data):
            self.signalMessage(frame)

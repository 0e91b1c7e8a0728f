"""Writes what the node would publish to a bag, for Foxglove or RViz. Needs no ROS."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype

from group_perception.errors import RecordingError
from group_perception.frames import Frame
from group_perception.outputs.markers import MARKER_PERIOD, MARKER_TOPIC, marker_messages
from group_perception.outputs.messages import DEFAULT_FRAME_ID, fill_behavior, fill_header
from group_perception.outputs.snapshot import Snapshot, take_snapshot
from group_perception.pipeline import Pipeline
from group_perception.recordings.bag_writer import BagWriter, bag_writer
from group_perception.recordings.bags.bag import open_bag
from group_perception.recordings.bags.definitions import typestore
from group_perception.results import Decision

DECISIONS, MARKERS, TF = TOPICS = "/group_behavior", f"/{MARKER_TOPIC}", "/tf"
ORIGIN_FRAME = "group_markers_origin"


class DecisionBag:
    def __init__(self, bag: BagWriter) -> None:
        self._bag = bag
        self._frame_id = DEFAULT_FRAME_ID
        self._behavior = _blank("group_msgs/msg/GroupBehavior")

    def run(self, pipeline: Pipeline, frames: Iterable[Frame]) -> Iterator[Decision]:
        """As `Pipeline.run`, and records on the way."""
        scene, drawn_slot = pipeline.scene, None
        for frame in frames:
            self._frame_id = frame.frame_id or DEFAULT_FRAME_ID
            yield from self._record(pipeline.step(frame), pipeline.model.name)
            if (slot := (scene.stamps.stamp or 0) // MARKER_PERIOD) != drawn_slot:
                drawn_slot = slot
                self._draw(take_snapshot(pipeline, self._frame_id))
        yield from self._record(pipeline.flush(), pipeline.model.name)
        if scene.stamps.stamp is not None:
            self._draw(Snapshot(scene.stamps.stamp + 1, self._frame_id, {}, [], []))

    def _record(self, decisions: list[Decision], model: str) -> list[Decision]:
        message = self._behavior
        for decision in decisions:
            fill_behavior(message, decision, self._frame_id, model)
            message.influence = np.array(message.influence, np.float32)
            self._bag.write(DECISIONS, decision.stamp, message)
        return decisions

    def _draw(self, snapshot: Snapshot) -> None:
        types, stamp = self._bag.types, snapshot.stamp
        # A viewer knows a frame only from TF. A leaf cannot clash with the recording's own tree.
        origin = _blank("geometry_msgs/msg/TransformStamped")
        fill_header(origin.header, stamp, snapshot.frame_id)
        origin.child_frame_id, origin.transform.rotation.w = ORIGIN_FRAME, 1.0
        self._bag.write(TF, stamp, types["tf2_msgs/msg/TFMessage"]([origin]))
        markers = marker_messages(
            snapshot,
            lambda: _blank("visualization_msgs/msg/Marker"),
            types["geometry_msgs/msg/Point"],
        )
        self._bag.write(MARKERS, stamp, types["visualization_msgs/msg/MarkerArray"](markers))


@contextmanager
def decision_bag(path: Path) -> Iterator[DecisionBag]:
    """The bag appears whole or not at all, and replaces none but an earlier one of its kind."""
    if (path / "metadata.yaml").exists() and not _is_decision_bag(path):
        raise RecordingError(f"The bag {path} holds other recordings; choose a new path.")
    with bag_writer(path, compress=True) as bag:
        yield DecisionBag(bag)


def _is_decision_bag(path: Path) -> bool:
    try:
        with open_bag(path, quiet=True) as bag:
            _, _, first = next(bag.messages([TF]), ("", 0, b""))
            return bag.topics.keys() <= set(TOPICS) and ORIGIN_FRAME.encode() in first
    except RecordingError:
        return False


def _blank(kind: str) -> Any:
    """A message of zeros; unlike rclpy's, these classes have no defaults."""
    store: Any = typestore()
    values: list[Any] = []
    for _, (node, detail) in store.fielddefs[kind][1]:
        if node is Nodetype.NAME:
            values.append(_blank(detail))
        elif node is Nodetype.BASE:
            values.append("" if detail[0] == "string" else 0)
        else:
            is_numeric = detail[0][0] is Nodetype.BASE and detail[0][1][0] != "string"
            values.append(np.empty(0, np.uint8) if is_numeric else [])
    return store.types[kind](*values)

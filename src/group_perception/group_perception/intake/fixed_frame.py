"""Moves each sample into one fixed frame, at the sample's own stamp and without blocking."""

from collections import deque
from collections.abc import Callable, Iterator

from group_perception.errors import InputError
from group_perception.frames import SECOND, Frame
from group_perception.intake.axes import (
    is_optical,
    is_world,
    keeps_z_up,
    to_fixed_frame,
    to_metres_z_up,
)
from group_perception.intake.checks.up_axis import UpAxisCheck
from group_perception.intake.faults import Faults
from group_perception.intake.settings import InputSettings
from group_perception.intake.sources.adapter import Adapter
from group_perception.intake.tf.links import lineage
from group_perception.intake.tf.tree import JUMP, TransformTree

HOLD = SECOND
"""How long a sample waits for the transform without which it is lost."""
PATIENCE = SECOND * 3 // 10
"""How long a sample waits for one more person in it."""
_MAX_HELD = 1000
_MAY_BE_Y_UP = ("mocap_markers", "mocap_bodies", "poses")


def waited(queue: deque[Frame]) -> float:
    """How long the oldest sample has been held, by the stamps of those behind it."""
    span = queue[-1].stamp - queue[0].stamp
    return span if span >= -JUMP and len(queue) < _MAX_HELD else float("inf")


def in_turn(held: deque[Frame], is_due: Callable[[Frame], bool], *, flush: bool) -> Iterator[Frame]:
    """Take out frames, up to the first that may still wait for a pose that is due."""
    while held and (flush or waited(held) > PATIENCE or not is_due(held[0])):
        yield held.popleft()


class FixedFrame:
    """Each topic has its own queue, so that one missing transform holds up no other topic."""

    def __init__(self, settings: InputSettings, tree: TransformTree, faults: Faults) -> None:
        self._settings, self._tree, self._faults = settings, tree, faults
        self._name: str | None = settings.fixed_frame.lstrip("/") or None
        self._is_final = self._name is not None
        self._last_placed: int | None = None
        is_open = settings.up_axis == "auto" and settings.source in _MAY_BE_Y_UP
        self._up_axis = UpAxisCheck(settings, faults.log) if is_open else None

    @property
    def doubt(self) -> str:
        return self._up_axis.doubt if self._up_axis else ""

    def release(self, adapter: Adapter, queue: deque[Frame], *, flush: bool) -> Iterator[Frame]:
        """Take from the queue what can be placed, or has waited long enough to be dropped."""
        while queue:
            frame, age = queue[0], float("inf") if flush else waited(queue)
            if adapter.needs_tf and not frame.frame_id:
                if age <= PATIENCE and adapter.awaits_tf(frame):
                    return
                queue[0] = frame = adapter.complete(frame)
            try:
                placed = self._place(frame, may_wait=age < HOLD)
            except InputError as error:
                self._faults.drop(adapter.topic, error)
                queue.popleft()
                continue
            if placed is None:
                return
            queue.popleft()
            yield placed._replace(doubt=frame.doubt) if frame.doubt else placed

    def _place(self, frame: Frame, *, may_wait: bool) -> Frame | None:
        source = frame.frame_id.lstrip("/")
        if not frame.people:
            return to_metres_z_up(Frame(frame.stamp, (), self._name or source), self._settings)
        if not self._is_final and not self._choose(source, frame.stamp, may_wait=may_wait):
            return None
        target = self._name or ""
        if source == target:
            placed = to_metres_z_up(Frame(frame.stamp, frame.people, source), self._axes(frame))
        else:
            has_tf = self._tree.open()
            try:
                transform = self._tree.lookup(target, source, frame.stamp)
            except InputError:
                if has_tf and may_wait and not self._has_passed(target, source, frame.stamp):
                    return None
                raise
            settings = self._axes(frame) if keeps_z_up(transform) else self._settings
            placed = to_fixed_frame(frame, settings, transform, target)
        self._last_placed = frame.stamp
        return placed

    def _axes(self, frame: Frame) -> InputSettings:
        if self._up_axis is None or is_optical(frame.frame_id):
            return self._settings
        return self._up_axis.settings_for(frame)

    def _has_passed(self, target: str, source: str, stamp: int) -> bool:
        """Whether TF began just after `stamp`. Far after it, TF may be about to loop."""
        slowest = self._tree.newest_between(target, source)
        return slowest is not None and 0 <= slowest[0] - stamp <= JUMP

    def _choose(self, source: str, stamp: int, *, may_wait: bool) -> bool:
        """Pick the fixed frame where the user named none. False while TF may yet offer one."""
        if source == self._name and source not in self._tree.parents:
            return True
        has_tf = bool(source) and not is_world(source) and self._tree.open()
        frames = lineage(self._tree.parents, source)
        anchor = next(filter(is_world, frames), frames[-1])
        if self._name is None:
            if has_tf and may_wait and not is_world(anchor):
                return False
        elif anchor == self._name or not self._is_superseded(self._name, anchor, source, stamp):
            return True
        else:
            self._faults.note(
                "fixed frame", f"The fixed frame changed from {self._name!r} to {anchor!r}."
            )
        if anchor and not is_world(anchor):
            self._faults.log(
                f"Taking the frame {anchor!r:.80} to stand still, as TF has no odom, map or world "
                "above it; if it moves, publish its odometry to TF."
            )
        self._name = anchor
        return True

    def _is_superseded(self, name: str, anchor: str, source: str, stamp: int) -> bool:
        """Whether TF has grown above the fixed frame, or the input has left it for good."""
        if not is_world(name) and anchor in lineage(self._tree.parents, name):
            return True
        is_idle = self._last_placed is None or abs(stamp - self._last_placed) > HOLD
        return is_idle and self._tree.newest_between(name, source) is None

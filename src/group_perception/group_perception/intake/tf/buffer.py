"""Poses over time without ROS, interpolated as tf2 does."""

import math
from array import array
from bisect import bisect_left
from collections.abc import Collection

from group_perception.frames import SECOND
from group_perception.intake.tf.links import KEPT, Link, lineage
from group_perception.quaternions import (
    IDENTITY,
    Array,
    Placement,
    compose,
    interpolate,
    invert,
    rigid_matrix,
)

_SIZE = len(IDENTITY)


class PoseSeries:
    """One frame's recent poses in its parent. Arrays take a fifth of the memory of tuples."""

    def __init__(self) -> None:
        self._stamps, self._poses = array("q"), array("d")

    @property
    def newest(self) -> float:
        return self._stamps[-1] if self._stamps else -math.inf

    def add(self, stamp: int, pose: Placement) -> None:
        stamps = self._stamps
        if stamps and stamp <= stamps[-1]:
            at = bisect_left(stamps, stamp)
            end = at + (stamps[at] == stamp)
            stamps[at:end] = array("q", [stamp])
            self._poses[_SIZE * at : _SIZE * end] = array("d", pose)
            return
        stamps.append(stamp)
        self._poses.fromlist([*pose])
        if stamp - stamps[0] > KEPT + SECOND:
            expired = bisect_left(stamps, stamp - KEPT)
            del stamps[:expired], self._poses[: _SIZE * expired]

    def at(self, stamp: int) -> Placement | None:
        """None outside the known span: nothing is extrapolated."""
        stamps = self._stamps
        if not (stamps and stamps[0] <= stamp <= stamps[-1]):
            return None
        if stamp == stamps[-1]:
            return self._poses[-_SIZE:]
        after = bisect_left(stamps, stamp)
        pose = self._poses[_SIZE * after : _SIZE * (after + 1)]
        if stamps[after] == stamp:
            return pose
        start, end = stamps[after - 1], stamps[after]
        before = self._poses[_SIZE * (after - 1) : _SIZE * after]
        return interpolate(before, pose, (stamp - start) / (end - start))


class TransformBuffer:
    """The transforms of a bag, or of a source whose people are TF frames."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._static: dict[str, Placement] = {}
        self._moving: dict[str, PoseSeries] = {}

    def add(self, link: Link, *, static: bool) -> None:
        stamp, parent, child, pose = link
        if static:
            self._static[child] = pose
            self._moving.pop(child, None)
        else:
            if child not in self._moving or self._parents[child] != parent:
                self._moving[child] = PoseSeries()
                self._static.pop(child, None)
            self._moving[child].add(stamp, pose)
        self._parents[child] = parent

    def clear(self) -> None:
        self._moving.clear()

    def forget(self, frames: Collection[str], stamp: int) -> None:
        for frame in frames:
            self._moving.pop(frame, None)
            self._static.pop(frame, None)
            self._parents.pop(frame, None)

    def lookup(self, target: str, source: str, stamp: int) -> Array | None:
        pose = self.locate(target, source, stamp)
        return None if pose is None else rigid_matrix(pose)

    def locate(self, target: str, source: str, stamp: int) -> Placement | None:
        """The pose of `source` in `target`."""
        if pose := self.place(source, stamp, {target: IDENTITY}):
            return pose
        above = lineage(self._parents, target)
        fork = next((frame for frame in lineage(self._parents, source) if frame in above), "")
        placed = {fork: IDENTITY}
        up, down = self.place(source, stamp, placed), self.place(target, stamp, placed)
        return None if up is None or down is None else compose(invert(down), up)

    def place(self, frame: str, stamp: int, placed: dict[str, Placement]) -> Placement | None:
        """The frame's pose, if it hangs below one in `placed`. It and those between are added."""
        chain: list[str] = []
        while (pose := placed.get(frame)) is None:
            if frame in chain or frame not in self._parents:
                return None
            chain.append(frame)
            frame = self._parents[frame]
        while chain:
            link = chain.pop()
            series = self._moving.get(link)
            step = series.at(stamp) if series else self._static.get(link)
            if step is None:
                return None
            placed[link] = pose = step if pose is IDENTITY else compose(pose, step)
        return pose

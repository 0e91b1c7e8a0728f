"""Poses over time without ROS, interpolated as tf2 does."""

import math
from bisect import bisect_left
from collections.abc import Collection
from typing import Any

import numpy as np

from group_perception.intake.transforms import KEPT, lineage
from group_perception.sources.wire import Array, rigid_matrix, stamp_of, xyz, xyzw


class Timeline:
    """One frame's recent poses in its parent."""

    def __init__(self) -> None:
        self._stamps: list[int] = []
        self._poses: list[tuple[float, ...]] = []

    @property
    def newest(self) -> float:
        return self._stamps[-1] if self._stamps else -math.inf

    def add(self, stamp: int, position: Any, rotation: Any) -> None:
        at = bisect_left(self._stamps, stamp)
        same = slice(at, at + (self._stamps[at : at + 1] == [stamp]))
        self._stamps[same] = [stamp]
        self._poses[same] = [xyz(position) + xyzw(rotation)]
        expired = bisect_left(self._stamps, self._stamps[-1] - KEPT)
        del self._stamps[:expired], self._poses[:expired]

    def at(self, stamp: int) -> Array | None:
        """None outside the known span: nothing is extrapolated."""
        after = bisect_left(self._stamps, stamp)
        if after == len(self._stamps):
            return None
        if self._stamps[after] == stamp:
            return rigid_matrix(self._poses[after][:3], self._poses[after][3:])
        if after == 0:
            return None
        start, end = self._stamps[after - 1 : after + 1]
        return _between(self._poses[after - 1], self._poses[after], (stamp - start) / (end - start))


def _between(one: tuple[float, ...], other: tuple[float, ...], share: float) -> Array:
    position = [a + (b - a) * share for a, b in zip(one[:3], other[:3], strict=True)]
    pairs = list(zip(one[3:], other[3:], strict=True))
    cosine = sum(a * b for a, b in pairs) / math.hypot(*one[3:]) / math.hypot(*other[3:])
    angle = max(math.acos(min(abs(cosine), 1.0)), 1e-6)
    first = math.sin((1 - share) * angle) / angle
    second = math.copysign(math.sin(share * angle) / angle, cosine)
    return rigid_matrix(position, [first * a + second * b for a, b in pairs])


class History:
    """The transforms of a bag."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._static: dict[str, Array] = {}
        self._moving: dict[str, Timeline] = {}

    def add(self, transform: Any, *, static: bool) -> None:
        child, parent = transform.child_frame_id.lstrip("/"), transform.header.frame_id.lstrip("/")
        position, rotation = transform.transform.translation, transform.transform.rotation
        stamp = stamp_of(transform.header)
        if static:
            self._static[child] = rigid_matrix(xyz(position), xyzw(rotation))
        else:
            if child not in self._moving or self._parents[child] != parent:
                self._moving[child] = Timeline()
                self._static.pop(child, None)
            self._moving[child].add(stamp, position, rotation)
        self._parents[child] = parent

    def clear(self) -> None:
        self._moving.clear()

    def forget(self, frames: Collection[str], stamp: int) -> None:
        for frame in frames:
            self._moving.pop(frame, None)
            self._static.pop(frame, None)
            self._parents.pop(frame, None)

    def lookup(self, target: str, source: str, stamp: int) -> Array | None:
        ups, downs = lineage(self._parents, source), lineage(self._parents, target)
        up = self._chain([link for link in ups if link not in downs], stamp)
        down = self._chain([link for link in downs if link not in ups], stamp)
        if up is None or down is None:
            return None
        return up if target in ups else np.linalg.inv(down) @ up

    def _chain(self, links: list[str], stamp: int) -> Array | None:
        matrix = np.eye(4)
        for link in links:
            step = self._static.get(link)
            if step is None and link in self._moving:
                step = self._moving[link].at(stamp)
            if step is None:
                return None
            matrix = step @ matrix
        return matrix

"""The shape and age of the TF tree, around a buffer that holds its history."""

import math
from collections.abc import Callable, Collection, Iterable
from typing import Protocol

import numpy as np

from group_perception.errors import InputError
from group_perception.frames import MAX_STAMP, SECOND
from group_perception.intake.faults import mixed_clocks
from group_perception.intake.tf.buffer import TransformBuffer
from group_perception.intake.tf.links import KEPT, Link, lineage
from group_perception.quaternions import Array, is_valid_pose

JUMP = SECOND
"""A stamp that goes back by more than this starts time afresh, as when a bag loops."""
SWEEP_EVERY = 256
"""New frames after which silent ones are forgotten. Trackers name frames after each person."""
BODIES_KEPT = 100
"""Silent bodies whose static frames stay: those are sent once, and a tracker may reuse an id."""


class Buffer(Protocol):
    def add(self, link: Link, *, static: bool) -> None: ...

    def lookup(self, target: str, source: str, stamp: int) -> Array | None: ...

    def clear(self) -> None:
        """Forget all but the static transforms."""

    def forget(self, frames: Collection[str], stamp: int) -> None:
        """Free what is held of these frames, none of which has moved for KEPT as of `stamp`."""


def is_due(newest: float, stamp: int) -> bool:
    """Whether a stream of poses has yet to reach `stamp`, but has not stopped."""
    return 0 < stamp - newest <= JUMP


def describe_gap(what: str, newest: float, stamp: int) -> str:
    gap = f"{what} has no pose at {stamp / SECOND:.3f} s"
    if not math.isfinite(newest):
        return gap
    return f"{gap} (its newest is at {newest / SECOND:.3f} s){mixed_clocks(int(newest), stamp)}"


class TransformTree:
    """TF costs time and needs packages, so it is only listened to from the first `open`."""

    def __init__(self, listen: Callable[[], Buffer]) -> None:
        """`listen` starts the calls to `add`, or raises InputError with why there is no TF."""
        self._listen = listen
        self._buffer: Buffer | None = None
        self.unavailable = ""
        self.parents: dict[str, str] = {}
        self.newest: dict[str, float] = {}
        """The last stamp of each frame that is not static."""
        self._sweep_at = SWEEP_EVERY
        self._departed: list[str] = []
        """Silent `body_<id>` frames, oldest first."""

    def open(self) -> bool:
        if self._buffer is None and not self.unavailable:
            try:
                self._buffer = self._listen()
            except InputError as error:
                self.unavailable = str(error)
        return self._buffer is not None

    def add(self, links: Iterable[Link], *, static: bool) -> None:
        assert self._buffer is not None
        for link in links:
            stamp, parent, child, pose = link
            if not parent or child in ("", parent) or stamp > MAX_STAMP or not is_valid_pose(pose):
                continue
            if static:
                self.newest.pop(child, None)
            else:
                newest = self.newest.get(child, stamp)
                if stamp < newest - JUMP:
                    self._buffer.clear()
                    self.newest, newest = dict.fromkeys(self.newest, -math.inf), stamp
                self.newest[child] = max(stamp, newest)
                if len(self.newest) > self._sweep_at:
                    self._sweep(self._buffer, stamp)
            self.parents[child] = parent
            self._buffer.add(link, static=static)

    def _sweep(self, buffer: Buffer, stamp: int) -> None:
        silent = [name for name, newest in self.newest.items() if stamp - newest > KEPT]
        if gone := silent + self._abandoned_limbs(silent):
            buffer.forget(gone, stamp)
        for name in gone:
            del self.parents[name]
            self.newest.pop(name, None)
        self._sweep_at = len(self.newest) + SWEEP_EVERY

    def _abandoned_limbs(self, silent: list[str]) -> list[str]:
        """The static frames of people long gone. ROS4HRI names them `<joint>_<id>`."""
        departed = [body for body in self._departed if body not in self.newest]
        departed += [name for name in silent if name.startswith("body_")]
        self._departed = departed[-BODIES_KEPT:]
        endings = tuple(body.removeprefix("body") for body in departed[:-BODIES_KEPT])
        return [name for name in self.parents if name.endswith(endings) and name not in self.newest]

    def newest_between(self, target: str, source: str) -> tuple[float, str] | None:
        """Stamp and name of the link between two frames that lags most; None if they are apart."""
        ups, downs = lineage(self.parents, source), lineage(self.parents, target)
        if ups[-1] != downs[-1]:
            return None
        links = set(ups).symmetric_difference(downs)
        stamps = ((self.newest.get(link, math.inf), link) for link in links)
        return min(stamps, default=(math.inf, source))

    def is_due(self, target: str, source: str, stamp: int) -> bool:
        slowest = self.newest_between(target, source)
        return slowest is not None and is_due(slowest[0], stamp)

    def lookup(self, target: str, source: str, stamp: int) -> Array:
        """The 4x4 matrix that takes points from `source` to `target`. Never waits."""
        if target == source:
            return np.eye(4)
        slowest = self.newest_between(target, source)
        if slowest is None or self._buffer is None:
            start = f"the frame {source!r:.80}" if source else "its empty frame_id"
            end = f" to {target!r:.80}" if target else ""
            cause = f" ({self.unavailable})" if self.unavailable else ""
            raise InputError(f"TF does not link {start}{end}{cause}")
        newest, link = slowest
        matrix = self._buffer.lookup(target, source, stamp) if newest >= stamp else None
        if matrix is None:
            what = f"the TF frame {link!r:.80}, between {source!r:.80} and {target!r:.80},"
            raise InputError(describe_gap(what, newest, stamp))
        return matrix

    @property
    def poses(self) -> TransformBuffer:
        """Only for a source whose people are TF frames."""
        assert isinstance(self._buffer, TransformBuffer)
        return self._buffer

"""Skeleton and pose recordings in CSV, as frames."""

import logging
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from group_models.layouts import POSE, Layout, known_layouts
from group_perception.errors import RecordingError
from group_perception.frames import MAX_PEOPLE, SECOND, Frame, Person
from group_perception.intake import InputSettings, to_metres_z_up
from group_perception.intake.checks.up_axis import UpAxisCheck
from group_perception.intake.names import (
    best_layout,
    coco_sources,
    joint_keys,
    may_stand_for,
    spare_keys,
)
from group_perception.recordings.tables.cells import format_time
from group_perception.recordings.tables.samples import (
    POSE_COLUMNS,
    SKELETON_COLUMNS,
    Rows,
    Samples,
    has_position,
)
from group_perception.recordings.tables.table import open_table

MAX_TYPICAL_STEP = 8 * SECOND
"""Milliseconds at 120 Hz, read as seconds, are just above this."""
MIN_STEPS_TO_JUDGE = 30
CHECKING_SHARE = 0.1

_log = logging.getLogger(__name__)

Indices = NDArray[np.intp]


def read_csv(
    path: Path, settings: InputSettings, progress: Callable[[int, int], None]
) -> Iterator[Frame]:
    """Check every row, then yield one frame per distinct time, in order."""
    with tempfile.TemporaryFile() as scratch:
        with open_table(path, SKELETON_COLUMNS, POSE_COLUMNS) as table:
            size = path.stat().st_size
            samples = Samples(table, scratch)
            for block in table.blocks():
                samples.add(block)
                progress(int(CHECKING_SHARE * min(table.characters_read, size)), size)
        if not samples.first_lines:
            raise RecordingError(f"{path} has no row with a complete position below its header.")
        samples.sort()
        if table.columns == POSE_COLUMNS:
            settings = replace(settings, up_axis="z")  # Its x and y span the floor by definition.
        assembler = _Assembler(samples, settings)
        upright: Callable[[Frame], Frame] = partial(to_metres_z_up, settings=settings)
        if settings.up_axis == "auto" and len(samples.joints) == len(POSE.joints):
            upright = UpAxisCheck(settings, lambda text: _log.warning("%s: %s", path, text)).upright
        left = samples.count
        for number, rows in enumerate(samples.batches()):
            if number == 0:
                _check_time_unit(path, rows)
            yield from map(upright, assembler.frames(rows))
            left -= len(rows)
            progress(size - int((1 - CHECKING_SHARE) * size * left / samples.count), size)


class _Assembler:
    """Puts rows together into people. Each person has one skeleton layout for the whole file."""

    def __init__(self, samples: Samples, settings: InputSettings) -> None:
        self._samples = samples
        self._ids = list(samples.people)
        self._rank = np.argsort(sorted(range(len(self._ids)), key=self._ids.__getitem__))
        self._keys = list(samples.joints)
        self._robot_id = settings.robot_id
        known = list(known_layouts(settings.layouts).values())
        listed = defaultdict(set)
        for person, joint in samples.listed:
            listed[person].add(self._keys[joint])
        choose = cache(lambda keys: 1 + known.index(best_layout(keys, known)))
        self._layouts = [POSE, *known]
        self._layout_of = np.array([choose(frozenset(listed[p])) for p in range(len(self._ids))])
        self._slots = np.full((len(self._layouts), len(self._keys)), -1)
        for slots, layout in zip(self._slots, self._layouts, strict=True):
            for slot, key in enumerate(joint_keys(layout)):
                if key in samples.joints:
                    slots[samples.joints[key]] = slot
        self._check_unknown_joints(known)

    def frames(self, rows: Rows) -> Iterator[Frame]:
        stamps = np.unique(rows["stamp"])
        own_slots = self._slots[self._layout_of[rows["person"]], rows["joint"]]
        usable = has_position(rows) & ((own_slots >= 0) | (rows["joint"] < len(POSE.joints)))
        rows = rows.compress(usable)
        first, body = self._bodies(rows)
        # Someone with joints at one time may be only a pose at another.
        has_joints = np.bincount(body, own_slots[usable] >= 0, len(first)) > 0
        layouts = np.where(has_joints, self._layout_of[rows["person"][first]], 0)
        people = self._people(rows, body, rows["person"][first], layouts)
        bounds = [*np.searchsorted(rows["stamp"][first], stamps).tolist(), len(people)]
        for stamp, (start, end) in zip(stamps.tolist(), pairwise(bounds), strict=True):
            if end - start > MAX_PEOPLE:
                raise self._samples.table.fault(
                    rows["line"][first[start]],
                    f"{end - start} people have the time {format_time(stamp)}, "
                    f"but the limit is {MAX_PEOPLE}",
                )
            yield Frame(stamp, tuple(people[start:end]))

    def _bodies(self, rows: Rows) -> tuple[Indices, Indices]:
        """A body is one person at one time. Return each body's first row and each row's body."""
        moment = np.searchsorted(rows["stamp"], rows["stamp"])
        keys = moment * len(self._ids) + self._rank[rows["person"]]
        _, first, body = np.unique(keys, return_index=True, return_inverse=True)
        return first, body

    def _people(self, rows: Rows, body: Indices, codes: Indices, layouts: Indices) -> list[Person]:
        sizes = np.array([len(layout.joints) for layout in self._layouts])[layouts]
        starts = np.cumsum(sizes) - sizes
        slots = self._slots[layouts[body], rows["joint"]]
        rows, targets = rows.compress(slots >= 0), (starts[body] + slots)[slots >= 0]
        points = np.full((sizes.sum(), 3), np.nan)
        points[targets] = rows["point"]
        if (overwritten := points.take(targets, axis=0) != rows["point"]).any():
            clash = np.argmax(overwritten.any(axis=1))
            row, other = rows[clash], rows[targets == targets[clash]][-1]
            raise self._samples.table.fault(
                other["line"],
                f"person {self._ids[row['person']]!r} at time {format_time(int(row['stamp']))} "
                f"has other values on line {row['line']}; remove one of the two rows",
            )
        people = []
        for code, index, start in zip(
            codes.tolist(), layouts.tolist(), starts.tolist(), strict=True
        ):
            name, layout = self._ids[code], self._layouts[index]
            is_robot = layout is POSE and name == self._robot_id
            people.append(
                Person(name, layout, points[start : start + len(layout.joints)], is_robot)
            )
        return people

    def _check_unknown_joints(self, known: list[Layout]) -> None:
        """Refuse a name that may be another spelling of a joint that the pipeline needs."""
        samples = self._samples
        harmless = spare_keys(known) | set(POSE.joints)
        unknown = sorted(
            (line, int(self._layout_of[person]), joint)
            for (person, joint), line in samples.first_lines.items()
            if self._slots[self._layout_of[person], joint] < 0 and self._keys[joint] not in harmless
        )
        if not unknown:
            return
        # A name that shares a body with a joint cannot stand for that joint.
        together = np.zeros((len(self._keys),) * 2, bool)
        for batch in samples.batches():
            first, body = self._bodies(batch)
            present = np.zeros((len(first), len(self._keys)), np.float32)
            present[body, batch["joint"]] = 1
            together |= present.T @ present > 0
        for line, index, joint in unknown:
            beside = {self._keys[other] for other in np.flatnonzero(together[joint])}
            absent = set().union(*coco_sources(self._layouts[index])) - beside
            if any(may_stand_for(self._keys[joint], key) for key in absent):
                raise samples.table.fault(
                    line,
                    f"joint {samples.spellings[joint]!r:.80} is not in "
                    f"{self._layouts[index].name}, the layout nearest to this person's joints; use "
                    "COCO names such as left_shoulder, remove its rows, or describe your skeleton "
                    "with --layouts",
                )


def _check_time_unit(path: Path, rows: Rows) -> None:
    order = np.argsort(rows["person"], kind="stable")
    steps = np.diff(rows["stamp"][order])[np.diff(rows["person"][order]) == 0]
    steps = steps[steps > 0]
    if len(steps) >= MIN_STEPS_TO_JUDGE and (step := np.median(steps)) > MAX_TYPICAL_STEP:
        raise RecordingError(
            f"{path}: a person's samples are {step / SECOND:g} s apart, so the times look like "
            "milliseconds or nanoseconds; convert them to seconds (the longest usable step is "
            f"{MAX_TYPICAL_STEP // SECOND} s)."
        )

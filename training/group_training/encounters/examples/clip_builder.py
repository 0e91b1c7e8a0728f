"""Collects one label's example as the ticks go by."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from group_models import contact
from group_models.relations import POSITION, RATE, SETTLED, Floats, History
from group_perception.bodies import joint_map
from group_perception.encounters.classification import WARM_UP_TICKS
from group_perception.frames import nanoseconds
from group_perception.resampling import TICK, Resampler
from group_perception.settings import PipelineSettings
from group_perception.tracking import Track
from group_training.datasets.labels import Label
from group_training.encounters.examples.skeletons import stand_in
from group_training.encounters.examples.store import Body, Example
from group_training.encounters.model_spec import ModelSpec

BASELINE_TICKS = 5 * RATE
"""How long before its label an encounter may have begun."""
STALE = nanoseconds(PipelineSettings().stale_after)
_MAX_REACH = 2.5
"""Metres from the torso, along any axis, past which a joint took the background's depth."""


class ClipBuilder:
    """If `strict`, it takes only ticks at which the node could give a verdict."""

    def __init__(self, label: Label, model_spec: ModelSpec, *, strict: bool) -> None:
        self.label, self._model_spec, self._strict = label, model_spec, strict
        self._people = (label.newcomer, *label.members)
        self._period = model_spec.architecture.period
        self._start, self.end = -(-label.start // TICK), label.end // TICK
        if not strict:  # However short the label, a period ends in it.
            self.end = max(self.end, self._start) // self._period * self._period + self._period - 1
        self._first_body = self._start - model_spec.architecture.history_ticks
        self.opens = min(self._first_body, self._start - BASELINE_TICKS)
        supplied = {*model_spec.layout.joints, *model_spec.layout.derived}
        self._contact_joints = tuple(stand_in(joint, supplied) for joint in contact.JOINTS)
        self._clear()

    def _clear(self) -> None:
        self.bodies: dict[str, tuple[int, list[NDArray[np.float16]]]] = {}
        self._ticks: list[int] = []
        self._means: list[History] = []
        self._baselines: list[History] = []
        self._sightings: list[list[tuple[int, NDArray[np.float64]]]] = [[] for _ in self._people]

    def take_bodies(self, tick: int, embodied: Sequence[str], bodies: Floats) -> None:
        if tick < self._first_body:
            return
        for person, body in zip(embodied, bodies.astype(np.float16), strict=True):
            if person in self.bodies:
                self.bodies[person][1].append(body)
            elif person in self._people and tick % self._period == 0:
                self.bodies[person] = tick, [body]

    def take_landmarks(self, tick: int, tracks: Mapping[str, Track]) -> None:
        if self._model_spec.live or tick < self._start - self._period:
            return
        for person, sightings in zip(self._people, self._sightings, strict=True):
            track = tracks.get(person)
            if track and track.last_usable is not None:
                stamp, (seen, position, height, *_) = track.last_usable, track.sighting
                if not sightings or sightings[-1][0] < stamp:
                    torso = position.real, position.imag, height
                    offsets = joint_map(seen.layout, self._contact_joints)(seen.points) - torso
                    offsets[np.abs(offsets).max(axis=1) > _MAX_REACH] = np.nan
                    sightings.append((stamp, np.vstack([torso, offsets])))

    def take_means(self, tick: int, resampler: Resampler, unseen: set[str]) -> None:
        rows = [resampler.rows.get(person, -1) for person in self._people]
        if -1 in rows:
            return
        if self._strict and (
            not unseen.isdisjoint(self._people) or resampler.ages[rows].min() < WARM_UP_TICKS
        ):
            return
        means = resampler.means[rows]
        if tick <= self._start or not self._baselines:
            self._baselines.append(means[..., SETTLED])
        if tick >= self._start:
            self._ticks.append(tick)
            self._means.append(means)

    def cut(self) -> list[Example]:
        """What has been taken so far, if anything; what follows begins another example."""
        examples = [self._example()] if self._ticks else []
        self._clear()
        return examples

    def _example(self) -> Example:
        means, baselines = np.array(self._means), np.array(self._baselines)
        # Single precision is enough only near the origin.
        origin = baselines[0, 0, POSITION]
        means[:, :, POSITION] -= origin
        baselines[:, :, POSITION] -= origin
        bodies = tuple(
            Body(self.bodies[person][0], np.array(self.bodies[person][1]))
            if person in self.bodies
            else None
            for person in self._people
        )
        return Example(
            self.label,
            np.array(self._ticks),
            means.astype(np.complex64),
            baselines.astype(np.complex64),
            bodies,
            np.zeros(0, np.float32) if self._model_spec.live else self._landmarks(origin),
        )

    def _landmarks(self, origin: complex) -> Floats:
        """A hidden joint is interpolated, and one that is never seen lies at the torso."""
        first = self._ticks[0]
        ticks = np.arange(self._ticks[-1] + 1 - first)
        landmarks = np.zeros((len(ticks), len(self._people), 1 + len(contact.JOINTS), 3))
        for person, sightings in enumerate(self._sightings):
            times = np.array([stamp - first * TICK for stamp, _ in sightings]) / TICK
            points = np.array([points for _, points in sightings])
            for joint, axis in np.ndindex(points.shape[1:]):
                values = points[:, joint, axis]
                if (seen := np.isfinite(values)).any():
                    landmarks[:, person, joint, axis] = np.interp(ticks, times[seen], values[seen])
        landmarks[:, :, 0] -= origin.real, origin.imag, 0.0
        return landmarks.astype(np.float32)

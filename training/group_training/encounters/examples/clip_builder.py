"""Collects one label's example as the ticks go by."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from group_models import contact
from group_models.architecture import Architecture
from group_models.relations import BASELINE, COLUMNS, POSITION, RATE, RESTLESS, Floats, History
from group_perception.bodies import joint_map
from group_perception.encounters.baselines import Baselines
from group_perception.frames import SECOND, nanoseconds
from group_perception.resampling import TICK, WARM_UP_TICKS, Resampler
from group_perception.scene import GROUPING_PERIOD
from group_perception.settings import PipelineSettings
from group_perception.tracking import Track
from group_training.datasets.labels import Label
from group_training.encounters.examples.skeletons import stand_in
from group_training.encounters.examples.store import Body, Example
from group_training.encounters.model_spec import ModelSpec

LEADS = (12 * RATE, 3 * RATE, 0)
"""How many ticks before its label an encounter may have begun."""
STALE = nanoseconds(PipelineSettings().stale_after)
_MAX_REACH = 2.5
"""Metres from the torso, along any axis, past which a joint took the background's depth."""


def body_lead(architecture: Architecture) -> int:
    """Ticks of joints kept from before a label. Whole seconds, so that models share examples."""
    return -(-architecture.history_ticks // RATE) * RATE


class ClipBuilder:
    """If `strict`, it takes only ticks at which the node could give a verdict."""

    def __init__(self, label: Label, model_spec: ModelSpec, *, strict: bool) -> None:
        self.label, self._model_spec, self._strict = label, model_spec, strict
        self._people = (label.newcomer, *label.members)
        self._period = model_spec.architecture.period
        self._start, self.end = -(-label.start // TICK), label.end // TICK
        if not strict:  # However short the label, a period ends in it.
            self.end = max(self.end, self._start) // self._period * self._period + self._period - 1
        self._leads = LEADS if model_spec.live else LEADS[-1:]
        self._first_body = self._start - body_lead(model_spec.architecture)
        self.opens = min(self._first_body, self._start - max(self._leads) - self._period)
        supplied = {*model_spec.layout.joints, *model_spec.layout.derived}
        self._contact_joints = tuple(stand_in(joint, supplied) for joint in contact.JOINTS)
        self._clear()

    def _clear(self) -> None:
        self.bodies: dict[str, tuple[int, list[NDArray[np.float16]]]] = {}
        self._ticks: list[int] = []
        self._means: list[History] = []
        self._baselines: list[History] = []
        self._present: list[list[bool]] = []
        self._memories: list[Baselines] = []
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

    def take_means(
        self, tick: int, resampler: Resampler, tracks: Mapping[str, Track], stamp: int
    ) -> None:
        people = [tracks[person] for person in self._people if person in resampler.rows]
        self._remember(tick, resampler, people)
        if tick < self._start:
            return
        known = {t.id: t for t in people if all(memory.knows(t) for memory in self._memories)}
        present = [person in known for person in self._people]
        if self._strict:
            seen = [
                person in known and known[person].is_usable(stamp - STALE)
                for person in self._people
            ]
            if not (seen[0] and any(seen[1:])):
                return
        elif not all(present):
            return
        means = np.zeros((len(present), 3, BASELINE), np.complex128)
        means[present] = resampler.means[[resampler.rows[person] for person in known]]
        baselines = np.zeros((len(self._leads), len(present), 3, COLUMNS - BASELINE), np.complex128)
        baselines[:, present] = [[each.columns[p] for p in known] for each in self._memories]
        self._ticks.append(tick)
        self._means.append(means)
        self._baselines.append(baselines)
        self._present.append(present[1:])

    def _remember(self, tick: int, resampler: Resampler, people: Sequence[Track]) -> None:
        """Keep baselines as each encounter that may have begun by now would."""
        begun = sum(tick > self._start - lead - self._period for lead in self._leads)
        is_due = begun > len(self._memories) or (tick + 1) * TICK % GROUPING_PERIOD == 0
        self._memories += [Baselines() for _ in range(begun - len(self._memories))]
        if is_due or not (self._strict or self._ticks):
            settled = resampler.settled(self._people, WARM_UP_TICKS * self._strict)
            for memory in self._memories:
                memory.update(people, settled, GROUPING_PERIOD / SECOND)

    def cut(self) -> list[Example]:
        """What has been taken so far, if anything; what follows begins another example."""
        examples = [self._example()] if self._ticks else []
        self._clear()
        return examples

    def _example(self) -> Example:
        means, baselines = np.array(self._means), np.stack(self._baselines, axis=1)
        # Single precision is enough only near the origin.
        origin = baselines[0, 0, 0, POSITION, 0]
        means[:, :, POSITION] -= origin
        baselines[..., POSITION, : RESTLESS - BASELINE] -= origin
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
            np.array(self._present),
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

"""Stamped frames in, decisions out. It never reads a clock, so replay equals live."""

from collections.abc import Iterable, Iterator

from group_models.inference import Model
from group_models.layouts import POSE
from group_perception.bodies import joint_map
from group_perception.encounters.classification import Batch, Classifier, Query
from group_perception.encounters.encounter import Encounter, Surroundings
from group_perception.encounters.pairing import Pairing, without_newcomers
from group_perception.frames import SECOND, Frame, nanoseconds
from group_perception.problems import Problems
from group_perception.results import Decision, Group, Reason
from group_perception.scene import GROUPING_PERIOD, Scene
from group_perception.settings import PipelineSettings
from group_perception.tracking.stamps import Arrival

SLOW_FRAMES = 3
"""Stale gaps in a row that mean a low rate and not a dropout."""
MIN_SHARED_JOINTS = 4


class Pipeline:
    """Track, resample to 40 Hz, find groups, pair newcomers, classify, smooth."""

    def __init__(
        self,
        model: Model,
        settings: PipelineSettings | None = None,
        *,
        scene: Scene | None = None,
        batched: bool = False,
    ) -> None:
        """To compare models, share a `scene`, update it yourself and let each pipeline `follow`.

        `batched` is faster for recordings: the same decisions come out five times a second.
        """
        self._batched = batched
        self._batches: list[Batch] = []
        self._undecided: list[tuple[int, Encounter, Reason | Surroundings]] = []
        self.model = model
        self.settings = settings or PipelineSettings()
        self.scene = scene or Scene(self.settings)
        self._log = Problems()
        self._pairing = Pairing(self.settings)
        self._classifier = Classifier(model)
        self._members: frozenset[str] = frozenset()
        self._misfits: set[str] = set()
        self._slow_frames = 0

    @property
    def problems(self) -> list[str]:
        """Sentences on what currently prevents verdicts."""
        return [*self.scene.problems, *self._log.current.values()]

    @property
    def problems_seen(self) -> list[str]:
        return [*self.scene.problems_seen, *self._log.seen.values()]

    @property
    def groups(self) -> list[Group]:
        """The groups as last detected, less anyone who is still a newcomer."""
        newcomers = {encounter.newcomer.id for encounter in self._pairing.encounters}
        return list(without_newcomers(self.scene.groups, newcomers, self.scene.tracks))

    @property
    def summary(self) -> str:
        """What is in view, and so why there are no decisions if there are none."""
        people, groups = len(self.scene.tracks), len(self.scene.groups)
        counts = f"People: {people}, groups: {groups}, encounters: {len(self._pairing.encounters)}."
        if self._pairing.encounters:
            return counts
        if not people:
            return f"Nobody is in view. {counts}"
        return f"{'Nobody heads for a group' if groups else 'Nobody stands in a group'}. {counts}"

    def step(self, frame: Frame) -> list[Decision]:
        """One decision per encounter if the frame completes a tick, after those that it ends."""
        self.scene.update(frame)
        return self.follow()

    def follow(self) -> list[Decision]:
        """As `step`, for the frame that the scene has just taken in."""
        scene = self.scene
        stamp, previous, arrival = scene.stamps.stamp, scene.previous_stamp, scene.arrival
        if stamp is None or arrival is Arrival.LATE:
            return []
        # Nothing but regrouping depends on earlier decisions, so they can wait for it.
        decisions = self._decide() if self._undecided and scene.regrouped else []
        if previous is not None and (self._is_gap(stamp - previous) or arrival is Arrival.RESTART):
            decisions += self._interrupt(previous, Reason.STALE_INPUT)
            if arrival is Arrival.RESTART:
                self._pairing = Pairing(self.settings)

        ticked = self._classifier.advance(stamp, scene.tracks, self._members)
        if scene.regrouped and not self._slow_frames:
            decisions += self._pairing.update(stamp, scene.tracks, scene.groups)
            self._follow_roles()
        if ticked and self._pairing.encounters:
            self._observe(stamp)
            if not self._batched:
                decisions += self._decide()
        return decisions

    def flush(self, reason: Reason = Reason.STALE_INPUT) -> list[Decision]:
        """End every encounter, for input that has ended or fallen silent."""
        return self._interrupt(self.scene.stamps.stamp or 0, reason)

    def run(self, frames: Iterable[Frame]) -> Iterator[Decision]:
        for frame in frames:
            yield from self.step(frame)
        yield from self.flush()

    def reconfigure(self, model: Model, settings: PipelineSettings) -> list[Decision]:
        """Carry on with another model or other settings. People and groups keep their ids."""
        last = self.flush(Reason.RECONFIGURED)
        if model is not self.model:
            self._classifier = Classifier(model)
        self.model, self.settings = model, settings
        self.scene.settings = self._pairing.settings = settings
        return last

    def _interrupt(self, stamp: int, reason: Reason) -> list[Decision]:
        self._classifier.reset()
        return self._decide() + self._pairing.interrupt(stamp, reason)

    def _is_gap(self, interval: int) -> bool:
        if interval <= nanoseconds(self.settings.stale_after):
            self._slow_frames = 0
            self._log.clear("rate")
            return False
        self._slow_frames += 1
        if self._slow_frames >= SLOW_FRAMES:
            self._log.report(
                "rate",
                f"The input rate of {SECOND / interval:.2g} Hz is too low for a verdict;"
                f" it must be above {1 / self.settings.stale_after:.2g} Hz.",
            )
        return True

    def _follow_roles(self) -> None:
        encounters = self._pairing.encounters
        groups = [*self.scene.groups, *(encounter.group for encounter in encounters)]
        members = frozenset(member for group in groups for member in group.member_ids)
        self._members = members - {encounter.newcomer.id for encounter in encounters}
        for encounter in encounters:
            settled = self._classifier.settled(encounter.ids)
            encounter.baselines.update(
                [self.scene.tracks[p] for p in encounter.ids], settled, GROUPING_PERIOD / SECOND
            )
        self._find_misfits()

    def _find_misfits(self) -> None:
        """Note whose skeletons lack the model's joints."""
        self._misfits.clear()
        self._log.clear("layout")
        wanted = self.model.layout
        for track in self.scene.tracks.values():
            layout = track.sighting.person.layout
            may_lack_joints = not (self.model.needs_joints and track.id in self._members)
            if wanted is None or (layout is POSE and may_lack_joints):
                continue
            if joint_map(layout, wanted.joints).supplied < MIN_SHARED_JOINTS:
                self._misfits.add(track.id)
                self._log.report(
                    "layout",
                    f"The model {self.model.name} reads {wanted.name} joints, which"
                    f" {layout.name} skeletons do not have; choose another model.",
                )

    def _obstacle(self, encounter: Encounter, stamp: int) -> Reason:
        reason = encounter.obstacle(stamp, self.scene.tracks)
        if reason is not Reason.NONE:
            return reason
        if self._misfits and not self._misfits.isdisjoint(encounter.ids):
            return Reason.TOO_FEW_JOINTS
        is_warm = all(
            self._classifier.is_warm(p) and p in encounter.baselines.poses for p in encounter.ids
        )
        return Reason.NONE if is_warm else Reason.WARMING_UP

    def _observe(self, stamp: int) -> None:
        ready = []
        for encounter in self._pairing.encounters:
            reason = self._obstacle(encounter, stamp)
            if reason is Reason.NONE:
                ready.append(encounter)
            else:
                self._undecided.append((stamp, encounter, reason))
        if ready:
            self._batches.append(
                self._classifier.gather([Query(e.ids, e.baselines) for e in ready])
            )
            self._undecided += [(stamp, each, each.surroundings()) for each in ready]

    def _decide(self) -> list[Decision]:
        estimates = iter(self._classifier.classify(self._batches) if self._batches else ())
        undecided, self._undecided, self._batches = self._undecided, [], []
        return [
            encounter.abstain(stamp, seen)
            if isinstance(seen, Reason)
            else encounter.decide(stamp, next(estimates), seen)
            for stamp, encounter, seen in undecided
        ]

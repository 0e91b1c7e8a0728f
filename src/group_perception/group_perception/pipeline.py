"""Stamped frames in, decisions out. It never reads a clock, so replay equals live."""

from collections.abc import Iterable, Iterator, Sequence

from group_models.inference import Model
from group_models.layouts import POSE
from group_perception.bodies import joint_map
from group_perception.encounters.classification import Classifier, Prediction, Query
from group_perception.encounters.encounter import Encounter, Phase
from group_perception.encounters.verdict import Observation, Verdict
from group_perception.frames import SECOND, Frame, nanoseconds
from group_perception.problems import Problems
from group_perception.results import Decision, Group, Reason, explain
from group_perception.scene import GROUPING_PERIOD, Scene
from group_perception.settings import PipelineSettings

MIN_SHARED_JOINTS = 4
BATCH_PERIOD = SECOND


class Pipeline:
    def __init__(
        self,
        model: Model,
        settings: PipelineSettings | None = None,
        *,
        scene: Scene | None = None,
        batched: bool = False,
    ) -> None:
        """To compare models, give their pipelines one `scene`, and each of them every frame.

        `batched` is faster for recordings: the same decisions come out about once a second.
        """
        self.model = model
        self.settings = settings or PipelineSettings()
        self.scene = scene or Scene(self.settings)
        self._batched = batched
        self._log = Problems()
        self._classifier = Classifier(model)
        self._frame: Frame | None = None
        self._verdicts: dict[Encounter, Verdict] = {}
        self._members: frozenset[str] = frozenset()
        self._misfits: set[str] = set()
        self._queries: list[Query] = []
        self._classified = 0
        """The stamp at which the model last ran."""
        self._undecided: list[tuple[Verdict, Observation]] = []
        self._newest: dict[Verdict, Decision] = {}

    def step(self, frame: Frame) -> list[Decision]:
        """One decision per encounter if the frame completes a tick, after those that it ends."""
        scene = self.scene
        if scene.admit(frame):  # Not if it is late, or a shared scene has it already.
            scene.track_people(frame)
            scene.notice_newcomers()
            scene.find_groups()
            scene.advance_encounters()
        if scene.frame is self._frame:
            return []
        earlier = self._catch_up()
        self._resample()
        self._follow_encounters()
        self._observe()
        if self._batched:
            return earlier
        predictions = self._classify()
        return earlier + self._decide(predictions)

    def flush(self, reason: Reason = Reason.STALE_INPUT) -> list[Decision]:
        """End every encounter's messages, for input that has ended or fallen silent."""
        self._interrupt(self.scene.stamp, reason)
        return self._decide(self._classify())

    def run(self, frames: Iterable[Frame]) -> Iterator[Decision]:
        for frame in self.scene.read_ahead(frames) if self._batched else frames:
            yield from self.step(frame)
        yield from self.flush()

    def reconfigure(self, model: Model, settings: PipelineSettings) -> list[Decision]:
        """Carry on with another model or other settings. People and groups keep their ids."""
        last = self.flush(Reason.RECONFIGURED)
        if model is not self.model:
            self._classifier = Classifier(model)
        self.model, self.settings = model, settings
        self.scene.reconfigure(settings)
        return last

    @property
    def groups(self) -> list[Group]:
        return self.scene.groups

    @property
    def decisions(self) -> list[Decision]:
        """The newest of each running encounter."""
        return list(self._newest.values())

    @property
    def problems(self) -> list[str]:
        """Sentences on what currently prevents verdicts."""
        return [*self.scene.problems, *self._log.current.values()]

    @property
    def problems_seen(self) -> list[str]:
        return [*self.scene.problems_seen, *self._log.seen.values()]

    @property
    def summary(self) -> str:
        """What is in view, and so why there is no verdict if there is none."""
        people, groups, decisions = self.scene.tracks, self.groups, self.decisions
        counts = f"People: {len(people)}, groups: {len(groups)}, encounters: {len(decisions)}."
        if hidden := sum(track.is_hidden for track in people.values()):
            counts += f" Held out of view: {hidden}."
        if decisions:
            blocked = [d for d in decisions if d.blocked_by][:3]
            causes = (
                f"No verdict for {d.newcomer_id} at {d.group.id}: {explain(d)}." for d in blocked
            )
            return " ".join([*causes, counts])
        if not people:
            return f"Nobody is in view. {counts}"
        return f"{'Nobody heads for a group' if groups else 'Nobody stands in a group'}. {counts}"

    def _catch_up(self) -> list[Decision]:
        """Close what a gap in the input has cut off, and decide what a batch has held back."""
        scene, self._frame = self.scene, self.scene.frame
        if scene.gap_from is not None:
            self._interrupt(scene.gap_from, Reason.STALE_INPUT)
        if not scene.regrouped:
            return []
        # Reopening a verdict restarts its smoothing, so what it has seen must be decided first.
        may_reopen = any(seen.ended for _, seen in self._undecided)
        is_due = self._batched and abs(scene.stamp - self._classified) >= BATCH_PERIOD
        return self._decide(self._classify()) if may_reopen or is_due else []

    def _resample(self) -> None:
        """Run the 40 Hz ticks that the frame completes."""
        self._classifier.advance(self.scene.stamp, self.scene.tracks, self._members)

    def _follow_encounters(self) -> None:
        scene = self.scene
        if not scene.regrouped or scene.gap_from is not None:
            return
        for encounter, verdict in list(self._verdicts.items()):
            is_known = encounter in scene.register.encounters
            if encounter.phase is not Phase.NEAR or not is_known:
                self._close(verdict, scene.stamp, encounter.ending)
                if encounter.phase is not Phase.FAR or not is_known:
                    del self._verdicts[encounter]
        for encounter in scene.register.near:
            if encounter not in self._verdicts:
                self._verdicts[encounter] = Verdict(scene.stamp, encounter, self.settings)
            verdict, ids = self._verdicts[encounter], encounter.ids
            if not verdict.is_open:
                if encounter.newcomer.missing:  # After a gap, they may be gone.
                    continue
                verdict.open(scene.stamp, scene.tracks, self.settings)
            verdict.look_around(scene.tracks, scene.tracker.shift)
            people, settled = [scene.tracks[p] for p in ids], self._classifier.settled(ids)
            verdict.baselines.update(people, settled, GROUPING_PERIOD / SECOND)
        self._members = frozenset(member for group in scene.groups for member in group.member_ids)
        self._find_misfits()

    def _observe(self) -> None:
        """Gather the model's input for each encounter, or note what keeps it from running."""
        if not (moment := self._classifier.moment):
            return
        oldest = self.scene.stamp - nanoseconds(self.settings.stale_after)
        may_move = bool(self._frame and self._frame.may_move)
        for verdict in self._verdicts.values():
            if not verdict.is_open:
                continue
            encounter, tracks = verdict.encounter, self.scene.tracks
            reason, ids = self._readable(verdict, oldest)
            is_partial = encounter.asks and not all(
                m in tracks and tracks[m].is_whole(oldest) for m in encounter.group.member_ids
            )
            place = verdict.surroundings, encounter.distance
            seen = Observation(self.scene.stamp, *place, ids, reason, is_partial, may_move)
            self._undecided.append((verdict, seen))
            if reason is Reason.NONE:
                people = encounter.newcomer.id, *ids
                self._queries.append(Query(moment, people, verdict.baselines.columns))

    def _classify(self) -> Sequence[Prediction]:
        """Encode everyone's joints, and run the model on what has been observed."""
        queries, self._queries, self._classified = self._queries, [], self.scene.stamp
        return self._classifier.classify(queries)

    def _decide(self, predictions: Sequence[Prediction]) -> list[Decision]:
        """Smooth each probability into a verdict, and find the pose that goes with it."""
        undecided, self._undecided = self._undecided, []
        decisions, remaining = [], iter(predictions)
        for verdict, seen in undecided:
            prediction = next(remaining) if seen.reason is Reason.NONE else None
            self._newest[verdict] = verdict.decide(seen, prediction)
            decisions.append(self._newest.pop(verdict) if seen.ended else self._newest[verdict])
        return decisions

    def _readable(self, verdict: Verdict, oldest: int) -> tuple[Reason, Sequence[str]]:
        """The members whom the model can read; or why there are none, and because of whom."""
        scene, ids = self.scene, verdict.encounter.ids
        if scene.obstacle is not Reason.NONE:
            return scene.obstacle, ()
        reason, blockers = verdict.obstacle(oldest, scene.tracks)
        if reason is not Reason.NONE:
            return reason, blockers
        if self._misfits and (misfits := sorted(self._misfits.intersection(ids))):
            return Reason.TOO_FEW_JOINTS, misfits
        tracks, knows, is_warm = scene.tracks, verdict.baselines.knows, self._classifier.is_warm
        warm = [p for p in ids if p in tracks and knows(tracks[p]) and is_warm(p)]
        if warm and warm[0] == ids[0] and any(tracks[p].is_usable(oldest) for p in warm[1:]):
            return Reason.NONE, warm[1:]
        return Reason.WARMING_UP, ()

    def _interrupt(self, stamp: int, reason: Reason) -> None:
        self._classifier.reset()
        for verdict in self._verdicts.values():
            self._close(verdict, stamp, reason)

    def _close(self, verdict: Verdict, stamp: int, reason: Reason) -> None:
        if verdict.is_open:
            verdict.is_open = False
            last = Observation(stamp, verdict.surroundings, 0.0, (), reason, ended=True)
            self._undecided.append((verdict, last))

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

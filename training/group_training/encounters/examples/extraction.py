"""Cuts labelled intervals out of a recording, through the stages that the live pipeline uses."""

from collections.abc import Iterable, Iterator, Sequence

from group_perception.bodies import sight
from group_perception.frames import Frame
from group_perception.resampling import TICK, Resampler
from group_perception.tracking import Tracker
from group_training.datasets.labels import Label
from group_training.encounters.examples.clip_builder import STALE, ClipBuilder
from group_training.encounters.examples.known_people import KnownPeople
from group_training.encounters.examples.store import Example
from group_training.encounters.model_spec import ModelSpec


def extract(
    frames: Iterable[Frame],
    labels: Sequence[Label],
    model_spec: ModelSpec,
    *,
    by_id: bool = False,
    strict: bool = True,
    everyone: bool = True,
) -> list[Example]:
    """The examples in one recording. A gap in the input splits an example, as it does a verdict.

    With the defaults, an example holds just what the node would see. `by_id` takes the recording's
    own ids in place of the tracker's. Without `strict`, there is no warm-up to wait out.
    Without `everyone`, an example may lack a member from start to end.
    """
    architecture = model_spec.architecture
    cutters = (ClipBuilder(label, model_spec, strict=strict) for label in labels)
    waiting = sorted(cutters, key=lambda cutter: -cutter.opens)
    cutting: list[ClipBuilder] = []
    examples: list[Example] = []
    ids = {person for label in labels for person in (label.newcomer, *label.members)}
    tracker = KnownPeople(ids) if by_id else Tracker()
    embodied: tuple[str, ...] = ()

    def cut(cutters: Iterable[ClipBuilder]) -> None:
        examples.extend(example for cutter in cutters for example in cutter.cut())

    for frame, is_first in _stretches(frames, 0 if strict else architecture.period * TICK):
        if is_first:
            resampler = Resampler(model_spec.layout, own_motion=architecture.own_motion)
            cut(cutting)
        tracker.update(frame.stamp, sight(frame.people), frame.view)
        for tick in resampler.update(frame.stamp, tracker.tracks):
            if resampler.embodied != embodied:
                gone, embodied = set(embodied) - set(resampler.embodied), resampler.embodied
                cut(cutter for cutter in cutting if gone & cutter.bodies.keys())
            while waiting and waiting[-1].opens <= tick.index:
                cutting.append(waiting.pop())
            if over := [cutter for cutter in cutting if cutter.end < tick.index]:
                cut(over)
                cutting = [cutter for cutter in cutting if cutter.end >= tick.index]
            if not cutting:
                continue
            (bodies,) = resampler.bodies([tick])
            for cutter in cutting:
                cutter.take_bodies(tick.index, embodied, bodies)
                cutter.take_landmarks(tick.index, tracker.tracks)
                if (tick.index + 1) % architecture.period == 0:
                    cutter.take_means(tick.index, resampler, tracker.tracks, frame.stamp)
        if not waiting and not cutting:
            break
    cut(cutting)
    return [each for each in examples if not everyone or each.present.any(axis=0).all()]


def _stretches(frames: Iterable[Frame], hold: int) -> Iterator[tuple[Frame, bool]]:
    """Frames in order, and whether each follows a gap. One before a gap lasts `hold` longer."""
    last = None
    for frame in frames:
        if last and frame.stamp <= last.stamp:
            continue
        is_first = not last or frame.stamp - last.stamp > STALE
        if last and is_first and hold:
            yield last._replace(stamp=last.stamp + hold), False
        yield frame, is_first
        last = frame
    if last and hold:
        yield last._replace(stamp=last.stamp + hold), False

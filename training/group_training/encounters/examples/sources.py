"""Where examples come from: a dataset folder or the simulator."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

from group_models.layouts import Layout
from group_perception import __version__
from group_perception.errors import RecordingError
from group_perception.intake import InputSettings
from group_perception.recordings import bag_path, read_recording
from group_perception.resampling import TICK
from group_training.datasets.files import (
    LABELS_FILE,
    check_exists,
    describe_labels,
    recording_path,
    source_note,
)
from group_training.datasets.fingerprints import Fingerprints
from group_training.datasets.labels import Label, read_labels
from group_training.encounters.examples.cache import cached
from group_training.encounters.examples.clip_builder import body_lead
from group_training.encounters.examples.dataset_check import (
    check_classes,
    check_recordings,
    human_sized,
    why_unseen,
)
from group_training.encounters.examples.extraction import extract
from group_training.encounters.examples.skeletons import fit_layout
from group_training.encounters.examples.store import Example, Gesture
from group_training.encounters.model_spec import LIVE_CLASSES, ModelSpec
from group_training.engine.errors import TrainingError
from group_training.parallel import run_jobs
from group_training.simulation import MotionLibrary, Trial, training_scene

T = TypeVar("T")
MAX_SCENES = 100_000


class SimulatedScenes:
    classes = LIVE_CLASSES

    def __init__(self, scenes: int, motion: Sequence[Path] = (), cache: Path | None = None) -> None:
        if not 2 <= scenes <= MAX_SCENES:
            raise TrainingError(f"--simulated must lie between 2 and {MAX_SCENES}.")
        self._scenes, self._motion, self._cache = scenes, tuple(motion), cache
        self.description = f"{scenes} simulated scenes, with no real approaches or real labels"
        if library := _library(self._motion):
            self.description += f"; body motion from {library.credit}"

    def layout_for(self, preset: Layout) -> Layout:
        return preset

    def examples(self, model_spec: ModelSpec) -> Iterator[Example]:
        make = partial(_gather, partial(_from_seed, model_spec, self._motion), range(self._scenes))
        if not self._cache:
            return make()
        architecture = model_spec.architecture
        origin = {
            "release": __version__,
            "scenes": self._scenes,
            "motion": [str(folder.resolve()) for folder in self._motion],
            "layouts": [architecture.layout, model_spec.layout.joints],
            "own_motion": architecture.own_motion,
            "period": architecture.period,
            "body_lead": body_lead(architecture),
        }
        return cached(self._cache, origin, make)


class DatasetFolder:
    def __init__(self, folder: Path, settings: InputSettings) -> None:
        self._settings = settings
        self.labels = read_labels(folder / LABELS_FILE)
        if not self.labels:
            raise RecordingError(
                f"{folder / LABELS_FILE} has no labelled row; run `group-behavior label`."
            )
        self.classes = tuple(sorted({label.label for label in self.labels}))
        check_classes(self.classes, folder / LABELS_FILE)
        self._recordings: dict[Path, list[Label]] = {}
        for label in self.labels:
            self._recordings.setdefault(_find(folder, label.recording), []).append(label)
        self._joints = check_recordings(self._recordings, settings)
        self.description = describe_labels(
            folder, self.labels, source_note(folder, self._recordings)
        )

    def layout_for(self, preset: Layout) -> Layout:
        return fit_layout(preset, self._joints)

    def examples(self, model_spec: ModelSpec) -> Iterator[Example]:
        """One or more for every label."""
        work = partial(_from_file, model_spec, self._settings)
        return _gather(work, list(self._recordings.items()))


def _find(folder: Path, name: str) -> Path:
    path = recording_path(folder, name)
    check_exists(path, name, folder / LABELS_FILE)
    return (bag_path(path) or path).absolute()


@cache
def _library(folders: tuple[Path, ...]) -> MotionLibrary | None:
    """Read once in each process."""
    return MotionLibrary(folders) if folders else None


def _from_seed(model_spec: ModelSpec, motion: tuple[Path, ...], seed: int) -> list[Example]:
    # COCO models also meet people without joints, which the simulator then draws by itself.
    trial = training_scene(seed, layout=model_spec.architecture.layout, motion=_library(motion))
    return scene_examples(trial, model_spec)


def scene_examples(trial: Trial, model_spec: ModelSpec) -> list[Example]:
    """Each knows who made which gesture."""
    examples = []
    for example in extract(trial.frames, trial.labels, model_spec, everyone=False):
        people = example.label.newcomer, *example.label.members
        gestures = (
            Gesture(people.index(person), kind, range(start // TICK, end // TICK + 1))
            for person, kind, start, end in trial.gestures
            if person in people
        )
        examples.append(replace(example, gestures=tuple(gestures)))
    return examples


def _from_file(
    model_spec: ModelSpec, settings: InputSettings, recording: tuple[Path, list[Label]]
) -> list[Example]:
    path, labels = recording
    examples: list[Example] = []
    fingerprints = Fingerprints(labels)
    # A live model learns from what the tracker makes of people, under the lasting ids that
    # `encounters` writes. The recording's own ids serve where the tracker follows nobody.
    by_ids = (False, True) if model_spec.live else (True, False)
    for by_id, strict in (*((each, model_spec.live) for each in by_ids), (True, False)):
        frames = human_sized(path, fingerprints.watch(read_recording(path, settings)))
        examples += extract(frames, labels, model_spec, by_id=by_id, strict=strict)
        found = {example.label for example in examples}
        if not (labels := [label for label in labels if label not in found]):
            return [replace(e, fingerprints=fingerprints.of(e.label)) for e in examples]
    raise RecordingError(why_unseen(path, labels[0], read_recording(path, settings)))


def _gather(work: Callable[[T], list[Example]], jobs: Sequence[T]) -> Iterator[Example]:
    return chain.from_iterable(run_jobs(work, jobs, "Reading"))

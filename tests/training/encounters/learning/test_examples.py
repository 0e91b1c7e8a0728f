from dataclasses import replace

import numpy as np
import pytest
import torch
from support.clips import FACELESS, clip, read_clips, write_clips

from group_models.architecture import PRESETS
from group_models.backends.pytorch import restore_network
from group_models.inference import find_model_file, load_model
from group_models.model_file import read_model_file
from group_models.relations import POSITION
from group_perception.encounters.baselines import Baselines
from group_perception.encounters.classification import Classifier, Query
from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_perception.intake import InputSettings
from group_perception.recordings import write_recording
from group_perception.resampling import TICK
from group_perception.scene import GROUPING_PERIOD, Scene
from group_perception.settings import PipelineSettings
from group_training.datasets.labels import Label, write_labels
from group_training.encounters.examples.extraction import extract
from group_training.encounters.examples.sources import DatasetFolder
from group_training.encounters.examples.store import spool
from group_training.encounters.learning.batches import make_batch
from group_training.encounters.learning.windows import Draw, cover, windows
from group_training.encounters.model_spec import ModelSpec
from synthetic.scenes import COCO, START, approach, edit

COMPACT = ModelSpec("ag-gcn", PRESETS["ag-gcn"], COCO)
LABEL = Label(
    "r", START + 3 * SECOND, START + 6 * SECOND, "new", ("m0", "m1", "m2"), "accommodate", "r"
)


@torch.no_grad()
@pytest.mark.parametrize("by_id", [False, True])
def test_training_sees_what_the_live_pipeline_sees(by_id):
    file = read_model_file(find_model_file("ag-gcn"))
    model_spec = ModelSpec("shipped", file.info.architecture, file.info.layout)
    frames = approach(welcome=True, start=START + TICK)
    (example,) = extract(frames, [LABEL], model_spec, by_id=by_id)
    moments = np.array([2, 5, 7, 9])
    batch = make_batch([Draw(example, moments)], model_spec, torch.device("cpu"))
    offline = (restore_network(file)(*batch)[0][0] / file.info.temperature).softmax(dim=1)[:, 0]

    settings = PipelineSettings(members=LABEL.members)
    scene, classifier, live = Scene(settings), Classifier(load_model()), []
    ids, baselines = (LABEL.newcomer, *LABEL.members), Baselines()
    began = example.ticks[0] - model_spec.architecture.period
    for frame in frames:
        scene.update(frame)
        classifier.advance(frame.stamp, scene.tracks, frozenset())
        tick = frame.stamp // TICK
        if tick == began or (tick > began and (tick + 1) * TICK % GROUPING_PERIOD == 0):
            people = list(scene.tracks.values())
            baselines.update(people, classifier.settled(ids), GROUPING_PERIOD / SECOND)
        if tick in example.ticks[moments]:
            query = Query(classifier.moment, ids, baselines.columns)
            live.append(classifier.classify([query])[0].probability)
    assert live == pytest.approx(offline.tolist(), abs=2e-3)


def test_a_gap_splits_an_example_and_absent_people_give_none():
    frames = approach(welcome=True)
    gapped = [frame for frame in frames if not 4 < (frame.stamp - START) / SECOND < 5]
    before, after = extract(gapped, [LABEL], COMPACT)
    assert before.ticks[-1] * TICK <= START + 4 * SECOND
    assert after.bodies[0].first_tick * TICK >= START + 5 * SECOND
    assert extract(edit(frames, lambda _, p: p if p.id != "m1" else None), [LABEL], COMPACT) == []


def test_windows_are_the_papers_and_clips_cover_the_label():
    label = LABEL._replace(start=START + SECOND, end=START + 7 * SECOND)
    (example,) = extract(approach(welcome=True, seconds=8), [label], COMPACT)
    ends = [example.ticks[draw.moments[-1]] * TICK for draw in windows(example, COMPACT)]
    expected = label.start + SECOND * (1.5 + 0.375 * np.arange(13))
    assert ends == pytest.approx(expected, abs=0.1 * SECOND)
    for draw in windows(example, replace(COMPACT, classes=("x", "y"))):
        assert np.ptp(example.ticks[draw.moments]) in (52, 56)
    first, second = cover(example)
    assert (first.first, second.first) == (0, first.moments[-1] + 1)
    assert second.moments[-1] == len(example.ticks) - 1


@pytest.mark.parametrize("classes", [("accommodate", "ignore"), ("fall", "hug")])
def test_people_who_touch_or_fall_and_the_shortest_clips_all_give_examples(tmp_path, classes):
    random = np.random.default_rng(0)
    clips = {
        "fall": clip("fall", "a", random),
        "lying": clip("fall", "b", random, frames=16)[9:],
        "touching": clip("reach", "a", random, distance=0.15),
        "one_frame": clip("kick", "a", random, frames=1),
    }
    labels = []
    for number, (name, frames) in enumerate(clips.items()):
        write_recording(tmp_path / f"{name}.csv", frames)
        times = frames[0].stamp, frames[-1].stamp + 1000
        labels.append(Label(f"{name}.csv", *times, "a", ("b",), classes[number % 2], name))
    write_labels(tmp_path / "labels.csv", labels)
    model_spec, examples = read_clips(tmp_path)
    assert [example.label for example in examples] == labels
    assert model_spec.layout.joints == FACELESS.joints
    assert all(examples[2].bodies)
    head_height = examples[0].bodies[0].joints[:, 0, 2]
    assert head_height[0] > 0.3
    # A live model learns from what the node sees, which is the last upright body of one who falls.
    assert (head_height[-1] > 0.2) if model_spec.live else (head_height[-1] < 0.1)
    batch = make_batch([cover(e)[0] for e in examples], model_spec, torch.device("cpu"))
    assert all(tensor.isfinite().all() for tensor in batch)


def test_labels_may_name_someone_by_the_id_that_the_tracker_kept(tmp_path):
    def renamed(seconds, person):
        return person._replace(id="7") if person.id == "m1" and seconds > 0.5 else person

    write_recording(tmp_path / "r.csv", edit(approach(welcome=True, rate=10), renamed))
    later = LABEL._replace(start=LABEL.end, end=LABEL.end + SECOND, label="ignore")
    write_labels(tmp_path / "labels.csv", [LABEL, later])
    assert [example.label for example in read_clips(tmp_path)[1]] == [LABEL, later]


def test_a_member_who_returns_under_a_new_id_is_learnt_from_throughout(tmp_path):
    def returning(seconds, person):
        if person.id != "m1" or seconds < 4:
            return person
        return person._replace(id="7") if seconds > 4.3 else None

    write_recording(tmp_path / "r.csv", edit(approach(welcome=True, rate=10), returning))
    later = LABEL._replace(start=LABEL.end, end=LABEL.end + SECOND, label="ignore")
    write_labels(tmp_path / "labels.csv", [LABEL, later])
    example, _ = read_clips(tmp_path)[1]
    assert example.ticks[-1] * TICK > LABEL.end - SECOND // 2
    assert example.present.all()
    # Under the recording's own ids, they would stand frozen, and ever longer unseen.
    assert example.baselines[0, -1, 2, POSITION, -1].imag < 0.2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda points: points * 1000, "not human; set the units"),
        (lambda points: points[:, [1, 2, 0]], "appear to lie down"),
    ],
)
def test_wrong_units_and_axes_are_named(tmp_path, change, message):
    write_clips(tmp_path, 6, change=change)
    with pytest.raises(RecordingError, match=message):
        read_clips(tmp_path)


def test_a_faulty_recording_or_label_is_named(tmp_path):
    labels = write_clips(tmp_path, 3)
    write_labels(tmp_path / "labels.csv", [*labels[1:], labels[0]._replace(newcomer="c")])
    with pytest.raises(RecordingError, match=r"clip0\.csv does not show 'c' from .* 'a', 'b'"):
        read_clips(tmp_path)
    frames = clip("kick", "a", np.random.default_rng(0))
    write_recording(
        tmp_path / "clip1.csv", edit(frames, lambda _, p: p._replace(points=100 * p.points))
    )
    with pytest.raises(RecordingError, match=r"clip1\.csv has bodies 15\d.* m tall"):
        read_clips(tmp_path)
    (tmp_path / "clip1.c3d").touch()
    with pytest.raises(RecordingError, match=r"'clip1', which may be clip1\.c3d or clip1\.csv"):
        read_clips(tmp_path)
    write_labels(tmp_path / "labels.csv", [labels[0]._replace(recording="gone")])
    with pytest.raises(RecordingError, match=r"'gone', but .* does not exist"):
        read_clips(tmp_path)


@pytest.mark.parametrize("slip", ["accomodate", "ingore", "ignored", "unsur"])
def test_a_misspelt_label_does_not_become_a_class(tmp_path, slip):
    labels = write_clips(tmp_path, 3)
    write_labels(tmp_path / "labels.csv", [*labels[1:], labels[0]._replace(label=slip)])
    with pytest.raises(RecordingError, match=f"has the label '{slip}'; write '"):
        read_clips(tmp_path)


def test_a_third_class_is_said_to_rule_out_the_node(tmp_path, caplog):
    names = "accommodate", "ignore", "not accommodate"
    labels = [own._replace(label=n) for own, n in zip(write_clips(tmp_path, 3), names, strict=True)]
    write_labels(tmp_path / "labels.csv", labels)
    assert DatasetFolder(tmp_path, InputSettings()).classes == names
    assert "also has 'not accommodate', so the node cannot run" in caplog.text


def test_spooled_examples_are_the_same_and_lie_on_disk(tmp_path):
    (example,) = extract(approach(welcome=True, rate=10), [LABEL], COMPACT)
    (spooled,), digest = spool([example], tmp_path)
    assert np.array_equal(spooled.means, example.means)
    assert np.array_equal(spooled.bodies[2].joints, example.bodies[2].joints)
    assert isinstance(spooled.bodies[2].joints.base, np.memmap)
    assert spool([replace(example, means=example.means * 2)], tmp_path)[1] != digest
    assert not list(tmp_path.iterdir())

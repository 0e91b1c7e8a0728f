import json

import numpy as np
import pytest
import torch
from networks import NARROW, random_network
from scenes import COCO, START, approach, edit

from group_models.architecture import PRESETS
from group_models.backends.pytorch import restore_network
from group_models.inference import find_model_file, load_model
from group_models.model_file import read_model_file
from group_perception.classification import Classifier
from group_perception.encounter import Encounter
from group_perception.frames import SECOND
from group_perception.resampling import TICK
from group_perception.scene import Scene
from group_perception.settings import PipelineSettings
from group_training.cli import main
from group_training.labels import Label
from group_training.learning.batches import Draw, draw, logits
from group_training.learning.datasets import simulated_examples
from group_training.learning.examples import extract
from group_training.learning.trainer import TrainingError, split

COMPACT = PRESETS["ag-gcn"]
LABEL = Label(
    "r", START + 3 * SECOND, START + 6 * SECOND, "new", ("m0", "m1", "m2"), "accommodate", "r"
)
QUICK = ["--geometry-epochs", "2", "--epochs", "1", "--batch-size", "8", "--bodies-per-batch", "1"]


@torch.no_grad()
def test_training_sees_what_the_live_pipeline_sees():
    file, frames = (
        read_model_file(find_model_file("ag-gcn")),
        approach(welcome=True, start=START + TICK),
    )
    (example,) = extract(frames, [LABEL], file.info.architecture, COCO)
    moments = np.array([2, 5, 7, 9])
    offline = logits(restore_network(file), [Draw(example, moments, -1, True)])
    offline = (offline / file.info.temperature).softmax(dim=1)[:, 0]

    settings = PipelineSettings(members=LABEL.members)
    scene, classifier, live = Scene(settings), Classifier(load_model()), []
    for frame in frames:
        scene.update(frame)
        classifier.advance(frame.stamp, scene.tracks, frozenset())
        if frame.stamp // TICK == example.ticks[0] - COMPACT.period:
            baselines = classifier.settled(scene.tracks)
        if frame.stamp // TICK in example.ticks[moments]:
            encounter = Encounter(frame.stamp, scene.groups[0], scene.tracks["new"], settings)
            encounter.baselines = baselines
            live.append(classifier.classify([encounter])[0].probability)
    assert live == pytest.approx(offline.tolist(), abs=2e-3)


def test_a_gap_splits_an_example_and_absent_people_give_none():
    frames = approach(welcome=True)
    gapped = [frame for frame in frames if not 4 < (frame.stamp - START) / SECOND < 5]
    before, after = extract(gapped, [LABEL], COMPACT, COCO)
    assert before.ticks[-1] * TICK <= START + 4 * SECOND
    assert after.bodies[0].first_tick * TICK >= START + 5 * SECOND
    assert (
        extract(edit(frames, lambda _, p: p if p.id != "m1" else None), [LABEL], COMPACT, COCO)
        == []
    )


def test_no_split_group_is_on_both_sides():
    examples = simulated_examples(12, COMPACT) * 3
    training, validation = split(examples, 0.25, np.random.default_rng(0))
    groups = [{example.label.split_group for example in part} for part in (training, validation)]
    assert groups[0].isdisjoint(groups[1])
    assert len(training) + len(validation) == len(examples)
    one_of_each = list({example.label.label: example for example in examples}.values())
    with pytest.raises(TrainingError, match="two or more split groups"):
        split(one_of_each, 0.5, np.random.default_rng(0))


def test_the_paper_preset_trains_both_of_its_encoders():
    network = random_network("ag-gcn-paper", NARROW)
    random = np.random.default_rng(0)
    examples = simulated_examples(6, network.architecture)
    logits(network, [draw(e, random, with_bodies=True) for e in examples]).sum().backward()
    assert all(
        weight.grad.abs().sum() > 0 for e in network.encoders for weight in e.scaling.parameters()
    )


def test_a_dataset_becomes_a_model_that_recognize_loads(tmp_path, capsys):
    data, run, model = (str(tmp_path / name) for name in ("data", "run", "lab.npz"))
    assert main(["simulate", "--out", data, "--scenes", "8", "--format", "bag"]) == 0
    assert main(["train", data, "--out", run, *QUICK]) == 0
    assert json.loads((tmp_path / "run/settings.json").read_text())["epochs"] == 1
    assert main(["train", data, "--out", run, *QUICK]) == 1
    assert "earlier run" in capsys.readouterr().err
    assert main(["export", run, "--out", model]) == 0
    assert main(["info", model]) == 0
    described = capsys.readouterr().out
    assert "name: lab" in described
    assert "Simulated scenes" in described
    assert main(["recognize", f"{data}/scene_1000000", "--model", model]) == 0

    labels = tmp_path / "data/labels.csv"
    labels.write_text(labels.read_text().replace(",p", ",q"))
    assert main(["train", data, "--out", run, "--overwrite", *QUICK]) == 1
    assert "check the ids" in capsys.readouterr().err


def test_a_seed_gives_the_same_weights(tmp_path):
    for name in "ab":
        assert main(["train", "--simulated", "8", "--out", str(tmp_path / name), *QUICK]) == 0
    one, other = (read_model_file(tmp_path / name / "best.npz").weights for name in "ab")
    assert all(np.array_equal(one[name], other[name]) for name in one)

"""Training the shipped models: gestures first, then the group level on what the encoder says."""

import csv

import numpy as np
import pytest
import torch
from support.networks import random_network

from group_models.architecture import PRESETS, SHIPPED_PRESETS
from group_models.model_file import read_model_file
from group_models.relations import POSITION
from group_training.cli import main
from group_training.encounters.examples import sources
from group_training.encounters.examples.sources import SimulatedScenes, scene_examples
from group_training.encounters.examples.store import spool
from group_training.encounters.learning.batches import histories, make_batch
from group_training.encounters.learning.gestures import with_embeddings
from group_training.encounters.learning.windows import Draw
from group_training.encounters.model_spec import ModelSpec, plan
from group_training.engine.errors import TrainingError
from group_training.engine.settings import TrainingSettings
from group_training.simulation import Sensor, simulate
from synthetic.scenes import COCO

SPEC = ModelSpec("ag-gcn", PRESETS["ag-gcn"], COCO)


@pytest.fixture(scope="module")
def beckoning():
    trial = simulate(0, styles=["wave_in"], sensor=Sensor(rate=15.0), liveliness=0.0)
    (example,) = scene_examples(trial, SPEC)
    return example


def test_an_example_knows_whose_hand_is_raised_and_when(beckoning):
    person, kind, ticks = beckoning.gestures[0]
    first_tick, joints = beckoning.bodies[person]
    heights = joints[:, [COCO.joints.index(f"{s}_wrist") for s in ("left", "right")], 2].max(axis=1)
    assert kind == "invite"
    assert (
        heights[ticks.start + 20 - first_tick : ticks.stop - first_tick].mean() > heights[0] + 0.2
    )


@torch.no_grad()
def test_kept_embeddings_give_the_answer_of_the_encoder(beckoning):
    network, moments = random_network("ag-gcn"), np.array([0, 4, 8])
    kept = Draw(with_embeddings(beckoning, network), moments, with_bodies=False)
    encoded, known, blind = (
        network(*make_batch([draw], SPEC, torch.device("cpu")))[0]
        for draw in (Draw(beckoning, moments), kept, kept._replace(example=beckoning))
    )
    assert (known - encoded).abs().max() < (blind - encoded).abs().max() / 100


def test_a_newcomer_carried_round_the_group_is_ignored(beckoning):
    draws = [Draw(beckoning, np.array([0]), bearing=bearing) for bearing in (0.0, np.pi)]
    here, there = histories(draws)[0][:, 0, :, POSITION, 0]
    assert [draw.label for draw in draws] == ["accommodate", "ignore"]
    assert np.array_equal(here[1:], there[1:])
    assert (here[0] + there[0]) / 2 == pytest.approx(here[1:].mean(), abs=0.05)


def test_the_encoder_stays_as_the_gestures_left_it(tmp_path):
    def train(name, epochs):
        options = ["--gesture-epochs", "1", "--geometry-epochs", epochs, "--epochs", "1"]
        options += ["--width", "0.25", "--no-refit", "--out", str(tmp_path / name)]
        assert main(["train", "--simulated", "12", *options]) == 0
        return read_model_file(tmp_path / name / "best.npz").weights

    short, longer = train("short", "1"), train("longer", "2")
    curve = csv.DictReader((tmp_path / "short/curve.csv").read_text().splitlines())
    assert [row["phase"] for row in curve] == ["gestures", "geometry", "joints"]
    assert {name for name in short if not np.array_equal(short[name], longer[name])} == {
        name
        for name in short
        if name.startswith("group_level") and "feature" not in name and "gestures" not in name
    }


def test_the_shipped_models_read_one_cache_and_get_the_examples_of_the_scenes(
    tmp_path, monkeypatch
):
    def read(preset, cache=None):
        spec = ModelSpec(preset, PRESETS[preset], COCO)
        examples, digest = spool(SimulatedScenes(3, cache=cache).examples(spec), tmp_path)
        return digest, [example.gestures for example in examples]

    expected = read("agnet")
    assert any(expected[1])
    assert read("ag-gcn", tmp_path / "cache") == expected
    monkeypatch.delattr(sources, "training_scene")
    assert all(read(preset, tmp_path / "cache") == expected for preset in SHIPPED_PRESETS)


def test_a_cache_that_is_cut_short_or_of_other_scenes_is_refused_and_kept(tmp_path):
    path = tmp_path / "cache"
    list(SimulatedScenes(2, cache=path).examples(SPEC))
    whole = path.read_bytes()
    for scenes, content, message in (
        (3, whole, "does not hold these scenes"),
        (2, b"notes", "does not hold these scenes"),
        (2, whole[: len(whole) // 2], "is damaged"),
        (2, whole.removesuffix(b"null\n"), "is damaged"),
    ):
        path.write_bytes(content)
        with pytest.raises(TrainingError, match=message):
            list(SimulatedScenes(scenes, cache=path).examples(SPEC))
        assert path.read_bytes() == content


@pytest.mark.parametrize("model", ["agnet", "ag-transformer"])
def test_other_classes_are_learnt_by_the_papers_network(model):
    def planned(name, classes):
        return plan(TrainingSettings(model=name), classes, lambda layout: layout).architecture

    assert planned(model, ["accommodate", "ignore"]).sums_evidence
    assert planned(model, ["hug", "push"]) == planned(f"{model}-paper", ["hug", "push"])

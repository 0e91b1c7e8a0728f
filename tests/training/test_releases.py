"""What a release wrote opens whole in every later one.

Each folder in releases/ was written by that release's code, and must never be made anew.
Its models have random weights; expected.json holds what that release read and computed.
"""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from rosbags.rosbag2 import Reader

from group_models.backends.pytorch import restore_network
from group_models.inference import load_model
from group_models.model_file import read_model_file
from group_models.relations import SCALES
from group_perception.frames import SECOND
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording
from group_perception.recordings.definitions import typestore
from group_training.cli import main
from group_training.labels import Label, read_labels

RELEASE = Path(__file__).parent / "releases/0.1.0"
DATASET = RELEASE / "dataset"
MODELS = ("graph", "paper", "lstm", "transformer")


def expected(part):
    return json.loads((RELEASE / "expected.json").read_bytes())[part]


def wave(*shape, phase=0):
    return np.sin(0.7 * np.arange(np.prod(shape)) + phase).reshape(shape)


def outputs(path):
    """Embeddings, then the probability and the members' pull, for fixed input."""
    model, embeddings = load_model(path, "cpu"), []
    for stream in model.encoders():
        stream.set_people(["a", "b", "c"])
        shape = 3, len(model.layout.joints), stream.architecture.body_channels
        for tick in range(24):
            stream.step(tick, wave(*shape, phase=tick / 5).astype(np.float32))
        embeddings.append(stream.embeddings.copy())
    history = wave(1, 3, 3, SCALES) + 1j * wave(1, 3, 3, SCALES, phase=2)
    probability, pull = model.classify(history, np.ones((1, 2), np.float32), embeddings[0][None])
    return [*np.ravel(embeddings).tolist(), *probability.tolist(), *pull[0].tolist()]


def last_messages(bag):
    """Each topic's count and last message, read by today's definitions and not the bag's own."""
    found = {}
    with Reader(bag) as reader:
        for connection, _, data in reader.messages():
            fields = asdict(typestore().deserialize_cdr(data, connection.msgtype))
            if connection.topic != "/skeletons":
                found[connection.topic] = [connection.msgcount, fields]
    return json.loads(json.dumps(found, default=np.ndarray.tolist))


@pytest.mark.parametrize("name", MODELS)
def test_a_model_computes_what_it_did(name, capsys):
    path = RELEASE / f"{name}.npz"
    np.testing.assert_allclose(outputs(path), expected("models")[name], atol=1e-4)
    assert main(["info", str(path)]) == 0
    assert "trained_on: 'nothing: its weights are random'" in capsys.readouterr().out
    if name != "paper":  # That one reads markers.
        assert main(["recognize", str(DATASET / "welcome"), "--model", str(path)]) == 0
        assert ",m0|m1|m2,new," in capsys.readouterr().out


@pytest.mark.parametrize("name", MODELS)
def test_a_models_weights_still_fit_its_network(name):
    """Fine-tuning, export and CUDA all start from them."""
    file = read_model_file(RELEASE / f"{name}.npz")
    restored = restore_network(file).state_dict()
    np.testing.assert_equal({key: value.numpy() for key, value in restored.items()}, file.weights)


def test_a_bags_messages_keep_their_definitions():
    assert last_messages(DATASET / "welcome") == expected("messages")
    with Reader(DATASET / "welcome") as reader:
        for connection in reader.connections:
            assert connection.digest == typestore().hash_rihs01(connection.msgtype)


@pytest.mark.parametrize("name", ["welcome", "ignore.csv", "pair.csv"])
def test_a_recording_reads_as_it_did(name):
    frames = list(read_recording(DATASET / name, InputSettings()))
    people = [person for frame in frames for person in frame.people]
    assert {
        "stamps": [len(frames), frames[0].stamp, frames[-1].stamp],
        "ids": sorted({person.id for person in people}),
        "sum": pytest.approx(sum(np.nansum(abs(person.points)) for person in people), abs=1e-3),
    } == expected("recordings")[name]


def test_a_dataset_and_its_recorded_decisions_can_be_evaluated(tmp_path):
    first, second, third = read_labels(DATASET / "labels.csv")
    times = 102 * SECOND, 104_800_000_000
    assert second == Label("ignore.csv", *times, "=zoë", ("a|b", "m1", "m2"), "ignore", "two")
    assert (first.recording, third.split_group) == ("welcome", "pair")

    def metrics(*words):
        assert main(["evaluate", *map(str, words), "--out", str(tmp_path)]) == 0
        return json.loads((tmp_path / "metrics.json").read_bytes())

    assert len(metrics(DATASET)["encounters"]) == 3
    live = metrics(DATASET / "welcome", "--labels", DATASET / "labels.csv", "--recorded")
    assert live["models"]["recorded"]["per_moment"]["accuracy"]["value"] == 1.0

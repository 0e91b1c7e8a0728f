"""What a release wrote opens whole in every later one.

Each folder in releases/ was written by that release's code, and must never be made anew.
Its models have random weights; expected.json holds what that release read and computed.
"""

import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from rosbags.rosbag2 import Reader

from group_models.activity.model import load_activity_model
from group_models.backends.pytorch import restore_network
from group_models.inference import load_model
from group_models.model_file import ActivityInfo, read_model_file
from group_models.networks.activity import restore_activity_network
from group_models.relations import SCALES
from group_perception.activity.recognizer import ActivityRecognizer
from group_perception.frames import SECOND
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording
from group_perception.recordings.bags.definitions import typestore
from group_training.activity.dataset import read_activity_dataset
from group_training.activity.labels import ActivityLabel
from group_training.cli import main
from group_training.datasets.labels import Label, read_labels

FIRST, ACTIVITIES = (Path(__file__).parent / "releases" / name for name in ("0.1.0", "0.2.0"))
DATASET, MATCHES = FIRST / "dataset", ACTIVITIES / "matches"
MODELS = [FIRST / f"{name}.npz" for name in ("graph", "paper", "lstm", "transformer")]
MODELS.append(ACTIVITIES / "hierarchy.npz")
ACTIVITY_MODELS = [ACTIVITIES / f"{name}.npz" for name in ("pooling", "seats", "decoder")]


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


def expected(part, release=FIRST):
    return json.loads((release / "expected.json").read_bytes())[part]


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


def activities(path):
    """The probabilities and attention in every seventh row of a match."""
    events = read_activity_dataset(MATCHES).events["one"]
    found = ActivityRecognizer(load_activity_model(path, "cpu")).run(events)
    columns = *found.probabilities.values(), found.feature_attention, found.temporal_attention
    return np.column_stack([column for column in columns if column is not None])[::7]


def summary(events):
    sums = {name: np.nansum(values) for name, values in events.numbers.items()}
    columns = events.agents, *events.categories.values()
    words = Counter(names[code] for codes, names in columns for code in codes if code >= 0)
    return {"seconds": events.stamps.sum() / SECOND, **sums, **words}


def last_messages(bag):
    """Each topic's count and last message, read by today's definitions and not the bag's own."""
    found = {}
    with Reader(bag) as reader:
        for connection, _, data in reader.messages():
            fields = asdict(typestore().deserialize_cdr(data, connection.msgtype))
            if connection.topic != "/skeletons":
                found[connection.topic] = [connection.msgcount, fields]
    return json.loads(json.dumps(found, default=np.ndarray.tolist))


@each(MODELS)
def test_a_model_computes_what_it_did(path, capsys):
    np.testing.assert_allclose(outputs(path), expected("models", path.parent)[path.stem], atol=1e-4)
    assert main(["info", str(path)]) == 0
    assert "trained_on: 'nothing: its weights are random'" in capsys.readouterr().out
    if path.stem != "paper":  # That one reads markers.
        assert main(["recognize", str(DATASET / "welcome"), "--model", str(path)]) == 0
        assert ",m0|m1|m2,new," in capsys.readouterr().out


@each(ACTIVITY_MODELS)
def test_an_activity_model_computes_what_it_did(path):
    np.testing.assert_allclose(
        activities(path), expected("models", ACTIVITIES)[path.stem], atol=1e-4
    )


@each(MODELS + ACTIVITY_MODELS)
def test_a_models_weights_still_fit_its_network(path):
    """Fine-tuning, export and CUDA all start from them."""
    if path in MODELS:
        restored = restore_network(file := read_model_file(path)).state_dict()
    else:
        restored = restore_activity_network(
            file := read_model_file(path, ActivityInfo)
        ).state_dict()
    np.testing.assert_equal({key: value.numpy() for key, value in restored.items()}, file.weights)


@pytest.mark.parametrize(("release", "bag"), [(FIRST, "dataset/welcome"), (ACTIVITIES, "bag")])
def test_a_bags_messages_keep_their_definitions(release, bag):
    assert last_messages(release / bag) == expected("messages", release)
    with Reader(release / bag) as reader:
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


def test_an_activity_dataset_reads_as_it_did():
    dataset = read_activity_dataset(MATCHES)
    assert (dataset.split_groups, dataset.description) == (
        {"one": "cup", "=two": "=two"},
        "made up",
    )
    assert dataset.labels[1] == ActivityLabel(
        "one", 2 * SECOND, 5_500_000_000, ("p0", "p2"), "group", "fight"
    )
    assert {name: summary(events) for name, events in dataset.events.items()} == {
        name: pytest.approx(values) for name, values in expected("events", ACTIVITIES).items()
    }

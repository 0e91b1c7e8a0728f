import csv
import json
import re
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from group_models.activity.model import ActivityModel, ActivityStream
from group_models.activity_spec.architecture import ACTIVITY_PRESETS
from group_models.backends.pytorch import TorchBackend
from group_models.model_file import ActivityInfo, read_model_file
from group_models.networks.activity import Seating, restore_activity_network
from group_perception.activity.events import Coded, Events
from group_perception.frames import SECOND
from group_training.activity.dataset import ActivityDataset, write_activity_dataset
from group_training.activity.labels import ActivityLabel
from group_training.activity.learning.matches import Match
from group_training.activity.learning.schema_fitting import fit_schema
from group_training.activity.learning.sequences import UNKNOWN, Sequences, stepped
from group_training.cli import main
from group_training.engine import trainer
from group_training.engine.settings import BASELINES, ActivitySettings
from synthetic.activities import random_checkpoint, random_match

QUICK = ["--width", "0.125", "--window", "8", "--learning-rate", "0.02", "--device", "cpu"]
BRIEF = [*QUICK, "--epochs", "1"]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    monkeypatch.setattr(trainer, "plot_curve", lambda *_: None)


def street(name, seed, steps=24):
    """Two pairs at 3 Hz. Each pair walks or stands, side by side or far apart."""
    random, labels, paths = np.random.default_rng(seed), [], []
    stamps = np.arange(steps) * SECOND // 3
    for pair, (walks, together) in zip(("ab", "cd"), random.random((2, 2)) < 0.5, strict=True):
        start = complex(*random.uniform(0, 3000, 2))
        path = start + np.arange(steps) * 10 * walks * np.exp(2j * np.pi * random.random())
        paths += [path, path + (30 if together else 600) * np.exp(2j * np.pi * random.random())]
        span = name, 0, int(stamps[-1]), tuple(pair)
        labels.append(ActivityLabel(*span, "individual", "walk" if walks else "stand"))
        labels += [ActivityLabel(*span, "group", "together")] * int(together)
    places = np.transpose(paths).ravel() + random.normal(0, 0.5, 4 * steps)
    agents = Coded(np.tile(np.arange(4, dtype=np.int32), steps), tuple("abcd"))
    return Events(stamps.repeat(4), agents, {"posx": places.real, "posy": places.imag}, {}), labels


def streets(count=8):
    made = {f"m{seed}": street(f"m{seed}", seed) for seed in range(count)}
    labels = [label for _, own in made.values() for label in own]
    events = {name: own for name, (own, _) in made.items()}
    return ActivityDataset(events, labels, {name: name for name in made}, "made-up streets")


def crossval(folder, dataset, *options):
    write_activity_dataset(folder, dataset)
    assert (
        main(["crossval", str(folder), "--out", str(folder / "out"), "--folds", "2", *options]) == 0
    )
    return json.loads((folder / "out/metrics.json").read_text())


def models(*names):
    return [word for name in names for word in ("--model", name)]


def same_weights(*runs):
    one, other = (read_model_file(run / "best.npz", ActivityInfo) for run in runs)
    alike = all(np.array_equal(value, other.weights[name]) for name, value in one.weights.items())
    return alike and one.info.schema == other.info.schema


def test_only_the_hierarchy_learns_what_depends_on_others(tmp_path):
    chosen = models("hierarchical-attention-lstm", "deep-lstm")
    metrics = crossval(tmp_path / "d", streets(40), *QUICK, "--epochs", "2", *chosen)
    flat = metrics["models"]["deep-lstm"]["levels"]
    assert min(metrics["accuracy"], metrics["macro_f1"]) > 0.85 > 0.7 > flat["group"]["accuracy"]
    assert min(levels["individual"]["accuracy"] for levels in (flat, metrics["levels"])) > 0.9
    assert metrics["constant"]["macro_f1"] < 0.5
    (warning,) = metrics["warnings"]
    assert re.match("deep-lstm ended at chance.* group labels", warning)
    rows = list(csv.DictReader((tmp_path / "d/out/predictions.csv").read_text().splitlines()))
    scored = [row for row in rows if (row["model"], row["level"]) == (metrics["model"], "group")]
    assert len(scored) == metrics["predictions"] == 40 * 4 * 24
    assert metrics["accuracy"] == np.mean([row["label"] == row["predicted"] for row in scored])


def test_only_the_trees_among_the_baselines_learn_what_depends_on_others(tmp_path):
    metrics = crossval(tmp_path / "d", streets(20), *models("boosted-trees", "svm"))
    assert min(scores["macro_f1"] for scores in metrics["levels"].values()) > 0.9
    (warning,) = metrics["warnings"]
    assert re.fullmatch(r"svm ended at chance.* group labels\. Check the labels\.", warning)


def test_training_that_ends_at_chance_says_on_which_level(tmp_path, capsys):
    write_activity_dataset(tmp_path / "d", streets(20))
    folders = str(tmp_path / "d"), "--out", str(tmp_path / "run")
    assert main(["train", *folders, *BRIEF, "--learning-rate", "1e-6"]) == 0
    assert re.search("Warning: .* ended at chance.* group labels", capsys.readouterr().err)


def test_random_labels_score_at_chance(tmp_path):
    """Each has a twin in its split group, so a split through a group would show."""
    dataset, random = streets(20), np.random.default_rng(0)
    labels = [
        label._replace(match=label.match + twin, label=word)
        for label, word in zip(dataset.labels, random.choice(["x", "y"], 200), strict=False)
        for twin in ("", "twin")
        if label.level == "individual"
    ]
    groups = {name + twin: name for name in dataset.events for twin in ("", "twin")}
    events = {name: dataset.events[group] for name, group in groups.items()}
    metrics = crossval(tmp_path / "d", ActivityDataset(events, labels, groups, ""), *BRIEF)
    assert (metrics["model"], metrics["level"]) == ("hierarchical-attention-lstm", "individual")
    assert sorted(group for fold in metrics["folds"] for group in fold) == sorted(dataset.events)
    assert 0.25 < metrics["accuracy"] < 0.7


def test_nothing_of_a_test_match_reaches_its_folds_model(tmp_path):
    dataset = streets()
    name = crossval(tmp_path / "a", dataset, *BRIEF)["folds"][0][0]
    numbers = {key: 50 * values for key, values in dataset.events[name].numbers.items()}
    events = dataset.events | {name: replace(dataset.events[name], numbers=numbers)}
    crossval(tmp_path / "b", replace(dataset, events=events), *BRIEF)
    runs = [tmp_path / run / "out/hierarchical-attention-lstm" for run in "ab"]
    assert same_weights(*(run / "fold1" for run in runs))
    assert not same_weights(*(run / "fold2" for run in runs))


@pytest.mark.parametrize(("option", "words"), [("--no-refit", 3), ("--refit", 4)])
def test_words_come_only_from_matches_that_the_weights_learn_from(tmp_path, option, words):
    dataset = streets(4)
    events = {
        name: replace(own, categories={"map": Coded(0 * own.agents.codes, (name,))})
        for name, own in dataset.events.items()
    }
    labels = [ActivityLabel(match, 0, 4 * SECOND, ("a",), "individual", "x") for match in events]
    write_activity_dataset(tmp_path / "d", replace(dataset, events=events, labels=labels))
    assert main(["train", str(tmp_path / "d"), "--out", str(tmp_path / "run"), *BRIEF, option]) == 0
    schema = read_model_file(tmp_path / "run/best.npz", ActivityInfo).info.schema
    assert len(schema.categories["map"]) == words


@pytest.mark.parametrize("level", ["individual", "group"])
def test_every_model_takes_one_level_of_labels_and_two_matches(tmp_path, level):
    dataset, names = streets(2), (*ACTIVITY_PRESETS, *BASELINES)
    labels = [ActivityLabel(match, 0, 4 * SECOND, ("a",), level, "x") for match in dataset.events]
    metrics = crossval(tmp_path / "d", replace(dataset, labels=labels), *BRIEF, *models(*names))
    assert {name: [*scores["levels"]] for name, scores in metrics["models"].items()} == {
        name: [level] for name in names
    }


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, monkeypatch, capsys):
    write_activity_dataset(tmp_path / "d", streets())
    command = ["train", str(tmp_path / "d"), *QUICK, "--epochs", "2", "--out"]
    assert main([*command, str(tmp_path / "whole")]) == 0

    def save_then_stop(folder, progress, parts, save=trainer.write_state):
        save(folder, progress, parts)
        if len(progress.curve) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(trainer, "write_state", save_then_stop)
    assert main([*command, str(tmp_path / "cut")]) == 130
    assert main(["train", str(tmp_path / "d"), "--out", str(tmp_path / "cut"), "--resume"]) == 0
    assert same_weights(tmp_path / "whole", tmp_path / "cut")
    curve = csv.DictReader((tmp_path / "cut/curve.csv").read_text().splitlines())
    assert [row["phase"] for row in curve] == ["person", "whole", "whole", "refit"]
    assert main(["info", str(tmp_path / "cut/best.npz")]) == 0
    assert "position: [posx, posy]" in capsys.readouterr().out


@pytest.mark.parametrize("preset", ["hierarchical-attention-lstm", "dual-attention-lstm"])
@pytest.mark.parametrize("device", [pytest.param("cuda", marks=needs_gpu)])
def test_training_on_a_gpu_learns(tmp_path, preset, device):
    options = *QUICK, "--epochs", "2", "--device", device, "--model", preset
    assert crossval(tmp_path / "d", streets(40), *options)["levels"]["individual"]["accuracy"] > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "ag-gcn"], "ag-gcn reads skeletons"),
        (["--initial", "ag-gcn"], "cannot be fine-tuned"),
        (["--position", "posx,z"], "the numeric columns are posx, posy"),
    ],
)
def test_what_cannot_be_trained_is_refused_before_anything_is_written(
    tmp_path, capsys, options, message
):
    write_activity_dataset(tmp_path / "d", streets(3))
    for command in ("train", "crossval"):
        assert main([command, str(tmp_path / "d"), "--out", str(tmp_path / "out"), *options]) == 1
        assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_missing_scikit_learn_names_the_extra_before_any_training(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    write_activity_dataset(tmp_path / "data", streets(2))
    folders = str(tmp_path / "data"), "--out", str(tmp_path / "out")
    assert main(["crossval", *folders, *BRIEF, *models("deep-lstm", "svm")]) == 1
    assert "needs sklearn; install the train extra" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_batch_of_agents_who_come_and_go_gives_what_the_stream_does():
    file, events = random_checkpoint(), random_match(2)
    network, own_numbers = restore_activity_network(file), np.arange(len(events.stamps))[:, None]
    match = stepped(file.info.schema, Match("m", "m", events, own_numbers))
    model = ActivityModel(file.info, TorchBackend(network.graphs(), "cpu"), "cpu")
    streamed = ActivityStream(model).advance(match.inputs).logits
    batch = Sequences([match]).together(len(match.truth), 9, 100, np.random.default_rng(0))
    state = torch.zeros(len(batch.arrives), network.state_size)
    seating = Seating(*map(torch.from_numpy, batch.seating))
    logits = network(*map(torch.from_numpy, batch[:2]), state, seating)[0].detach().numpy()
    known = batch.truth[..., 0] != UNKNOWN
    assert batch.seating[1].min() == 0
    np.testing.assert_allclose(
        logits[known], streamed[match.event_rows[batch.truth[known, 0]]], atol=1e-5
    )


@pytest.mark.parametrize(("rate", "step"), [(1, 1.0), (3, 1 / 3), (25, 0.32), (120, 0.3)])
def test_the_step_is_whole_frames(rate, step):
    events = street("m", 0, steps=600)[0]
    stamps = (np.arange(600).repeat(4) / rate).round(4) * SECOND
    schema = fit_schema([replace(events, stamps=stamps.astype(np.int64))], 10.0, ActivitySettings())
    assert schema.step / SECOND == pytest.approx(step, rel=1e-3)
    assert not schema.irregular


@pytest.mark.parametrize(
    "names", [("x", "y"), ("xc", "yc"), ("bbox_x1", "bbox_y1"), ("left", "top")]
)
def test_what_a_model_reads_is_free_of_units_origin_and_column_names(names):
    events, inputs = street("m", 1)[0], []
    moved = {n: 0.01 * v + 5e4 for n, v in zip(names, events.numbers.values(), strict=True)}
    for own in (events, replace(events, numbers=moved)):
        match = Match("m", "m", own, np.zeros((len(own.stamps), 1), np.int64))
        inputs.append(
            np.hstack(stepped(fit_schema([own], 10.0, ActivitySettings()), match).inputs[-2:])
        )
    np.testing.assert_allclose(*inputs, atol=1e-3)


@pytest.mark.parametrize(("shared_map", "low", "high"), [(True, 0.5, 1.0), (False, 0.0, 0.05)])
def test_positions_count_only_where_matches_share_a_map(shared_map, low, high):
    played = [random_match(seed, agents=8) for seed in range(10)]
    schema, grids = fit_schema(played, 10.0, ActivitySettings()), []
    for index, events in enumerate(played):
        east = (events.numbers["x"] > 0) ^ (not shared_map and index % 2 == 1)
        grids.append(stepped(schema, Match("m", "m", events, east[:, None].astype(np.int64))))
    data, columns = Sequences(grids), [*map(schema.feature_names.index, "xy")]
    assert low <= data.transfer(columns, len(data.truth)) <= high

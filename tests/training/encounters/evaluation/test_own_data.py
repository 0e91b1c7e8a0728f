"""`crossval` scores what the node delivers, and a score on training data is marked."""

import csv
import json
import shutil
from dataclasses import replace

import pytest
from support.clips import QUICK
from support.played import write_matches

from group_models.inference import find_model_file
from group_models.model_file import ActivityInfo, read_model_file, read_model_info, write_model_file
from group_perception.frames import SECOND
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording, write_recording
from group_perception.recordings.bag_writer import write_bag
from group_training.cli import main
from group_training.datasets.fingerprints import (
    Fingerprints,
    TrainingData,
    match_fingerprints,
    packed,
)
from group_training.datasets.labels import Label, read_labels, write_labels
from synthetic.activities import write_random_model
from synthetic.scenes import START, approach, pose

MARK = "SCORED ON ITS OWN TRAINING DATA"
PEOPLE = "new", ("m0", "m1", "m2")
BRIEFLY = ["--epochs", "1", "--batch-size", "2", "--bodies-per-batch", "1", "--no-refit"]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Two split groups, and a cross-validation on them. Labels begin before any verdict can."""
    folder, labels = tmp_path_factory.mktemp("lab"), []
    for number in range(8):
        name = ("accommodate", "ignore")[number % 2]
        frames = approach(welcome=number % 2 == 0, figure=pose, rate=10, center=number + 0j)
        write_recording(folder / f"{number}.csv", frames)
        times = START + SECOND, START + 6 * SECOND
        labels.append(Label(f"{number}.csv", *times, *PEOPLE, name, f"g{number // 4}"))
    write_labels(folder / "labels.csv", labels)
    assert main(["crossval", str(folder), "--out", str(folder / "cv"), *QUICK, "--jobs", "2"]) == 0
    return folder


def test_crossval_gives_the_figures_of_evaluate_for_each_folds_model(lab, evaluate):
    result, counts = json.loads((lab / "cv/metrics.json").read_text()), []
    assert result["own_training_data"] is None
    for fold in (1, 2):
        recordings = [lab / f"{4 * fold - 4 + number}.csv" for number in range(4)]
        model = lab / f"cv/ag-gcn/fold{fold}/model.npz"
        own = evaluate(*recordings, "--labels", lab / "labels.csv", "--model", model)
        assert own["own_training_data"] is None
        name, expected = f"ag-gcn-fold{fold}", result["encounters"][4 * fold - 4 : 4 * fold]
        outcomes = [each["models"][name] for each in own["encounters"]]
        assert outcomes == [each["models"]["ag-gcn"] for each in expected]
        figures = own["models"][name]["per_moment"]
        assert figures["accuracy"]["value"] == result["fold_accuracy"][fold - 1]
        counts.append(figures["coverage"]["value"])
    assert 0 < result["coverage"] == pytest.approx(sum(counts) / 2)
    assert result["coverage"] < 1
    rows = list(csv.DictReader((lab / "cv/predictions.csv").read_text().splitlines()))
    finals = [each["models"]["ag-gcn"]["final"] for each in result["encounters"]]
    assert [row["predicted"] for row in rows] == finals


def test_crossval_and_evaluate_agree_on_a_rule(lab, evaluate, run, tmp_path):
    _, out, _ = run("crossval", lab, "--model", "geometric", "--out", tmp_path / "cv")
    result = json.loads((tmp_path / "cv/metrics.json").read_text())
    expected = evaluate(lab, "--model", "geometric")["models"]["geometric"]
    assert expected.items() <= result["models"]["geometric"].items()
    macro_f1, coverage = (expected["per_moment"][key]["value"] for key in ("macro_f1", "coverage"))
    assert (result["macro_f1"], result["coverage"]) == (macro_f1, coverage)
    assert f"macro-F1 of {macro_f1:.3f} at {coverage:.1%} coverage" in out.splitlines()[1]


def test_training_data_is_marked_first_under_any_name_and_format(lab, run, tmp_path):
    labels = []
    for label in read_labels(lab / "labels.csv")[2:6]:  # Half are the first fold's training data.
        frames = read_recording(lab / label.recording, InputSettings())
        name = f"take-{len(labels)}"
        write_bag(tmp_path / "copy" / name, (f for f in frames if f.stamp > START + SECOND // 2))
        labels.append(label._replace(recording=name, start=label.start + SECOND, split_group=""))
    write_labels(tmp_path / "copy/labels.csv", labels)
    model = shutil.copy(lab / "cv/ag-gcn/fold1/model.npz", tmp_path / "renamed.npz")
    _, out, _ = run("evaluate", tmp_path / "copy", "--model", model, "--out", tmp_path)
    assert out.startswith(MARK)
    assert "Of these 4 labels, ag-gcn-fold1 learnt from 2." in out.splitlines()[0]
    text = (tmp_path / "metrics.json").read_text()
    assert MARK in text[:100]
    assert [len(each["known_to"]) for each in json.loads(text)["encounters"]] == [0, 0, 1, 1]
    assert MARK in (tmp_path / "report.html").read_text().split("<h1>")[0]


def test_fine_tuning_remembers_and_crossval_marks_what_the_initial_model_saw(lab, run, tmp_path):
    initial = lab / "cv/ag-gcn/fold1/model.npz"
    options = "--initial", initial, "--protocol", "window", *BRIEFLY
    _, out, _ = run("crossval", lab, "--out", tmp_path, *options)
    assert out.startswith(MARK)
    rows = csv.DictReader((tmp_path / "predictions.csv").read_text().splitlines())
    assert {(row["fold"], row["own_training_data"]) for row in rows} == {("1", "0"), ("2", "1")}
    tuned = read_model_info(tmp_path / "model/fold2/best.npz")
    assert len(tuned.fingerprints) == 2 * len(read_model_info(initial).fingerprints) > 0
    assert "fingerprints" not in run("info", initial)[1]


def test_crossval_does_not_pass_a_fine_tuned_model_off_as_the_initial_one(lab, run, tmp_path):
    initial = lab / "cv/ag-gcn/fold1/model.npz"
    _, out, _ = run("crossval", lab, "--out", tmp_path, "--initial", initial, *BRIEFLY)
    assert "the fine-tuned model has a macro-F1" in out
    assert f"trained on: the data of {initial}; then fine-tuned on the other folds" in out


def test_a_model_without_fingerprints_is_known_by_its_datasets_name(lab, evaluate, tmp_path):
    file = read_model_file(lab / "cv/ag-gcn/fold1/model.npz")
    history = file.info.trained_on.removeprefix("all but fold 1 of ")
    old = replace(file, info=replace(file.info, fingerprints="", trained_on=history))
    write_model_file(tmp_path / "old.npz", old)
    result = evaluate(lab, "--model", tmp_path / "old.npz")
    assert result["own_training_data"]["models"] == {"ag-gcn-fold1": 8}


@pytest.mark.parametrize(("seed", "models"), [(3, {"ag-gcn": 1}), (1_000_003, None)])
def test_the_shipped_models_training_seeds_are_marked(run, evaluate, tmp_path, seed, models):
    run("simulate", "--scenes", 1, "--seed", seed, "--out", tmp_path / "scenes")
    mark = evaluate(tmp_path / "scenes")["own_training_data"]
    assert (mark and mark["models"]) == models


def test_another_group_or_another_time_in_the_same_recording_is_new_data():
    here, there = approach(welcome=True), approach(welcome=False, center=9j, prefix="far ")
    frames = [a._replace(people=a.people + b.people) for a, b in zip(here, there, strict=True)]
    trained = Label("take", START, START + 3_300_000_000, *PEOPLE, "ignore", "")
    others = (
        trained._replace(start=trained.end, end=START + 6 * SECOND),
        trained._replace(newcomer="far new", members=("far m0", "far m1")),
        trained._replace(start=START + SECOND + 1, end=START + SECOND + 9, label="accommodate"),
    )
    fingerprints = Fingerprints([trained, *others])
    assert list(fingerprints.watch(frames)) == frames
    info = read_model_info(find_model_file("ag-gcn"))
    data = TrainingData(replace(info, fingerprints=packed([fingerprints.of(trained)])))
    assert [data.holds(fingerprints.of(label)) for label in others] == [False, False, True]
    # Model files hold these, so a later release must compute the same.
    assert fingerprints.of(others[-1]) == {"YwGP9+7f"}


def test_an_activity_models_own_matches_are_marked(run, tmp_path):
    matches = write_matches(tmp_path / "matches").events
    file = read_model_file(write_random_model(tmp_path / "model.npz"), ActivityInfo)
    fingerprints = packed([match_fingerprints(next(iter(matches.values())), file.info.schema)])
    info = replace(file.info, fingerprints=fingerprints)
    write_model_file(tmp_path / "model.npz", replace(file, info=info))
    options = "--model", tmp_path / "model.npz", "--out", tmp_path, "--jobs", 2
    _, out, _ = run("evaluate", tmp_path / "matches", *options)
    assert out.startswith(MARK)
    assert "learnt from 1." in out.splitlines()[0]
    assert MARK in (tmp_path / "report.html").read_text().split("<h1>")[0]

import csv
import json

import numpy as np
import pytest
from support.clips import QUICK, write_clips

from group_models.architecture import PRESETS
from group_models.model_file import read_model_file
from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_perception.recordings import write_recording
from group_training.cli import main
from group_training.datasets.labels import Label, read_labels, write_labels
from group_training.encounters.learning import task
from group_training.sbu import convert_sbu
from synthetic.scenes import START, approach


def run(folder, *options):
    assert main(["crossval", str(folder), "--out", str(folder / "out"), *QUICK, *options]) == 0
    rows = csv.DictReader((folder / "out/predictions.csv").read_text().splitlines())
    return json.loads((folder / "out/metrics.json").read_text()), list(rows)


def test_every_label_is_scored_by_a_model_that_never_saw_its_group(tmp_path, monkeypatch):
    seen = []

    def trainer(examples, *arguments, trainer=task.SkeletonTrainer):
        seen.append({example.label.split_group for example in examples})
        return trainer(examples, *arguments)

    monkeypatch.setattr(task, "SkeletonTrainer", trainer)
    labels = write_clips(tmp_path, 18)
    metrics, rows = run(tmp_path)
    assert metrics["folds"] == [["g0"], ["g1"], ["g2"]]
    assert seen == [{"g1", "g2"}, {"g0", "g2"}, {"g0", "g1"}]
    assert [row["recording"] for row in rows] == [label.recording for label in labels]
    assert metrics["accuracy"] == np.mean([row["label"] == row["predicted"] for row in rows]) > 0.9
    assert metrics["macro_f1"] > 0.9
    assert run(tmp_path, "--resume") == (metrics, rows)


def test_random_labels_score_at_chance(tmp_path):
    """Each recording has four overlapping labels, so a split through one would show."""
    random = np.random.default_rng(0)
    clips = write_clips(tmp_path, 40, 40, label=lambda *_: random.choice(["x", "y"]))
    labels = [label._replace(start=label.start + shift) for label in clips for shift in range(4)]
    write_labels(tmp_path / "labels.csv", labels)
    metrics, _ = run(tmp_path, "--folds", "2", "--geometry-epochs", "6")
    assert metrics["predictions"] == 160
    assert 0.3 < metrics["accuracy"] < 0.7


def test_one_command_compares_models_on_the_papers_windows(tmp_path, capsys):
    labels = []
    for number in range(8):
        name, times = ("accommodate", "ignore")[number % 2], (4 * SECOND, 7 * SECOND)
        frames = approach(welcome=name == "accommodate", rate=5, seconds=7.5, center=number + 0j)
        write_recording(tmp_path / f"{number}.csv", frames)
        people = "new", ("m0", "m1", "m2")
        times = (START + time for time in times)
        labels.append(Label(f"{number}.csv", *times, *people, name, f"g{number // 4}"))
    write_labels(tmp_path / "labels.csv", labels)
    models = ["--model", "geometric", "--model", "ag-gcn", "--model", "agnet-paper"]
    metrics, _ = run(tmp_path, *models, "--protocol", "window")
    assert list(metrics["models"]) == ["geometric", "ag-gcn", "agnet-paper"]
    assert metrics["predictions"] == 8 * 5
    assert metrics["models"]["ag-gcn"]["accommodate_f1"] > 0.9
    header, rule, *_ = capsys.readouterr().out.splitlines()[-4:]
    assert header.split()[-6:] == ["Accommodate", "F1", "TP", "FN", "FP", "TN"]
    assert rule.split()[-5:] == ["1.000", "20", "0", "0", "20"]


def test_train_takes_the_settings_of_a_crossval_and_the_model_exports(tmp_path):
    write_clips(tmp_path, 12, 2)
    run(tmp_path, "--model", "ag-gcn", "--geometry-epochs", "1")
    out, config = str(tmp_path / "run"), str(tmp_path / "out/settings.json")
    assert main(["train", str(tmp_path), "--out", out, "--config", config]) == 0
    assert main(["export", out, "--out", str(tmp_path / "clips.npz")]) == 0
    architecture = read_model_file(tmp_path / "clips.npz").info.architecture
    assert architecture.contact
    assert architecture.encoder == PRESETS["ag-gcn"].scaled(0.25).encoder


def test_sbu_becomes_a_dataset_with_the_standard_folds(shared_data, tmp_path):
    with pytest.raises(RecordingError, match="has no file like"):
        convert_sbu(tmp_path, tmp_path / "sbu")
    convert_sbu(shared_data / "sbu_kinect", tmp_path / "sbu")
    groups = [label.split_group for label in read_labels(tmp_path / "sbu/labels.csv")]
    assert np.unique(groups, return_counts=True)[1].tolist() == [55, 52, 56, 54, 65]

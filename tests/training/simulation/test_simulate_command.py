import numpy as np
import pytest

from group_perception.intake import InputSettings
from group_perception.recordings import read_recording
from group_training.cli import main
from group_training.datasets.labels import read_labels
from group_training.simulation import simulate


@pytest.mark.parametrize("kind", ["csv", "bag"])
def test_the_dataset_reads_back_as_the_scenes_of_unseen_seeds(tmp_path, kind):
    out = tmp_path / "scenes"
    assert main(["simulate", "--out", str(out), "--scenes", "4", "--format", kind]) == 0
    labels = read_labels(out / "labels.csv")
    assert len(labels) == 4
    for seed, label in enumerate(labels, start=1_000_000):
        trial = simulate(seed)
        frames = list(read_recording(out / label.recording, InputSettings()))
        ids = {p.id: "robot" if p.is_robot else p.id for f in trial.frames for p in f.people}
        own = trial.labels[0]
        assert label == own._replace(recording=label.recording, newcomer=ids[own.newcomer])
        assert [frame.stamp for frame in frames] == [frame.stamp for frame in trial.frames]
        read = {person.id: person.points for person in frames[-1].people}
        for person in trial.frames[-1].people:
            np.testing.assert_allclose(read[ids[person.id]], person.points, atol=1e-3)
    source = (out / "SOURCE.txt").read_text()
    assert source.startswith("Simulated scenes")
    assert "training scenes" not in source


@pytest.mark.parametrize("kind", ["csv", "bag"])
def test_a_camera_dataset_has_a_robot_and_partly_hidden_people(tmp_path, kind):
    options = ["--scenes", "3", "--camera", "--format", kind]
    assert main(["simulate", "--out", str(tmp_path), *options]) == 0
    gaps = 0
    for label in read_labels(tmp_path / "labels.csv"):
        frames = read_recording(tmp_path / label.recording, InputSettings())
        people = [person for frame in frames for person in frame.people]
        assert {person.id for person in people} >= {label.newcomer, *label.members}
        assert {person.id for person in people if person.is_robot} == {label.newcomer}
        gaps += sum(np.isnan(person.points).any() for person in people)
    assert gaps
    assert "head camera" in (tmp_path / "SOURCE.txt").read_text()


def test_styles_and_training_seeds_are_recorded(tmp_path):
    options = ["--scenes", "3", "--seed", "5", "--styles", "glance,drift", "shuffle"]
    assert main(["simulate", "--out", str(tmp_path), *options]) == 0
    assert {label.label for label in read_labels(tmp_path / "labels.csv")} == {"ignore"}
    source = (tmp_path / "SOURCE.txt").read_text()
    assert "seeds 5 to 7, styles: glance, drift, shuffle" in source
    assert "the default model's training scenes" in source


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--scenes", "0"], "--scenes must lie between 1 and 100000, not 0"),
        (["--seed", "-4"], "seed must be 0 or more"),
        (["--styles", "bow"], "no style 'bow'"),
    ],
)
def test_bad_options_leave_nothing_behind(tmp_path, capsys, options, message):
    assert main(["simulate", "--out", str(tmp_path / "scenes"), *options]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_folder_in_use_is_left_alone(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["simulate", "--out", "."]) == 1
    assert "is the current folder" in capsys.readouterr().err
    (tmp_path / "labels.csv").write_text("mine")
    assert main(["simulate", "--out", str(tmp_path)]) == 1
    assert "already exists" in capsys.readouterr().err
    assert (tmp_path / "labels.csv").read_text() == "mine"

import json
import shutil
from argparse import Namespace

import pytest

from group_perception.cli import parse
from group_perception.errors import SettingsError
from group_perception.intake import InputSettings
from group_perception.recordings import write_recording
from group_perception.settings import PipelineSettings
from group_training.cli import COMMANDS, main
from group_training.commands.learning import runs
from group_training.datasets.options import dataset_settings, remember
from synthetic.scenes import approach, edit


def test_later_commands_read_as_encounters_did(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    big = edit(approach(welcome=True, rate=10), lambda _, p: p._replace(points=p.points * 1000))
    write_recording("take.csv", big)
    assert main(["encounters", "take.csv", "--units", "mm", "--out", "lab"]) == 0
    labels = tmp_path / "lab/labels.csv"
    labels.write_text(labels.read_text().replace(",,,", ",accommodate,,"))
    evaluate = ["evaluate", "lab", "--model", "geometric", "--out", "scores"]
    assert main(evaluate) == 0
    assert "options.json: --units mm" in capsys.readouterr().out
    assert main([*evaluate, "--units", "m"]) == 1

    (tmp_path / "other.json").write_text('{"units": "cm", "epochs": 3}')
    for more in ([], ["--config", "other.json"]):
        args = parse(COMMANDS, ["train", "lab", "--out", "run", *more])
        runs.apply_config(args)
        with runs.open_task(args) as task:
            assert task.sections[-1].units == "mm"
    assert args.epochs == 3


def test_a_folder_without_options_has_the_defaults(tmp_path):
    remember(tmp_path, {"units": None, "out": tmp_path})
    assert not any(tmp_path.iterdir())
    assert dataset_settings(tmp_path, InputSettings) == InputSettings()


def test_options_move_with_their_folder_and_give_way_to_typed_ones(tmp_path):
    given = {"layouts": [str(tmp_path / "a/mine.yaml")], "robot_frame": "base"}
    remember(tmp_path / "a/lab", given | {"members": ["x", "y"]})
    folder = shutil.move(tmp_path / "a", tmp_path / "b") / "lab"
    inputs = dataset_settings(folder, InputSettings, Namespace(robot_odometry="odom"))
    assert inputs == InputSettings(layouts=(str(tmp_path / "b/mine.yaml"),), robot_odometry="odom")
    assert dataset_settings(folder, PipelineSettings).members == ("x", "y")


@pytest.mark.parametrize("values", [{"unit": "mm"}, {"units": 3}, {"units": "ell"}, [1]])
def test_a_faulty_file_is_named(tmp_path, values):
    (tmp_path / "options.json").write_text(json.dumps(values))
    with pytest.raises(SettingsError, match=r"options\.json"):
        dataset_settings(tmp_path, InputSettings)

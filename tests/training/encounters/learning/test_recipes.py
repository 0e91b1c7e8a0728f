"""The rows of the paper's table learn, by their own recipes, and a run that does not says so."""

import csv
import json
import math

import pytest
from support.clips import QUICK, write_clips

from group_models.architecture import PRESETS
from group_models.model_file import read_model_file
from group_training.cli import main
from group_training.encounters.recipes import RECIPES
from group_training.metrics import is_at_chance

BRIEF = ["--epochs", "1", "--no-refit", "--bodies-per-batch", "8"]


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    write_clips(folder, 24)
    return str(folder)


@pytest.mark.parametrize("model", ["agnet", "ag-transformer-paper", "mst-gcn-group-gcn"])
def test_each_encoder_learns_within_one_epoch(model, clips, tmp_path, capsys):
    assert main(["train", clips, "--model", model, "--out", str(tmp_path), *BRIEF]) == 0
    (epoch,) = csv.DictReader((tmp_path / "curve.csv").read_text().splitlines())
    assert float(epoch["training_loss"]) < 0.75 * math.log(3)
    assert "chance" not in capsys.readouterr().err
    saved = json.loads((tmp_path / "settings.json").read_text())
    recipe = RECIPES.get(model) or RECIPES[f"{model}-paper"]
    assert (saved["learning_rate"], saved["epochs"]) == (recipe["learning_rate"], 1)


def test_each_model_of_a_crossval_keeps_its_own_recipe_when_resumed(clips, tmp_path, monkeypatch):
    monkeypatch.setattr("group_training.encounters.learning.whereabouts.MIN_STEPS", 1)
    command = ["crossval", clips, "--out", str(tmp_path)]
    models = ["--model", "agnet-paper", "--model", "st-gcn-attention"]
    assert main([*command, *models, *BRIEF, "--folds", "2"]) == 0
    assert main([*command, "--resume"]) == 0
    for model, width in (("agnet-paper", 1), ("st-gcn-attention", 0.25)):
        trained = read_model_file(tmp_path / model / "fold1/best.npz").info.architecture
        assert trained == PRESETS[model].scaled(width).strided(5)


def test_a_stride_that_does_not_fit_the_window_is_refused(clips, tmp_path, capsys):
    assert main(["train", clips, "--model", "agnet", "--stride", "4", "--out", str(tmp_path)]) == 1
    assert "stride must be one of (1, 3, 5, 15), not 4" in capsys.readouterr().err


@pytest.mark.parametrize("command", [["train"], ["crossval", "--folds", "2"]])
def test_a_run_that_ends_at_chance_says_so(command, clips, tmp_path, capsys):
    options = [*QUICK, "--geometry-epochs", "0", "--learning-rate", "1e-6", "--no-contact"]
    assert main([*command, clips, "--out", str(tmp_path), *options]) == 0
    said = capsys.readouterr().err
    assert "Warning: ag-gcn ended at chance" in said
    assert "Next:" not in said


@pytest.mark.parametrize(
    ("confusion", "expected"),
    [
        ([[95, 0], [5, 0]], True),
        ([[27, 23], [24, 26]], True),
        ([[0, 0, 9], [0, 0, 9]], True),
        ([[80, 10], [1, 9]], False),  # Less accurate than always giving the commonest class.
        ([[5, 0, 40], [0, 5, 40]], False),
    ],
)
def test_chance_allows_for_rare_classes_and_abstentions(confusion, expected):
    assert is_at_chance(confusion) == expected

import csv
import json
import os
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from support.clips import QUICK, write_clips

from group_models.inference import find_model_file
from group_models.model_file import read_model_file
from group_training.cli import main

SHORT = ["--epochs", "1", "--batch-size", "4", "--bodies-per-batch", "1"]


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    write_clips(folder, 12)
    return str(folder)


def same_weights(one, other):
    one, other = (read_model_file(run / "best.npz").weights for run in (one, other))
    return all(np.array_equal(one[name], other[name]) for name in one)


def curve(run):
    return list(csv.DictReader((run / "curve.csv").read_text().splitlines()))


def test_a_labs_bags_fine_tune_the_default_model_for_recognize(tmp_path, capsys):
    data, run, model = (str(tmp_path / name) for name in ("data", "run", "lab.npz"))
    assert main(["simulate", "--out", data, "--scenes", "10", "--format", "bag"]) == 0
    assert main(["train", data, "--out", run, "--initial", "ag-gcn", *SHORT]) == 0
    assert [row["phase"] for row in curve(tmp_path / "run")] == ["initial", "joints", "refit"]
    assert (tmp_path / "run/curve.png").read_bytes().startswith(b"\x89PNG")
    assert main(["export", run, "--out", model]) == 0
    assert main(["recognize", f"{data}/scene_1000000", "--model", model]) == 0
    shipped, tuned = map(read_model_file, (find_model_file("ag-gcn"), tmp_path / "lab.npz"))
    assert tuned.info.name == "lab"
    assert tuned.info.trained_on.startswith(f"{shipped.info.trained_on}; then fine-tuned on the")
    assert "Simulated scenes" in tuned.info.trained_on
    assert 0 < max(abs(tuned.weights[n] - w).max() for n, w in shipped.weights.items()) < 0.02

    assert main(["train", data, "--out", run]) == 1
    assert "earlier run; add --resume or --overwrite" in capsys.readouterr().err
    labels = tmp_path / "data/labels.csv"
    labels.write_text(labels.read_text().replace(",p", ",q"))
    assert main(["train", data, "--out", run, "--overwrite"]) == 1
    assert (tmp_path / "run/best.npz").exists()


def test_saved_settings_give_the_same_weights_and_another_seed_does_not(tmp_path):
    def train(name, *options):
        return main(["train", "--simulated", "10", "--out", str(tmp_path / name), *options])

    assert train("a", *QUICK, "--geometry-epochs", "1", "--no-mirror") == 0
    config = tmp_path / "a/settings.json"
    assert json.loads(config.read_text())["mirror"] is False
    assert train("b", "--config", str(config)) == 0
    assert train("c", "--config", str(config), "--seed", "1") == 0
    assert same_weights(tmp_path / "a", tmp_path / "b")
    assert not same_weights(tmp_path / "a", tmp_path / "c")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"epoch": 3}', "unknown setting 'epoch'"),
        ('{"epochs": "3"}', 'epochs must be like 8, not "3"'),
        ('{"epochs": 0}', "epochs must lie between"),
        ("epochs: 3", "not a JSON object"),
    ],
)
def test_a_faulty_config_is_refused(tmp_path, capsys, text, message):
    (config := tmp_path / "config.json").write_text(text)
    assert (
        main(["train", "--simulated", "10", "--out", str(tmp_path), "--config", str(config)]) == 1
    )
    assert message in capsys.readouterr().err


def test_a_killed_run_resumes_to_the_same_weights(clips, tmp_path, capsys):
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    command = ["train", clips, *QUICK, "--refit", "--epochs", "3", "--out"]
    assert main([*command, str(whole)]) == 0
    with subprocess.Popen([sys.executable, "-m", "group_training.cli", *command, killed]) as child:
        while child.poll() is None and not ((killed / "state.npz").exists() and curve(killed)[4:]):
            time.sleep(0.005)
        child.kill()
    assert child.returncode == -signal.SIGKILL
    assert len(curve(killed)) < len(curve(whole))

    resume = ["train", clips, "--out", str(killed), "--resume"]
    assert main([*resume, "--seed", "1"]) == 1
    assert "had other data, settings or processes" in capsys.readouterr().err
    assert main(resume) == 0
    assert same_weights(whole, killed)
    assert curve(whole) == curve(killed)
    (killed / "state.npz").write_bytes(b"PK")
    assert main(resume) == 1
    assert "state.npz is damaged" in capsys.readouterr().err


def test_training_stops_when_validation_stops_improving(tmp_path):
    labels = iter("xyyxxyyxxxyy")  # Unrelated to the motion.
    write_clips(tmp_path, 12, label=lambda *_: next(labels))
    options = ["--geometry-epochs", "0", "--epochs", "30", "--patience", "2"]
    assert main(["train", str(tmp_path), "--out", str(tmp_path / "run"), *QUICK, *options]) == 0
    losses = [float(row["validation_loss"]) for row in curve(tmp_path / "run")]
    assert len(losses) == np.argmin(losses) + 3 < 30
    scores = read_model_file(tmp_path / "run/best.npz").info.scores
    assert scores["validation"]["loss"] == min(losses)


def test_other_classes_keep_only_the_initial_models_encoders(clips, tmp_path):
    options = ["--initial", "ag-gcn", "--geometry-epochs", "1", "--no-refit", *SHORT]
    assert main(["train", clips, "--out", str(tmp_path), *options]) == 0
    shipped, tuned = map(read_model_file, (find_model_file("ag-gcn"), tmp_path / "best.npz"))
    assert tuned.info.classes == ("fall", "kick", "reach")
    assert "keeping only the encoders" in tuned.info.trained_on
    name = "encoders.0.scaling.offset"
    assert tuned.weights[name] == pytest.approx(shipped.weights[name], abs=0.01)


WORKER = """
import os, sys
import numpy as np
from group_training.cli import main
from group_training.engine.trainer import Trainer

def run(self, *arguments, run=Trainer.run):
    info = run(self, *arguments)
    np.savez(f"{sys.argv[0]}.{os.environ['RANK']}.npz", **self.weights())
    return info

Trainer.run = run
sys.exit(main())
"""


def test_two_processes_under_torchrun_learn_one_model(clips, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    (script := tmp_path / "worker.py").write_text(WORKER)
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    launch += ["--master-addr", "127.0.0.1", "--master-port", port, script]
    train = ["train", clips, "--out", tmp_path / "run", *QUICK, "--refit", "--device", "cpu"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run([*launch, *train], env=environment, check=True, timeout=300)
    saved = read_model_file(tmp_path / "run/best.npz")
    for rank in (0, 1):
        with np.load(f"{script}.{rank}.npz") as own:
            assert all(np.array_equal(own[name], value) for name, value in saved.weights.items())
    assert saved.info.scores["validation"]["accuracy"] == 1.0

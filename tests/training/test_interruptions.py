"""A command that is killed corrupts nothing, and running it again gives the whole result."""

import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from support.clips import QUICK, write_clips

from group_models.model_file import read_model_file
from group_perception.recordings import write_recording
from group_training.cli import main
from synthetic import scenes

# Sends itself a signal just before the nth file moves into place.
CHILD = """
import os, signal, sys
from group_training.cli import main

number, left = map(int, sys.argv[1:3])
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts without it.

def watch(event, arguments):
    global left
    if event == "os.rename" and ".partial-" in str(arguments[0]) and not (left := left - 1):
        os.kill(os.getpid(), number)

sys.addaudithook(watch)
sys.exit(main(sys.argv[3:]))
"""
RELEASE = Path(__file__).parent / "releases/0.1.0"
STATUS = {signal.SIGKILL: -signal.SIGKILL, signal.SIGINT: 128 + signal.SIGINT}


def run(*words):
    assert main(list(map(str, words))) == 0


def interrupt(number, rename, *words):
    command = [sys.executable, "-c", CHILD, int(number), rename, *words]
    child = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert (child.returncode, child.stderr) == (STATUS[number], "")


def contents(folder):
    """Every file, and what leftovers there are."""
    files = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
    kept = {name: path.read_bytes() for name, path in files.items() if ".partial-" not in str(name)}
    return kept, len(list(folder.glob(".partial-*")))


@pytest.mark.parametrize("number", STATUS)
def test_recognize_keeps_its_earlier_table_and_bag(tmp_path, number):
    take, out = tmp_path / "take.csv", tmp_path / "out"
    write_recording(take, scenes.approach(welcome=True, seconds=2, rate=10, figure=scenes.pose))
    command = "recognize", take, "--out", out / "table.csv", "--bag", out / "bag"
    run(*command)
    earlier, _ = contents(out)
    interrupt(number, 1, *command, "--model", "geometric")
    assert contents(out) == (earlier, 2 if number == signal.SIGKILL else 0)


@pytest.mark.parametrize("number", STATUS)
def test_simulate_leaves_no_half_dataset_and_can_start_again(tmp_path, number):
    command = "simulate", "--scenes", 2, "--out"
    interrupt(number, 2, *command, tmp_path / "again/data")
    assert contents(tmp_path / "again")[0] == {}
    for name in ("again", "whole"):
        run(*command, tmp_path / name / "data")
    assert contents(tmp_path / "again") == contents(tmp_path / "whole")


def copies_before_each_rename(patch, folder, *words):
    """Run a command, and return copies of `folder` as a kill at each step would leave it."""
    copies, numbers, replace = [], count(), Path.replace

    def copy_first(path, target):
        copies.append(shutil.copytree(folder, folder.with_name(f"killed{next(numbers)}")))
        return replace(path, target)

    with patch.context() as patched:
        patched.setattr(Path, "replace", copy_first)
        run(*words)
    return copies


def test_export_keeps_the_earlier_model(tmp_path, monkeypatch):
    # Converting takes seconds and writes nothing, and this file already has its graphs.
    monkeypatch.setattr("group_training.engine.export.export", lambda file: file)
    (out := tmp_path / "out").mkdir()
    shutil.copy(RELEASE / "graph.npz", out / "lab.npz")
    earlier, _ = contents(out)
    command = "export", RELEASE / "lstm.npz", "--out", out / "lab.npz"
    (killed,) = copies_before_each_rename(monkeypatch, out, *command)
    assert contents(killed) == (earlier, 1)
    assert read_model_file(out / "lab.npz").info.architecture.encoder.kind == "lstm"


def test_training_resumes_from_between_its_files_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, path: path.touch())  # Slow.
    write_clips(tmp_path, 6)
    whole = tmp_path / "whole"
    command = "train", tmp_path, *QUICK, "--geometry-epochs", 1, "--epochs", 2, "--out"
    copies = copies_before_each_rename(monkeypatch, whole, *command, whole)
    assert len(copies) > 8
    for killed in (copies[0], *copies[-4:-1]):  # The start, and each file of the last epoch.
        run(*command, killed, "--resume")
        assert contents(killed)[1] == 0
        assert (killed / "curve.csv").read_text() == (whole / "curve.csv").read_text()
        np.testing.assert_equal(*(read_model_file(f / "best.npz").weights for f in (killed, whole)))

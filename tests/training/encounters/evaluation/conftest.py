import json

import pytest

from group_perception.recordings import write_recording
from group_training.cli import main
from synthetic.scenes import approach, pose


@pytest.fixture
def run(capsys):
    def run(*words):
        return main(list(map(str, words))), *capsys.readouterr()

    return run


@pytest.fixture
def refusal(run, tmp_path):
    """Run a command that must fail in one line and leave no output; return the line."""

    def refusal(*words):
        status, out, err = run(*words, "--out", tmp_path / "refused")
        assert (status, out, err.count("\n")) == (1, "", 1)
        assert not list(tmp_path.glob("refused/*"))
        return err

    return refusal


@pytest.fixture
def evaluate(run, tmp_path):
    def not_strict(constant):
        raise AssertionError(f"{constant} is not JSON")

    def evaluate(*words):
        status, _, err = run("evaluate", *words, "--out", tmp_path / "out")
        assert status == 0, err
        text = (tmp_path / "out" / "metrics.json").read_text(encoding="utf-8")
        return json.loads(text, parse_constant=not_strict)

    return evaluate


@pytest.fixture
def write_labels():
    def write_labels(folder, *rows):
        header = "recording,start,end,newcomer,members,label,split_group"
        (folder / "labels.csv").write_text("\n".join([header, *rows, ""]), encoding="utf-8")
        return folder / "labels.csv"

    return write_labels


@pytest.fixture
def dataset(tmp_path, write_labels):
    """Two recordings from 100 to 106.9 s, in which "new" walks up to m0, m1 and m2."""
    folder = tmp_path / "data"
    write_recording(folder / "yes.csv", approach(welcome=True, figure=pose, rate=10))
    write_recording(folder / "no.csv", approach(welcome=False, figure=pose, rate=10))
    write_labels(
        folder,
        "yes.csv,104.5,106.5,new,m0|m1|m2,accommodate,",
        "no.csv,104.5,106.5,new,m0|m1|m2,ignore,",
    )
    return folder

import argparse
import csv
import io
import math
import os
import subprocess
import sys
from dataclasses import dataclass
from importlib.metadata import version

import pytest

from group_models.activity_spec.architecture import DEFAULT_ACTIVITY_MODEL
from group_perception import cli
from group_perception.cli import recognize
from group_perception.cli.options import add_settings, settings_from
from group_perception.frames import SECOND, Frame, pose_person
from group_perception.recordings import write_recording
from group_perception.recordings.bag_writer import write_bag
from group_perception.settings import Settings, setting
from group_training.cli import main

START = 1_700_000_000 * SECOND
RULE = ["--model", "geometric"]


def approach(scale=1.0):
    """Three people keep their ring closed while a fourth walks up and waits."""
    ring = [
        pose_person(
            name, scale * math.cos(angle) * 0.6, scale * math.sin(angle) * 0.6, angle - math.pi
        )
        for name, angle in zip(
            ("007", "a|b", "c"), (0, math.tau / 3, 2 * math.tau / 3), strict=True
        )
    ]
    return [
        Frame(
            START + step * SECOND // 20,
            (*ring, pose_person("=new", scale * max(1.6, 5 - step / 25), 0, math.pi)),
        )
        for step in range(180)
    ]


@pytest.fixture
def take(tmp_path):
    write_recording(tmp_path / "take.csv", approach())
    return tmp_path / "take.csv"


@pytest.fixture
def run(capsys):
    def run(*words):
        return main(list(map(str, words))), *capsys.readouterr()

    return run


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_recognize_writes_decisions_and_a_summary(run, take):
    status, out, err = run("recognize", take, *RULE)
    assert status == 0
    assert out.startswith("time,group_id,member_ids,newcomer_id,behavior,p_accommodate,reason\n")
    *_, verdict, last = rows(out)
    assert (verdict["member_ids"], verdict["newcomer_id"]) == ("007|a%7Cb|c", "'=new")
    assert (verdict["time"], verdict["behavior"]) == ("1700000008.95", "ignore")
    assert (last["behavior"], last["reason"]) == ("unknown", "stale input")
    assert "Encounters: 1. Last verdicts: 0 accommodate, 1 ignore" in err
    assert "Model geometric on cpu; trained on: nothing" in err


def test_a_bag_gives_the_same_verdicts_as_a_csv_file(run, take, tmp_path):
    write_bag(tmp_path / "bag", approach())
    assert run("recognize", tmp_path / "bag", *RULE, "--out", tmp_path / "out.csv")[:2] == (0, "")
    from_bag, from_csv = (
        rows((tmp_path / "out.csv").read_text()),
        rows(run("recognize", take, *RULE)[1]),
    )
    for one, other in zip(from_bag, from_csv, strict=True):
        assert float(one.pop("p_accommodate")) == pytest.approx(
            float(other.pop("p_accommodate")), abs=1e-3
        )
        assert one == other


def test_groups_has_a_row_for_each_time(run, tmp_path):
    frames = [Frame(START - 5 * SECOND, ()), *approach()]
    write_recording(tmp_path / "take.csv", frames)
    status, out, _ = run("groups", tmp_path / "take.csv")
    assert status == 0
    assert out.startswith("time,group_id,member_ids,openness,entry_x,entry_y\n1699999995.0,,,,,\n")
    assert len({row["time"] for row in rows(out)}) == len(frames)
    row = rows(out)[40]
    assert row["member_ids"] == "007|a%7Cb|c"
    assert 0 < float(row["openness"]) <= 1
    assert 0.5 < abs(complex(float(row["entry_x"]), float(row["entry_y"]))) < 1.2


@pytest.mark.parametrize("command", [["recognize", *RULE], ["groups"]])
def test_no_result_with_a_known_cause_is_an_error(run, tmp_path, command):
    write_recording(tmp_path / "mm.csv", approach(scale=1000))
    (tmp_path / "out.csv").write_text("older")
    status, _, err = run(*command, tmp_path / "mm.csv", "--out", tmp_path / "out.csv")
    assert status == 1
    assert "mm.csv" in err
    assert "set the units" in err
    assert (tmp_path / "out.csv").read_text() == "older"
    assert run(*command, tmp_path / "mm.csv", "--units", "mm")[0] == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("groups absent.csv", "Cannot read absent.csv: No such file"),
        ("groups take.csv --out take.csv", "would overwrite the input take.csv"),
        ("groups take.csv --out take.csv/out.csv", "take.csv"),
        ("groups take.csv --members a", "members needs 2 or more ids"),
        ("recognize take.csv --model absent", "absent"),
        ("recognize take.csv --confidence 2", "confidence must lie between"),
    ],
)
def test_a_fault_is_one_line_and_no_output(run, take, monkeypatch, words, message):
    monkeypatch.chdir(take.parent)
    before = take.read_bytes()
    status, out, err = run(*words.split())
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert take.read_bytes() == before


def test_ctrl_c_is_quiet_and_leaves_no_file(run, take, monkeypatch):
    def interrupt(decision):
        raise KeyboardInterrupt

    monkeypatch.setattr(recognize, "_row", interrupt)
    assert run("recognize", take, *RULE, "--out", take.with_name("out.csv")) == (130, "", "")
    assert list(take.parent.iterdir()) == [take]


def test_a_closed_pipe_is_quiet(take):
    command = [sys.executable, "-m", "group_training.cli", "groups", take]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_piped_output_is_utf8_in_any_locale(take):
    take.write_bytes(take.read_bytes().replace(b",c,", ",Zoë,".encode()))
    command = [sys.executable, "-m", "group_training.cli", "groups", take]
    result = subprocess.run(
        command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "ascii"}
    )
    assert "Zoë".encode() in result.stdout


def test_a_missing_torch_names_the_extra(run, take, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setattr(recognize, "load_model", lambda *_: __import__("torch"))
    status, _, err = run("recognize", take)
    assert status == 1
    assert "needs torch; install the train extra" in err


def test_a_short_csv_file_loads_no_heavy_library(take):
    script = (
        "import sys; from group_training.cli import main; assert main(sys.argv[1:]) == 0;"
        "assert not {'torch', 'pandas', 'rosbags', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, "groups", take], check=True, capture_output=True)


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"group-behavior {version('group-behavior')}\n"


def test_without_training_the_program_recognizes_and_says_how_to_get_the_rest(
    take, monkeypatch, capsys
):
    monkeypatch.setattr("importlib.metadata.entry_points", lambda **_: ())
    assert cli.main(["recognize", str(take), *RULE]) == 0
    assert "1 ignore" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="2"):
        cli.main(["train", "lab", "--out", "run"])
    assert "-m pip install '.[train]'" in capsys.readouterr().err
    assert cli.main(["recognize", str(take), "--model", DEFAULT_ACTIVITY_MODEL]) == 1
    assert "-m pip install '.[train]'" in capsys.readouterr().err


def test_options_follow_a_settings_class():
    @dataclass(frozen=True)
    class ExampleSettings(Settings):
        up_axis: str = setting("z", "Up.", choices=("y", "z"))
        share: float = setting(0.5, "In %.")
        loud: bool = setting(True, "Loud.")
        ids: tuple[str, ...] = setting(("x",), "Ids.")

    parser = argparse.ArgumentParser()
    add_settings(parser, ExampleSettings)
    assert "In %. Default: 0.5." in parser.format_help()
    assert settings_from(parser.parse_args([]), ExampleSettings) == ExampleSettings()
    words = ["--up-axis", "y", "--share", "1", "--no-loud", "--ids", "a,b", "--ids", "c|d"]
    found = settings_from(parser.parse_args(words), ExampleSettings)
    assert found == ExampleSettings("y", 1.0, False, ("a", "b", "c", "d"))


@pytest.mark.parametrize("command", ["recognize", "groups"])
@pytest.mark.parametrize(
    ("people", "cause"),
    [
        ((), "it holds no people"),
        ((pose_person("robot", 0, 0, 0),), "it holds no people"),
        ((pose_person("ann", math.nan, math.nan),), "coordinates are missing"),
    ],
)
def test_a_recording_with_nobody_usable_is_an_error(run, tmp_path, command, people, cause):
    write_bag(tmp_path / "bag", [frame._replace(people=people) for frame in approach()[:5]])
    status, _, err = run(command, tmp_path / "bag", "--out", tmp_path / "out.csv")
    assert (status, cause in err, (tmp_path / "out.csv").exists()) == (1, True, False)

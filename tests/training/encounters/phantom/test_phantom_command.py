import csv
import json

import pytest

from group_perception.frames import SECOND, Frame
from group_perception.recordings import write_recording
from group_perception.recordings.bag_writer import write_bag
from group_training.cli import main
from group_training.datasets.labels import read_labels
from synthetic.scenes import START, people_at, pose

HALVES = "The ignore half is real"


def group(seconds, rate=5, size=3):
    members = people_at(0, welcome=False, figure=pose)[1 : 1 + size]
    return [Frame(START + n * SECOND // rate, members) for n in range(seconds * rate)]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        return main(line.split()), *capsys.readouterr()

    return run


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_every_output_says_which_half_is_real(run, tmp_path):
    write_bag("lab", group(70, rate=1))
    status, _, err = run("phantom lab --out scenes --scenes 6")
    assert status == 0
    assert "1 Hz was interpolated" in err
    outputs = [err, (tmp_path / "scenes/SOURCE.txt").read_text()]
    outputs.append(run("evaluate scenes --model geometric --out report")[1])
    outputs += [
        (tmp_path / "report" / name).read_text() for name in ("report.html", "metrics.json")
    ]
    assert "simulated plain welcome" in outputs[2]
    assert "simulated plain welcome" in outputs[3]
    assert json.loads(outputs[4])["phantom_styles"] == {
        "none": {"real": True, "scenes": 6, "welcomed": {"geometric": 0}},
        "plain": {"real": False, "scenes": 6, "welcomed": {"geometric": 6}},
    }
    assert run("train scenes --initial ag-gcn --epochs 1 --geometry-epochs 0 --out run")[0] == 0
    outputs.append(" ".join(run("info run/best.npz")[1].split()))
    assert all(HALVES in output for output in outputs)


@pytest.mark.parametrize("kind", ["csv", "bag"])
def test_the_limit_keeps_whole_pairs_from_every_recording(run, tmp_path, kind):
    for folder in "ab":
        write_recording(f"{folder}/take.csv", group(45))
    options = f"--scenes 10 --styles plain,small,step --format {kind}"
    assert run(f"phantom a/take.csv b/take.csv --out d {options}")[0] == 0
    labels = read_labels("d/labels.csv")
    assert [label.label for label in labels] == ["ignore", "accommodate"] * 10
    assert [label.split_group for label in labels[::2]] == [t.split_group for t in labels[1::2]]
    assert {label.split_group[0] for label in labels} == {"1", "2"}
    with (tmp_path / "d/phantom_scenes.csv").open() as file:
        styles = {row["recording"]: row["style"] for row in csv.DictReader(file)}
    assert list(styles) == [label.recording for label in labels]
    assert len(set(styles.values())) > 2
    others = {path.name for path in (tmp_path / "d").iterdir()} - styles.keys()
    assert others == {"labels.csv", "phantom_scenes.csv", "SOURCE.txt"}


def test_the_recordings_own_note_is_passed_on(run, tmp_path):
    write_recording("made/r.csv", group(16))
    (tmp_path / "made/SOURCE.txt").write_text("Scripted figures.")
    assert run("phantom made/r.csv --out d")[0] == 0
    assert "Scripted figures." in (tmp_path / "d/SOURCE.txt").read_text()


def test_the_seed_fixes_the_dataset(run, tmp_path):
    write_recording("r.csv", group(16))
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert run(f"phantom r.csv --out {name} --seed {seed}")[0] == 0
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert contents(tmp_path / "a")["labels.csv"] != contents(tmp_path / "c")["labels.csv"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("short.csv", "short.csv: A scene needs 14 s of unbroken input"),
        ("alone.csv", "alone.csv: No group stands for 14 s"),
        ("r.csv --start 99", "It ends after 15.8 s"),
        ("r.csv --start 9 --end 8", "must come after"),
        ("r.csv --styles hug", "styles must be among plain"),
        ("r.csv --scenes 0", "scenes must lie between"),
        ("r.csv absent.csv", "absent.csv does not exist"),
        ("r.csv broken.csv", "broken.csv"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_nothing(run, tmp_path, words, message):
    for name, frames in (("r", group(16)), ("short", group(8)), ("alone", group(16, size=1))):
        write_recording(f"{name}.csv", frames)
    (tmp_path / "broken.csv").write_text("no,such\ncolumns,here\n")
    before = contents(tmp_path)
    status, _, err = run(f"phantom {words} --out d")
    assert (status, err.count("\n")) == (1, 1)
    assert message in err
    assert contents(tmp_path) == before


def test_a_folder_with_files_is_not_replaced(run, tmp_path):
    write_recording("d/r.csv", group(16))
    assert "already exists" in run("phantom d/r.csv --out d")[2]
    assert list(contents(tmp_path / "d")) == ["r.csv"]

import json

import openpyxl
import pytest

from group_models.errors import GroupBehaviorError
from group_training.cli import main
from group_training.congreg8 import labelled_trials, read_congreg8
from group_training.datasets.labels import read_labels
from group_training.simulation import Sensor, simulate
from synthetic.captures import motive_text, named_points


def export(seed, label="ignore", frames=3):
    """A simulated trial from just before its reaction, with p4 as the newcomer."""
    trial = simulate(
        seed, label=label, layout="motive37", sensor=Sensor(rate=120), robot=False, group_size=3
    )
    (interval,) = trial.labels
    people = (*interval.members, interval.newcomer)
    ids = {person: f"p{number}" for number, person in enumerate(people, 1)}
    shown = [frame for frame in trial.frames if frame.stamp >= trial.reaction][:frames]
    renamed = [f._replace(people=[p._replace(id=ids[p.id]) for p in f.people]) for f in shown]
    return motive_text({"Bone Marker": named_points(renamed, "_")})


SHORT = export(2_000_001)


def dataset(folder, rows, trials, header=("group", "round", "label")):
    for name, text in trials.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    book = openpyxl.Workbook()
    for row in [header, *((group, None, value) for group, value in rows)]:
        book.active.append(row)
    book.save(folder / "data.xlsx")
    return folder


@pytest.mark.parametrize("accommodate", [0, 1])
def test_missing_and_robot_trials_shift_no_label(tmp_path, accommodate):
    rows = [(1, 1), (1, 0), (1, None), (1, 1), ("t1", 0), (None, None), ("10", 1), (10.0, "0")]
    names = ["Group1/1.csv", "Group1/3.csv", "Group1/4.csv", "Group1/t1.csv", "Group10/2.csv"]
    dataset(tmp_path, rows, dict.fromkeys(names, SHORT))
    (tmp_path / "~$data.xlsx").touch()
    meaning = {accommodate: "accommodate", 1 - accommodate: "ignore"}
    labels = read_congreg8(tmp_path, accommodate=accommodate)
    assert [(label.recording, label.label, label.split_group) for label in labels] == [
        ("Group1/1.csv", meaning[1], "group1"),
        ("Group1/4.csv", meaning[1], "group1"),
        ("Group10/2.csv", meaning[0], "group10"),
    ]
    assert {(label.start, label.end) for label in labels} == {(0, 16_667_000)}


def test_the_newcomer_changes_every_ten_trials(tmp_path):
    expected = {1: "p4", 10: "p4", 11: "p3", 20: "p3", 21: "p2", 30: "p2", 31: "p1", 42: "p1"}
    dataset(tmp_path, [(2, 1)] * 42, {f"Group2/{number}.csv": SHORT for number in expected})
    labels = read_congreg8(tmp_path, accommodate=1)
    assert [label.newcomer for label in labels] == list(expected.values())
    assert all(sorted([x.newcomer, *x.members]) == ["p1", "p2", "p3", "p4"] for x in labels)


@pytest.mark.parametrize(
    ("rows", "text", "message"),
    [
        ([(1, 1)], SHORT, "has 1 rows for group 1, so it is unclear which belongs to Group1/2.csv"),
        ([(1, 1), (1, 2)], SHORT, "row 3: .* not '1' and '2'"),
        ([(1, 1), (None, 0)], SHORT, "row 3: .* not '' and '0'"),
        ([(1, 1), (1, None)], SHORT, "no labelled trial"),
        ([(1, 1), (1, 0)], SHORT.replace("p4_", "p5_"), "shows p1, p2, p3, p5, but never p1 to p4"),
    ],
    ids=["too few rows", "odd label", "no group", "no label", "other people"],
)
def test_an_unclear_dataset_is_refused(tmp_path, rows, text, message):
    with pytest.raises(GroupBehaviorError, match=message):
        read_congreg8(dataset(tmp_path, rows, {"Group1/2.csv": text}), accommodate=1)


def test_the_spreadsheet_must_be_one_workbook_with_labels(tmp_path):
    with pytest.raises(GroupBehaviorError, match=r"must hold one \.xlsx"):
        read_congreg8(tmp_path, accommodate=1)
    dataset(tmp_path, [], {}, header=("group", "verdict"))
    with pytest.raises(GroupBehaviorError, match="needs a column called label"):
        read_congreg8(tmp_path, accommodate=1)
    (tmp_path / "data.xlsx").write_text("group,label")
    with pytest.raises(GroupBehaviorError, match="is not an Excel workbook"):
        read_congreg8(tmp_path, accommodate=1)


def test_the_user_must_name_the_value_and_is_told_the_majority(tmp_path, capsys):
    trials = {f"Group1/{number}.csv": SHORT for number in (1, 2, 3)}
    folder = dataset(tmp_path / "data", [(1, 0), (1, 1), (1, 0)], trials)
    assert main(["congreg8", str(folder), "--out", str(tmp_path / "out")]) == 1
    assert "--accommodate 0 or 1. 2 of the 3 trials have the label 0" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_neither_the_dataset_nor_other_labels_are_written_over(tmp_path, capsys):
    folder = dataset(tmp_path / "data", [(1, 1)], {"Group1/1.csv": SHORT})
    own = "recording,start,end,newcomer,members,label,split_group\na.csv,0,1,a,b,ignore,\n"
    (tmp_path / "labels.csv").write_text(own)
    for out, message in ((folder / "out", "lies in the dataset"), (tmp_path, "holds other labels")):
        assert main(["congreg8", str(folder), "--accommodate", "1", "--out", str(out)]) == 1
        assert message in capsys.readouterr().err
    assert (tmp_path / "labels.csv").read_text() == own


def test_one_command_scores_all_seven_rows_on_simulated_trials(tmp_path, monkeypatch):
    monkeypatch.setattr("group_training.encounters.learning.whereabouts.MIN_STEPS", 1)
    texts = [export(2_000_001, label, frames=195) for label in ("accommodate", "ignore")]
    trials = {f"Group{g}/{n}.csv": texts[(n - 1) % 2] for g in (1, 2) for n in (1, 2, 4, 5)}
    rows = [(group, value) for group in (1, 2) for value in (1, 0, 1, 0, 1)]
    folder, out = dataset(tmp_path / "data", rows, trials), tmp_path / "out"
    before = sorted(folder.rglob("*"))
    quick = ["--width", "0.05", "--epochs", "1", "--geometry-epochs", "0", "--no-refit"]
    quick += ["--precision", "fp32", "--bodies-per-batch", "2"]
    assert main(["congreg8", str(folder), "--accommodate", "1", "--out", str(out), *quick]) == 0

    metrics = json.loads((out / "metrics.json").read_text())
    assert list(metrics["models"]) == [
        *("agnet-paper", "ag-transformer-paper", "st-gcn-attention", "st-gcn-group-gcn"),
        *("mst-gcn-attention", "mst-gcn-group-gcn", "ag-gcn-paper"),
    ]
    assert (metrics["protocol"], metrics["folds"]) == ("window", [["group1"], ["group2"]])
    assert len({sum(map(sum, scores["confusion"])) for scores in metrics["models"].values()}) == 1
    labels = read_labels(out / "labels.csv")
    assert [label.label for label in labels[:4]] == [
        "accommodate",
        "ignore",
        "ignore",
        "accommodate",
    ]
    assert all((out / label.recording).is_file() for label in labels)
    assert sorted(folder.rglob("*")) == before


def test_the_table_may_lie_anywhere_in_the_workbook(tmp_path):
    (tmp_path / "Group2").mkdir()
    (tmp_path / "Group2/2.csv").touch()
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Trials"], [], [None, "Group", "Label"], [None, 2, 0], [None, 2, 1]):
        sheet.append(row)
    sheet["XFD100000"].number_format = "0.00"
    book.save(tmp_path / "labels.xlsx")
    assert labelled_trials(tmp_path) == [(2, 2, "Group2/2.csv", 1)]

    sheet["B3"], sheet["C3"] = "Label", "Group"
    book.save(tmp_path / "labels.xlsx")
    with pytest.raises(GroupBehaviorError, match="group's number in its first column"):
        labelled_trials(tmp_path)

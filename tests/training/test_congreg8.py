import openpyxl
import pytest
from captures import motive_text, named_points

from group_models.errors import GroupBehaviorError
from group_training.congreg8 import read_congreg8
from group_training.simulation import Sensor, simulate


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

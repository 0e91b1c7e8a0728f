import csv
import re
import shutil

import pytest

from group_perception.frames import SECOND
from group_perception.recordings import write_recording
from group_perception.recordings.bag_writer import write_bag
from synthetic.scenes import START, approach, pose


def rows(folder):
    with (folder / "labels.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def fill_in(folder, *labels):
    filled = [row | {"label": label} for row, label in zip(rows(folder), labels, strict=True)]
    with (folder / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, filled[0])
        writer.writeheader()
        writer.writerows(filled)


def test_the_list_does_not_give_the_verdict_away(tmp_path, run):
    # This newcomer stops where a welcome, and only a welcome, would count as having joined.
    for name, welcome in (("a", True), ("b", False)):
        scene = approach(welcome=welcome, figure=pose, rate=10, seconds=9, stop=0.45)
        write_recording(tmp_path / f"{name}.csv", scene)
    assert run("encounters", tmp_path / "a.csv", tmp_path / "b.csv", "--out", tmp_path)[0] == 0
    first, second = rows(tmp_path)
    assert first | {"recording": "b.csv", "picture": "pictures/0002-b.png"} == second
    assert (first["newcomer"], first["members"], first["label"]) == ("new", "m0|m1|m2", "")
    assert 100.5 < float(first["start"]) < 103 < float(first["end"])
    assert (tmp_path / first["picture"]).read_bytes().startswith(b"\x89PNG")


def test_the_filled_in_folder_can_be_evaluated_and_trained_on(tmp_path, run, evaluate):
    data, folder = tmp_path / "data", tmp_path / "deep" / "labelled"
    for name in ("one", "two"):
        later = approach(welcome=False, rate=10, start=START + 20 * SECOND)
        write_bag(data / name, approach(welcome=True, rate=10) + later)
    (data / "SOURCE.txt").write_text("Stick figures.")
    assert run("encounters", data / "one", data / "two" / "metadata.yaml", "--out", folder)[0] == 0
    assert [row["recording"] for row in rows(folder)][1:3] == ["../../data/one", "../../data/two"]
    fill_in(folder, *["accommodate", "ignore"] * 2)
    result = evaluate(folder, "--model", "geometric")
    assert result["models"]["geometric"]["per_encounter"]["accuracy"]["value"] == 1
    assert result["source"] == "Stick figures."

    pytest.importorskip("torch", reason="training needs the train extra")
    quick = ["--geometry-epochs", 1, "--epochs", 1, "--batch-size", 2, "--bodies-per-batch", 1]
    status, _, err = run("train", folder, *quick, "--out", tmp_path / "run")
    assert status == 0, err


def test_odd_names_stay_text_and_out_of_file_names(tmp_path, run, evaluate):
    prefix, path = r"=../$\x$", tmp_path / r"=$\y$ take.csv"
    write_recording(path, approach(welcome=True, figure=pose, rate=10, prefix=prefix))
    assert run("encounters", path, path, "--out", tmp_path)[0] == 0
    (row,) = rows(tmp_path)
    assert (row["recording"], row["newcomer"]) == (f"'{path.name}", f"'{prefix}new")
    assert re.fullmatch(r"pictures/[\w-]+\.png", row["picture"])
    fill_in(tmp_path, "accommodate")
    assert evaluate(tmp_path, "--model", "geometric")["encounters"][0]["newcomer"] == f"{prefix}new"


def test_labels_and_pictures_are_never_overwritten(dataset, run):
    before = (dataset / "labels.csv").read_bytes()
    status, _, err = run("encounters", dataset / "yes.csv", "--out", dataset)
    assert (status, (dataset / "labels.csv").read_bytes()) == (1, before)
    assert "labels.csv already exists" in err
    (dataset / "pictures").mkdir()
    shutil.move(dataset / "labels.csv", dataset / "pictures")
    assert "pictures already exists" in run("encounters", dataset / "yes.csv", "--out", dataset)[2]


def test_a_failure_leaves_nothing_behind(dataset, refusal):
    (dataset / "bad.csv").write_text("not a recording")
    assert "bad.csv" in refusal("encounters", dataset / "yes.csv", dataset / "bad.csv")
    assert "gone.csv does not exist" in refusal("encounters", dataset / "gone.csv")
    assert "No encounter" in refusal("encounters", dataset / "no.csv", "--newcomers", "nobody")

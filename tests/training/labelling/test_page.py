"""The page in a real browser. Each label follows from the script of its simulated scene."""

import csv
import json

import pytest

from group_perception.frames import SECOND
from group_perception.recordings import write_recording
from group_training.cli import main
from group_training.datasets.labels import read_labels
from synthetic.browser import labelling_server
from synthetic.images import jpeg_image, photograph, write_filmed_bag
from synthetic.scenes import START, approach, pose

MARKUP = "=</script><u>{{7*7}}&"
KEYS = {"accommodate": "a", "ignore": "i", "unsure": "u"}


def column(folder, name, file="labels.csv"):
    return [row[name] for row in csv.DictReader((folder / file).read_text().splitlines())]


def press(browser, keys):
    """Returns once each key has had its effect."""
    browser.press(keys)
    browser.value("turn")


def pause_at(browser, time):
    browser.wait_until("Boolean(state.clip)")
    browser.value(f"player.seek({time})")


def film(bag, frame):
    picture = photograph(frame, (6, 2, 1.6), (0, 0, 1), (160, 120))
    return {"/camera/compressed": jpeg_image(bag, frame.stamp, picture)}


def test_twenty_encounters_by_keyboard_outlive_the_server(browser, tmp_path):
    welcomes = True, False, True, False, True
    frames = [
        frame
        for n, welcome in enumerate(welcomes)
        for frame in approach(welcome=welcome, rate=10, start=START + 20 * n * SECOND)
    ]
    bags, folder = [str(tmp_path / f"day{n}") for n in range(4)], tmp_path / "labelled"
    for bag in bags:
        write_filmed_bag(bag, frames, film if bag == bags[0] else lambda *_: {})
    assert main(["encounters", *bags, "--out", str(folder)]) == 0
    labels = ["accommodate" if welcome else "ignore" for welcome in welcomes] * 4
    labels[4] = "unsure"
    keys = [KEYS[label] for label in labels]

    with labelling_server(folder) as (server, address):
        browser.get(address)
        browser.wait_until("player.position > player.first && byId('image').naturalWidth == 160")
        shown = browser.value("player.last")
        pause_at(browser, shown)
        press(browser, "e")
        browser.wait_until(f"state.clip?.end > {shown + 2}")
        press(browser, "z")
        pause_at(browser, 104)
        press(browser, "gcfsi")
        press(browser, "z")
        assert (column(folder, "start")[0], column(folder, "label")[0]) == ("104.0", "")
        press(browser, "".join(keys[:10]))
        server.kill()
        server.wait()
        press(browser, "".join(keys[10:12]))
        assert browser.text("#status").startswith("Not saved")
        assert browser.text("#title").startswith("11.")
    assert column(folder, "label") == labels[:10] + [""] * 10
    assert main(["evaluate", str(folder), "--model", "geometric", "--out", str(tmp_path)]) == 0

    with labelling_server(folder) as (_, address):
        browser.open(address)
        browser.wait_for_text("#title", "11. new approaches m0, m1, m2")
        press(browser, "nnb")
        browser.refresh()
        browser.wait_for_text("#title", "12.")
        press(browser, "b" + "".join(keys[10:]))
        assert browser.text("#count") == "20 of 20 labelled"
    assert column(folder, "label") == labels
    assert all((folder / picture).is_file() for picture in column(folder, "picture"))

    assert main(["evaluate", str(folder), "--model", "geometric", "--out", str(tmp_path)]) == 0
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert len(metrics["encounters"]) == 19
    assert metrics["models"]["geometric"]["per_encounter"]["accuracy"]["value"] == 1
    pytest.importorskip("torch", reason="training needs the train extra")
    quick = "--geometry-epochs 1 --epochs 1 --batch-size 8 --bodies-per-batch 1"
    assert main(["train", str(folder), *quick.split(), "--out", str(tmp_path / "run")]) == 0
    assert (tmp_path / "run" / "best.npz").is_file()


def test_a_missed_approach_is_added_and_other_edits_are_kept(browser, folder):
    scene = approach(welcome=True, figure=pose, rate=10, prefix=MARKUP)
    write_recording(unlisted := folder / "<u>.csv", scene)
    (folder / "b.csv").unlink()
    with labelling_server(folder, unlisted) as (_, address):
        browser.get(address)
        pause_at(browser, 101)
        edited = (folder / "labels.csv").read_text().replace(",team a", "accommodate,team a")
        (folder / "labels.csv").write_text(edited)
        press(browser, "i")
        assert "changed elsewhere" in browser.text("#status")
        assert (browser.text("#chips"), column(folder, "label")[0]) == (
            "accommodate",
            "accommodate",
        )
        press(browser, "n")
        browser.wait_for_text("#waiting", "b.csv does not exist")

        press(browser, "uu")
        assert browser.text("#status").endswith("<u>.csv has no row; press M to search it.")
        press(browser, "zz")

        press(browser, "m")
        browser.one("#recordings option:last-child").click()
        pause_at(browser, 104)
        press(browser, "4123sa")
        assert "end with E" in browser.text("#status")
        pause_at(browser, 106)
        press(browser, "ea")
        assert browser.value("document.querySelector('u')") is None
        added = read_labels(folder / "labels.csv")[-1]
        assert added[:4] == ("<u>.csv", 104 * SECOND, 106 * SECOND, f"{MARKUP}new")
        assert added[4:6] == (tuple(f"{MARKUP}m{n}" for n in range(3)), "accommodate")
        assert column(folder, "newcomer")[-1] == f"'{MARKUP}new"
        press(browser, "z")
        assert (folder / "labels.csv").read_text() == edited


def test_a_second_rater_is_blind_and_disagreements_are_settled(browser, folder, capsys):
    text = (folder / "labels.csv").read_text().replace(",team", "accommodate,team")
    (folder / "labels.csv").write_text(text.replace("accommodate,team c", "ignore,team c"))
    with labelling_server(folder, "--rater", "two") as (_, address):
        browser.get(address)
        browser.wait_for_text("#count", "0 of 3")
        assert "accommodate" not in json.dumps(browser.value("ask('rows')"))
        press(browser, "aua")
        press(browser, "m")
        pause_at(browser, 106.2)
        press(browser, "412s")
        pause_at(browser, 106.8)
        press(browser, "ea")
    assert column(folder, "split_group", "labels-two.csv")[-1] == "team c"
    assert column(folder, "label") == ["accommodate", "accommodate", "ignore"]

    with labelling_server(folder, "--settle", "two") as (_, address):
        browser.open(address)
        browser.wait_for_text("#count", "0 of 3 settled")
        assert browser.text("#chips") == "first: accommodatesecond: unsure"
        agreement = browser.text("#agreement")
        press(browser, "uz")
        assert browser.text("#count") == "0 of 3 settled"
        press(browser, "aaa")
        assert (browser.text("#count"), browser.text("#agreement")) == ("3 of 3 settled", agreement)
    assert column(folder, "label") == ["accommodate"] * 4
    assert main(["label", str(folder), "--compare", "two"]) == 0
    out, err = capsys.readouterr()
    assert agreement.startswith(err.splitlines()[0])
    assert out.splitlines()[2].endswith("ignore,accommodate,accommodate")

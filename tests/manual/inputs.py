"""Stand-ins for the files that the manual's reader brings, by the names that its examples use."""

import csv
import re
import shutil

from manual.pages import ROOT
from support.match_files import json_lines, mining_events, mining_labels, parser_log
from support.played import write_matches

from group_models.inference import find_model_file
from group_perception.frames import SECOND, Frame
from group_perception.recordings import write_recording
from group_perception.recordings.bag_writer import write_bag
from group_training.cli import main
from synthetic.activities import write_random_model
from synthetic.captures import named_points, write_c3d
from synthetic.scenes import approach, edit

NAMES = {"m0": "p1", "m1": "p2", "m2": "p3", "new": "p4"}


def scene():
    return edit(approach(welcome=True), lambda _, person: person._replace(id=NAMES[person.id]))


def table(path):
    write_recording(path, scene())


def table_in_millimetres_with_y_up(path):
    def convert(_, person):
        return person._replace(points=person.points[:, [0, 2, 1]] * (1000, 1000, -1000))

    write_recording(path, edit(scene(), convert))


def bag(path):
    write_bag(path, scene())


def standing_group(path):
    members = scene()[0].people[1:]
    write_recording(path, (Frame(n * SECOND // 5, members) for n in range(5 * 62)))


def dataset(path):
    assert main(["simulate", "--out", str(path), "--scenes", "12"]) == 0


INPUTS = {
    "take.csv": table,
    "tuesday.csv": table,
    "party.csv": standing_group,
    "recording.csv": table,
    "take_mm.csv": table_in_millimetres_with_y_up,
    "take.c3d": lambda path: write_c3d(path, named_points(scene()), rate=40),
    "walk_bag": bag,
    "my_bag": bag,
    "monday_bag": bag,
    "src/group_bringup/bags/demo": lambda path: shutil.copytree(
        ROOT / "src/group_bringup/bags/demo", path
    ),
    "events.json": lambda path: path.write_text(json_lines(mining_events())),
    "labels.json": lambda path: path.write_text(json_lines(mining_labels())),
    "match.jsonl": lambda path: path.write_text(json_lines(parser_log())),
    "matches": write_matches,
    "activity.npz": write_random_model,
    "lab": dataset,
    "lab.npz": lambda path: shutil.copy(find_model_file("ag-gcn"), path),
}


def provide(text, folder):
    """Make each input that `text` reads, unless an earlier step has."""
    for name, make in INPUTS.items():
        mentioned = re.search(rf"(?<!--out )(?<![\w./-]){re.escape(name)}(?![\w.-])", text)
        if mentioned and not (folder / name).exists():
            make(folder / name)


def fill_in_labels(folder):
    """Do what the reader is asked to after `group-behavior encounters`."""
    for path in folder.glob("*/labels.csv"):
        rows = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(row | {"label": row["label"] or "accommodate"} for row in rows)

import gzip
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.match_files import (
    caviar_clip,
    damaged,
    json_lines,
    mining_events,
    mining_labels,
    parser_log,
    rows_of,
)

from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_training.activity import dataset as dataset_module
from group_training.activity.dataset import read_activity_dataset, write_activity_dataset
from group_training.activity.importers import FORMATS, read_matches
from group_training.activity.importers.merge import merge
from group_training.cli import main
from synthetic.dota import position_table, skirmish

EVENTS, LABELS = json.dumps(mining_events(), indent=1), json.dumps(mining_labels())


@pytest.fixture
def run(tmp_path, capsys):
    """Import files, given by name and text. Returns the dataset, or else the error message."""

    def run(kind, files, *options):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        paths = [str(tmp_path / name) for name in files]
        if main(["import", kind, *paths, "--out", str(tmp_path / "out"), *options]):
            return capsys.readouterr().err
        return read_activity_dataset(tmp_path / "out")

    return run


def brief(labels):
    return [(label.start / SECOND, label.end / SECOND, *label[3:]) for label in labels]


def event(**fields):
    return {"timestamp": 1, "unit": "al", **fields}


@pytest.mark.parametrize(
    "files",
    [
        {"events.json": EVENTS, "labels.json": LABELS},
        {"all.jsonl": json_lines(mining_labels() + mining_events()[::-1])},
        {"all.json": json.dumps({"events": mining_events(), "labels": mining_labels()})},
    ],
)
def test_json_events_are_flattened_and_a_games_titles_are_recognised(run, files):
    data = run("json", files)
    rows = [row for row in rows_of(data.events["7"]) if row[1] == "al"]
    cells = {"x": 2, "y": 2.5, "unit_gold": 10, "event_type": "move"}
    assert rows[2] == (20, "al", cells | {"inventory": 2, "inventory.rope": 2})
    assert rows[3][2]["inventory.rope"] == 0
    assert brief(data.labels) == [
        (0, 20, ("al", "bo"), "individual", "Exploring"),
        (30, 40.5, ("bo",), "individual", "Explosive Miss"),
    ]


def test_without_a_preset_a_title_that_is_ever_shared_is_a_groups(run):
    labels = mining_labels()
    labels += [
        labels[1] | {"title": "exploring"},
        labels[0] | {"title": "nap", "level": "individual"},
    ]
    labels[1]["title"] = "dance"
    data = run("json", {"e.json": EVENTS, "l.json": json.dumps(labels)})
    assert [label.level for label in data.labels] == ["group", "individual", "group", "individual"]


def test_a_preset_refuses_other_titles(run):
    error = run("json", {"e.json": EVENTS, "l.json": LABELS}, "--preset", "dota2")
    assert "l.json, line 1: 'exploring' is none of the preset's activities: Farm," in error


def test_odd_fields_become_plain_columns(run):
    context = {"Time": 4, "stats": {"HP": {"$numberInt": "9"}}, "aim": [1, 2], "ok": True}
    records = [
        event(match=3, linked_unit=12, node_context=context),
        event(match=3, linked_unit="b"),
    ]
    first, second = rows_of(run("json", {"e.json": json.dumps(records)}).events["3"])
    assert first[2] == {"linked_unit": "#12", "context_time": 4, "stats_hp": 9, "ok": 1} | {
        "aim": 2,
        "aim_0": 1,
        "aim_1": 2,
    }
    assert second[2] == {"linked_unit": "b"}


def test_an_item_that_a_match_never_shows_counts_as_zero(run, tmp_path):
    files = {f"{item}.json": json.dumps(event(items=[item])) for item in ("axe", "map")}
    expected = [(1, "al", {"items": 1, "items.axe": 1, "items.map": 0})]
    assert rows_of(run("json", files).events["axe"]) == expected
    assert rows_of(read_matches(tmp_path / "axe.json", numeric=["items.map"])["axe"]) == expected


def test_a_list_with_many_names_keeps_the_commonest(run):
    records = [event(items=["wand", f"rare{index}"]) for index in range(100)]
    columns = run("json", {"e.json": json.dumps(records)}).events["e"].numbers
    assert len(columns) == 1 + 48
    assert (columns["items.wand"] == 1).all()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"e.json": json_lines([event(hp=1), event(hp="low")])},
            "e.json, line 2: hp is 'low' here",
        ),
        ({"e.json": json.dumps([event(), {"unit": "a"}])}, "(record 2): timestamp is missing"),
        ({"e.json": json.dumps(event(timestamp=1.7e12))}, "looks like milliseconds"),
        ({"e.json": json.dumps([event(), event()])[:-1]}, "e.json is cut short"),
        ({"e.json": EVENTS[:200]}, "not JSON"),
        ({"e.json": '{"a":' * 10**5}, "nested too deeply"),
        ({"e.json": ""}, "e.json is empty"),
        ({"l.json": LABELS}, "labels but no events"),
        (
            {"e.json": EVENTS, "l.json": LABELS.replace('["bo"]', '["cy"]')},
            "2): unknown agent 'cy'",
        ),
        ({"e.json": json.dumps(event(match=8)), "l.json": LABELS}, "match '7' has no events"),
        ({name: json.dumps(event(match=8)) for name in "ab"}, "both hold match '8'"),
        ({"a": json.dumps(event(hp=1)), "b": json.dumps(event(hp="low"))}, "hp holds text in"),
    ],
)
def test_bad_json_is_refused_and_nothing_is_written(run, tmp_path, files, message):
    assert message in run("json", files)
    assert not (tmp_path / "out").exists()


def test_caviar_gives_tracks_as_inputs_and_keeps_copies_of_a_clip_together(run):
    data = run(
        "caviar", {"a.xml": caviar_clip(), "b.xml": caviar_clip(), "c.xml": caviar_clip("C")}
    )
    assert data.split_groups == {"a": "Meet", "b": "Meet", "c": "C"}
    track = {"x": 11, "y": 5, "width": 3, "height": 4, "orientation": 90}
    assert rows_of(data.events["a"])[3] == (0.04, "1", track)
    assert sorted(brief(label for label in data.labels if label.match == "a")) == [
        (0, 0, ("1",), "individual", "walking"),
        (0, 0.08, ("0",), "individual", "walking"),
        (0.04, 0.04, ("1",), "individual", "running"),
        (0.04, 0.08, ("0", "1"), "group", "joining"),
        (0.08, 0.08, ("1",), "individual", "walking"),
    ]


def test_a_bad_caviar_box_is_refused_with_its_frame(run):
    error = run("caviar", {"a.xml": caviar_clip().replace('xc="11"', 'xc="left"')})
    assert "a.xml, frame 1: a box's xc is 'left', not a number" in error


def test_the_real_copies_of_a_caviar_clip_share_a_split_group(shared_data, tmp_path):
    files = [str(shared_data / f"caviar/xml/{name}.xml.xz") for name in ("fomdgt1", "fomdgt3")]
    assert main(["import", "caviar", *files, "--out", str(tmp_path / "out")]) == 0
    data = read_activity_dataset(tmp_path / "out")
    assert set(data.split_groups.values()) == {"Fight_OneManDown"}
    assert "fighting" in {label.label for label in data.labels if label.level == "group"}


def test_a_folder_of_compressed_files_makes_several_matches(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a clip.")
    for name in "ab":
        (tmp_path / f"{name}.XML.gz").write_bytes(gzip.compress(caviar_clip().encode()))
    assert main(["import", "caviar", str(tmp_path), "--out", str(tmp_path / "out")]) == 0
    assert list(read_matches(tmp_path / "out")) == ["a", "b"]


def test_subfolders_count_only_if_a_folder_has_no_files_of_its_own(tmp_path):
    command = ["import", "caviar", str(tmp_path / "clips"), "--overwrite", "--out"]
    for name, expected in ("xml/a.xml", ["a"]), (".trash/b.xml", ["a"]), ("c.xml", ["c"]):
        (path := tmp_path / "clips" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(caviar_clip())
        assert main([*command, str(tmp_path / "out")]) == 0
        assert list(read_matches(tmp_path / "out")) == expected


def test_a_dataset_is_replaced_only_when_asked_and_only_if_nothing_else_is_there(run, tmp_path):
    run("caviar", {"a.xml": caviar_clip()})
    assert "add --overwrite" in run("caviar", {"b.xml": caviar_clip()})
    assert list(run("caviar", {"b.xml": caviar_clip()}, "--overwrite").events) == ["b"]
    (tmp_path / "out" / "notes.txt").write_text("Mine.")
    assert "already holds notes.txt" in run("caviar", {"a.xml": caviar_clip()}, "--overwrite")
    assert {path.name for path in tmp_path.iterdir()} == {"a.xml", "b.xml", "out"}


@pytest.mark.parametrize("step", [(dataset_module, "write_activity_labels"), (os, "fsync")])
def test_a_failed_write_leaves_the_old_dataset(run, tmp_path, monkeypatch, step):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    run("caviar", {"a.xml": caviar_clip()})
    monkeypatch.setattr(*step, fill_the_disk)
    assert "No space" in run("caviar", {"b.xml": caviar_clip()}, "--overwrite")
    assert list(read_activity_dataset(tmp_path / "out").events) == ["a"]


SAMPLES = {
    "json": ("m.json", json.dumps(mining_events()[:4] + mining_labels()[:1])),
    "opendota": ("m.jsonl", json_lines(parser_log())),
    "dota-positions": ("m.csv", position_table(skirmish({}, seconds=3))),
    "caviar": ("m.xml", caviar_clip()),
}


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_match_file_read_directly_equals_its_import(run, tmp_path, kind):
    name, text = SAMPLES[kind]
    (imported,) = run(kind, {name: text}).events.values()
    assert rows_of(read_matches(tmp_path / name)["m"]) == rows_of(imported)


@pytest.mark.parametrize("kind", SAMPLES)
@given(data=st.data())
def test_a_damaged_file_is_refused_or_gives_a_dataset_that_opens(tmp_path_factory, kind, data):
    name, text = SAMPLES[kind]
    path = tmp_path_factory.mktemp("damaged") / name
    path.write_bytes(data.draw(damaged(text)))
    try:
        dataset = merge({path: FORMATS[kind].read(path)}, "Damaged.")
    except RecordingError:
        return
    write_activity_dataset(path.parent / "out", dataset)
    written = read_activity_dataset(path.parent / "out")
    assert written.labels == dataset.labels
    for match, events in dataset.events.items():
        assert rows_of(written.events[match]) == rows_of(events)

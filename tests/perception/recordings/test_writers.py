import csv
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from group_models.layouts import builtin_layout
from group_perception.errors import RecordingError
from group_perception.frames import SECOND, Frame, Person, pose_person
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording, write_recording
from group_perception.recordings.bag_writer import bag_writer, write_bag
from group_perception.recordings.output import refuse_overwriting, table_writer
from group_perception.recordings.tables.cells import (
    format_time,
    join_ids,
    parse_time,
    protect,
    split_ids,
    unprotect,
)

START = 1_700_000_000 * SECOND
awkward_text = st.text("=+-@'|%7C25 a,\"\n\r\t", min_size=1)
awkward_ids = awkward_text.map(str.strip).filter(bool)


def body(name, layout="coco17"):
    layout = builtin_layout(layout)
    points = np.random.default_rng(0).uniform(0.1, 2, (len(layout.joints), 3))
    points[3] = np.nan
    return Person(name, layout, points)


def recording(*people):
    return [Frame(START + step * 25_000_001, people if step != 1 else ()) for step in range(3)]


POSES = recording(pose_person("a", 1, -2, 3), pose_person("b", 0.5, 2))
MIXED = recording(body("a"), body("b", "motive37"), pose_person("c", 1, 2, -1))


def assert_reads_back(path, frames):
    found = list(read_recording(path, InputSettings()))
    assert [frame.stamp for frame in found] == [frame.stamp for frame in frames]
    for actual, expected in zip(found, frames, strict=True):
        for one, other in zip(actual.people, expected.people, strict=True):
            assert (one.id, one.layout.name) == (other.id, other.layout.name)
            np.testing.assert_allclose(one.points, other.points, atol=1e-5)


@pytest.mark.parametrize(
    ("frames", "header"),
    [
        (POSES, "time,person,x,y,yaw"),
        (MIXED, "time,person,joint,x,y,z"),
        ([Frame(-1, (body("a"),)), Frame(0, POSES[0].people)], "time,person,joint,x,y,z"),
    ],
)
def test_a_csv_recording_reads_back(tmp_path, frames, header):
    write_recording(tmp_path / "take.csv", iter(frames))
    assert (tmp_path / "take.csv").read_text().startswith(header + "\n")
    assert_reads_back(tmp_path / "take.csv", frames)


def test_csv_refuses_one_person_in_two_layouts(tmp_path):
    frames = [Frame(0, (body("a"),)), Frame(1, (body("a", "motive37"),))]
    with pytest.raises(RecordingError, match="'a' has both the layouts coco17 and motive37"):
        write_recording(tmp_path / "take.csv", frames)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("compress", [False, True])
def test_a_bag_replaces_an_older_one_and_reads_back(tmp_path, storage, compress):
    write_bag(tmp_path / "bag", POSES, storage=storage, compress=compress)
    assert_reads_back(tmp_path / "bag", POSES)
    write_bag(tmp_path / "bag", MIXED, storage=storage, compress=compress)
    assert_reads_back(tmp_path / "bag", MIXED)
    assert [path.name for path in tmp_path.iterdir()] == ["bag"]


def test_a_bag_takes_other_topics(tmp_path):
    with bag_writer(tmp_path / "bag") as bag:
        bag.write("/note", START, bag.types["std_msgs/msg/String"]("hello"))
        bag.write_frame(POSES[0])
    assert "name: /note" in (tmp_path / "bag/metadata.yaml").read_text()
    assert_reads_back(tmp_path / "bag", POSES[:1])


def test_a_failed_bag_leaves_the_older_one(tmp_path):
    write_bag(tmp_path / "bag", POSES)
    with pytest.raises(RecordingError, match=r"a bag holds times from 0 .* not -1\.0"):
        write_bag(tmp_path / "bag", [*MIXED, Frame(-SECOND, ())])
    assert_reads_back(tmp_path / "bag", POSES)
    assert [path.name for path in tmp_path.iterdir()] == ["bag"]


def test_a_bag_never_replaces_other_files(tmp_path):
    write_bag(tmp_path / "bag", POSES)
    (tmp_path / "bag/notes.txt").write_text("keep")
    for path in (tmp_path, tmp_path / "bag", tmp_path / "bag/notes.txt"):
        with pytest.raises(RecordingError, match="is not just a bag"):
            write_bag(path, POSES)
    assert (tmp_path / "bag/notes.txt").read_text() == "keep"


def test_an_input_is_never_an_output(tmp_path):
    bag = tmp_path / "bag"
    write_bag(bag, POSES)
    (tmp_path / "link").symlink_to(bag)
    for output in (bag, tmp_path, tmp_path / "link", bag / "metadata.yaml", bag / "bag.mcap"):
        with pytest.raises(RecordingError, match="would overwrite the input"):
            refuse_overwriting(output, bag)
    (bag / "decisions.csv").touch()
    refuse_overwriting(bag / "decisions.csv", bag)


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    with table_writer(tmp_path / "out.csv", ["a"]) as write_row:
        write_row(["=1+1", "@a", "+a", "-1|2", "\t=a", "a\r=b", "-1", "-1.5", -1.5, "o'neil"])
    with (tmp_path / "out.csv").open(newline="") as file:
        row = list(csv.reader(file))[1]
    assert row == ["'=1+1", "'@a", "'+a", "'-1|2", "'\t=a", "a\r=b", "-1", "-1.5", "-1.5", "o'neil"]


@given(awkward_ids)
def test_any_id_reads_back(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("ids") / "take.csv"
    frames = recording(pose_person(name, 0, 0))
    write_recording(path, frames)
    assert_reads_back(path, frames)


@given(awkward_text, st.lists(awkward_ids), st.integers(-(2**61), 2**61))
def test_cells_read_back(text, ids, stamp):
    assert unprotect(protect(text)) == text
    assert split_ids(join_ids(ids)) == tuple(ids)
    assert parse_time(format_time(stamp)) == stamp


def test_a_bar_in_an_id_adds_no_member():
    assert join_ids(["a|b", "%7C", "5%"]) == "a%7Cb|%257C|5%"
    assert split_ids("a%7Cb|%257C|5%") == ("a|b", "%7C", "5%")


@pytest.mark.parametrize("people", [POSES[0].people, MIXED[0].people], ids=["poses", "skeletons"])
def test_a_csv_recording_is_written_without_holding_its_frames(tmp_path, people):
    written = []

    def frames():
        for stamp in range(20):
            assert sum(points() is not None for points in written) <= 2
            first = people[0]._replace(points=people[0].points.copy())
            written.append(weakref.ref(first.points))
            yield Frame(stamp, (first, *people[1:]))

    write_recording(tmp_path / "take.csv", frames())
    assert_reads_back(tmp_path / "take.csv", [Frame(stamp, people) for stamp in range(20)])

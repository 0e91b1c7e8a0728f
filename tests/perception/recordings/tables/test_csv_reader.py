import math
import random
import tracemalloc
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from group_models.layouts import POSE, JointMap, builtin_layout, known_layouts
from group_perception.errors import RecordingError
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording
from group_perception.recordings.tables import samples, table

COCO = builtin_layout("coco17")
POSES = "time,person,x,y,yaw\n0.0,007,1.5,-2.25,0.5\n0.0,NA,3.0,4.0,\n0.025,007,1.75,-2.0,-3.0\n"
SKELETON_HEADER = "time,person,joint,x,y,z\n"


@pytest.fixture(params=["short file", "long file"])
def read(request, tmp_path, monkeypatch):
    """Reads text both ways: in one block, and in many blocks and batches."""
    if request.param == "long file":
        monkeypatch.setattr(table, "BLOCK_CHARACTERS", 30)
        monkeypatch.setattr(samples, "BATCH_ROWS", 128)

    def read(text, **settings):
        path = tmp_path / "take.csv"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return list(read_recording(path, InputSettings(**settings)))

    return read


def plain(frames):
    return [
        (frame.stamp, person.id, person.layout.name, str(person.points.round(9).tolist()))
        for frame in frames
        for person in frame.people
    ]


def skeleton_rows(joints, time=0, person="a"):
    return "".join(f"{time},{person},{joint},{i},0.5,1\n" for i, joint in enumerate(joints))


def test_poses_keep_their_ids_times_and_headings(read):
    first, second = read(POSES)
    assert (first.stamp, second.stamp) == (0, 25_000_000)
    assert [(person.id, person.layout) for person in first.people] == [("007", POSE), ("NA", POSE)]
    ahead = [1.5 + math.cos(0.5), -2.25 + math.sin(0.5), 0]
    np.testing.assert_allclose(first.people[0].points, [[1.5, -2.25, 0], ahead])
    np.testing.assert_array_equal(first.people[1].points, [[3, 4, 0], [np.nan] * 3])


SAVED_AS = {
    "bom and crlf": "\ufeff" + POSES.replace("\n", "\r\n"),
    "cr": POSES.replace("\n", "\r"),
    "no last newline": POSES.strip(),
    "tabs": POSES.replace(",", "\t"),
    "decimal commas": POSES.replace(",", ";").replace(".", ","),
    "spaces": POSES.replace(",", " , "),
    "quoted": "".join('"' + row.replace(",", '","') + '"\n' for row in POSES.split()),
    "header case": POSES.replace("time,person,x", "# Time,PERSON,X"),
    "reversed": "".join(",".join(row.split(",")[::-1]) + "\n" for row in POSES.split()),
    "extra column": POSES.replace("\n", ',"a note,\nlong"\n').replace('"a note,\nlong"', "n", 1),
    "empty rows": POSES.replace("\n", "\n\n,,,,\n  \n"),
    "bare separators": POSES.replace("\n", "\n,,,,\n"),
    "title": "sep=,\nTake 3; time, place\n\n" + POSES,
    "nan": POSES.replace("4.0,", "4.0,NaN"),
    "exponent": POSES.replace("0.025", "2.5E-02"),
    "typographic minus": POSES.replace("-", "\N{MINUS SIGN}"),
    "repeated rows": POSES + POSES.split("\n", 1)[1],
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_result(read, text):
    assert plain(read(text)) == plain(read(POSES))


FAULTS = {
    "line 5: yaw 135 looks like degrees": POSES + "1,a,0,0,135\n",
    "line 5: person '007' at time 0.025 has other values on line 4": POSES + "0.025,007,9,9,0\n",
    "line 5: x 'abc' is not a number": POSES + "1,a,abc,0,0\n" + POSES[20:],
    "line 5: y 'inf' is not finite": POSES + "1,a,0,inf,0\n" + POSES[20:],
    "line 5: time '' is not a number": POSES + ",a,0,0,0\n",
    "line 5: time 'nan' is not a number": POSES + "nan,a,0,0,0\n",
    "line 5: person is empty": POSES + "1,,0,0,0\n",
    "line 5: the row is cut short": POSES + "1,a,0,0",
    "line 3: the row is cut short": POSES.replace("4.0,", "4.0"),
    "line 3: the row has a stray separator": POSES.replace("3.0,4.0,", "3,0,4,0,"),
    "line 5: cannot split the row": POSES + '1,"a,0,0,0\n',
    "line 6: x 'q'": POSES.replace("NA", '"N\nA"') + "1,a,q,0,0\n",
    "line 5: time '1700000000123' looks like milliseconds": POSES + "1700000000123,a,0,0,0\n",
    "33 s apart, so the times look like milliseconds": POSES[:20]
    + "".join(f"{33 * step},a,0,0,0\n" for step in range(40)),
    "line 2: x '1.234' .* decimals or thousands": "time;person;x;y;yaw\n0,5;a;1.234;0;0\n",
    "line 2: x '1,234' .* decimals or thousands": 'time,person,x,y,yaw\n0,a,"1,234",0,0\n',
    "line 1: the header lacks yaw": POSES.replace("yaw", "heading"),
    "line 1: two columns are called x": POSES.replace("yaw", "yaw,X"),
    "is empty; it needs the columns time,person": "",
    "has no header that fits": POSES[20:],
    "has no row with a complete position": SKELETON_HEADER + "0,a,nose,1,2,\n",
    "is not UTF-8 text": POSES.encode("utf-16"),
    "201 people have the time 0.0, but the limit is 200": POSES[:20]
    + "".join(f"0,{person},0,0,0\n" for person in range(201)),
    "line 2: joint is empty": SKELETON_HEADER + "0,a,,1,2,3\n",
}


@pytest.mark.parametrize(("message", "text"), FAULTS.items(), ids=FAULTS)
def test_a_fault_is_named_with_its_file_and_line(read, message, text):
    with pytest.raises(RecordingError, match=rf"take\.csv.*{message}"):
        read(text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(RecordingError, match=r"Cannot read .*absent\.csv: No such file"):
        list(read_recording(tmp_path / "absent.csv", InputSettings()))


def test_unix_and_negative_times_are_exact(read):
    frames = read("time,person,x,y,yaw\n-0.025,a,0,0,0\n1700000000.025,a,0,0,0\n")
    assert [frame.stamp for frame in frames] == [-25_000_000, 1_700_000_000_025_000_000]


def test_a_missing_joint_may_be_omitted_empty_or_nan(read):
    rows = SKELETON_HEADER + "0,a,left_hip,1,2,3\n"
    (frame,) = read(rows)
    assert frame.people[0].layout is COCO
    assert np.isfinite(frame.people[0].points).all(axis=1).tolist() == [
        joint == "left_hip" for joint in COCO.joints
    ]
    for cells in (",,", "nan,NaN,NA", "1,,3"):
        assert plain(read(f"{rows}0,a,nose,{cells}\n0,b,nose,{cells}\n")) == plain([frame])


@pytest.mark.parametrize("layout", known_layouts().values(), ids=known_layouts())
def test_every_layout_is_known_by_its_joint_names_in_any_case(read, layout):
    names = [joint.upper().replace("_", " ") for joint in layout.joints]
    (person,) = read(SKELETON_HEADER + skeleton_rows(names))[0].people
    expected = np.array([(index, 0.5, 1) for index in range(len(names))])
    np.testing.assert_array_equal(
        JointMap(person.layout, COCO.joints)(person.points), JointMap(layout, COCO.joints)(expected)
    )


def test_an_unknown_joint_beside_a_faceless_skeleton_is_dropped_unless_it_may_be_a_face(read):
    limbs = [j.replace("wrist", "hand").replace("ankle", "foot") for j in COCO.joints[5:]]
    extended = read(SKELETON_HEADER + skeleton_rows([*limbs, "badge"]))
    assert plain(extended) == plain(read(SKELETON_HEADER + skeleton_rows(limbs)))
    with pytest.raises(RecordingError, match="'nose_tip' is not in"):
        read(SKELETON_HEADER + skeleton_rows([*limbs, "nose_tip"]))


def test_an_unknown_joint_beside_a_whole_skeleton_is_dropped(read):
    extended = read(SKELETON_HEADER + skeleton_rows([*COCO.joints, "badge"]))
    assert plain(extended) == plain(read(SKELETON_HEADER + skeleton_rows(COCO.joints)))


@pytest.mark.parametrize("before", ["", skeleton_rows(COCO.joints, time=-1)])
def test_a_misspelt_joint_is_refused(read, before):
    rows = skeleton_rows(COCO.joints).replace("left_shoulder", "left_sholder")
    with pytest.raises(RecordingError, match=r"line \d+: joint 'left_sholder' is not in coco17"):
        read(SKELETON_HEADER + before + rows)


def test_a_users_layout_names_their_joints(read, tmp_path):
    layout = tmp_path / "mine.yaml"
    layout.write_text("{name: mine, joints: [kopf, fuss], derived: {nose: [kopf]}}")
    (frame,) = read(SKELETON_HEADER + skeleton_rows(["Kopf", "Fuss"]), layouts=(str(layout),))
    assert frame.people[0].layout.name == "mine"


def test_units_and_up_axis_are_converted(read):
    (frame,) = read(SKELETON_HEADER + "0,a,nose,0,1700,0\n", units="mm", up_axis="y")
    np.testing.assert_allclose(frame.people[0].points[0], [0, 0, 1.7])
    (frame,) = read("time,person,x,y,yaw\n0,a,1000,2000,0\n", units="mm", up_axis="y")
    position, ahead = frame.people[0].points
    np.testing.assert_allclose(position, [1, 2, 0])
    np.testing.assert_allclose((ahead - position) / np.linalg.norm(ahead - position), [1, 0, 0])


@given(st.integers())
def test_the_order_of_rows_does_not_matter(tmp_path_factory, seed):
    path = tmp_path_factory.mktemp("order") / "take.csv"
    rows = [
        f"{time / 40},{person},{joint},{time},{len(person)},{index}\n"
        for time in range(5)
        for person in ("a", "bb")
        for index, joint in enumerate(COCO.joints)
    ]
    path.write_text(SKELETON_HEADER + "".join(rows))
    expected = plain(read_recording(path, InputSettings()))
    random.Random(seed).shuffle(rows)
    path.write_text(SKELETON_HEADER + "".join(rows))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(samples, "BATCH_ROWS", 20)
        assert plain(read_recording(path, InputSettings())) == expected


def test_ten_times_the_length_needs_no_more_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "BLOCK_CHARACTERS", 1 << 16)
    monkeypatch.setattr(samples, "BATCH_ROWS", 1 << 11)

    def peak(length):
        path = tmp_path / "take.csv"
        rows = (skeleton_rows(COCO.joints, step / 40) for step in range(length))
        path.write_text(SKELETON_HEADER + "".join(rows))
        tracemalloc.start()
        try:
            assert sum(1 for _ in read_recording(path, InputSettings())) == length
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(500)  # Imports the reader.
    assert peak(5000) < 1.5 * peak(500)


def test_progress_rises_to_its_total(tmp_path):
    path = tmp_path / "take.csv"
    path.write_text(POSES)
    calls = []
    list(read_recording(path, InputSettings(), lambda *call: calls.append(call)))
    assert calls == sorted(calls)
    assert calls[-1] == (len(POSES), len(POSES))


@pytest.mark.parametrize(
    ("name", "frames"), [("shelf/skeletons.csv", 301), ("cocktail_party/tracks.csv", 25018)]
)
def test_public_recordings_are_read_whole(shared_data, name, frames):
    assert sum(1 for _ in read_recording(shared_data / name, InputSettings())) == frames


def test_both_encodings_of_an_accent_are_one_person(read):
    frames = read("time,person,x,y,yaw\n0,zo\u00eb,0,0,0\n1,zoe\u0308,0,0,0\n")
    assert [frame.people[0].id for frame in frames] == ["zo\u00eb"] * 2


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0,0;anna;1_2;0;0", "x '1_2' is not a number"),
        ("0,0;anna;True;0;0", "x 'True' is not a number"),
        ("0,0;anna;1\0 2;0;0", "is not a number|cannot split"),
        ("0,0;anna;1.234;0;0", "may mark decimals or thousands"),
        (f"0,0;{'a' * 257};1;0;0", "is over 256 characters"),
    ],
    ids=["underscore", "boolean", "NUL", "thousands", "long id"],
)
def test_what_a_library_would_let_pass_is_refused(read, row, message):
    with pytest.raises(RecordingError, match=f"line 2: .*({message})"):
        read("time;person;x;y;yaw\n" + f"{row}\n" * 9)


def test_a_full_temporary_folder_is_not_blamed_on_the_recording(read, monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", partial(open, "/dev/full", "r+b", 0))
    with pytest.raises(RecordingError, match=r"temporary file .* No space left .* set TMPDIR"):
        read(POSES)

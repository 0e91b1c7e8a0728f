from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_training.datasets.labels import read_labels, write_labels
from group_training.labelling.sheet import Sheet

SPREADSHEET = (
    "\ufeffStudy 4\r\n"
    "Note;Recording;Start;End;Newcomer;Members;Label;Split Group\r\n"
    '"two\r\nlines; é";a.csv;1,5;4;007;1 | 2;;day1\r\n'
    ";;;;;;;\r\n"
    "=1+1;a.csv;?;?;;;;\r\n"
    '"kept";b.csv;2;3;n;1|2; Ignore ;'
)


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_a_spreadsheets_file_changes_only_where_it_must(tmp_path):
    (path := tmp_path / "labels.csv").write_bytes(SPREADSHEET.encode())
    sheet = Sheet(path)
    (row, _), (warning,) = sheet.read()
    assert "1, the first on line 6" in warning
    sheet.replace(row, row := row._replace(label="accommodate"))
    assert path.read_bytes() == SPREADSHEET.replace(";;day1", ";accommodate;day1").encode()

    sheet.replace(row, row := row._replace(start=2_250_000_000))
    sheet.add([added := row._replace(recording="c.csv", drafted=row[1:3])])
    assert path.read_bytes().decode().split("\r\n")[1:] == [
        "Note;Recording;Start;End;Newcomer;Members;Label;Split Group;drafted_start;drafted_end",
        '"two',
        'lines; é";a.csv;2,25;4;007;1 | 2;accommodate;day1;1,5;4,0',
        ";;;;;;;",
        "=1+1;a.csv;?;?;;;;;;",
        '"kept";b.csv;2;3;n;1|2; Ignore ;;;',
        ";c.csv;2,25;4,0;007;1|2;accommodate;day1;;",
        "",
    ]
    sheet.replace(added, None)
    assert [label.label for label in read_labels(path)] == ["accommodate", "ignore"]
    assert sheet.read().rows[0] == row


NAMES = st.text("=+-@'\",;|%7C\té\n a", min_size=1, max_size=5).filter(lambda s: s == s.strip())


@given(names=st.lists(NAMES, min_size=4, max_size=4, unique=True))
def test_any_name_reads_back_and_is_no_formula(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("names") / "labels.csv"
    write_labels(path, [("r", 0, SECOND, "n", ("a", "b"), "", "")])
    sheet, (recording, newcomer, *members) = Sheet(path), names
    row = sheet.read().rows[0]._replace(label="ignore", split_group="g")
    sheet.add([row := row._replace(recording=recording, newcomer=newcomer, members=tuple(members))])
    assert read_labels(path) == [row.as_label()]
    assert not path.read_text().split("\n")[2].lstrip('"').startswith(("=", "+", "@"))


def test_an_edit_made_meanwhile_is_kept(folder):
    sheet = Sheet(folder / "labels.csv")
    a, b, _ = sheet.read().rows
    header, *lines = sheet.path.read_text().splitlines()
    sheet.path.write_text("\n".join([header, *reversed(lines)]))
    edit(sheet.path, ",team a", "ignore,team a")
    edit(sheet.path, "team b", "team z")
    with pytest.raises(RecordingError, match="changed elsewhere"):
        sheet.replace(a, a._replace(label="accommodate"))
    sheet.replace(b, b._replace(label="accommodate"))
    assert [row[5:7] for row in sheet.read().rows] == [
        ("", "team c"),
        ("accommodate", "team z"),
        ("ignore", "team a"),
    ]
    (folder / ".~lock.labels.csv#").touch()
    assert "open in a spreadsheet" in sheet.read().warnings[0]


def test_an_edit_made_during_a_save_is_kept(folder, monkeypatch):
    def write_slowly(path, data, write=Path.write_bytes):
        edit(sheet.path, "team c", "team z")
        write(path, data)

    sheet = Sheet(folder / "labels.csv")
    row = sheet.read().rows[0]
    monkeypatch.setattr(Path, "write_bytes", write_slowly)
    with pytest.raises(RecordingError, match="changed elsewhere"):
        sheet.replace(row, row._replace(label="ignore"))
    assert "team z" in sheet.path.read_text()


def test_several_servers_lose_none_of_each_others_labels(tmp_path):
    path = tmp_path / "labels.csv"
    write_labels(path, [(f"r{n}", 0, SECOND, "n", ("a", "b"), "", "") for n in range(12)])
    with ThreadPoolExecutor(4) as pool:
        rows = Sheet(path).read().rows
        list(pool.map(lambda row: Sheet(path).replace(row, row._replace(label="ignore")), rows))
    assert len(read_labels(path)) == 12


def test_what_evaluate_would_refuse_is_not_saved(folder):
    sheet = Sheet(folder / "labels.csv")
    row = sheet.read().rows[0]
    sheet.replace(row, row := row._replace(label="ignore"))
    before = sheet.path.read_bytes()
    with pytest.raises(RecordingError, match="end must come"):
        sheet.replace(row, row._replace(start=row.end))
    with pytest.raises(RecordingError, match="labelled ignore at the same time"):
        sheet.add([row._replace(start=row.end - SECOND, label="accommodate")])
    with pytest.raises(RecordingError, match="both the newcomer and a member"):
        sheet.add([row._replace(newcomer="m0")])
    assert sheet.path.read_bytes() == before

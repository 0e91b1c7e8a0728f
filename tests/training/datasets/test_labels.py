import pytest

from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_training.datasets.files import recording_path
from group_training.datasets.labels import Label, read_labels, write_labels

HEADER = "recording,start,end,newcomer,members,label,split_group\n"
ROW = "a.csv,0,2.5,007,1|2,ignore,day1\n"
LABEL = Label("a.csv", 0, 2_500_000_000, "007", ("1", "2"), "ignore", "day1")


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "labels.csv").write_text(text)
        return read_labels(tmp_path / "labels.csv")

    return read


def test_labels_read_back(tmp_path):
    labels = [
        LABEL,
        Label("=b", -SECOND, 1_700_000_000 * SECOND + 1, "-1", ("@a|b", "c"), "x", "y"),
    ]
    write_labels(tmp_path / "labels.csv", labels)
    assert read_labels(tmp_path / "labels.csv") == labels


def test_a_spreadsheets_file_is_read(read):
    header = "Study\nRecording;Start;End;Newcomer;Members;Label;Split Group;Note\n"
    assert read(header + "a.csv;0;2,5;007;1 | 2; IGNORE ;day1;odd\n;;;;;;;\n") == [LABEL]


def test_unlabelled_and_repeated_rows_are_skipped(read):
    assert read(HEADER + "b.csv,?,?,,, ,\n" + ROW + ROW) == [LABEL]
    assert read(HEADER + "b.csv,0,1,a,b|c,,\n") == []


def test_unsure_rows_are_skipped_and_contradict_nothing(read):
    assert read(HEADER + ROW.replace("ignore", "Unsure.") + "b,?,?,,,unsure,\n" + ROW) == [LABEL]


def test_an_empty_split_group_is_the_recording(read):
    assert read(HEADER + ROW.replace("day1", ""))[0].split_group == "a.csv"


def test_intervals_may_touch_and_other_encounters_may_overlap(read):
    rows = "a.csv,2.5,4,007,1|2,accommodate,\na.csv,0,2,007,3|4,accommodate,\n"
    assert len(read(HEADER + ROW + rows)) == 3


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a.csv,5,4,n,1|2,ignore,", "end 4.0 must come after start 5.0"),
        ("a.csv,0:05,9,n,1|2,ignore,", "start '0:05' is not a number"),
        (",0,1,n,1|2,ignore,", "recording is empty"),
        ("a.csv,0,1,n,,ignore,", "members is empty"),
        ("a.csv,0,1,n,1;2,ignore,", r"members '1;2' must be joined by \|"),
        ("a.csv,0,1,n,1|1,ignore,", "names someone twice"),
        ("a.csv,0,1,1,1|2,ignore,", "'1' is both the newcomer and a member"),
        ("a.csv,0,1,n,1,2,ignore,day1", "stray separator"),
        ("a.csv,2,3,007,2|1,accommodate,", "'accommodate' overlaps 'ignore' on line 2"),
    ],
)
def test_a_bad_interval_is_named_with_its_line(read, row, message):
    with pytest.raises(RecordingError, match=rf"labels\.csv, line 3: .*{message}"):
        read(HEADER + ROW + row)


def test_typing_makes_no_new_class_or_split_group(tmp_path):
    rows = [("Shake  hands.", "\u00c9quipe 1"), ("\uff53hake hands", "e\u0301quipe 1")]
    text = "".join(f"r{i},0,1,a,b,{label},{group}\n" for i, (label, group) in enumerate(rows))
    (path := tmp_path / "labels.csv").write_text(f"{','.join(Label._fields)}\n{text}", "utf-8")
    assert {label[-2:] for label in read_labels(path)} == {("shake hands", "\u00c9quipe 1")}


def test_a_recording_may_be_named_as_on_windows(tmp_path):
    (take := tmp_path / "monday/take.csv").parent.mkdir()
    take.touch()
    for name in ("monday\\take.csv", "monday\\take"):
        assert recording_path(tmp_path, name) == take

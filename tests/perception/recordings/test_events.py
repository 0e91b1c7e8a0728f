import gzip
import lzma

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.match_files import damaged, rows_of

from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_perception.recordings import events as events_module
from group_perception.recordings.events import read_events, write_events
from group_perception.recordings.tables import table

CLEAN = """match,time,agent,gold,action
b,0.5,7,,rest
a,2,bo,12.5,
a,1,al,3,dig
a,2,al,,walk
"""
ROWS = {
    "a": [
        (1, "al", {"gold": 3, "action": "dig"}),
        (2, "bo", {"gold": 12.5}),
        (2, "al", {"action": "walk"}),
    ],
    "b": [(0.5, "7", {"action": "rest"})],
}


@pytest.fixture(scope="module", params=["one block", "many blocks"])
def read(request, tmp_path_factory):
    """A column's kind must carry over from block to block."""
    path = tmp_path_factory.mktemp("events") / "events.csv"

    def read(text, **kinds):
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        with pytest.MonkeyPatch.context() as patch:
            if request.param == "many blocks":
                patch.setattr(table, "BLOCK_CHARACTERS", 8)
            return read_events(path, **kinds)

    return read


def as_rows(matches):
    return {match: rows_of(events) for match, events in matches.items()}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "Season 3\n\n" + CLEAN.replace("match,time,agent,gold", "Match,TIME,Agent,Gold") + ",,,,\n",
        CLEAN.replace(",,", ",NA,").replace(",\n", ",NA\n"),
    ],
)
def test_events_are_sorted_by_time_and_keep_their_order_within_an_instant(read, text):
    assert as_rows(read(text)) == ROWS


def test_every_match_has_every_column_and_only_its_own_names(read):
    matches = read(CLEAN)
    assert np.isnan(matches["b"].numbers["gold"]).all()
    assert matches["a"].agents.names == ("al", "bo")
    assert matches["b"].categories["action"].names == ("rest",)


def test_unix_times_keep_their_nanoseconds(read):
    stamps = read("match,time,agent\nm,1700000000.000000001,a\n")["m"].stamps
    assert stamps[0] == 1_700_000_000 * SECOND + 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,3,al,lots,dig", r"line 6: gold 'lots' is text, but line 3 holds a number, '12.5'"),
        ("a,3,al,1,42", r"line 6: action '42' is a number, but line 2 holds text, 'rest'"),
        ("a,3,al,inf,dig", "line 6: gold 'inf'"),
        ("a,3,al,True,dig", "line 6: gold 'True' is text"),
        ('a,3,al,"1,200.5",dig', "line 6: gold .* thousands"),
        ("a,3,,1,dig", "line 6: agent '' is empty"),
        ("a,soon,al,1,dig", "line 6: time 'soon' is not a number"),
        ("a,3,al", "line 6: the row is cut short"),
    ],
)
def test_a_bad_row_is_refused_with_its_file_and_line(read, row, message):
    with pytest.raises(RecordingError, match=rf"events\.csv, {message}"):
        read(f"{CLEAN}{row}\n")


def test_a_model_fixes_the_kinds_of_its_columns(read):
    events = read(CLEAN + "a,3,al,1,42\n", categorical=["Action", "gold"])["a"]
    assert events.categories["action"].names == ("42", "dig", "walk")
    assert events.categories["gold"].names == ("1", "12.5", "3")
    with pytest.raises(RecordingError, match="line 2: action 'rest' is text, but the model"):
        read(CLEAN, numeric=["action"])


def test_tables_without_events_or_past_the_limits_are_refused(read, monkeypatch):
    with pytest.raises(RecordingError, match="no events"):
        read("match,time,agent,x\n")
    with pytest.raises(RecordingError, match="two columns are called x"):
        read("match,time,agent,x,X\nm,0,a,1,2\n")
    with pytest.raises(RecordingError, match="the limit is 2,000"):
        read("match,time,agent," + ",".join(f"c{index}" for index in range(2001)) + "\n")
    monkeypatch.setattr(events_module, "MAX_CELLS", 10)
    with pytest.raises(RecordingError, match="limit of 10 cells"):
        read(CLEAN)


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("xz", lzma)])
def test_compressed_files_open_and_cut_ones_are_refused(tmp_path, suffix, packer):
    path = tmp_path / f"events.csv.{suffix}"
    path.write_bytes(packer.compress(CLEAN.encode()))
    assert as_rows(read_events(path)) == ROWS
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(RecordingError, match="cut short"):
        read_events(path)


@pytest.mark.parametrize("suffix", ["gz", "xz", "bz2"])
def test_an_output_is_packed_as_its_name_says(tmp_path, suffix):
    plain, packed = tmp_path / "events.csv", tmp_path / f"events.csv.{suffix}"
    plain.write_text(CLEAN, encoding="utf-8")
    write_events(packed, read_events(plain))
    assert as_rows(read_events(packed)) == ROWS


NAMES = st.text("=@'\",;|\nxé", min_size=1, max_size=4).filter(lambda name: name == name.strip())
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(st.tuples(NAMES, st.integers(-999, 999), NAMES, NUMBERS, NAMES), min_size=1))
def test_what_is_written_reads_back(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("written") / "events.csv"
    with events_module.table_writer(path, ("match", "time", "agent", "x", "word")) as write_row:
        for match, time, agent, number, word in rows:
            write_row((match, time / 8, agent, number, word))
    matches = read_events(path)
    assert sum(len(events.stamps) for events in matches.values()) == len(rows)
    assert set(matches) == {row[0] for row in rows}
    write_events(path, matches)
    assert as_rows(read_events(path)) == as_rows(matches)


@given(damaged(CLEAN))
def test_a_damaged_file_is_read_or_refused_by_name(read, content):
    try:
        matches = read(content)
    except RecordingError as error:
        assert "events.csv" in str(error)  # noqa: PT017
    else:
        assert all((np.diff(events.stamps) >= 0).all() for events in matches.values())

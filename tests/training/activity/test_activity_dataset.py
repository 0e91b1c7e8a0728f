import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.match_files import damaged

from group_perception.activity.events import Coded
from group_perception.errors import RecordingError
from group_perception.frames import SECOND
from group_training.activity.dataset import (
    is_activity_dataset,
    read_activity_dataset,
    write_activity_dataset,
)
from group_training.activity.labels import ActivityLabel, labels_at

EVENTS = "match,time,agent,x\n" + "".join(
    f"{match},{step / 3},{agent},1\n" for match in "mn" for step in range(7) for agent in "ab"
)
HEADER = "match,start,end,agents,level,label\n"


def dataset(folder, labels, header=HEADER):
    (folder / "events.csv").write_text(EVENTS)
    (folder / "labels.csv").write_text(header + labels)
    return read_activity_dataset(folder)


def timeline(folder, labels, agent="a", level="individual"):
    """The first letter of the agent's label at each third of a second."""
    data = dataset(folder, labels)
    events = data.events["m"]
    codes, names = labels_at(data.labels, level, events.agents, events.stamps)
    own = events.agents.codes == events.agents.names.index(agent)
    return "".join(names[code][0] for code in codes[own])


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("", "NNNNNNN"),
        ("m,1,2,a,individual,run\n", "NNNrrrr"),
        ("m,1,1,a|b,Individual,run\n", "NNNrNNN"),
        ("m,0.67,1.33,a,individual,run\n", "NNrrrNN"),
        ("m,0.667,2,a,individual,run\nm,0,0.667,a,individual,walk\n", "wwrrrrr"),
        ("m,0,1,a,individual,run\nm,0.5,9,a,individual,Run\n", "rrrrrrr"),
        ("m,0,1,a,individual,nothing\nm,1,2,a,individual,\n", "NNNNNNN"),
        ("m,0,2,a,group,fight\nm,0,2,b,individual,walk\nm,0,0,a,individual,run\n", "rNNNNNN"),
    ],
)
def test_each_event_gets_the_label_of_its_agent_and_time(tmp_path, labels, expected):
    assert timeline(tmp_path, labels) == expected


def test_rounding_does_not_stretch_labels_over_a_fast_sensors_next_event():
    stamps = np.arange(5) * SECOND // 1000
    label = ActivityLabel("m", stamps[2], stamps[2], ("a",), "group", "fight")
    codes, _ = labels_at([label], "group", Coded(np.zeros(5, np.int32), ("a",)), stamps)
    assert codes.tolist() == [0, 0, 1, 0, 0]


INTERVALS = st.tuples(st.integers(0, 9), st.integers(0, 4), st.sampled_from("ab"))


@given(st.lists(INTERVALS, max_size=6), st.permutations(range(24)))
def test_the_look_up_equals_a_plain_loop_in_any_row_order(intervals, order):
    labels = [
        ActivityLabel("m", start * SECOND, (start + length) * SECOND, (agent,), "group", str(index))
        for index, (start, length, agent) in enumerate(sorted(intervals))
    ]
    seconds, agents = np.divmod(np.array(order), 2)
    codes, names = labels_at(labels, "group", Coded(agents, ("a", "b")), seconds * SECOND)
    for code, second, agent in zip(codes, seconds, agents, strict=True):
        covering = [
            label.label
            for label in labels
            if label.start <= second * SECOND <= label.end and "ab"[agent] in label.agents
        ]
        assert names[code] == ["Nothing", *covering][-1]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("m,0,1,c,individual,run", "unknown agent 'c'; match 'm' has a, b"),
        ('m,0,1,"a,b",group,fight', r"unknown agent 'a,b' \(join several by \|\)"),
        ("z,0,1,a,individual,run", "match 'z' has no events; the matches are m, n"),
        ("m,2,1,a,individual,run", "end 1.0 comes before start 2.0"),
        ("m,0,1,a,team,run", "level 'team' must be individual or group"),
        ("m,0,1,,group,run", "the label names no agent"),
        ("m,0.5,2,b|a,individual,run", "'run' conflicts with 'walk' on line 2"),
        ("m,0.5,0.5,a,individual,run", "'run' conflicts with 'walk' on line 2"),
    ],
)
def test_a_bad_label_is_refused_with_its_file_and_line(tmp_path, row, message):
    with pytest.raises(RecordingError, match=rf"labels\.csv, line 3: {message}"):
        dataset(tmp_path, f"m,0,1,a,individual,walk\n{row}\n")


def test_names_that_look_the_same_are_the_same(tmp_path):
    (tmp_path / "events.csv").write_text("match,time,agent\nm,0,Zoe\u0308\n", encoding="utf-8")
    (tmp_path / "labels.csv").write_text(f"{HEADER}m,0,0,Zoë,group,a\xa0b\n", encoding="utf-8")
    assert read_activity_dataset(tmp_path).labels == [("m", 0, 0, ("Zoë",), "group", "a b")]


def test_two_labels_for_one_instant_conflict(tmp_path):
    with pytest.raises(RecordingError, match="line 3: 'run' conflicts with 'walk'"):
        dataset(tmp_path, "m,1,1,a,group,walk\nm,1,1,a,group,run\n")


def test_labels_on_another_clock_are_refused(tmp_path):
    with pytest.raises(RecordingError, match=r"line 2: .* same clock"):
        dataset(tmp_path, "m,500,1000,a,group,fight\n")


def test_split_groups_survive_writing_even_for_a_match_without_labels(tmp_path):
    header = HEADER.replace("\n", ",split_group\n")
    data = dataset(tmp_path, "m,0,1,a|b,group,=fight,clip\nn,,,,,,clip\n", header)
    assert data.split_groups == {"m": "clip", "n": "clip"}
    write_activity_dataset(tmp_path / "copy", data)
    copy = read_activity_dataset(tmp_path / "copy")
    assert (copy.labels, copy.split_groups) == (data.labels, data.split_groups)
    assert dataset(tmp_path, "").split_groups == {"m": "m", "n": "n"}
    with pytest.raises(RecordingError, match=r"line 3: .* a match cannot be split"):
        dataset(tmp_path, "m,0,1,a,group,x,one\nm,1,2,a,group,x,two\n", header)


def test_a_folder_needs_both_files(tmp_path):
    assert not is_activity_dataset(tmp_path)
    (tmp_path / "events.csv").write_text(EVENTS)
    assert is_activity_dataset(tmp_path)
    with pytest.raises(RecordingError, match=r"has no labels\.csv"):
        read_activity_dataset(tmp_path)


@given(damaged(HEADER + "m,0,1,a|b,group,fight\nn,0.5,2,a,individual,run\n"))
def test_damaged_labels_are_read_or_refused_by_name(tmp_path_factory, content):
    folder = tmp_path_factory.mktemp("damaged")
    (folder / "events.csv").write_text(EVENTS)
    (folder / "labels.csv").write_bytes(content)
    try:
        labels = read_activity_dataset(folder).labels
    except RecordingError as error:
        assert "labels.csv" in str(error)  # noqa: PT017
    else:
        assert all(label.start <= label.end and set(label.agents) <= {"a", "b"} for label in labels)

import csv

import pytest
from rosbags.highlevel import AnyReader

from group_perception.cli import recognize
from group_perception.recordings import write_recording
from group_perception.recordings.bag_writer import write_bag
from group_training.cli import main
from synthetic import sensors
from synthetic.scenes import approach

FRAMES = approach(welcome=True, seconds=5, rate=20)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_recording(tmp_path / "take.csv", FRAMES)
    return lambda words: main(["recognize", "--model", "geometric", *words.split()])


def read(path, topic):
    with AnyReader([path]) as reader:
        connections = [each for each in reader.connections if each.topic == topic]
        return [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages(connections)]


@pytest.mark.parametrize(
    ("robot", "option"),
    [
        (
            sensors.tf(0, ("map", "tb/base_link", sensors.placement(9))),
            "--robot-frame tb/base_link",
        ),
        (sensors.odometry(0, sensors.placement(9), "map"), "--robot-odometry /odom"),
        (sensors.tf(0, ("map", "tripod_base_link", sensors.placement(9))), None),
        (sensors.Wire("/tf", "tf2_msgs/msg/TFMessage", b"not CDR"), None),
    ],
)
def test_a_bag_with_a_robot_suggests_the_option_until_it_is_given(
    run, tmp_path, capsys, robot, option
):
    sensors.write_bag(tmp_path / "take", [robot, *sensors.encode_all("skeletons", FRAMES)])
    assert run("take") == 0
    said = capsys.readouterr().err
    assert f"add {option} to" in said if option else "robot" not in said
    assert run(f"take {option or ''}") == 0
    assert "holds a robot" not in capsys.readouterr().err


def test_the_bag_holds_the_tables_decisions_and_markers_that_end_blank(run, tmp_path):
    assert run("take.csv --out plain.csv") == run("take.csv --out table.csv --bag out") == 0
    table = (tmp_path / "table.csv").read_text()
    assert table == (tmp_path / "plain.csv").read_text()
    messages = read(tmp_path / "out", "/group_behavior")
    for row, message in zip(csv.DictReader(table.splitlines()), messages, strict=True):
        assert ("unknown", "accommodate", "ignore")[message.behavior] == row["behavior"]
        assert message.p_accommodate == pytest.approx(float(row["p_accommodate"]), abs=1e-6)
    *pictures, last = read(tmp_path / "out", "/group_markers")
    assert len(pictures) == 50
    assert any(marker.text.startswith("ACCOMMODATE") for marker in pictures[-1].markers)
    assert [marker.action for marker in last.markers] == [3]
    assert read(tmp_path / "out", "/tf")[0].transforms[0].header.frame_id == "map"


def test_it_replaces_its_own_bag_but_no_recording(run, tmp_path, capsys):
    assert run("take.csv --bag out") == run("take.csv --bag out") == 0
    write_bag(tmp_path / "raw", FRAMES)
    for words in ("take.csv --bag raw", "raw --bag raw"):
        assert run(words) == 1
        assert "raw holds other recordings" in capsys.readouterr().err
    assert len(read(tmp_path / "raw", "/skeletons")) == len(FRAMES)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("take.csv --bag take.csv", "is not just a bag"),
        ("take.csv --bag .", "is not just a bag"),
        ("take.csv --bag out --out out/table.csv", "overlap"),
        ("take.csv --bag out --out out", "overlap"),
        ("take.csv --bag out --members x,y", "No verdict"),
    ],
)
def test_a_refusal_leaves_nothing_behind(run, tmp_path, capsys, words, said):
    assert run(words) == 1
    assert said in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["take.csv"]


def test_an_interruption_leaves_no_bag(run, tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(recognize, "_row", interrupt)
    assert run("take.csv --bag out") == 130
    assert [path.name for path in tmp_path.iterdir()] == ["take.csv"]
